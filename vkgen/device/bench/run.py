"""`vkgen bench`: times the planner's dispatches on checked results, against the device's own copy rate."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vkgen.device.bench.request import Request, choose
from vkgen.device.bench.workloads import FULL_SIZE, Workload
from vkgen.device.errors import DeviceError, PlanError
from vkgen.device.operations import Operation, Reduce
from vkgen.device.runner import Runner
from vkgen.device.tensors import Bytes, Picks
from vkgen.device.verify import inputs
from vkgen.device.verify.check import initialized, poison, wrong_value
from vkgen.device.vulkan.gpu import Gpu
from vkgen.device.vulkan.instance import Description
from vkgen.device.vulkan.job import Job
from vkgen.device.vulkan.shaders import Binding, Descriptor, Dispatch, Shader

__all__ = ["Report", "Request", "Timing", "bench"]

ROUNDS, SAMPLES, LAUNCHES = 3, 21, 16
_ROUND_SECONDS = 0.1  # slow work gets fewer launches and samples
# An idle GPU lowers its clock, and then runs kernels two or three times slower until it has worked for a while.
_COOLING_SECONDS, WARMING_SECONDS = 1.0, 1.0
_CPU_SIZE = 1 << 24
_RANDOM_PERIOD = 262_139  # values; a prime, so that no stride of a usual tensor meets it
_CHECKED_OUTPUTS, _CHECKED_INPUTS = 1 << 16, 1 << 21


@dataclass(frozen=True)
class Timing:
    workload: Workload
    variants: list[str]
    seconds: float = math.nan
    skipped: str | None = None  # why it was not run
    fault: str | None = None  # what it got wrong; a wrong result is not timed

    @property
    def rate(self) -> float:
        """Bytes a second."""
        return self.workload.bytes / self.seconds

    @property
    def timed(self) -> bool:
        return not (self.skipped or self.fault)


@dataclass(frozen=True)
class Report:
    device: Description
    copy_rate: float  # bytes a second
    timings: list[Timing]

    def share(self, timing: Timing) -> float:
        return timing.rate / self.copy_rate


def bench(runner: Runner, request: Request, progress: Callable[[int, int], None]) -> Report:
    wanted = request.size or (_CPU_SIZE if runner.device.kind == "cpu" else FULL_SIZE)
    size = min(wanted, runner.planner.capabilities.limits["maxStorageBufferRange"])
    workloads = choose(runner, request, size)
    rate_before, timings = copy_rate(runner, size), []
    for workload in workloads:
        if workload.mostly_padding and not request.shapes:
            timings.append(Timing(workload, [], skipped="padding multiplies its bytes"))
        else:
            timings.append(measure(runner, workload, request.seed))
        progress(len(timings), len(workloads))
    return Report(runner.device, max(rate_before, copy_rate(runner, size)), timings)


def measure(runner: Runner, workload: Workload, seed: int = 0) -> Timing:
    operation, random = workload.operation, np.random.default_rng(seed)
    try:
        plan = runner.planner.plan(operation)
    except PlanError as error:
        return Timing(workload, [], skipped=str(error))
    with Job.on(runner.gpu) as job:
        memory = runner.allocate(job, operation, plan)
        for name in initialized(operation):
            period = min(_RANDOM_PERIOD, operation.tensors[name].nbytes)
            _fill(memory[name], inputs.values(operation, name, period, random).view(np.uint8))
        before = dict(memory)
        if "out" in initialized(operation):
            before["out"] = memory["out"].copy()
        else:
            poison(memory["out"], "out")
        job.run(plan.dispatches, download=["out"])
        if fault := wrong_value(operation, before, memory["out"], _sample(operation, random)):
            return Timing(workload, plan.variants, fault=fault)
        return Timing(workload, plan.variants, _seconds(runner.gpu, job, plan.dispatches))


def copy_rate(runner: Runner, size: int) -> float:
    """Bytes read and written a second by a plain compute copy, at its best workgroup size."""
    size = 1 << (max(size, 1 << 16).bit_length() - 1)
    bindings = tuple(Binding(name, 0, at, Descriptor.STORAGE_BUFFER, not at) for at, name in enumerate(("out", "a")))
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
        _fill(source, np.random.default_rng(0).integers(0, 256, 4 * _RANDOM_PERIOD, np.uint8))
        poison(target, "out")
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


def _fill(memory: Bytes, pattern: Bytes) -> None:
    whole = len(memory) - len(memory) % len(pattern)
    memory[:whole].reshape(-1, len(pattern))[:] = pattern
    memory[whole:] = pattern[: len(memory) - whole]


def _sample(operation: Operation, random: np.random.Generator) -> Picks:
    """In each dim of the output, both ends and random indices between them."""
    shape = operation.out.shape
    budget: float = _CHECKED_OUTPUTS
    if isinstance(operation, Reduce):
        budget = min(budget, _CHECKED_INPUTS * operation.out.size / operation.a.size)
    picks: list[np.typing.NDArray[np.intp] | None] = [None] * len(shape)
    for done, dim in enumerate(sorted(range(len(shape)), key=shape.__getitem__)):
        count = min(shape[dim], max(2, int(budget ** (1 / (len(shape) - done)))))
        budget /= count
        if count < shape[dim]:
            ends = np.arange(max(1, count // 4))
            between = random.integers(0, shape[dim], count - 2 * len(ends))
            picks[dim] = np.unique(np.concatenate([ends, between, shape[dim] - 1 - ends]))
    return picks
