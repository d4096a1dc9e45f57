"""`vkgen verify` must fail on a library that is broken on purpose."""

import json
import re
import shlex
import shutil
from dataclasses import replace

import numpy as np
import pytest

from vkgen.device import Runner
from vkgen.device.checks import Expected
from vkgen.device.verify import run
from vkgen.device.verify.verdict import VerifyOptions
from vkgen.project.folders import LIBRARY
from vkgen.spec.filters import Filter

UNARY = "templates/vkgen/shared/fusion/fused.comp.j2"  # a project's file comes before the library's


@pytest.fixture
def library(project):
    """A copy of the standard library, to break."""
    for folder in ("templates", "variants"):
        shutil.copytree(LIBRARY / folder, project.root / folder)
    shutil.copytree(LIBRARY / "templates/shared/fusion", (project.root / UNARY).parent)
    for family in (project.root / "variants").iterdir():
        if family.stem not in ("unary", "reduce"):
            family.unlink()
    return project


def verify_broken(library, filters, *options):
    library.build(*filters.split(), "--out", "small")
    return library.run("verify", "--out", "small", "--device", "lavapipe", "-j", "1", *options, status=1).stdout


def wrap_main(library, body):
    library.edit(UNARY, "#version 450\n", "#version 450\n#define main real_main\n")
    library.write({UNARY: f"{library.read(UNARY)}\n#undef main\nvoid main() {{ {body} }}\n".encode()})


def test_a_small_error_fails_with_all_that_repeats_it(library):
    shutil.copytree(LIBRARY / "templates/lib", library.root / "templates/vkgen/lib")
    library.edit("templates/vkgen/lib/math.glsl", ", exp(x));", ", exp(x) * 1.00001);")
    lines = verify_broken(library, "unary_exp_f32_buffer", "--seed", "5").splitlines()
    assert lines[:2] == [
        "FAILED unary_exp_f32_buffer",
        "  unary op=exp; a: f32[2, 8, 12, 16] buffer width; out: f32[2, 8, 12, 16] buffer width",
    ]
    got, expected = re.fullmatch(r"  out\[0, 0, 0, 0\] is (\S+), expected (\S+) \(.* wrong\)", lines[2]).groups()
    assert float(got) / float(expected) == pytest.approx(1.00001, rel=2e-6)
    assert lines[3] == "  repeat: vkgen verify --case unary/exp/f32/buffer/0 --out small --device lavapipe --seed 5"
    assert library.run(*shlex.split(lines[3])[2:], status=1).stdout.splitlines()[:4] == lines[:4]


def test_an_element_left_unwritten_fails(library):
    wrap_main(library, "if (gl_LocalInvocationIndex != 5) real_main();")
    assert re.search(r"is nan, expected -?\d", verify_broken(library, "unary_neg_f16_channels_texture3d"))


def test_a_write_past_the_end_fails(library):
    wrap_main(library, "real_main(); t_out[t_out.length() - 1] = 0;")
    assert "stray write" in verify_broken(library, "unary_neg_f32_buffer")


def test_a_dirty_padding_lane_fails(library):
    dirty = "#define imageStore(image, at, texel) imageStore(image, at, texel + vec4(equal(texel, vec4(0))))"
    library.edit(UNARY, "#version 450\n", f"#version 450\n{dirty}\n")
    report = verify_broken(library, "unary_neg_f32_height_texture3d")
    assert "padding lane 1 of out's texel (0, 0, 0) is 1.0, expected 0" in report


def test_a_variant_that_no_case_dispatches_fails(library):
    library.edit("variants/unary.yaml", "  op:\n", "  op:\n    twice: {expr: a + a}\n")
    report = json.loads(verify_broken(library, "unary_twice_f32_buffer --or unary_neg_f32_buffer", "--json"))
    assert (report["failures"], report["dispatched"]) == ([], 1)
    assert (report["not_dispatched"], report["ops_without_reference"]) == (["unary_twice_f32_buffer"], ["twice"])


def test_the_validation_layer_is_loaded_and_sees_a_missing_barrier(library):
    last = "  return add_final_pass(planner, reduction, pass.part_count);"
    without_barrier = (
        f"{last.replace('return ', '')}\n  planner->plan->dispatches[1].barrier = false;\n  return vkgen_success();"
    )
    library.edit("templates/reduce/texture.c", last, without_barrier)
    report = verify_broken(library, "op=sum dtype=i32 packing=width storage=texture3d", "--validate", "-j", "2")
    assert "SYNC-HAZARD-READ-AFTER-WRITE" in report
    assert re.search(r"repeat: vkgen verify --case reduce/sum/i32/i32/width/\d+ .*--validate", report)


def test_results_must_round_to_nearest():
    exact = Expected(np.array([1.000732421875, 70000]), 0.0)
    assert exact.admits(np.float16([1.0009765625, np.inf])).all()
    assert not exact.admits(np.float16([1, 65504])).any()


def test_swapping_two_push_constants_of_the_library_changes_no_result(project):
    shutil.copytree(LIBRARY / "templates/copy", project.root / "templates/copy")
    project.write({"variants/copy.yaml": (LIBRARY / "variants/copy.yaml").read_bytes()})
    project.edit("variants/copy.yaml", "a_sizes: uvec4\n      a_offset: uvec4", "a_offset: uvec4\n      a_sizes: uvec4")
    project.build("copy_f32_width_texture3d", "--out", "out")
    a, out = np.float32([[1, 2, 3], [4, 5, 6]]), np.zeros((1, 3), np.float32)
    with Runner(project.out, device="lavapipe") as gpu:
        got = gpu.run("copy", a=a, out=out, a_offset=(1, 1), out_offset=(0, 0), extent=(1, 2), storage="texture3d")
    assert got.tolist() == [[5, 6, 0]]


def test_a_pass_that_only_a_missing_feature_leads_to_is_unsupported(library_out, monkeypatch):
    """The second pass from f16 to f32 binds no 16-bit buffer itself."""

    def without_16_bit_storage(options):
        runner = Runner(options.out, device="lavapipe")
        runner.gpu.capabilities = lesser = replace(runner.gpu.capabilities, features=frozenset())
        runner.planner = type(runner.planner)(runner.library, lesser)
        return runner

    monkeypatch.setattr(run, "_open", without_16_bit_storage)
    selection = Filter.parse(["family=reduce", "op=sum", "dtype=f16,i32", "storage=buffer"])
    verdict = run.verify(VerifyOptions(library_out), selection, 1, lambda *_: None)
    assert verdict.passed and "reduce_sum_f16_f32_buffer_final_shared" in verdict.unsupported


@pytest.mark.parametrize(
    ("op", "status", "message"),
    [
        ("{start: 0, combine: b + a, finish: sqrt(abs(a) / count)}", 0, "Passed"),
        ('{start: lowest, combine: "maximum(b, a)"}', 0, "Passed"),
        ("{start: 0, combine: a + b*b}", 1, "`combine: a + b*b` depends on the order"),
        ("{start: 1, combine: a + b}", 1, "`start: 1` changes what it is combined with"),
        ("{start: 0, combine: a + b, subgroup: subgroupMax(a)}", 1, "FAILED reduce_own_f32"),
        ('{start: 0, combine: "a > b ? a : b"}', 1, "The check files have no reference for: own"),
    ],
)
def test_a_reduction_of_ones_own_is_held_to_the_rules(project, op, status, message):
    project.write({"variants/reduce.yaml": f"extends: vkgen/reduce\naxes:\n  op:\n    own: {op}"})
    project.build("op=own", "dtype=f32", "storage=buffer", "--out", "small")
    assert message in project.run("verify", "--out", "small", "--device", "lavapipe", "-j", "1", status=status).stdout
