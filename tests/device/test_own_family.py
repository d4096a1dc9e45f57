"""A user's family is planned, verified and timed as a shipped one is."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from vkgen.device import PlanError, Runner

EXAMPLE = Path(__file__).parents[2] / "examples/custom-op"
FAMILY, SHADER, PLAN, CHECK = (
    "variants/summary.yaml",
    *(f"templates/summary/{name}" for name in ("summary.comp.j2", "plan.c", "check.py")),
)
DEVICE = "--device", "lavapipe"


@pytest.fixture
def own(project):
    for folder in ("templates", "variants"):
        shutil.copytree(EXAMPLE / folder, project.root / folder)
    return project


def verify(project, *words, status=0):
    project.build()
    done = project.run("verify", *(words or ["family=summary", "dtype=f32"]), *DEVICE, "-j", "1", status=status)
    return done.stdout + done.stderr


def test_it_passes_verify_and_runs_in_bench(own):
    report = json.loads(verify(own, "--json", "--validate"))
    assert (report["dispatched"], report["variants"], report["cases_refused"]) == (8, 8, [])
    assert list(report["unchecked_families"]) == ["arange"]
    timings = json.loads(own.run("bench", *DEVICE, "--size", "1", "--json").stdout)
    assert [(row["name"], row["bytes"], len(row["variants"])) for row in timings["rows"]] == [
        ("activation leaky_relu f32 [16,16,32,32]", 2 << 20, 1),
        ("summary f32 [262144]", (1 << 20) + 8, 2),
    ]
    assert all(row["microseconds"] > 0 for row in timings["rows"])
    assert len(json.loads(own.run("bench", *DEVICE, "--size", "1", "--untuned", "4", "--json").stdout)["rows"]) == 4


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (SHADER, "i < count", "i <= count", r"total\[\] is nan"),
        (SHADER, "gain * result.x", "result.x", r"total\[\] is"),
        (SHADER, "  t_peak[0] = result.y;", "", r"peak\[\] is nan"),
        (SHADER, "t_peak[0] =", "t_peak[1] = t_peak[0] =", "stray write: byte 4 of peak"),
        (PLAN, "params.parts * 2", "(params.parts - 2) * 2", "stray write: byte .* of scratch"),
        (PLAN, "  VKGEN_TRY(vkgen_reserve", "  //", "no scratch was reserved"),
        (PLAN, "local_size[0] = threads", "local_size[1] = 5000", "past maxComputeWorkGroupSize"),
        (PLAN, "vkgen_min(", "vkgen_least(", r"plan.c:2:.* error: .*vkgen_least"),
        (PLAN, "return vkgen_summary_dispatch", "vkgen_summary_dispatch", r"plan.c:.* error: .*non-void function"),
        (CHECK, "def ref", "def cases(draw):\n    draw.dense(x=(3,))\ndef ref", "check.py: `cases` must give calls"),
        (CHECK, "def ref", "exit(0)\ndef ref", "check.py:4: SystemExit"),
        (CHECK, "x.sum()", "x.summ()", r"templates/summary/check.py:5: AttributeError: .* 'summ'"),
        (CHECK, "(x, gain)", "(x, gian)", "takes 'gian', which nothing gives; did you mean 'gain'"),
    ],
)
def test_a_planted_fault_is_caught(own, file, old, new, message):
    own.edit(file, old, new)
    assert re.search(message, verify(own, status=1))


@pytest.mark.parametrize(
    ("command", "line", "where"),
    [
        ("verify -j1", "*(volatile int *)8 = 0;", "the crash was in the case summary/f32/0"),
        ("verify -j2", "*(volatile int *)8 = 0;", "the crash was in the case summary/f32/0"),
        ("bench --size 1", "volatile char big[999] = {0}; vkgen_summary_plan(planner, call); big[0]++;", "f32[262144]"),
    ],
)
def test_a_crash_in_a_plan_names_the_call(own, command, line, where):
    own.edit(PLAN, "  vkgen_launch launch;", f"{line} vkgen_launch launch;")
    own.build()
    errors = own.run(*command.split(), "family=summary", "dtype=f32", *DEVICE, status=1).stderr
    assert "error: the family's C crashed while planning summary" in errors and where in errors


def test_a_bench_row_that_the_family_refuses_is_named(own):
    own.edit(FAMILY, "plan:", "bench: [{gain: 2}, {x: [4, 4]}]\nplan:")
    own.build()
    errors = own.run("bench", "family=summary", "--size", "1", *DEVICE, status=1).stderr
    assert "summary needs another `bench` row, as it refuses x: [4, 4]: x must have the shape [N]" in errors


def test_shared_memory_is_checked_at_the_planned_constants(own):
    own.edit(FAMILY, "plan:", "constants: {CELLS: 1}\nplan:")
    own.edit(SHADER, "void main() {", "shared float cells[CELLS];\nvoid main() {\n cells[count % CELLS] = gain;")
    own.edit(PLAN, ".count =", ".CELLS = 7001, .count =")
    assert "Passed" in verify(own)
    assert "maxComputeSharedMemorySize" in verify(own, "family=summary", "--minimal", status=1)


def test_a_plan_holds_as_many_dispatches_as_the_family_declares(own):
    repeat = "  for (int i = 0; i < 5; i++) VKGEN_TRY(vkgen_summary_dispatch"
    own.edit(PLAN, "  VKGEN_TRY(vkgen_summary_dispatch", repeat)
    assert "raise the family's `dispatches`" in verify(own, status=1)
    own.edit(FAMILY, "plan:", "dispatches: 6\nplan:")
    assert "Passed" in verify(own)


def test_reordering_changes_no_result_and_renaming_fails_to_compile(own):
    own.edit(FAMILY, "count: uint, parts: uint, gain: float", "gain: float, gap: uvec4, parts: uint, count: uint")
    assert "Passed" in verify(own)
    own.edit(FAMILY, "parts: uint", "pieces: uint")
    assert "'parts': undeclared identifier" in own.errors()
    own.edit(SHADER, " parts", " pieces")
    assert re.search(r"templates/summary/plan.c:3:.*parts", verify(own, status=1))


def test_a_push_block_written_beside_the_declared_one_is_refused(own):
    own.edit(SHADER, "{{ declare() }}", '{{ push_constants("uint parts", "uint count", "float gain") }}')
    assert "those of no declared block" in own.errors()


def test_a_family_that_cannot_be_checked_is_named(own):
    own.edit("variants/activation.yaml", "check: activation.py\n", "")
    assert "Not checked: activation: has no `check` file" in verify(own, "dtype=f32")
    assert "arange: has no signature" in verify(own, "family=arange", status=1)


def test_calls_are_held_to_the_signature(own):
    own.build("--prefix", "mine")
    x = np.arange(12, dtype=np.float32)
    with Runner(own.out, device="lavapipe") as gpu:
        assert gpu.run("summary", x=x[::-2]) == (36, 11)  # the Runner makes it contiguous
        assert gpu.run("activation", a=-x.reshape(3, 4).T).tolist() == (-x.reshape(3, 4).T / 4).tolist()
        for given, message in [
            ({"x": x.reshape(3, 4)}, "x must have the shape [N]"),
            ({"x": x, "gian": 2}, "summary takes no 'gian'; did you mean 'gain'?"),
            ({"x": x, "gain": "two"}, "'gain' is of type real, not 'two'"),
            ({}, "summary needs the tensor 'x'"),
            ({"x": x.astype(float)}, "no kernel for this op, dtype and layout: summary; x: f64[12]"),
        ]:
            with pytest.raises(PlanError, match=re.escape(message)):
                gpu.run("summary", **given)


def test_shapes_with_names_and_expressions_under_a_grid_rule(project):
    shader = """
        #version 450
        {{ buffer("t_out", "write", "float") }}
        {{ buffer("x", "read", "float") }}
        {{ buffer("t_bias", "read", "float") }}
        {{ push_constants("uint K", "uint step", "uvec2 counts") }}
        {{ local_size(4, 8, 2) }}
        void main() {
          const uint width = (K + step - 1) / step, row = gl_GlobalInvocationID.y, column = gl_GlobalInvocationID.x;
          if (row < counts.x && column < width && gl_LocalInvocationID.z == 0) {
            t_out[row * width + column] = x[row * K + column * step] + (counts.y > 0 ? t_bias[column * step] : 0.0);
          }
        }
    """
    family = """
        template: thin.comp.j2
        inputs: {x: {shape: [..., K]}, bias: {shape: [K], optional: true}}
        outputs: {out: {shape: [..., "ceil_div(K, step)"]}}
        arguments: {step: 3}
        fill: {counts: ["x.size / x.sizes[-1]", bias.size]}
        grid: ["ceil_div(K, step * local_size_x)", "ceil_div(counts.x, local_size_y)"]
        check: thin.py
    """
    check = "def reference(x, bias, step):\n    return (x + (0 if bias is None else bias))[..., ::step]"
    project.write({"templates/thin.comp.j2": shader, "variants/thin.yaml": family, "templates/thin.py": check})
    assert "1 of 1 variant" in verify(project, "--validate")
    x = np.arange(10, dtype=np.float32).reshape(2, 5)
    with Runner(project.out, device="lavapipe") as gpu:
        assert gpu.run("thin", x=x, bias=x[0], step=2).tolist() == [[0, 4, 8], [5, 9, 13]]
        for given in {"bias": x[0, :4]}, {"step": 0}, {"step": -1}:
            with pytest.raises(PlanError, match="must have the shape"):
                gpu.run("thin", x=x, **given)


GAIN = {
    "variants/k.yaml": """
        template: k.comp.j2
        inputs: [x]
        scalars: {gain: 0.1}
        arguments: {pair: [1, 2]}
        push: {gain: float, pair: ivec2, count: uint}
        fill: {count: x.size}
        grid: ["ceil_div(count, local_size_x)"]
        check: k.py
    """,
    "templates/k.comp.j2": """
        {{ buffer("t_out", "write", "float") }}
        {{ buffer("t_x", "read", "float") }}
        {{ declare() }}
        {{ local_size(64) }}
        void main() {
          const uint i = gl_GlobalInvocationID.x;
          if (i < count) t_out[i] = t_x[i] * (gain * float(pair.y));
        }
    """,
    "templates/k.py": "def reference(x, gain, pair):\n    return x * gain * pair[1]",
}


def test_a_reference_gets_the_scalars_that_the_kernel_gets(project):
    assert "Passed" in verify(project.write(GAIN), "family=k")
    with Runner(project.out, device="lavapipe") as gpu:
        assert [gpu.run("k", x=np.float32([1]), gain=1, pair=pair)[0] for pair in (5, [6], [], (7, 8))] == [5, 6, 2, 8]


def test_a_scalar_that_only_a_constant_would_take_is_refused(project):
    project.write(GAIN).edit("variants/k.yaml", "push: {gain: float, ", "constants: {gain: 1.0}\npush: {")
    assert "'gain' never gets the caller's value" in project.errors()


def test_a_shipped_family_is_extended_under_another_name(project):
    extension = "extends: vkgen/reduce\naxes: {op: [amax], dtype: [f32], out_dtype: [f32], storage: [buffer]}"
    project.write(
        {"variants/peaks.yaml": extension, "vkgen.yaml": "library: {reduce: op=sum dtype=i32 storage=buffer}"}
    )
    assert "Passed" in verify(project, "storage=buffer")
