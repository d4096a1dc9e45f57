"""`vkgen verify` must fail on a library that is broken on purpose."""

import json
import re
import shlex
import shutil

import numpy as np
import pytest

from vkgen.device import PlanError, Runner
from vkgen.device.verify.check import matches
from vkgen.device.verify.reference import Expected
from vkgen.project.folders import LIBRARY

UNARY = "templates/unary.comp.j2"


@pytest.fixture
def library(project):
    """A copy of the standard library, to break."""
    for folder in ("templates", "variants"):
        shutil.copytree(LIBRARY / folder, project.root / folder)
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
    library.edit(UNARY, "{{ expr }}", "({{ expr }}) * 1.00001")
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
    planner = "templates/planner/vkgen_plan.c"
    library.edit(planner, re.search(r"barrier = [^;]+;", library.read(planner))[0], "barrier = false;")
    report = verify_broken(library, "op=sum dtype=i32 packing=width storage=texture3d", "--validate", "-j", "2")
    assert "SYNC-HAZARD-READ-AFTER-WRITE" in report
    assert re.search(r"repeat: vkgen verify --case reduce/sum/i32/width/\d+ .*--validate", report)


def test_results_must_round_to_nearest():
    exact = Expected(np.array([1.000732421875, 70000]), 0.0)
    assert matches(np.float16([1.0009765625, np.inf]), exact, is_float=True).all()
    assert not matches(np.float16([1, 65504]), exact, is_float=True).any()


def test_the_planner_refuses_a_shader_with_push_constants_that_it_lacks(library):
    library.edit("templates/lib/textures.j2", "  uvec4 sizes;", "  uvec4 added;\n  uvec4 sizes;")
    library.build("unary_neg_f32_width_texture3d", "--out", "small")
    with Runner(library.root / "small", device="lavapipe") as gpu, pytest.raises(PlanError, match="change both"):
        gpu.unary("neg", np.ones(4, np.float32), storage="texture3d")
