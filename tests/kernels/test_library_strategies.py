"""Each of the planner's strategies is reached by the shape meant for it, and gives the right result there."""

import copy
import itertools
from dataclasses import replace

import numpy as np
import pytest

from vkgen.device.bench import workloads
from vkgen.device.checks.file import check_file
from vkgen.device.checks.suites import Suite
from vkgen.device.native.planner import Planner
from vkgen.device.verify.check import check

TILES, WORDS = 0, 1
STRADDLED, REPEATED = 1, 2  # ACCESSES has two bits for each of out, a and b
A, B = 2, 4  # their bits in STAGED_INPUTS
ELEMENT, WORD, RAGGED_WORD, COLUMNS = range(4)
STAYS, FOLDS, MOVES = range(3)


@pytest.fixture(scope="module")
def large_gpu(gpu):
    """Lavapipe's shared memory is that of a device with few registers; one byte more makes it a large one."""
    runner, own = copy.copy(gpu), gpu.planner.capabilities
    runner.planner = Planner(gpu.library, replace(own, limits={**own.limits, "maxComputeSharedMemorySize": 32769}))
    return runner


def op(suite, shape, other=None, dims=None, **strides):
    """What makes the call, given the `draw` fixture."""
    family, name, dtype, layout = suite.split("/")

    def make(draw):
        drawn = draw(family, layout, dtype=dtype, **{"op": name} if name else {})
        given = {key: value for key, value in (("a", shape), ("b", other), ("dims", dims)) if value}
        call = check_file(drawn.op, draw.library.out).workload(drawn, **given)
        return call.changed(**{key: call.tensors[key].strided(each, 3) for key, each in strides.items()})

    return make


def constants(runner, dispatch):
    """The specialization constants by the names that the shader gives them."""
    interface = runner.library.interfaces[runner.library.variants[dispatch.shader.name]["interface"]]
    values = {id: int.from_bytes(value, "little") for id, value in dispatch.spec}
    return {constant["name"]: values[constant["id"]] for constant in interface["spec_constants"] if constant["id"] > 2}


def assert_right(runner, operation):
    plan = runner.planner.plan(operation)
    assert check(runner, operation, plan, np.random.default_rng(0)) is None, operation
    assert [excess for dispatch in plan.dispatches for excess in runner.planner.exceeded(dispatch)] == []
    return plan


STRATEGIES = {
    "aligned words": (op("binary/add/f16/buffer", (6, 40), (6, 1)), {"ACCESSES": REPEATED << 4}),
    "ragged words": (op("copy//i8/buffer", (9, 301), a=(303, 1)), {"STRATEGY": WORDS, "ACCESSES": STRADDLED << 2}),
    "elements": (op("binary/add/f16/buffer", (2000, 3), (3,)), {"STRATEGY": TILES, "TILE_Y": 1, "Y_LAYERS": 1}),
    "layers along outer dims": (
        op("permute//i8/buffer", (3, 7, 5, 411), dims=(1, 0, 3, 2)),
        {"STAGED_INPUTS": 0, "TILE_Y": 1, "Y_LAYERS": 4},
    ),
    "three channels in a thread": (op("permute//u8/buffer", (5000, 3)), {"STAGED_INPUTS": 0, "TILE_Y": 4}),
    "staged, layers along z": (op("permute//i8/buffer", (515, 70)), {"STAGED_INPUTS": A, "Y_LAYERS": 1}),
    "staged, layers along y": (op("permute//i8/buffer", (3, 13, 1500)), {"STAGED_INPUTS": A, "Y_LAYERS": 4}),
    "staged pixels": (op("permute//f16/buffer", (70, 50, 3), dims=(1, 0, 2)), {"STAGED_INPUTS": A, "TILE_X": 4}),
    "both inputs staged": (
        op("binary/sub/bf16/buffer", (70, 150), a=(1, 70), b=(1, 73)),
        {"STAGED_INPUTS": A | B},
    ),
    "rows of words": (op("reduce/sum/f32/buffer", (300, 64)), {"UNIT": WORD}),
    "ragged rows": (op("reduce/amax/f16/buffer", (7, 300, 37), dims=(0, 2)), {"UNIT": RAGGED_WORD, "REDUCED_RANK": 2}),
    "words of columns": (op("reduce/amin/bf16/buffer", (5, 77, 152), dims=(1,)), {"UNIT": COLUMNS, "OUTPUTS": 8}),
    "short rows": (op("reduce/sum/f32/buffer", (3000, 3)), {"UNIT": ELEMENT, "OUTPUTS": 8}),
    "patches": (op("reduce/sum/f32/buffer", (3, 5, 70, 150), dims=(0,), out=(1, 1, 5, 350)), {"PATCHES": 1}),
    "a texture's dim of size 1": (op("reduce/sum/f16/width", (3, 1, 37, 150), dims=(1,)), {"OUTPUTS": 4}),
    "blocks turned by two threads": (op("permute//f32/width", (2, 5, 21, 37)), {"TURNS": 1, "ITEMS": 2}),
    "blocks turned by one": (op("permute//f32/height", (2, 5, 21, 37)), {"TURNS": 1, "ITEMS": 4}),
}


@pytest.mark.parametrize("name", STRATEGIES)
def test_a_strategy_is_reached_and_right(large_gpu, minimal_gpu, draw, name):
    make, wanted = STRATEGIES[name]
    operation = make(draw)
    (dispatch,) = assert_right(large_gpu, operation).dispatches
    assert constants(large_gpu, dispatch).items() >= wanted.items()
    assert_right(minimal_gpu, operation)


def test_short_rows_of_words_are_read_beside_those_of_other_outputs(large_gpu, draw):
    operation = op("reduce/sum/f16/buffer", (90, 70, 16), dims=(0, 2))(draw)
    dispatch = assert_right(large_gpu, operation).dispatches[0]
    members = large_gpu.library.interface(dispatch.shader.name).push_constants.members
    at = next(member.offset for member in members if member.name == "worker_mask")
    worker_mask = int.from_bytes(dispatch.push[at : at + 4], "little")
    assert constants(large_gpu, dispatch)["UNIT"] == WORD and worker_mask & -worker_mask == 8


@pytest.mark.parametrize("layout", ["buffer", "width", "height", "channels"])
def test_two_passes_into_many_permuted_outputs(large_gpu, draw, layout):
    """Whatever becomes of the packed dim, the parts of each output find each other."""
    fates = set()
    shapes = {(0, 1): (40, 100, 7, 9), (1, 2): (5, 90, 250, 6), (2, 3): (5, 6, 150, 250), (0, 3): (150, 6, 7, 250)}
    for (reduced, shape), order in itertools.product(shapes.items(), [(0, 1), (1, 0)]):
        call = draw("reduce", layout, op="sum", dtype="i32").dense(a=shape, dims=reduced, order=order)
        first, _ = assert_right(large_gpu, call.changed(c=call.tensors["out"], beta=3)).dispatches
        fates.add(constants(large_gpu, first).get("PACKED_DIM"))
    assert fates >= {"buffer": {None}, "channels": {FOLDS, MOVES}}.get(layout, {STAYS, FOLDS, MOVES})


@pytest.mark.parametrize(
    "suite",
    [
        "permute//i8/buffer",
        "copy//f16/buffer",
        "binary/add/f32/buffer",
        "reduce/sum/i32/buffer",
        "reduce/sum/i32/height",
        "binary/add/f16/channels",
        "copy//f16/width",
        "pad//f16/buffer",
    ],
)
def test_awkward_shapes_that_span_many_workgroups(large_gpu, draw, suite):
    family, name, dtype, layout = suite.split("/")
    axes = draw(family, layout, dtype=dtype, **{"op": name} if name else {}).axes
    for workload in itertools.islice(
        workloads.untuned(large_gpu.planner, [Suite(family, (*axes.items(),))], 0, 1 << 19), 20
    ):
        assert_right(large_gpu, workload.call)
