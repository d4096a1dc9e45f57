"""`vkgen verify`: runs every suite that reaches a selected variant, and accounts for each of those variants."""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import islice
from multiprocessing.util import Finalize
from pathlib import Path

import numpy as np

from vkgen.device import drivers
from vkgen.device.errors import DeviceError, PlanError
from vkgen.device.native.planner import Plan, Planner
from vkgen.device.operations import Operation
from vkgen.device.runner import Runner
from vkgen.device.verify.cases import LAYOUTS, Case, Suite
from vkgen.device.verify.check import check
from vkgen.device.verify.selection import has_reference, library_variants, suites_for
from vkgen.device.vulkan.instance import Description
from vkgen.spec.filters import Filter


@dataclass(frozen=True)
class Settings:
    out: Path
    device: str | None = None
    validate: bool = False
    minimal: bool = False
    seed: int = 0
    random_cases: int = 2  # in each suite
    case: str | None = None  # run this one alone


@dataclass(frozen=True)
class Failure:
    case: str
    operation: str
    variants: list[str]
    minimal: bool
    message: str


@dataclass
class Tally:
    cases: int = 0
    dispatched: set[str] = field(default_factory=set)
    failures: list[Failure] = field(default_factory=list)
    unbuilt: list[str] = field(default_factory=list)  # cases that need a missing variant, where others of a suite ran

    def count(self, failure: Failure | None) -> None:
        self.cases += 1
        self.failures += [failure] if failure else []

    def add(self, other: "Tally") -> None:
        self.cases += other.cases
        self.dispatched |= other.dispatched
        self.failures += other.failures
        self.unbuilt += other.unbuilt


@dataclass(frozen=True)
class Report:
    device: Description
    tally: Tally
    variants: list[str]  # those selected
    unsupported: list[str]  # the device lacks a feature that they need
    missed: list[str]  # the device could run them, but no case did
    unknown_ops: list[str]  # of missed variants: NumPy references are written for the shipped ops only

    @property
    def passed(self) -> bool:
        return not self.tally.failures and not self.missed


def verify(settings: Settings, selection: Filter, jobs: int, progress: Callable[[int, int], None]) -> Report:
    """With more than one job, suites run in processes of their own: most of the time goes to the driver's compiler."""
    with _open(settings) as runner:
        variants = library_variants(runner.library.manifest, selection)
        suites = [suite for suite in suites_for(variants) if not settings.case or settings.case.startswith(f"{suite}/")]
        tally = Tally()
        for done, part in enumerate(_run_suites(runner, settings, variants.keys(), suites, jobs), 1):
            tally.add(part)
            progress(done, len(suites))
        if settings.case and not tally.cases:
            raise DeviceError(f"there is no case '{settings.case}' that this library and device can run")
        names = sorted(tally.dispatched if settings.case else variants)
        unsupported = [name for name in names if not runner.planner.supports(name)]
        missed = sorted({*names} - {*unsupported} - tally.dispatched)
        if not tally.cases and not missed:
            raise DeviceError(f"{runner.device.name} can run none of the selected variants")
        unknown_ops = {variants[name]["axes"].get("op", "") for name in missed if not has_reference(variants[name])}
        return Report(runner.device, tally, names, unsupported, missed, sorted(unknown_ops))


def _open(settings: Settings) -> Runner:
    return Runner(settings.out, device=settings.device, minimal=settings.minimal, validate=settings.validate)


def _run_suites(
    runner: Runner, settings: Settings, wanted: Set[str], suites: Sequence[Suite], jobs: int
) -> Iterator[Tally]:
    if jobs == 1 or settings.case:
        yield from (_run_suite(runner, settings, wanted, suite) for suite in suites)
        return
    # A Vulkan driver does not survive a fork.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), drivers.start_worker, (settings.validate,))
    try:
        yield from pool.map(partial(_run_in_worker, settings, frozenset(wanted)), suites, chunksize=len(LAYOUTS))
    except BrokenProcessPool as error:
        raise DeviceError("the Vulkan driver crashed; narrow the filter to find the variant") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _run_in_worker(settings: Settings, wanted: Set[str], suite: Suite) -> Tally:
    return _run_suite(_worker_runner(settings), settings, wanted, suite)


@cache
def _worker_runner(settings: Settings) -> Runner:
    runner = _open(settings)
    Finalize(runner, runner.close, exitpriority=0)  # workers end without running atexit handlers
    return runner


@cache
def _minimal_planner(runner: Runner) -> Planner:
    return Planner(runner.library, runner.gpu.capabilities.minimal())


def _numbered_cases(settings: Settings, suite: Suite) -> Iterable[tuple[int, Case]]:
    if settings.case is None:
        return enumerate(suite.cases(settings.seed, settings.random_cases))
    number = settings.case.removeprefix(f"{suite}/")
    if not number.isdecimal():
        return ()
    return islice(enumerate(suite.cases(settings.seed, int(number))), int(number), int(number) + 1)


def _run_suite(runner: Runner, settings: Settings, wanted: Set[str], suite: Suite) -> Tally:
    """Each case is planned for the device, and for a minimal one, whose plan runs too if it has other variants."""
    planners = [runner.planner] if settings.minimal or settings.case else [runner.planner, _minimal_planner(runner)]
    tally, has_kernels = Tally(), False
    for number, case in _numbered_cases(settings, suite):
        name, unreached = f"{suite}/{number}", set(wanted)
        for planner in planners:
            minimal = settings.minimal or planner is not runner.planner
            try:
                plan = planner.plan(case.operation)
            except PlanError as error:
                if error.code == "variant" and name not in tally.unbuilt:
                    tally.unbuilt.append(name)
                if not _rightly_refused(planner, case.operation, error):
                    tally.count(Failure(name, str(case.operation), [], minimal, f"the planner refused it: {error}"))
                continue
            has_kernels = True
            # A plan with no dispatch for an output that has elements must be checked too.
            if not unreached.isdisjoint(plan.variants) or (not plan.dispatches and case.operation.out.size):
                unreached.difference_update(plan.variants)
                tally.dispatched |= wanted & {*plan.variants}
                fault = _past_limits(planner, plan) or _check(runner, case, plan, suite.random(settings.seed, number))
                tally.count(Failure(name, str(case.operation), plan.variants, minimal, fault) if fault else None)
    return tally if has_kernels else replace(tally, unbuilt=[])


def _check(runner: Runner, case: Case, plan: Plan, random: np.random.Generator) -> str | None:
    try:
        return check(runner, case.operation, plan, random, case.special)
    except DeviceError as error:
        return str(error)


def _past_limits(planner: Planner, plan: Plan) -> str | None:
    for dispatch in plan.dispatches:
        if not planner.supports(dispatch.shader.name):
            return f"the device lacks a feature that {dispatch.shader.name} needs"
        for excess in planner.capabilities.exceeded(dispatch):
            return excess
    return None


def _rightly_refused(planner: Planner, operation: Operation, error: PlanError) -> bool:
    """Every case is well formed, so of the limits only a tensor too large for the device is an excuse."""
    if error.code != "limit":
        return error.code != "argument"
    try:
        for tensor in operation.tensors.values():
            planner.allocation(tensor)
    except PlanError:
        return True
    return False
