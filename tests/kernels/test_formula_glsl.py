"""The GLSL of formulas against their reference, in the plainest kernel: one thread walks each row."""

import contextlib

import numpy as np
import pytest

from vkgen import formula
from vkgen.device import Runner
from vkgen.errors import Location
from vkgen.formula.functions import FUNCTIONS
from vkgen.formula.reference import evaluate
from vkgen.spec.document import Scalar
from vkgen.spec.dtypes import DTYPES

KINDS = {"F": "f32", "H": "f16", "I": "i32", "B": "bool"}
STORED = {"float": ("float", np.float32), "int": ("int", np.int32), "bool": ("int", np.int32)}
INPUTS = {"x": "F", "y": "F", "n": "I", "m": "I", "mask": "B"}
EDGES = [0, 1, 2, 3, 0.5, 2.5, 0.29, 1e-30, 0.1, 88.5, 104, 4096, 2**24, 2**31, 1e30, 3.4e38, np.inf, np.nan]
EDGES = np.float32(EDGES + [-edge for edge in map(float, EDGES)])
INT_EDGES = np.int32([0, 1, -1, 2, -2, 7, -7, 31, 2**24 + 1, 2**31 - 1, -(2**31)])

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def parse(text, outputs, inputs=INPUTS):
    typed = [{name: DTYPES[KINDS[kind]] for name, kind in each.items()} for each in (inputs, outputs)]
    return formula.parse(Scalar(text, True, Location("none")), *typed, {"gain": "float"})


def kernel(parsed):
    code, inputs = formula.glsl(parsed), [leaf for leaf in parsed.element_leaves if leaf.op == "input"]
    buffers = [(leaf.value, leaf.type) for leaf in inputs] + [
        (name, node.type) for name, node in parsed.outputs.items()
    ]
    slot = {name: f"buffer{index}[at]" for index, (name, _) in enumerate(buffers)}
    leaves = [f"{leaf.type}({slot[leaf.value]})" if leaf in inputs else "i" for leaf in parsed.element_leaves]
    uniforms = ["0.75" if leaf.op == "scalar" else "width" for leaf in parsed.uniform_leaves]
    each = "for (int i = 0, at = first; i < width; i++, at++)"

    def store(call, arguments, names):
        results = [f"result{index}" for index in range(len(names))]
        declared = [f"{parsed.outputs[name].type} {result};" for name, result in zip(names, results, strict=True)]
        stored = [
            f"{slot[name]} = {STORED[parsed.outputs[name].type][0]}({result});"
            for name, result in zip(names, results, strict=True)
        ]
        return f"{each} {{ {' '.join(declared)} {call}({', '.join(arguments + results)}); {' '.join(stored)} }}"

    lines = [store("formula", leaves + uniforms, list(parsed.outputs))]
    if parsed.has_rows:
        lines = [f"Row row = new_row({', '.join(uniforms)});"]
        recall = f"Element element = new_element({', '.join(leaves)});"
        for k in range(1, len(parsed.stages) + 1):
            lines += [f"Partial{k} p{k} = start_{k}();"]
            lines += [
                f"{each} {{ {recall} p{k} = combine_{k}(terms_{k}(element, row, i), p{k}); }} finish_{k}(p{k}, row);"
            ]
            recall += f" terms_{k}(element, row, i);"
        if whole := [name for name in parsed.outputs if not parsed.is_reduced(name)]:
            lines += [store(f"{recall} element_outputs", ["element", "row"], whole)]
        if reduced := [name for name in parsed.outputs if parsed.is_reduced(name)]:
            lines += [store("row_outputs", ["row"], reduced)]
    return "\n".join(
        [
            "#version 450",
            *(f'#include "vkgen/{header}"' for header in code.includes),
            *(
                f'{{{{ buffer("buffer{i}", "read_write", "{STORED[type][0]}") }}}}'
                for i, (_, type) in enumerate(buffers)
            ),
            "layout(local_size_x = 64) in; layout(push_constant) uniform Push { int rows, width; };",
            code.text,
            "void main() { int first = int(gl_GlobalInvocationID.x) * width; if (first >= rows * width) return;",
            *lines,
            "}\n",
        ]
    )


@contextlib.contextmanager
def built(project, formulas):
    """Gives `run(key, **arrays of one 2-D shape)`, which checks that formula and returns its results and spans."""
    numbers = {key: number for number, key in enumerate(formulas)}
    for key, number in numbers.items():
        files = {f"variants/f{number}.yaml": f"template: f{number}.comp.j2\n"}
        project.write(files | {f"templates/f{number}.comp.j2": kernel(formulas[key]).encode()})
    project.build()

    def run(key, **arrays):
        parsed, (rows, width) = formulas[key], next(iter(arrays.values())).shape
        given = [
            arrays[leaf.value].astype(STORED[leaf.type][1]) for leaf in parsed.element_leaves if leaf.op == "input"
        ]
        results = {name: np.zeros((rows, width), STORED[node.type][1]) for name, node in parsed.outputs.items()}
        push = {"rows": rows, "width": width}
        gpu.launch(f"f{numbers[key]}", [*given, *results.values()], push, groups=[rows // 64 + 1])
        spans = evaluate(parsed, arrays | {"gain": 0.75}, keepdim=True)
        for name, span in spans.items():
            got = results[name][:, : span.low.shape[1]].astype(bool if span.low.dtype == bool else results[name].dtype)
            for at in map(tuple, np.argwhere(~span.admits(got))[:1].tolist()):
                inputs = {input: array[at] for input, array in arrays.items()}
                pytest.fail(f"{parsed.text}: {name}{at} is {got[at]}, not {span.low[at]} to {span.high[at]}; {inputs}")
        return results, spans

    with Runner(project.out, device="lavapipe") as gpu:
        yield run


@pytest.fixture(params=["strict", "fast math"])
def any_driver(request):
    if request.param == "fast math":
        request.getfixturevalue("fast_math")


def every_function(type, names):
    """A formula for each function that takes the type."""
    calls = {}
    for op, function in FUNCTIONS.items():
        if type in function.glsl and op not in ("where", "double", "to hide", "short **", "/ hidden"):
            arguments = names[: function.arity]
            call = f"{op}({', '.join(arguments)})" if op.isidentifier() else f" {op} ".join(arguments)
            calls[call if op.isidentifier() or function.arity == 2 else op[-1] + call] = function.gives or type
    return {call: parse(call, {"out": gives[0].upper()}) for call, gives in calls.items()}


@pytest.mark.usefixtures("any_driver")
def test_every_function_is_within_its_bound(project):
    random, shape = np.random.default_rng(0), (2, 64, 128)
    signs = random.choice([-1, 1], shape)
    turns = np.float32(np.arange(64 * 128).reshape(shape[1:]) * np.pi / 2)
    floats = [
        np.meshgrid(EDGES, EDGES),
        random.uniform(-6, 6, shape),
        signs * 2 ** random.uniform(-126, 128, shape),
        signs * 2 ** random.uniform(-12, 20, shape),
        1 + signs * 2 ** random.uniform(-24, 0, shape),
        [turns, np.float32(random.integers(1, 9, turns.shape) / 4)],
    ]
    x, y = np.float32(np.concatenate([np.reshape(pair, (2, -1, 16)) for pair in floats], 1))
    pairs = np.concatenate(
        [np.reshape(np.meshgrid(INT_EDGES, INT_EDGES), (2, -1)), random.integers(-40, 40, (2, 999))], 1
    )
    n, m = pairs[..., None]
    on_floats, on_ints = every_function("float", "xy"), every_function("int", "nm")
    on_floats["short"] = parse("x ** y", {"out": "H"})
    with built(project, on_floats | on_ints) as run:
        for call in on_floats:
            assert not run(call, x=x, y=y)[1]["out"].is_unbounded.any()
        for call in on_ints:
            span = run(call, n=n, m=m)[1]["out"]
            assert call == "float(n)" or not span.is_unsure.any()


@pytest.mark.usefixtures("any_driver")
def test_reductions_of_special_values_and_ties(project):
    outputs = dict.fromkeys(["sum", "mean", "prod", "amax", "amin"], "F")
    outputs |= {"argmax": "I", "argmin": "I", "any": "B", "all": "B"}
    formulas = {x: parse("\n".join(f"{op} = {op}({x})" for op in outputs), outputs) for x in ("x", "n", "mask")}
    random, shape = np.random.default_rng(0), (2000, 3)
    x = random.choice(np.float32([0, -0.0, 1, -1, 2.5, np.inf, -np.inf, np.nan, -np.nan]), shape)
    with built(project, formulas) as run:
        for name, values in {"x": x, "n": random.choice(INT_EDGES, shape), "mask": x > 0}.items():
            results, _ = run(name, **{name: values})
            for op in "argmax", "argmin":
                assert results[op][:, 0].tolist() == getattr(values, op)(1).tolist()


def test_arithmetic_is_neither_fused_nor_simplified(project):
    nans = ["x - x", "x + -x", "x / x", "0 * x", "x * (y > 5)", "(1 - (y < 5)) * x", "x * where(y > 5, 1, 0)"]
    exact = {"tanh((y + 1e8) - 1e8)": [0, 0], "exp(y * 1e30 - amax(y * 1e30))": [0, 1]}
    expected = {text: [np.nan] * 2 for text in nans} | exact
    with built(project, {text: parse(text, {"out": "F"}) for text in expected}) as run:
        for text, values in expected.items():
            results, _ = run(text, x=np.float32([[np.inf, np.nan]]), y=np.float32([[0.3, 0.7]]))
            np.testing.assert_array_equal(results["out"], [values])


def test_any_name_is_safe_in_glsl(project):
    names = ["input", "vec4", "INF", "gl_x", "a__b", "_", "größe", "sample", "max", "row", "float16_t", "length", "exp"]
    names += ["k_rank", "Element", "sampler2D", "relu", "where", "result", "position", "x"]
    text = (
        f"k = argmax(_)\nfloat = sum(relu({' + '.join(names)}))\nout = where(k > 0, float, exp(input))\nmain = amax(_)"
    )
    parsed = parse(text, {"out": "F", "main": "F", "k": "I"}, dict.fromkeys(names, "F"))
    random = np.random.default_rng(0)
    with built(project, {"": parsed}) as run:
        run("", **{name: np.float32(random.uniform(-1, 1, (8, 3))) for name in names})
