"""What `vkgen bench` runs and reports. Nothing here depends on how fast the machine is."""

import json
import statistics
import subprocess
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from vkgen.device.bench import run as bench
from vkgen.device.bench import workloads
from vkgen.device.checks.suites import Suite, suites_for
from vkgen.device.vulkan.api import vk
from vkgen.project.folders import LIBRARY, PACKAGE

FAMILIES = list(json.loads((LIBRARY / "out/manifest.json").read_bytes())["families"])


@pytest.fixture
def run_bench(vkgen, library_out):
    return lambda *words, **options: vkgen(
        "bench", "--out", library_out, "--device", "lavapipe", "--size", "1", *words, **options
    )


def test_the_figures_agree_with_each_other(run_bench):
    report = json.loads(run_bench("family=binary", "op=add", "dtype=f16", "storage=buffer", "--json").stdout)
    plain, broadcast = report["rows"]
    assert (plain["bytes"], broadcast["bytes"]) == (3 << 17, (2 << 17) + 2 * 16)
    for row in plain, broadcast:
        assert row["variants"] == ["binary_add_f16_buffer"]
        assert row["gb_per_second"] == pytest.approx(row["bytes"] / row["microseconds"] / 1e3)
        assert row["share"] == pytest.approx(row["gb_per_second"] / report["copy_gb_per_second"])
    shares = [plain["share"], broadcast["share"]]
    assert report["summary"] == {
        "buffer": {"geometric_mean": statistics.geometric_mean(shares), "minimum": min(shares)}
    }


def test_a_users_own_shape(run_bench):
    table = run_bench("op=amin", "dtype=f32", "packing=width", "--shape", "3x5000x7", "--dims", "0,-1").stdout
    buffer, texture = table.splitlines()[1:3]
    assert buffer.startswith("amin f32 [3,5000,7] dims=[0,-1] keepdim=True  buffer") and buffer.endswith("|")
    assert "skipped: a texture is larger than" in texture


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("--shape 3,x", 2, "should read like 8,3,224,224"),
        ("--dims 0", 2, "need --shape"),
        ("family=binary op=add --shape 3,4 --with 5", 1, "cannot run binary on [3, 4]: the shapes do not broadcast"),
        ("op=sum --shape 3,4 --dims 2", 1, "cannot run reduce on [3, 4]: a dim is out of range"),
        ("family=permute --shape 3,4 --dims 0,0", 1, "cannot run permute on [3, 4]: a dim is repeated"),
    ],
)
def test_mistakes_get_a_message(run_bench, words, status, message):
    assert message in run_bench(*words.split(), status=status).stderr


def suites_of(gpu, *families):
    return suites_for(
        gpu.library, {name: each for name, each in gpu.library.variants.items() if each["family"] in families}
    )


@pytest.mark.parametrize("layout", ["buffer", "channels"])
@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_is_checked_and_a_wrong_result_is_not_timed(gpu, monkeypatch, family, layout):
    suites = suites_of(gpu, family)
    suite = next((each for each in suites if each.layout == layout), suites[0])
    workload = next(workloads.untuned(gpu.planner, [suite], seed=1, size=1 << 20))
    monkeypatch.setattr(bench, "_ROUND_SECONDS", 0)
    assert bench.measure(gpu, workload).seconds > 0

    plan = gpu.planner.plan(workload.call)
    last = plan.dispatches[-1]
    longest = int(np.argmax(last.groups))
    short = replace(last, groups=tuple(count - (axis == longest) for axis, count in enumerate(last.groups)))
    monkeypatch.setattr(gpu.planner, "plan", lambda _: replace(plan, dispatches=(*plan.dispatches[:-1], short)))
    timing = bench.measure(gpu, workload)
    assert "expected" in timing.fault and not timing.timed


def test_quantised_weights_repeat_in_whole_blocks(gpu, monkeypatch):
    suite = Suite("linear", (("epilogue", "none"), ("format", "q4_0"), ("dtype", "f32"), ("storage", "buffer")))
    monkeypatch.setattr(bench, "_ROUND_SECONDS", 0)
    assert bench.measure(gpu, workloads.of_row(gpu.planner, suite, {"x": (1, 1024), "weight": (512, 1024)})).timed


def test_a_row_too_long_to_check_is_checked_on_a_shorter_one(gpu, monkeypatch):
    suite = Suite("softmax", (("dtype", "f32"), ("storage", "buffer")))
    workload, checked = workloads.of_row(gpu.planner, suite, {"x": (3, 40_000)}), []
    monkeypatch.setitem(suite.check(gpu.library)._names, "most_checked", lambda call: 50_000)
    monkeypatch.setattr(bench, "wrong_value", lambda runner, call, *_: checked.append(call.tensors["x"].shape) or "bad")
    assert bench.measure(gpu, workload).fault == "bad" and checked == [(3, 10_000)]
    monkeypatch.undo()
    monkeypatch.setitem(suite.check(gpu.library)._names, "most_checked", lambda call: 50_000)
    assert bench.measure(gpu, workload).timed


def test_untuned_shapes_follow_the_seed_cover_the_library_and_can_be_planned(gpu):
    suites = suites_of(gpu, "binary", "convert", "copy", "permute", "reduce", "unary")
    suites = [suite for suite in suites if suite.layout == "buffer" and suite.axes["dtype"] in ("f32", "f16", "bf16")]

    def draw(seed):
        return list(islice(workloads.untuned(gpu.planner, suites, seed, 1 << 26), 300))

    drawn = draw(1)
    assert drawn == draw(1) != draw(2)
    assert {(each.call.op.name, each.call.tensors["a"].dtype) for each in drawn} == {
        (suite.family, suite.axes["dtype"]) for suite in suites
    }
    assert {len(each.call.tensors["a"].shape) for each in drawn} == {1, 2, 3, 4, 5, 6}
    for each in drawn:
        assert 1 << 23 <= max(tensor.nbytes for tensor in each.call.tensors.values()) <= 1 << 26, each.name
        assert gpu.planner.plan(each.call).dispatches


def test_the_ceiling_kernel_is_compiled_from_its_source(compiler_prefix, tmp_path):
    source, compiled = PACKAGE / "device/bench/ceiling.comp", tmp_path / "ceiling.spv"
    subprocess.run([compiler_prefix / "bin/glslc", "-O", "--target-env=vulkan1.1", source, "-o", compiled], check=True)
    assert compiled.read_bytes() == source.with_suffix(".spv").read_bytes()


def test_timing_again_and_again_takes_no_more_descriptor_sets(gpu, monkeypatch):
    """A GPU's pool runs dry during the warm-up otherwise; lavapipe's does not."""
    allocate, calls = vk.vkAllocateDescriptorSets, []
    monkeypatch.setattr(vk, "vkAllocateDescriptorSets", lambda *given: calls.append(given) or allocate(*given))
    assert bench.measure(gpu, workloads.of_row(gpu.planner, suites_of(gpu, "unary")[0], {"a": (64,)})).timed
    assert len(calls) == 1
