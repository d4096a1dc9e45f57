"""Seeded formulas that use every part of the language."""

import random

TO_FLOAT = [
    *("abs(F)", "expm1(F)", "sin(F)", "cos(F)", "tanh(F)", "erf(F)", "sigmoid(F)", "relu(F)", "gelu(F)", "silu(F)"),
    *("floor(F)", "ceil(F)", "round(F)", "trunc(F)", "sign(F)"),
    *("exp(clamp(F, max=8))", "log(abs(F) + 0.5)", "log1p(abs(F))", "sqrt(abs(F))", "rsqrt(abs(F) + 0.25)", "-F"),
    *("(F + F)", "(F - F)", "(F * F)", "(F * I)", "(F + B)") * 3,
    *("(F / (abs(F) + 0.5))", "(I / 7)", "(F // 0.75)", "(F % 1.5)", "(abs(F) ** tanh(F))", "(F ** 2)"),
    *("minimum(F, F)", "maximum(F, I)", "clamp(F, -1, F)", "where(B, F, F)", "where(B, F, 0)"),
]
TO_INT = ["(I + I)", "(I - B)", "(I * I)", "(I // I)", "(I % 5)", "(I & I)", "(I | 3)", "~I", "abs(I)", "int(F)"]
TO_INT += ["maximum(I, I)", "where(B, I, I)"]
TO_BOOL = ["(F < F)", "(F >= I)", "(F > 0)", "(F <= 1)", "(I == I)", "(F != F)", "(B & B)", "(B | B)", "~B", "isnan(F)"]
OPERATIONS = {"F": TO_FLOAT, "I": TO_INT, "B": TO_BOOL}
REDUCTIONS = {
    "F": ["sum(F)", "mean(F)", "mean(B)", "amax(F)", "amin(F)", "prod(1 + tanh(F) / 16)"],
    "I": ["sum(I)", "sum(B)", "amax(I)", "amin(I)", "argmax(x + F)", "argmin(y * F)", "argmax(I)"],
    "B": ["any(B)", "all(B)"],
}
INPUTS = {"x": "F", "y": "F", "n": "I", "mask": "B"}


def random_formula(seed):
    """Its text, and the kind (F, I or B) of each output. It reads some of INPUTS, and the scalar `gain`."""
    draw = random.Random(seed)
    reduces = draw.choice([0, 0.15, 0.3])
    names = {"F": ["x", "x", "y", "y", "gain"], "I": ["n", "n", "index(-1)", "size(-1)"], "B": ["mask"]}

    def expression(kind, depth):
        if depth == 0 or draw.random() < 0.1:
            return draw.choice(names[kind])
        pattern = draw.choice((REDUCTIONS if draw.random() < reduces else OPERATIONS)[kind])
        return "".join(expression(letter, depth - 1) if letter in names else letter for letter in pattern)

    lines, outputs = [], {}
    for name in ["t", "u"][: draw.randint(0, 2)] + ["out", "second"][: draw.randint(1, 2)]:
        kind = draw.choice("FFFFIB")
        lines.append(f"{name} = {expression(kind, 3)}")
        names[kind] += [name, name]
        outputs |= {name: kind} if len(name) > 1 else {}
    return "\n".join(lines), outputs
