"""`vkgen bench`: times the planner's dispatches on checked results, against the device's own copy rate."""

import math
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from vkgen.device.bench.request import USUAL_SIZE, BenchRequest, choose
from vkgen.device.bench.timings import Timing, Timings
from vkgen.device.bench.workloads import Workload, shrunk
from vkgen.device.calls import Call
from vkgen.device.checks.expected import NoReference
from vkgen.device.checks.file import Labels
from vkgen.device.checks.suites import select
from vkgen.device.errors import DeviceError, PlanError
from vkgen.device.guards import fill, poison
from vkgen.device.native import crashes
from vkgen.device.runner import Runner
from vkgen.device.tensors import Picks
from vkgen.device.verify.check import wrong_value
from vkgen.device.vulkan.gpu import Gpu
from vkgen.device.vulkan.job import Job
from vkgen.device.vulkan.shaders import Descriptor, Dispatch, Shader, Slot

ROUNDS, SAMPLES, LAUNCHES = 3, 21, 16
_ROUND_SECONDS = 0.1  # slow work gets fewer launches and samples
# An idle GPU lowers its clock, and then runs kernels two or three times slower until it has worked for a while.
_COOLING_SECONDS, WARMING_SECONDS = 1.0, 1.0
_CPU_SIZE = 1 << 24
_RANDOM_PERIOD = 262_139  # values; a prime, so that no stride of a usual tensor meets it
_CHECKED_OUTPUTS, _CHECKED_INPUTS = 1 << 16, 1 << 21


def bench(runner: Runner, request: BenchRequest, progress: Callable[[int, int], None]) -> Timings:
    most = runner.planner.capabilities.limits["maxStorageBufferRange"]
    most = min(most, request.size or (_CPU_SIZE if runner.device.kind == "cpu" else most))
    size = min(most, request.size or USUAL_SIZE)
    variants, unchecked = select(runner.library, request.selection)
    workloads = choose(runner, request, variants, most)
    rate_before, timings = copy_rate(runner, size), []
    for workload in workloads:
        if workload.mostly_padding and not request.shapes:
            timings.append(Timing(workload, [], skipped="padding multiplies its bytes"))
        else:
            with crashes.doing("the crash was in the workload", workload.name):
                timings.append(measure(runner, workload, request.seed))
        progress(len(timings), len(workloads))
    return Timings(runner.device, max(rate_before, copy_rate(runner, size)), timings, unchecked)


def measure(runner: Runner, workload: Workload, seed: int = 0, is_timed: bool = True) -> Timing:
    call, random, check = workload.call, np.random.default_rng(seed), workload.suite.check(runner.library)
    try:
        plan = runner.planner.plan(call)
    except PlanError as error:
        return Timing(workload, [], skipped=str(error))
    picks, most = _sample(call, check.sliceable(call), random), check.most_checked(call)
    is_checked = not is_timed or _sampled_count(call, picks) <= most
    if not is_checked:
        stand_in = measure(runner, shrunk(runner.planner, workload, int(most)), seed, is_timed=False)
        if stand_in.fault or stand_in.skipped:
            return Timing(workload, plan.variants, fault=stand_in.fault, skipped=stand_in.skipped)
    with Job.on(runner.gpu) as job:
        memory = runner.allocate(job, call, plan)
        for name in call.outputs:
            poison(memory[name], is_written=True)
        try:
            for name in call.given:
                period = max(1, min(_RANDOM_PERIOD, call.tensors[name].size))
                fill(memory[call.holder(name)], check.values(call, name, period, random).view(np.uint8))
            before = memory | {name: memory[name].copy() for name in {*call.outputs} & {*map(call.holder, call.given)}}
            job.run(plan.dispatches, download=call.outputs)
            fault = wrong_value(runner, call, before, memory, picks) if is_checked else None
        except NoReference as reason:
            return Timing(workload, plan.variants, skipped=f"the check file has no reference for {reason}")
        if fault or not is_timed:
            return Timing(workload, plan.variants, fault=fault)
        return Timing(workload, plan.variants, _seconds(runner.gpu, job, plan.dispatches))


def copy_rate(runner: Runner, size: int) -> float:
    """Bytes read and written a second by a plain compute copy, at its best workgroup size."""
    size = 1 << (max(size, 1 << 16).bit_length() - 1)
    bindings = tuple(Slot(name, 0, at, Descriptor.STORAGE_BUFFER, not at) for at, name in enumerate(("out", "a")))
    shader = Shader(
        "ceiling", Path(__file__).with_name("ceiling.spv").read_bytes(), "main", bindings, 0, (128, 1, 1), (0, -1, -1)
    )
    candidates = []
    for threads in (128, 256, 512):
        groups = size // 16 // threads
        across = min(groups, 1 << 15)
        spec = ((0, threads.to_bytes(4, "little")),)
        dispatch = Dispatch(shader, ("out", "a"), b"", spec, (across, groups // across, 1))
        if not any(runner.gpu.capabilities.exceeded(dispatch)):
            candidates.append(dispatch)
    with Job.on(runner.gpu) as job:
        target, source = job.add_buffer("out", size), job.add_buffer("a", size)
        fill(source, np.random.default_rng(0).integers(0, 256, 4 * _RANDOM_PERIOD, np.uint8))
        poison(target, is_written=True)
        job.run(candidates[:1], download=["out"])
        if not np.array_equal(target.view(np.uint64), source.view(np.uint64)):
            raise DeviceError(f"{runner.device.name} got a plain copy wrong")
        return 2 * size / min(_seconds(runner.gpu, job, [dispatch]) for dispatch in candidates)


def _seconds(gpu: Gpu, job: Job, dispatches: Sequence[Dispatch]) -> float:
    """The lowest of the rounds' medians."""
    is_cold = gpu.adapter.description.kind != "cpu" and time.monotonic() - gpu.last_timed > _COOLING_SECONDS
    affordable = _ROUND_SECONDS / max(1e-9, min(job.time(dispatches, launches=1, samples=2)))
    launches = int(np.clip(affordable // SAMPLES, 1, LAUNCHES))
    samples = int(np.clip(affordable // launches, 3, SAMPLES))
    warm_at = time.monotonic() + WARMING_SECONDS * is_cold
    while time.monotonic() < warm_at:
        job.time(dispatches, launches, samples)
    return min(statistics.median(job.time(dispatches, launches, samples)) for _ in range(ROUNDS))


def _sampled_count(call: Call, picks: Mapping[str, Picks]) -> int:
    """The most elements that the check takes of one tensor."""
    return max(
        math.prod(
            size if taken is None else len(taken) for size, taken in zip_longest(tensor.shape, picks.get(name, ()))
        )
        for name, tensor in call.tensors.items()
    )


def _sample(call: Call, labels: Labels, random: np.random.Generator) -> dict[str, Picks]:
    """Along each label, both ends and random indices between them."""
    dims = {
        name: list(zip(labels[name], tensor.shape, strict=True))
        for name, tensor in call.tensors.items()
        if name in labels
    }
    sizes: dict[Any, int] = {}
    for label, size in (dim for each in dims.values() for dim in each if dim[0] is not None):
        sizes[label] = max(size, sizes.get(label, 0))
    whole = max((math.prod(size for label, size in each if label is None) for each in dims.values()), default=1)
    budget = min(_CHECKED_OUTPUTS, _CHECKED_INPUTS / max(1, whole))
    picked = {}
    for done, label in enumerate(sorted(sizes, key=sizes.__getitem__)):
        size = sizes[label]
        count = min(size, max(2, int(budget ** (1 / (len(sizes) - done)))))
        budget /= max(1, count)
        if count < size:
            ends = np.arange(max(1, count // 4))
            picked[label] = np.unique([*ends, *random.integers(0, size, count - 2 * len(ends)), *(size - 1 - ends)])
    return {name: [picked.get(label) if size > 1 else None for label, size in each] for name, each in dims.items()}
