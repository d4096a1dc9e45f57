"""What a formula means, what is refused, and how sharp the reference is. No device runs here."""

import subprocess
import sys

import numpy as np
import pytest

from vkgen import formula
from vkgen.errors import Location, ProjectError, Report
from vkgen.formula.reference import evaluate
from vkgen.spec import document, parser
from vkgen.spec.dtypes import DTYPES

INPUTS = {"x": DTYPES["f16"], "weight": DTYPES["f32"], "n": DTYPES["i32"], "mask": DTYPES["bool"], "d": DTYPES["f64"]}


def parse(source, out="f32"):
    source = document.Scalar(source, True, Location("none", 1)) if isinstance(source, str) else source
    return formula.parse(source, INPUTS, {"out": DTYPES[out]}, {"eps": "float"})


def span(text, out="f32", **values):
    return evaluate(parse(text, out), values)["out"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x * wieght", "unknown name 'wieght'; did you mean 'weight'?"),
        ("x * gamma", "True, False, or list it under `inputs` or `scalars`"),
        ("x * 1e-5f", "a number has no suffix, so write 1e-5"),
        ("rsqr(x)", "unknown function 'rsqr'; did you mean 'rsqrt'?"),
        ("max(x)", "write amax(x) to reduce, or maximum(a, b)"),
        ("exp", "'exp' is a function"),
        ("sum(x, dim=1)", "sum takes 1 argument, by position; it runs over the `dims` of the call"),
        ("minimum(x)", "minimum takes 2 arguments"),
        ("clamp(x)", "clamp takes x, then min or max or both"),
        ("clamp(x, 0, min=1)", "clamp takes x, then min or max or both"),
        ("x > 0 & weight > 0", "comparisons do not chain"),
        ("x & n", "'&' takes bools and ints, not floats"),
        ("mask - mask", "'-' does not take bools alone"),
        ("where(x, 1, 2)", "must be a bool, not a float"),
        ("x if mask else 0", "write where(condition, a, b)"),
        ("mask and mask", "write (a > 0) & (b > 0)"),
        ("x ^ 2", "write ** for a power"),
        ("x[0]", "cannot index a tensor"),
        ("__import__('os').system('true')", "no modules or methods"),
        ("exp(*x)", "not in the formula language"),
        ("'text'", "not in the formula language"),
        ("import os", "assigns to one name"),
        ("x\nout = x", "this value goes nowhere"),
        ("y = x", "never assigns the output 'out'"),
        ("out = out + 1", "is read before it is assigned"),
        ("y = x * 2 out = y", "YAML joins lines unless the value starts with |"),
        ("(x", "was never closed"),
        ("x \N{MINUS SIGN} 1", "invalid character"),
        ("index(n)", "a whole number from -6 to 5"),
        ("size(6)", "a whole number from -6 to 5"),
        ("n + 2 ** 31", "does not fit the 32 bits"),
        ("n ** -1", "an int has no negative power"),
        ("x * (1 / 0)", "divides by zero"),
        ("x * 9 ** 9 ** 9 ** 9", "too large"),
        ("x * (-1) ** 0.5", "not real"),
        ("exp(d)", "does not compute in f64"),
        ("x + " * 3000 + "x", "limit of 10,000 characters"),
        ("-" * 9000 + "x", "limit of 100"),
        ("-" * 101 + "x", "limit of 100"),
        ("x = x + 1\n" * 257 + "x", "limit of 256 operations"),
        ("x = x + sum(x)\n" * 17 + "x", "limit of 16 reductions"),
    ],
    ids=lambda text: text[:24],
)
def test_faults_say_what_to_write(text, message):
    with pytest.raises(ProjectError) as caught:
        parse(text)
    assert message in str(caught.value)


def test_formulas_at_the_limits_are_written():
    for text in "x = x + 1\n" * 256 + "x", "-" * 99 + "x", "x = x + sum(x)\n" * 16 + "x", "x = x * x\n" * 200 + "x":
        assert len(formula.glsl(parse(text)).text) < 30_000


def test_a_position_is_not_rounded_into_16_bits():
    with pytest.raises(ProjectError, match=r"declare `outputs: \{out: i32\}`"):
        parse("argmax(x)", "f16")


@pytest.mark.parametrize(
    "text",
    [
        "formula: x + oops",
        "oops: {formula: oops}  # oops",
        "a: {b: 1, formula: 'exp(x) * oops'}",
        "formula: |  # comment\n    é = x  # é\n\n    out = é * (1 +\n       oops)\n",
        "formula: x +\n  weight *\n  oops",
        "formula: >-\r\n  x +\r\n  oops\r\n",
        'formula: "  x + oops"',
    ],
)
def test_a_fault_is_at_its_line_and_column(tmp_path, text):
    (path := tmp_path / "f.yaml").write_bytes(f"# first\n{text}".encode())
    node = parser.parse(path.read_text(encoding="utf-8"), str(path), Report())
    while isinstance(node, document.Mapping):
        *_, node = node.entries.values()
    with pytest.raises(ProjectError) as caught:
        parse(node)
    file, line, column = caught.value.diagnostics[0].location
    before = text.replace("  # oops", "").rpartition("oops")[0].split("\n")
    assert (file, line, column) == (str(path), 1 + len(before), len(before[-1]) + 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("n / 2", [3.5, -3.5]),
        ("n // 2", [3, -4]),
        ("n % 4", [3, 1]),
        ("n * 2 ** -1", [3.5, -3.5]),
        ("mask + mask", [1, 0]),
        ("mask + 1", [2, 1]),
        ("n * 2 ** 30", [-(2**30), 2**30]),
        ("int(n / 2)", [3, -3]),
        ("round(n / 2)", [4, -4]),
        ("clamp(n, None, 0.5)", [0.5, -7]),
        ("clamp(n, 5, 1)", [1, 1]),
        ("n += 1\nn * index(0) + size(-1)", [2, -4]),
        ("mean(mask) + sum(1)", 2.5),
    ],
)
def test_promotion_and_meaning(text, expected):
    assert span(text, n=np.int32([7, -7]), mask=np.array([True, False])).exact.tolist() == expected


def test_stages_shapes_and_sharing():
    parsed = parse("c = x - mean(x)\nout = c * rsqrt(mean(c * c) + eps) * weight + amax(weight * x) + (x * weight)")
    assert [[node.op for node in stage] for stage in parsed.stages] == [["sum", "amax"], ["sum"]]
    assert parsed.inputs_of(parsed.stages[1]) == ["x"]
    assert [node.op for node in parsed.nodes].count("*") == 4
    assert not parsed.is_reduced("out")

    values = {"x": np.ones((2, 3, 4)), "weight": np.arange(4.0)}
    assert evaluate(parse("sum(weight)"), values, dims=(0, -1))["out"].exact.tolist() == [12, 12, 12]
    assert evaluate(parse("argmax(weight * index(0))"), values, (2, 0), True)["out"].exact.tolist() == [[[7]] * 3]


def test_the_glsl_reads_as_the_formula():
    code = formula.glsl(parse("gate = x * weight\nout = where(mask | (n > 0), silu(gate) * (gate - eps), -0.1)"))
    assert code.text == (
        "void formula(float x, float weight, int n, bool mask, float eps, precise out float result) {\n"
        "  precise float gate = x * weight;\n"
        "  result = where(mask || n > 0, silu(gate) * (gate - eps), -0.1);\n"
        "}"
    )


def test_a_near_tie_may_fall_either_way_and_no_other():
    weight = np.float32([np.log(3), 1.0985, 1.0987])
    for text, out, dtype in ("floor(exp(weight))", "f32", np.float32), ("2 + (exp(weight) >= 3)", "i32", np.int32):
        result = span(text, out, weight=weight)
        admitted = [result.admits(np.full(3, value, dtype)).tolist() for value in (1, 2, 3, 4)]
        assert admitted == [[False] * 3, [True, True, False], [True, False, True], [False] * 3]


def test_argmax_admits_only_the_tied_places():
    weight = np.float32([[0, 1, 0, 1.0000001, 0], [0, 1, 0, 1, np.nan]])
    for text, expected in ("argmax(exp(weight))", [[1, 3], [4]]), ("argmax(weight)", [[3], [4]]):
        result = span(text, "i32", weight=weight)
        admitted = np.array([result.admits(np.int32([place] * 2)) for place in range(5)]).T
        assert [np.flatnonzero(row).tolist() for row in admitted] == expected


def test_softmax_is_held_to_a_few_millionths():
    weight = np.random.default_rng(0).uniform(-4, 4, (8, 300)).astype(np.float32)
    result = span("e = exp(weight - amax(weight))\nout = e / sum(e)", weight=weight)
    assert result.admits(np.float32(result.exact)).all()
    assert not result.admits(np.float32(result.exact * (1 + 2e-5))).any()
    assert not result.admits(np.full(weight.shape, np.nan, np.float32)).any()


def test_a_long_sum_may_drift_but_not_lose_an_element():
    tenths = np.full(20_000, 0.1, np.float32)
    assert span("sum(weight)", weight=tenths).admits(tenths.cumsum()[-1])
    weight = np.random.default_rng(0).choice(np.float32([-1.1, 1.3, -0.7, 0.5]), 100_000)
    assert not span("sum(weight)", weight=weight).admits(weight[1:].sum())


def test_writing_glsl_needs_no_numpy():
    subprocess.run([sys.executable, "-c", "import sys, vkgen.formula; assert 'numpy' not in sys.modules"], check=True)
