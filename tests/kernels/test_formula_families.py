"""What a variant file with a formula may leave out, and what it may not say."""

import shutil

import numpy as np
import pytest

from vkgen.device import PlanError, Runner
from vkgen.project.folders import LIBRARY

BUFFERS = "axes: {storage: [buffer]}\n"


def names(project):
    return project.run("list", "--names").stdout.split()


@pytest.mark.parametrize(
    ("axes", "layouts"),
    [
        ("{}", ["width_texture3d", "height_texture3d", "channels_texture3d", "buffer"]),
        ("{packing: [height]}", ["height_texture3d", "buffer"]),
        ("{storage: [buffer, texture3d], packing: [width]}", ["buffer", "texture3d_width"]),
        ("{dtype: [f64]}", ["f64_buffer"]),
    ],
)
def test_layouts_are_filled_in(project, axes, layouts):
    project.write({"variants/f.yaml": f"inputs: [x]\nformula: x + 1\naxes: {axes}"})
    assert sorted(names(project)) == sorted(f"f_{layout}" for layout in layouts)


def test_four_tensors_with_rows_also_have_variants_with_no_scratch_and_lint_clean(project):
    family = "inputs: [x, y, z]\nformula: x - sum(y * z)\nname: dot_{{ storage }}\n"
    project.write({"variants/f.yaml": family + BUFFERS})
    assert names(project) == ["dot_buffer", "dot_buffer_split"]
    project.run("lint")


@pytest.mark.parametrize(
    ("family", "message"),
    [
        ("inputs: [x]\nformula: x\ntemplate: f.comp", "f.yaml:3: error: vkgen supplies the 'template' of a formula"),
        ("inputs: {x: {shape: [N]}}\nformula: x", "broadcast and share a layout; remove 'shape'"),
        ("inputs: {x: f32, y: {optional: true}}\nformula: x + y", "as in `y: {default: 0}`"),
        ("inputs: [x]\nformula: x\naxes: {storage: [texture2d]}", "not on 'texture2d'"),
        ("inputs: [x]\naxes:\n  op:\n    a: {formula: x}\n    b: {}", "f.yaml:5: error: the variant f_b_width"),
        ("inputs: [x]\naxes:\n  op:\n    a: {formula: x}\n    b: {formula: sum(x)}", "give it a family of its own"),
        ("inputs: [x]\naxes:\n  op:\n    a: {formula: x, expr: x}", "give either `formula` or `expr`"),
        ("inputs: [x]\narguments: {dims: 1}\nformula: sum(x)", "`dims` is an argument of type dims"),
        ("formula: sum(index(0))", "needs an input that is not optional"),
        (f"inputs: [{', '.join('abcdefghijklmnop')}]\nformula: a", "has 17 operands"),
    ],
)
def test_faults_say_what_to_write(project, family, message):
    assert message in project.write({"variants/f.yaml": family}).errors()


def test_a_shipped_family_takes_a_formula_beside_glsl(project):
    ops = "    softsign: {formula: a / (1 + abs(a))}\n    relu: {expr: a + a}\n    center: {formula: a - mean(a)}\n"
    project.write({"variants/unary.yaml": f"extends: vkgen/unary\naxes:\n  op:\n{ops}"})
    project.build("op=softsign,relu,center", "dtype=f32", "storage=buffer", "--out", "out")
    with Runner(project.out, device="lavapipe") as gpu:
        got = [gpu.run("unary", op=op, a=np.float32([-3, 1])).tolist() for op in ("softsign", "relu", "center")]
    assert got == [[-0.75, 0.5], [-6, 2], [-2, 2]]


def test_an_input_that_is_left_out_has_its_default_and_a_given_one_must_fit(gpu):
    x = np.float32([[3, 4]])
    assert np.allclose(gpu.run("rms_norm", x=x, eps=0), x / 12.5**0.5)
    with pytest.raises(PlanError, match="does not broadcast to the shape of the others"):
        gpu.run("rms_norm", x=x, weight=np.ones((3, 2), np.float32))


def test_f16_rounds_to_nearest_on_a_device_that_truncates(project):
    """Its packing is made to drop the low bits, which the kernel has to find out and work around."""
    shutil.copytree(LIBRARY / "templates/shared/fusion", project.root / "templates/vkgen/shared/fusion")
    truncating = "#define packHalf2x16(v) packHalf2x16(uintBitsToFloat(floatBitsToUint(v) & 0xFFFFE000u))"
    project.edit("templates/vkgen/shared/fusion/fused.comp.j2", "#version 450\n", f"#version 450\n{truncating}\n")
    project.write({"variants/f.yaml": "inputs: [x]\noutputs: {out: f16}\nformula: x\naxes: {packing: [width]}"}).build()
    x = np.float32([1 + 3 / 2048, 1 + 1 / 2048, 65520, 65519, -0.1, 3e-7, 1e-9, 2 / 3, 7])
    with Runner(project.out, device="lavapipe") as gpu, np.errstate(over="ignore"):
        for storage in ("buffer", "texture3d"):
            assert gpu.run("f", x=x, storage=storage).tolist() == x.astype(np.float16).tolist()
