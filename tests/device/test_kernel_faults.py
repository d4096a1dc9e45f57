"""Faults that other kernel libraries have shipped, each with its right result."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from vkgen.device import PlanError
from vkgen.device.tensors import Tensor
from vkgen.device.vulkan.job import Job

PACKINGS = ("width", "height", "channels")


def f32(values):
    return np.array(values, np.float32)


@pytest.mark.parametrize(("packing", "dim"), [("width", 3), ("height", 2), ("channels", 1)])
def test_padding_lanes_are_neither_trusted_nor_left_dirty(gpu, draw, packing, dim):
    shape = tuple(2 if at == 0 else 3 if at == dim else 1 for at in range(4))
    tensor = Tensor(shape, "f32", "texture3d", packing)

    def run_on_nan_padding(operation, **arrays):
        plan = gpu.planner.plan(operation)
        with Job.on(gpu.gpu) as job:
            memory = gpu.allocate(job, operation, plan)
            for name, held in memory.items():
                held.view(np.float32)[:] = np.nan
                if name in arrays:
                    tensor.write(held, arrays[name])
            job.run(plan.dispatches, download=["out"])
            return operation.tensors["out"].read(memory["out"]).copy(), memory["out"].view(np.float32).tolist()

    a, b = f32([2, 4, 6] * 2).reshape(shape), f32([1, 2, 3] * 2).reshape(shape)
    quotient, lanes = run_on_nan_padding(draw("binary", packing, op="div").dense(a=shape), a=a, b=b)
    assert lanes == [2, 2, 2, 0] * 2
    _, lanes = run_on_nan_padding(draw("reduce", packing, op="sum").dense(a=shape, dims=dim, keepdim=True), a=quotient)
    assert lanes == [6, 0, 0, 0] * 2


def test_reduction_identities(gpu, layout):
    assert gpu.reduce("amax", f32([-200] * 12), **layout) == -200
    assert gpu.reduce("amin", f32([3, 4, 5]), **layout) == 3
    assert gpu.reduce("amax", f32([-math.inf]), **layout) == -math.inf


def test_broadcast_along_the_packed_dim(gpu, layout):
    a, b = f32([[1, 2, 3], [4, 5, 6]]), f32([[10], [20]])
    assert gpu.binary("add", a, b, **layout).tolist() == [[11, 12, 13], [24, 25, 26]]
    assert gpu.binary("add", b, a, **layout).tolist() == [[11, 12, 13], [24, 25, 26]]
    assert gpu.binary("add", f32([1]), f32([1] * 5), **layout).tolist() == [2] * 5


def test_accumulators_are_wide(gpu, layout):
    assert gpu.reduce("mean", np.full((256, 256), 2, np.float16), **layout) == 2
    assert gpu.reduce("sum", np.ones(4096, np.float16), **layout) == 4096
    assert gpu.reduce("sum", np.ones(4096, ml_dtypes.bfloat16), **layout) == 4096
    assert gpu.reduce("sum", f32([1000] * 128), **layout) == 128000


def test_no_overflow_inside_activations(gpu, layout):
    assert_allclose(gpu.unary("gelu", f32([-13.24, 20.625]), **layout), [0, 20.625], atol=1e-6)
    assert gpu.unary("tanh", f32([100, -100]), **layout).tolist() == [1, -1]


def test_pow_is_defined_where_glsl_leaves_it_open(gpu, layout):
    result = gpu.binary("pow", f32([-2, -2, 0, 0, -2]), f32([3, -1, 0, -1, 0.5]), **layout)
    assert_allclose(result, [-8, -0.5, 1, math.inf, math.nan], rtol=1e-6)


def test_integer_division_floors_exactly(gpu, layout):
    a, b = np.array([-7, 7, 16777217], np.int32), np.array([2, -2, 1], np.int32)
    assert gpu.binary("floor_divide", a, b, **layout).tolist() == [-4, -4, 16777217]


def test_narrowing_rounds_to_nearest_even(gpu, layout):
    values = f32([1.000732421875, 70000, 1 + 2**-11, 1 + 3 * 2**-11])
    assert gpu.convert(values, np.float16, **layout).tolist() == [1.0009765625, math.inf, 1, 1 + 2**-9]


def test_a_row_that_fills_no_whole_workgroup(gpu, minimal_gpu, layout):
    for runner in gpu, minimal_gpu:
        assert runner.reduce("sum", np.ones((1, 384) if runner is gpu else (2, 192), np.float32), **layout) == 384


def test_forty_million_bytes_are_copied(minimal_gpu, draw):
    source = np.resize(np.arange(-125, 126, dtype=np.int8), 40_000_000)
    copy = draw("copy", dtype="i8").dense(a=source.shape, a_offset=0, out_offset=0, extent=source.shape)
    assert max(max(dispatch.groups) for dispatch in minimal_gpu.planner.plan(copy).dispatches) <= 65535
    assert np.array_equal(minimal_gpu.copy(source, np.zeros_like(source)), source)


@pytest.mark.parametrize("length", [3, 1024])
def test_seventy_thousand_rows_are_reduced(minimal_gpu, draw, length):
    rows = np.arange(70_000 + length, dtype=np.float32) % 1001
    windows = np.lib.stride_tricks.sliding_window_view(rows, length)[:70_000]  # overlapping rows need little memory
    tensor = Tensor(windows.shape).strided((1, 1))
    plan = minimal_gpu.planner.plan(draw("reduce", op="sum").dense(a=tensor, dims=1))
    assert max(max(dispatch.groups) for dispatch in plan.dispatches) <= 65535
    assert_array_equal(minimal_gpu.reduce("sum", windows, 1), windows.sum(1))


@pytest.mark.parametrize(
    "tensor", [Tensor((257, 4), storage="texture3d"), Tensor((2**25 + 1,)), Tensor((2**40, 2**40))]
)
def test_the_planner_refuses_what_is_past_a_limit(minimal_gpu, draw, tensor):
    with pytest.raises(PlanError) as refusal:
        minimal_gpu.planner.plan(draw("unary", op="neg").dense(a=()).changed(a=tensor, out=tensor))
    assert refusal.value.code == "limit"


@pytest.mark.parametrize("storage", ["buffer", "texture3d"])
def test_every_permutation_between_every_pair_of_packings(gpu, storage):
    values = np.arange(210, dtype=np.float32).reshape(2, 3, 5, 7)
    for dims, packing, out_packing in itertools.product(itertools.permutations(range(4)), PACKINGS, PACKINGS):
        result = gpu.permute(values, dims, storage=storage, packing=packing, out_packing=out_packing)
        assert_array_equal(result, values.transpose(dims))


def test_cat_writes_its_last_element(gpu, layout):
    assert gpu.copy(f32([4, 5]), f32([1, 2, 3, 0, 0]), dst_offset=[3], **layout).tolist() == [1, 2, 3, 4, 5]


def test_reductions_repeat_to_the_bit(gpu, layout):
    values = np.random.default_rng(0).normal(size=(3, 40, 50, 60)).astype(np.float32)
    assert len({gpu.reduce("sum", values, **layout).tobytes() for _ in range(5)}) == 1


@pytest.mark.parametrize("name", ["buffer", *PACKINGS])
@pytest.mark.parametrize("shape", [(4096,), (64, 64), (4, 4, 16, 16), (1024, 4)])
def test_small_tensors_take_one_dispatch(gpu, draw, name, shape):
    dims = tuple(range(len(shape)))
    calls = [draw("reduce", name, op="sum").dense(a=shape, dims=some) for some in (dims, dims[:1], dims[-1:])]
    for operation in [*calls, draw("permute", name).dense(a=shape, dims=dims[::-1])]:
        assert len(gpu.planner.plan(operation).dispatches) == 1
