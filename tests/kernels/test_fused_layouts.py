"""Formulas on whole numbers, whose results are exact: any element that is missed, repeated or misplaced shows."""

import math
import os
import textwrap
from dataclasses import replace

import numpy as np
import pytest

from vkgen.device import PlanError, Runner
from vkgen.device.checks.suites import Suite
from vkgen.device.native.planner import Planner
from vkgen.device.verify.check import check

FILES = {
    "variants/all.yaml": """
        families:
          blend:
            inputs: {x: dtype, mask: bool, w: {dtype: i8, default: 2}}
            formula: where(mask, x * w, index(-1) + size(-1))
            axes: {dtype: [f16, f32, f64]}
            check: check.py
          many:
            inputs: {a: f16, b: bf16, c: i32, d: u8, e: i16, f: f32, g: bool}
            outputs: {out: f32, low: i8}
            scalars: {gain: 3}
            formula: |
              out = a + 2 * b + gain * c + 5 * d + 7 * e + 11 * f + g
              low = c * e
            check: check.py
          spread:
            inputs: [x, w]
            outputs: {out: dtype, top: i32}
            formula: |
              above = x - amin(x)
              out = above * w + sum(above > 40) % 64
              top = argmax(float(above * w))
            axes: {dtype: [f16, f32, f64]}
            check: check.py
          lift:
            inputs: [x]
            formula: x - amax(x) + sum(x > amax(x) - 30) % 32
            axes: {dtype: [f16, f32, i8]}
            check: check.py
          dot:
            inputs: [x, y]
            outputs: {out: i32, least: dtype}
            formula: |
              out = sum(int(x * y))
              least = amin(x)
            axes: {dtype: [bf16, f32]}
            check: check.py
    """,
    "templates/check.py": """
        import numpy as np

        from vkgen.device.checks import Expected


        def values(call, name, count, random, special):
            dtype = call.tensors[name].dtype
            return random.integers(*{"bool": (0, 2), "u8": (0, 40)}.get(dtype, (-40, 40)), count)


        def first_largest(x, dims, keepdim):
            rows = np.moveaxis(x, dims, range(-len(dims), 0))
            places = rows.reshape(*rows.shape[: x.ndim - len(dims)], -1).argmax(-1)
            return np.expand_dims(places, dims) if keepdim else places


        def blend(x, mask, w, **_):
            w = 2 if w is None else w
            size = np.broadcast_shapes(x.shape, mask.shape)[-1]
            yield np.where(mask, x * w, np.arange(size) + size)


        def many(a, b, c, d, e, f, g, gain, **_):
            yield (out := a + 2 * b + gain * c + 5 * d + 7 * e + 11 * f + g)
            yield np.broadcast_to(c * e, out.shape)


        def spread(x, w, dims, keepdim, **_):
            x, w = np.broadcast_arrays(x, w)
            above = x - x.min(dims, keepdims=True)
            yield above * w + (above > 40).sum(dims, keepdims=True) % 64
            yield first_largest(above * w, dims, keepdim)


        def lift(x, dims, **_):
            top = x.max(dims, keepdims=True)
            yield x - top + (x > top - 30).sum(dims, keepdims=True) % 32


        def dot(x, y, dims, keepdim, **_):
            x, y = np.broadcast_arrays(x, y)
            yield (x * y).sum(dims, keepdims=keepdim)
            yield x.min(dims, keepdims=keepdim)


        def reference(call, **given):
            if "dims" in given:
                rank = max(len(each.shape) for each in call.tensors.values())
                given["dims"] = tuple(sorted(dim % rank for dim in given["dims"]))
            return tuple(Expected(np.asarray(each), 0) for each in globals()[call.op.name](**given))
    """,
}
LAYOUTS = ("buffer", "width", "height", "channels")
DTYPES = {"blend": "f16 f32 f64", "many": "f32", "spread": "f16 f32 f64", "lift": "f16 f32 i8", "dot": "bf16 f32"}
DIRECT, STRADDLED, REPEATED, GATHERED = range(4)
RANDOM_CALLS = int(os.environ.get("VKGEN_RANDOM_CALLS", "2"))


@pytest.fixture(scope="module")
def runner(tmp_path_factory, vkgen):
    root = tmp_path_factory.mktemp("fused")
    for name, text in FILES.items():
        (root / name).parent.mkdir()
        (root / name).write_text(textwrap.dedent(text))
    vkgen("build", cwd=root)
    with Runner(root / "out", device="lavapipe") as opened:
        yield opened


@pytest.fixture(scope="module")
def planners(runner):
    """Lavapipe's shared memory is that of a device with few registers; one byte more makes it a large one."""
    own = runner.gpu.capabilities
    large = replace(own, limits={**own.limits, "maxComputeSharedMemorySize": 32769})
    return {name: Planner(runner.library, each) for name, each in (("large", large), ("minimal", own.minimal()))}


def drawer(planner, family, dtype, layout, seed=0):
    where = {"storage": "buffer"} if layout == "buffer" else {"storage": "texture3d", "packing": layout}
    suite = Suite(family, tuple({"dtype": dtype, **where}.items()))
    return suite.draw(planner, suite.random(seed))


def run_right(runner, planner, call):
    """Gives each dispatch's specialization constants."""
    plan = planner.plan(call)
    named = []
    for dispatch in plan.dispatches:
        values = {id: int.from_bytes(value, "little") for id, value in dispatch.spec}
        named.append(
            {
                each.name: values[each.id]
                for each in runner.library.interface(dispatch.shader.name).spec_constants
                if each.id > 2
            }
        )
        assert not [*planner.exceeded(dispatch)]
    assert check(runner, call, plan, np.random.default_rng(0)) is None, f"{call}\n{named}"
    return named


ROWS = {
    "a row of 4,096 stays in registers": ("lift f32 buffer", (3, 4096), [1], [{"RESIDENT": 1, "LANES": 4, "TEAMS": 1}]),
    "a long row takes more threads": ("lift f32 buffer", (2, 20000), [1], [{"RESIDENT": 1, "WORKERS": 1024}]),
    "short rows share a workgroup": ("lift f32 buffer", (70, 128), [1], [{"RESIDENT": 1, "TEAMS": 32}]),
    "ragged words": ("lift f16 buffer", (9, 3001), [1], [{"RESIDENT": 1, "LANES": 8, "RAGGED": 1}]),
    "a thread takes several tiny rows": ("lift f32 buffer", (3000, 3), [1], [{"WORKERS": 1, "SLOTS": 4}]),
    "words across rows": ("lift f32 buffer", (2, 100, 72), [1], [{"KEPT_LANES": 1, "LANES": 4, "NEIGHBOURS": 16}]),
    "narrow words across rows": ("lift f16 buffer", (2, 13, 70), [1], [{"KEPT_LANES": 1, "LANES": 2, "WORKERS": 1}]),
    "a row is read again": ("lift f32 buffer", (2, 32771), [1], [{"RESIDENT": 0, "PASS": 0}]),
    "a pass for each stage": ("spread f32 buffer", (2, 150001), [1], [{"PASS": 1}, {"PASS": 2}, {"PASS": 3}]),
    "parts across rows": ("dot bf16 buffer", (5000, 64), [0], [{"PASS": 1, "KEPT_LANES": 1}, {"PASS": 2, "LANES": 1}]),
    "dims on both sides of a kept one": ("spread f16 buffer", (2, 3, 1030), [0, 2], [{"REDUCED_RANK": 2, "RAGGED": 1}]),
    "as many neighbours as there are": ("lift f16 buffer", (3, 300, 5), [1], [{"NEIGHBOURS": 5, "RESIDENT": 1}]),
    "unaligned rows side by side share a workgroup": ("lift f32 buffer", (3, 250, 37), [1], [{"TEAMS": 37}]),
    "and take long runs if they are many": ("lift f32 buffer", (1, 100, 701), [1], [{"NEIGHBOURS": 128}]),
    "threads with rows of their own store together": ("lift f16 buffer", (9, 301), [0], [{"STORES_TOGETHER": 1}]),
    "a short row that is only read takes one thread": ("dot bf16 buffer", (700, 12), [1], [{"WORKERS": 1}]),
    "short runs between other rows'": ("spread f32 buffer", (2, 90, 11, 3), [1, 3], [{"RUN": 3, "RESIDENT": 1}]),
    "runs of words": ("lift f16 buffer", (3001, 6, 40), [0, 2], [{"RUN": 5, "LANES": 8, "PASS": n} for n in (1, 2, 3)]),
    "runs of ragged words": ("dot f32 buffer", (2, 61, 5, 49), [1, 3], [{"RUN": 13, "RAGGED": 1}]),
    "a band of over 32 workers": ("lift f16 buffer", (150, 3, 49), [0, 2], [{"RUN": 49, "WORKERS": 392, "BANDS": 8}]),
    "workgroups share rows evenly": ("dot bf16 buffer", (40, 257), [0], [{"TEAMS": 86}]),
    "a dim of size 1": ("dot f32 buffer", (700, 1, 12), [1], [{"REDUCED_RANK": 0, "LANES": 4}]),
    "the packed dim": ("spread f16 width", (3, 5, 1021), [2], [{"RESIDENT": 1, "KEPT_LANES": 0}]),
    "the output packs another dim": ("dot f32 channels", (6, 7, 9, 10), [2], [{"KEPT_LANES": 1}]),
    "parts of a texture": ("spread f32 height", (3, 20, 90, 90), [0, 1, 2, 3], [{"PASS": 1}, {"PASS": 2}, {"PASS": 3}]),
    "parts of a texture's rows": ("dot f32 width", (40, 6, 50, 50), [0, 2, 3], [{"PASS": 1}, {"PASS": 2}]),
}


@pytest.mark.parametrize("case", ROWS)
def test_each_way_to_take_rows_is_reached_and_right(runner, planners, case):
    suite, shape, dims, wanted = ROWS[case]
    call = drawer(planners["large"], *suite.split()).dense(x=shape, dims=dims)
    found = run_right(runner, planners["large"], call)
    assert [{name: each[name] for name in asked} for each, asked in zip(found, wanted, strict=True)] == wanted


@pytest.mark.parametrize("shape", [(1301, 1), (700, 3)])
def test_a_last_round_that_moves_back_counts_and_writes_no_element_twice(runner, planners, shape):
    draw = drawer(planners["minimal"], "spread", "f32", "buffer")
    (found,) = run_right(runner, planners["minimal"], draw.dense(x=shape, dims=[0]).in_place(out="x"))
    assert (found["RESIDENT"], found["SURE_ITEMS"]) == (0, 0)


def test_a_thread_has_a_whole_row_only_if_it_has_few_tensors(runner, planners):
    calls = [
        drawer(planners["large"], name, "f16", "buffer").dense(x=(48, 31), dims=[0]) for name in ("lift", "spread")
    ]
    assert [run_right(runner, planners["large"], call)[0]["WORKERS"] for call in calls] == [1, 2]


def test_an_input_that_runs_across_the_output_shares_its_lines_among_neighbours(runner, planners):
    draw = drawer(planners["large"], "lift", "f32", "buffer")
    call = draw.dense(x=draw.tensor("x", (70, 150)).strided((1, 73)))
    assert run_right(runner, planners["large"], call)[0]["NEIGHBOURS"] == 4


@pytest.mark.parametrize(("suite", "lanes"), [("lift f16", 8), ("spread f32", 4), ("dot bf16", 4)])
@pytest.mark.parametrize("shape", [(72, 136), (64, 9000)])
@pytest.mark.parametrize("dim", [0, 1])
def test_an_aligned_input_that_runs_across_another_tensor_is_read_in_words(runner, planners, suite, lanes, shape, dim):
    draw = drawer(planners["large"], *suite.split(), "buffer")
    call = draw.dense(x=draw.tensor("x", shape).strided((1, shape[0] + 8), 16), dims=[dim])
    assert run_right(runner, planners["large"], call)[0]["LANES"] == lanes


@pytest.mark.parametrize("device", ["large", "minimal"])
@pytest.mark.parametrize("shape", [(7, 5, 3), (333, 6, 7), (1001, 40, 2), (50, 3, 31), (29, 130, 12)])
def test_short_runs_of_any_length_and_place(runner, planners, device, shape):
    draw = drawer(planners[device], "spread", "f16", "buffer")
    _, kept, run = shape
    x = draw.tensor("x", shape).strided((kept * (run + 1) + 3, run + 1, 1), 5)
    assert run_right(runner, planners[device], draw.dense(x=x, w=(kept, run), dims=[0, 2]))[0]["RUN"] > 1
    run_right(runner, planners[device], draw.dense(x=shape, dims=[0, 2]).in_place(out="x"))


@pytest.mark.parametrize("device", ["large", "minimal"])
@pytest.mark.parametrize(
    ("suite", "shape", "strides", "dim", "width"),
    [
        ("lift f32", (31, 150, 3), (1, 31, 4650), 2, 31),
        ("spread f16", (70, 40, 90), (1, 73, -2920), 1, 70),
        ("dot f32", (2, 3, 130, 45), (17550, 5850, 1, 130), 0, 130),
        ("spread f32", (6, 5, 100, 13), (1, 6, 30, 3000), 3, 30),
        ("lift f16", (700, 40, 33), (1320, 1, 40), 0, 40),
    ],
)
def test_kept_dims_in_another_order_than_the_outputs_are_taken_in_patches(
    runner, planners, device, suite, shape, strides, dim, width
):
    draw = drawer(planners[device], *suite.split(), "buffer")
    call = draw.dense(x=draw.tensor("x", shape).strided(strides, 300_000), dims=[dim])
    assert run_right(runner, planners[device], call)[0]["PATCHED_WIDTH"] == width


def random_call(draw):
    signature = draw.op.signature
    shape = list(draw.shape(least_rank=draw.op.name == "blend"))
    if shape and draw.chance(0.5):
        dim = draw.integer(0, len(shape) - 1)
        most = 200_000 if draw.is_buffer else 256
        shape[dim] = max(
            1, min(draw.one_of(40, 128, 251, 1024, 4099, 70_000), most, 300_000 * shape[dim] // math.prod(shape))
        )
    given = {}
    for each in signature.inputs:
        own = shape if not given or draw.chance(0.5) else [draw.one_of(size, 1) for size in shape[draw.integer(0, 1) :]]
        given[each.name] = None if each.optional and draw.chance(0.3) else own
    if any(each.name == "dims" for each in signature.arguments):
        given["dims"] = [dim for dim in draw.order(len(shape)) if draw.chance(0.45)]
        given["keepdim"] = draw.chance(0.5)
    call = (draw.mixed if draw.chance(0.6) else draw.dense)(**given)
    is_output_like = call.tensors.get("x", call.tensors["out"]).strides is None and "x" in signature.outputs[0].in_place
    return call.in_place(out="x") if is_output_like and draw.chance(0.3) else call


@pytest.mark.parametrize("device", ["large", "minimal"])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("family", DTYPES)
def test_random_shapes_strides_and_dims(runner, planners, family, layout, device):
    dtypes = [each for each in DTYPES[family].split() if each != "f64" or layout == "buffer"]
    for seed in range(RANDOM_CALLS * (3 if layout == "buffer" else 1)):
        draw = drawer(planners[device], family, dtypes[seed % len(dtypes)], layout, 2 * seed + (device == "large"))
        call = random_call(draw)
        if (family, layout, device) == ("many", "buffer", "minimal"):
            with pytest.raises(PlanError, match="maxPerStageDescriptorStorageBuffers"):
                planners[device].plan(call)
        elif layout == "buffer" or all(max(each.extents) <= 256 for each in call.tensors.values()):
            run_right(runner, planners[device], call)


@pytest.mark.parametrize("family", ["blend", "spread"])
def test_four_tensors_of_rank_6_with_their_own_strides_fit_a_minimal_device(runner, planners, family):
    draw = drawer(planners["minimal"], family, "f32", "buffer")
    shapes = {each.name: draw.RANK_6 for each in draw.op.signature.inputs}
    (found,) = run_right(
        runner, planners["minimal"], draw.views(**shapes, **{"dims": [1, 4]} if family == "spread" else {})
    )
    assert found["RANK"] == 6 and any(value for name, value in found.items() if name.startswith("SPILLED"))


def test_a_long_row_stays_whole_where_scratch_would_be_one_binding_too_many(runner, planners):
    call = drawer(planners["minimal"], "spread", "f32", "buffer").dense(x=(150001,))
    assert planners["minimal"].plan(call).variants == ["spread_f32_buffer_whole"]
    assert planners["large"].plan(call).variants == ["spread_f32_buffer_split"] * 3
    run_right(runner, planners["minimal"], call)


def test_rows_of_about_one_length_share_a_pipeline(planners):
    draw = drawer(planners["large"], "lift", "f16", "buffer")
    specs = {planners["large"].plan(draw.dense(x=(4096, length))).dispatches[0].spec for length in range(512, 16384, 8)}
    assert len(specs) <= 32


def test_empty_rows_are_refused_only_where_a_result_is_wanted(runner, planners):
    draw = drawer(planners["large"], "lift", "f32", "buffer")
    assert planners["large"].plan(draw.dense(x=(3, 0))).dispatches == ()
    draw = drawer(planners["large"], "dot", "f32", "buffer")
    assert planners["large"].plan(draw.dense(x=(0, 3))).dispatches == ()
    with pytest.raises(PlanError, match="no result over an empty dim"):
        planners["large"].plan(draw.dense(x=(3, 0)))
