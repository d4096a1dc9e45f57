"""`Runner.launch` on a user's own families."""

import re
import textwrap

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from vkgen.device import DeviceError, PlanError, Runner
from vkgen.device.native.constants import push_bytes
from vkgen.spirv.interface import Block, Member

FILES = {
    "templates/echo.comp": """
        #version 450
        layout(local_size_x = 4, local_size_x_id = 0) in;
        layout(constant_id = 5) const float GAIN = 1.0;
        layout(constant_id = 6) const bool FLIP = false;
        struct Pair { int first; float second; };
        layout(push_constant) uniform Push { uint flag; uvec3 sizes; int steps[2]; mat2x3 matrix; Pair pair; };
        layout(set = 1, binding = 2) writeonly buffer Output { float t_out[]; };
        layout(set = 0, binding = 0) uniform Shift { float shift; } u_shift;
        void main() {
          const float values[] = {
            flag, sizes.z, steps[1], matrix[1][2], pair.second, FLIP ? -GAIN : GAIN, u_shift.shift,
            gl_WorkGroupSize.x, gl_NumWorkGroups.x, gl_NumWorkGroups.y};
          for (int i = 0; i < t_out.length(); i++) t_out[i] = values[i];
        }
    """,
    "variants/echo.yaml": 'template: echo.comp\ngrid: ["ceil_div(sizes.y, local_size_x)", "steps[0] + pair.first"]',
    "templates/spill.comp": "layout(binding = 0) buffer Output { int t_out[]; };\nvoid main() { t_out[7] = 1; }",
    "templates/block.comp": """
        layout(constant_id = 0) const uint BLOCK = 64;
        layout(local_size_x_id = 0) in;
        layout(binding = 0) buffer Output { uint t_out[]; };
        void main() { t_out[0] = BLOCK; t_out[1] = gl_WorkGroupSize.x; }
    """,
    "variants/block.yaml": "template: block.comp",
    "variants/spill.yaml": "template: spill.comp",
    "templates/lanes.comp.j2": """
        #version 450
        {{ tensor("t_out", "write") }}
        {{ tensor("t_in", "read") }}
        {{ local_size(1, 1, 1, specializable=false) }}
        void main() {
          const ivec{{ storage.dims }} at = ivec{{ storage.dims }}(gl_GlobalInvocationID);
          imageStore(t_out, at, texelFetch(t_in, at, 0).wzyx);
        }
    """,
    "variants/lanes.yaml": """
        template: lanes.comp.j2
        axes: {dtype: [f32], packing: [width, channels], storage: [texture3d, texture2d]}
    """,
}
PUSH = {
    "flag": 7,
    "sizes": (1, 17, 3),
    "steps": [3, -4],
    "matrix": [[1, 2, 3], [4, 5, 6]],
    "pair": {"first": -1, "second": 0.5},
}
SHIFT = np.float32([9])


@pytest.fixture(scope="module")
def own(tmp_path_factory, vkgen):
    root = tmp_path_factory.mktemp("own")
    for name, text in FILES.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(textwrap.dedent(text).lstrip(), encoding="utf-8")
    vkgen("build", "--prefix", "own", cwd=root)
    with Runner(root / "out", device="lavapipe") as runner:
        yield runner


def echo(runner, push=PUSH, **options):
    return runner.launch("echo", {"t_out": np.zeros(10, np.float32), "u_shift": SHIFT}, push, **options)[
        "t_out"
    ].tolist()


def test_push_constants_reach_their_offsets_and_the_grid_rule(own):
    assert echo(own) == [7, 3, -4, 6, 0.5, 1, 9, 4, 5, 2]


def test_specialization_constants_and_the_local_size(own):
    assert echo(own, spec={"GAIN": 2.5, "FLIP": True}, local_size=[8])[5:] == [-2.5, 9, 8, 3, 2]


def test_a_named_constant_and_the_local_size_that_share_an_id_get_one_value(own):
    def sizes(**options):
        return own.launch("block", [np.zeros(2, np.uint32)], groups=[1], **options)["t_out"].tolist()

    assert sizes(local_size=[1]) == [1, 1]
    assert sizes(spec={"BLOCK": 8}) == sizes(spec={"BLOCK": 8}, local_size=[8]) == [8, 8]
    with pytest.raises(PlanError, match="gives the constant 0 a second value"):
        sizes(spec={"BLOCK": 8}, local_size=[4])


def test_a_push_constant_is_encoded_as_its_type_says():
    members = Member("a", "bfloat16_t", 0, 2), Member("b", "float16_t", 2, 2)
    assert push_bytes(Block(4, members), {"a": 1.0, "b": 1.0}).hex() == "803f003c"


def test_arrays_go_in_binding_order_and_are_updated_in_place(own):
    whole = np.zeros(6, np.float32)
    assert list(own.launch("echo", [SHIFT, whole[::2]], PUSH, groups=[1])) == ["t_out"]
    assert whole.tolist() == [7, 0, 3, 0, -4, 0]


@pytest.mark.parametrize(
    ("name", "shape", "groups", "dim"),
    [
        ("lanes_f32_width_texture3d", (3, 2, 4), (1, 2, 3), 2),
        ("lanes_f32_channels_texture3d", (2, 4, 3, 5), (5, 3, 2), 1),
        ("lanes_f32_channels_texture2d", (4, 3, 5), (5, 3), 0),
    ],
)
def test_images_are_packed_as_the_variant_says(own, name, shape, groups, dim):
    values = np.random.default_rng(0).random(shape, np.float32)
    result = own.launch(name, {"t_out": np.zeros_like(values), "t_in": values}, groups=groups)
    assert_array_equal(result["t_out"], np.flip(values, dim))


def lanes(runner, array=SHIFT, name="lanes_f32_width_texture2d", **options):
    return runner.launch(name, [array.copy(), array], **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda own: echo(own, {**PUSH, "flags": 1}), "there is no push constant 'flags'; did you mean 'flag'?"),
        (lambda own: echo(own, {"flag": 1}), "push constant 'sizes' needs a value"),
        (lambda own: echo(own, {**PUSH, "flag": -1}), "'flag' is of type uint, which cannot hold -1"),
        (lambda own: echo(own, {**PUSH, "flag": 0.5}), "cannot hold 0.5"),
        (lambda own: echo(own, {**PUSH, "sizes": (1, 2)}), "'sizes' has shape [3], not [2]"),
        (lambda own: echo(own, {**PUSH, "pair": 3}), "'pair' is a struct"),
        (lambda own: echo(own, {**PUSH, "steps": [0, 0]}), "is not one to three 32-bit counts"),
        (lambda own: echo(own, spec={"GAN": 1}), "did you mean 'GAIN'?"),
        (lambda own: echo(own, groups=[70000]), "past maxComputeWorkGroupCount"),
        (lambda own: own.launch("echo", {"t_out": SHIFT.copy()}, PUSH), "binding 'u_shift' needs a value"),
        (lambda own: own.launch("echo", [SHIFT, [0.0]], PUSH), "binding 't_out' needs a writable NumPy array"),
        (lambda own: lanes(own), "has no `grid` rule: pass groups="),
        (lambda own: lanes(own, groups=[1], local_size=[2]), "cannot be changed"),
        (lambda own: lanes(own, np.float16([1]), groups=[1]), "holds rgba32f, but its array is of float16"),
        (lambda own: lanes(own, np.ones((2, 2, 2), np.float32), groups=[1]), "image, which cannot hold"),
        (
            lambda own: own.launch("echo", [np.ones(1), SHIFT.copy()], PUSH),
            "holds float, but its array is of float64",
        ),
        (lambda own: own.launch("echo", [SHIFT, np.int32([0])], PUSH), "holds float, but its array is of int32"),
        (
            lambda own: own.launch("spill", [np.int32([0] * 7)], groups=[1]),
            "spill wrote byte 28 of 't_out', which has 28",
        ),
        (
            lambda own: own.launch("spill", [np.int64([0] * 8)], groups=[1]),
            "holds int, but its array is of int64",
        ),
        (lambda own: own.run("echo"), "the family echo has no signature"),
        (lambda own: own.unary("neg", SHIFT), "the library has no unary family"),
        (lambda own: own.launch("ecko"), "did you mean 'echo'?"),
    ],
)
def test_mistakes_get_a_message(own, call, message):
    with pytest.raises((PlanError, DeviceError), match=re.escape(message)):
        call(own)
