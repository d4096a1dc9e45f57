"""Seeded formulas from every part of the language, verified on random shapes, dtypes and layouts.

VKGEN_RANDOM_FORMULAS=100:300 tries other seeds.
"""

import json
import os
import random

import numpy as np
import pytest

from vkgen import formula
from vkgen.errors import Location
from vkgen.formula.reference import evaluate
from vkgen.spec.document import Scalar
from vkgen.spec.dtypes import DTYPES, PACKINGS

SEEDS = range(*map(int, os.environ.get("VKGEN_RANDOM_FORMULAS", "0:12").split(":")))
DTYPES_OF = {"F": ["f32", "f32", "f16", "bf16"], "I": ["i32", "i32", "i8", "u8"], "B": ["bool"]}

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


def random_family(seed):
    draw, (text, outputs) = random.Random(seed), random_formula(seed)
    inputs, outputs = (
        {name: draw.choice(DTYPES_OF[kind]) for name, kind in each.items()} for each in (INPUTS, outputs)
    )
    layout = {"storage": ["buffer"]} if seed % 2 else {"storage": ["texture3d"], "packing": [draw.choice([*PACKINGS])]}
    return {"inputs": inputs, "outputs": outputs, "scalars": {"gain": 0.75}, "formula": text, "axes": layout}


def test_random_formulas_match_their_references(project):
    project.write({f"variants/f{seed}.yaml": json.dumps(random_family(seed)) for seed in SEEDS}).build()
    done = project.run("verify", "--device", "lavapipe", "--random", "3", "-j", "1", "--json", status=None)
    report = json.loads(done.stdout)
    assert report["failures"] == []
    assert report["passed"] and report["dispatched"] == report["variants"] >= len(SEEDS)


def test_the_references_leave_little_room():
    draw, shape, sharp = np.random.default_rng(0), (20, 19), []
    x, y = np.float32(draw.uniform(-4, 4, (2, *shape)))
    values = {"x": x, "y": y, "n": draw.integers(-9, 9, shape), "mask": draw.random(shape) < 0.5, "gain": 0.75}
    for family in map(random_family, range(200)):
        tensors = ({name: DTYPES[dtype] for name, dtype in family[side].items()} for side in ("inputs", "outputs"))
        parsed = formula.parse(Scalar(family["formula"], True, Location("none")), *tensors, {"gain": "float"})
        sharp += [np.isclose(span.low, span.high, 1e-3, 1e-3).mean() for span in evaluate(parsed, values).values()]
    assert np.mean(sharp) == pytest.approx(1, abs=0.02)
