"""What `verify` on lavapipe does not show of matmul, linear and conv2d."""

import itertools
from dataclasses import replace

import gguf
import numpy as np
import pytest

from vkgen.device import PlanError, Runner
from vkgen.device.checks.suites import suites_for
from vkgen.device.native.planner import Planner
from vkgen.device.verify.check import check

RANDOM = np.random.default_rng(0)
GGUF_TYPES = {"q8_0": gguf.GGMLQuantizationType.Q8_0, "q4_0": gguf.GGMLQuantizationType.Q4_0}


def normal(*shape, dtype=np.float32):
    return RANDOM.standard_normal(shape).astype(dtype)


def planner_with(gpu, **limits):
    return Planner(gpu.library, replace(gpu.planner.capabilities, limits={**gpu.planner.capabilities.limits, **limits}))


def constants(gpu, dispatch):
    names = {each.id: each.name for each in gpu.library.interface(dispatch.shader.name).spec_constants}
    return {names.get(id): int.from_bytes(value, "little") for id, value in dispatch.spec}


@pytest.mark.parametrize("format", GGUF_TYPES)
def test_blocks_give_the_very_weights_that_gguf_does(gpu, format):
    blocks = gguf.quantize(normal(9, 64), GGUF_TYPES[format])
    weights = gguf.dequantize(blocks, GGUF_TYPES[format])
    identity = np.eye(64, dtype=np.float32)
    assert np.array_equal(gpu.run("linear", x=identity, weight=blocks, format=format), weights.T)
    assert np.array_equal(gpu.run("linear", x=identity[37], weight=blocks, format=format), weights[:, 37])


def test_cooperative_matrices_round_no_quantised_weight(gpu):
    # 3 * scale is no f16, so rounding it would leave something of 3 * scale - scale - 2 * scale.
    block = np.zeros(34, np.uint8)
    block[:2], block[2:5] = np.float16([1 + 2**-10]).view(np.uint8), [3, 1, 2]
    x = np.zeros((8, 32), np.float16)
    x[:, :3] = 1024, -1024, -1024
    assert not gpu.run("linear", x=x, weight=np.tile(block, (8, 1)), format="q8_0").any()


def test_a_slice_of_a_cache_needs_no_copy_and_f32_keeps_all_its_bits(gpu):
    keys = normal(2, 1, 50, 16)[:, :, :21].swapaxes(-1, -2)
    queries = np.broadcast_to(np.eye(16, dtype=np.float32)[3], (2, 3, 1, 16))
    assert np.array_equal(gpu.run("matmul", a=queries, b=keys), np.broadcast_to(keys[:, :, 3:4], (2, 3, 1, 21)))


@pytest.mark.parametrize(("groups", "storage"), [(1, "buffer"), (2, "buffer"), (1, "texture3d")])
def test_conv2d_pads_by_pytorchs_words(gpu, groups, storage):
    x, weight = (RANDOM.integers(-4, 5, shape).astype(np.float32) for shape in [(2, 5, 6), (2, 2 // groups, 2, 2)])
    given = {"weight": weight, "groups": groups, "storage": storage, "dilation": (1, 3)}
    by_hand = gpu.run("conv2d", x=np.pad(x, [(0, 0), (0, 1), (1, 2)]), padding="valid", **given)
    assert by_hand.shape == x.shape and np.array_equal(gpu.run("conv2d", x=x, padding="same", **given), by_hand)
    for wrong, message in [({"padding": "same", "stride": 2}, "needs a stride of 1"), ({"padding": "sane"}, "'same'")]:
        with pytest.raises(PlanError, match=message):
            gpu.run("conv2d", x=x, **given, **wrong)


def test_conv2d_by_its_definition(gpu):
    x, weight, bias = (RANDOM.integers(-4, 5, shape).astype(np.float32) for shape in [(4, 6, 7), (6, 2, 2, 3), 6])
    expected = np.zeros((6, 4, 7)) + bias[:, None, None]
    for out, row, column, channel, i, j in np.ndindex(6, 4, 7, 2, 2, 3):
        if 0 <= (down := 2 * row - 1 + i) < 6 and 0 <= (across := column - 2 + 2 * j) < 7:
            expected[out, row, column] += x[out // 3 * 2 + channel, down, across] * weight[out, channel, i, j]
    given = {"stride": (2, 1), "padding": (1, 2), "dilation": (1, 2), "groups": 2}
    assert np.array_equal(gpu.run("conv2d", x=x, weight=weight, bias=bias, **given), expected)


@pytest.mark.parametrize(
    ("family", "dtype", "given", "expected"),
    [
        ("matmul", "f32", {"a": (1400, 20), "b": (20, 1500)}, {"OWN_ROWS": 8}),
        ("matmul", "f16", {"a": (3, 70), "b": (70, 99)}, {"OWN_ROWS": 4, "OWN_COLUMNS": 8}),
        ("matmul", "f16", {"a": (24, 200), "b": (200, 40)}, {"FRAGMENT_ROWS": 8}),
        ("conv2d", "f32", {"x": (2, 96, 58, 60), "weight": (96, 1, 3, 3), "groups": 96}, {"UNROLLED": 9}),
    ],
)
def test_the_kernels_for_large_register_files(gpu, draw, family, dtype, given, expected):
    call = draw(family, dtype=dtype, **({"epilogue": "none"} if family == "conv2d" else {})).dense(**given)
    plan = planner_with(gpu, maxComputeSharedMemorySize=49152).plan(call)
    assert constants(gpu, plan.dispatches[0]).items() >= {"HAS_FEW_REGISTERS": 0, **expected}.items()
    assert not list(gpu.planner.exceeded(plan.dispatches[0]))
    assert check(gpu, call, plan, RANDOM) is None


@pytest.mark.parametrize(
    ("shared", "subgroup", "shape"),
    [(49152, 32, (16, 16, 16)), (65536, 64, (16, 16, 16)), (65536, 32, (8, 16, 16)), (32768, 16, (16, 32, 32))],
)
def test_plans_fit_other_devices_and_use_their_matrices(gpu, shared, subgroup, shape):
    planner = planner_with(gpu, maxComputeSharedMemorySize=shared, maxSubgroupSize=subgroup, f16MatrixShape=shape)
    wanted = {name: each for name, each in gpu.library.variants.items() if "f16_buffer_partial_coop" in name}
    suites = [each for each in suites_for(gpu.library, wanted) if each.axes.get("epilogue", "none") == "none"]
    reached = set()
    for case in filter(None, itertools.chain(*(suite.cases(planner, 0, 20) for suite in suites))):
        for dispatch in planner.plan(case.call).dispatches:
            assert not list(planner.exceeded(dispatch))
            reached.add(dispatch.shader.name)
    assert {name for name in wanted if "bf16" not in name} <= reached


def test_few_outputs_split_the_depth_and_many_do_not(gpu, draw):
    few, many = (gpu.planner.plan(draw("matmul").dense(a=(rows, 8192), b=(8192, 32))) for rows in (32, 4096))
    assert few.variants == ["matmul_f32_buffer_partial_portable", "matmul_f32_buffer_final"]
    assert few.dispatches[0].groups[2] > 1
    assert (many.variants, many.scratch_size) == (["matmul_f32_buffer_single_portable"], 0)


X, WEIGHT, IMAGE, WINDOWS = normal(2, 32), normal(3, 32), normal(1, 4, 5, 5), normal(6, 4, 3, 3)


@pytest.mark.parametrize(
    ("family", "given", "message"),
    [
        ("matmul", {"a": X, "b": WEIGHT}, "a's rows and b's columns differ in length"),
        ("matmul", {"a": normal(2, 2, 3), "b": normal(3, 3, 2)}, "broadcast"),
        ("linear", {"x": X, "weight": WEIGHT, "bias": normal(2)}, "bias must have one element for each"),
        ("linear", {"x": X, "weight": WEIGHT, "epilogue": "add"}, "this epilogue needs a residual"),
        ("linear", {"x": X, "weight": WEIGHT, "residual": normal(2, 3)}, "this epilogue reads no residual"),
        ("linear", {"x": X, "weight": WEIGHT, "residual": normal(3), "epilogue": "add"}, "the shape of out"),
        ("linear", {"x": X, "weight": np.zeros((3, 18), np.uint8)}, "or a format that says how it is quantised"),
        ("linear", {"x": X, "weight": np.zeros((3, 18), np.uint8), "format": "q8_0"}, "must have 34 bytes"),
        ("linear", {"x": X, "weight": np.zeros((3, 19), np.uint8)[:, :18], "format": "q4_0"}, "at even bytes"),
        ("linear", {"x": X, "weight": np.zeros((3, 32), np.int8), "format": "int8"}, "needs a scale"),
        ("linear", {"x": X, "weight": WEIGHT, "scale": normal(3)}, "only the format int8 takes a scale"),
        ("conv2d", {"x": IMAGE, "weight": WINDOWS, "groups": 2}, "x's channels must be groups times"),
        ("conv2d", {"x": IMAGE, "weight": WINDOWS, "dilation": 3}, "larger than the padded input"),
        ("conv2d", {"x": IMAGE, "weight": WINDOWS, "stride": 0}, "must be at least 1"),
    ],
)
def test_bad_calls_say_what_is_wrong(gpu, family, given, message):
    with pytest.raises(PlanError, match=message):
        gpu.run(family, **given)


GATED = """
    extends: vkgen/linear
    axes:
      epilogue:
        swiglu:
          formula: %s
"""
ONLY_GATED = "epilogue=swiglu", "format=plain", "dtype=f32", "storage=buffer", "--out", "small"


def test_a_user_adds_an_epilogue(project):
    project.write({"variants/gated.yaml": GATED % "silu(y) * residual"}).build(*ONLY_GATED, "--prefix", "own")
    up = normal(2, 3)
    with Runner(project.root / "small", device="lavapipe") as gpu:
        got = gpu.run("gated", x=X, weight=WEIGHT, residual=up, epilogue="swiglu")
    y = X.astype(np.float64) @ WEIGHT.T
    np.testing.assert_allclose(got, y / (1 + np.exp(-y)) * up, atol=1e-5)
    verified = project.run("verify", "--out", "small", "--device", "lavapipe", "--random", "0", "phase=single,final")
    assert "Passed" in verified.stdout


@pytest.mark.parametrize(
    ("formula", "message"), [("rellu(y)", "did you mean 'relu'?"), ("y - amax(y)", "no reduction")]
)
def test_a_bad_epilogue_is_shown_where_it_was_typed(project, formula, message):
    errors = project.write({"variants/gated.yaml": GATED % formula}).errors(*ONLY_GATED)
    assert errors.startswith("variants/gated.yaml:5") and message in errors
