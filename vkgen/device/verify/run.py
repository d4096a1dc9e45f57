"""`vkgen verify`: runs every suite that reaches a selected variant, and accounts for each of those variants."""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from multiprocessing.util import Finalize

import numpy as np

from vkgen.device import drivers
from vkgen.device.calls import Call
from vkgen.device.checks.draw import Case
from vkgen.device.checks.expected import NoReference
from vkgen.device.checks.file import CheckFileError
from vkgen.device.checks.suites import Suite, select, suites_for
from vkgen.device.errors import DeviceError, PlanError
from vkgen.device.native import crashes
from vkgen.device.native.planner import Plan, Planner
from vkgen.device.runner import Runner
from vkgen.device.verify.check import check
from vkgen.device.verify.driver_faults import DriverFault
from vkgen.device.verify.verdict import Failure, Tally, Verdict, VerifyOptions
from vkgen.device.vulkan.matrices import BF16_SHAPE, F16_SHAPE
from vkgen.device.vulkan.shaders import Descriptor
from vkgen.spec.filters import Filter

_SUITES_AT_ONCE = 4  # the layouts of one op and dtype share much of what the driver compiles


def verify(settings: VerifyOptions, selection: Filter, jobs: int, progress: Callable[[int, int], None]) -> Verdict:
    """With more than one job, suites run in processes of their own: most of the time goes to the driver's compiler."""
    with _open(settings) as runner:
        variants, unchecked = select(runner.library, selection)
        suites = suites_for(runner.library, variants)
        suites = [suite for suite in suites if not settings.case or settings.case.rpartition("/")[0] == str(suite)]
        tally = Tally()
        for done, part in enumerate(_run_suites(runner, settings, variants.keys(), suites, jobs), 1):
            tally.add(part)
            progress(done, len(suites))
        if settings.case and not tally.cases:
            raise DeviceError(f"there is no case '{settings.case}' that this library and device can run")
        names = sorted(tally.dispatched if settings.case else variants)
        undispatched = [name for name in names if name not in tally.dispatched]
        reaching = {name: [each for each in suites if each.may_reach(variants[name])] for name in undispatched}
        # A pass that needs no feature itself is out of reach too, when every plan that has it needs one.
        unsupported = [
            name
            for name in undispatched
            if _is_out_of_reach(runner.planner, name) or {*reaching[name]} <= tally.lacking_features
        ]
        missed = sorted({*undispatched} - {*unsupported})
        if not tally.cases and not missed:
            raise DeviceError(f"{runner.device.name} can run none of the selected variants")
        return Verdict(runner.device, tally, names, unsupported, missed, {} if settings.case else unchecked)


def _is_out_of_reach(planner: Planner, name: str) -> bool:
    """Whether the device lacks the variant's features, the room for its bindings, or a shape for its matrices."""
    library, limits = planner.library, planner.capabilities.limits
    features = library.variants[name]["features"]
    shape = BF16_SHAPE if "shaderBFloat16CooperativeMatrix" in features else F16_SHAPE
    buffers = sum(each.descriptor == Descriptor.STORAGE_BUFFER for each in library.shader(library.find(name)).bindings)
    lacks_shape = "cooperativeMatrix" in features and shape not in limits
    return not planner.supports(name) or lacks_shape or buffers > limits["maxPerStageDescriptorStorageBuffers"]


def _open(settings: VerifyOptions) -> Runner:
    return Runner(settings.out, device=settings.device, minimal=settings.minimal, validate=settings.validate)


def _run_suites(
    runner: Runner, settings: VerifyOptions, wanted: Set[str], suites: Sequence[Suite], jobs: int
) -> Iterator[Tally]:
    if jobs == 1 or settings.case:
        yield from (_run_suite(runner, settings, wanted, suite) for suite in suites)
        return
    runner.library.parts.compile({suite.family for suite in suites})  # else each process would
    # A Vulkan driver does not survive a fork.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), drivers.start_worker, (settings.validate,))
    try:
        yield from pool.map(partial(_run_in_worker, settings, frozenset(wanted)), suites, chunksize=_SUITES_AT_ONCE)
    except BrokenProcessPool as error:
        raise DeviceError("a process crashed or was killed, so the run is not complete") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _run_in_worker(settings: VerifyOptions, wanted: Set[str], suite: Suite) -> Tally:
    return _run_suite(_worker_runner(settings), settings, wanted, suite)


@cache
def _worker_runner(settings: VerifyOptions) -> Runner:
    crashes.report_crashes()
    runner = _open(settings)
    Finalize(runner, runner.close, exitpriority=0)  # workers end without running atexit handlers
    return runner


@cache
def _minimal_planner(runner: Runner) -> Planner:
    return Planner(runner.library, runner.gpu.capabilities.minimal())


def _numbered_cases(runner: Runner, settings: VerifyOptions, suite: Suite) -> Iterable[tuple[int, Case | None]]:
    number = (settings.case or "").rpartition("/")[2]
    if settings.case and not number.isdecimal():
        return ()
    random_count = int(number) + 1 if settings.case else settings.random_cases
    cases = enumerate(suite.cases(runner.planner, settings.seed, random_count))
    return islice(cases, int(number), int(number) + 1) if settings.case else cases


def _run_suite(runner: Runner, settings: VerifyOptions, wanted: Set[str], suite: Suite) -> Tally:
    tally = Tally()
    try:
        for number, case in _numbered_cases(runner, settings, suite):
            if case:
                with crashes.doing("the crash was in the case", f"{suite}/{number}"):
                    _run_case(runner, settings, wanted, suite, number, case, tally)
    except NoReference as reason:
        return Tally(without_reference={str(reason)})
    except PlanError as error:
        tally.count(Failure(f"{suite}/0", str(suite), [], settings.minimal, f"the shape rule refused a case: {error}"))
    if tally.planned:
        return replace(tally, lacking_features=set())
    return replace(tally, unbuilt=[])


def _run_case(
    runner: Runner, settings: VerifyOptions, wanted: Set[str], suite: Suite, number: int, case: Case, tally: Tally
) -> None:
    """It is planned for the device, and for a minimal one, whose plan runs too if it has other variants."""
    planners = [runner.planner] if settings.minimal or settings.case else [runner.planner, _minimal_planner(runner)]
    name, unreached, call = f"{suite}/{number}", set(wanted), case.call
    for planner in planners:
        is_extra = planner is not runner.planner
        minimal = settings.minimal or is_extra
        try:
            plan = planner.plan(call)
        except PlanError as error:
            if is_extra:
                continue
            if error.code == "feature":
                tally.lacking_features.add(suite)
            elif error.code == "variant" and error.message.startswith("the library has no"):
                tally.unbuilt.append(name)
            elif error.code == "argument" and case.guessed:
                tally.refused[name] = error.message
            elif not (error.code == "limit" and _is_too_large(planner, call)):
                tally.count(Failure(name, str(call), [], minimal, f"the planner refused it: {error}"))
            continue
        tally.planned = True
        # A plan with no dispatch for an output that has elements must be checked too.
        is_idle = not plan.dispatches and not is_extra and any(call.tensors[output].size for output in call.outputs)
        if not unreached.isdisjoint(plan.variants) or is_idle:
            unreached.difference_update(plan.variants)
            try:
                fault = _past_limits(planner, plan) or _check(runner, case, plan, suite.random(settings.seed, number))
            except DriverFault as cause:
                fault, tally.driver_faults[name] = None, str(cause)
            tally.dispatched |= wanted & {*plan.variants}
            tally.count(Failure(name, str(call), plan.variants, minimal, fault) if fault else None)


def _check(runner: Runner, case: Case, plan: Plan, random: np.random.Generator) -> str | None:
    try:
        return check(runner, case.call, plan, random, case.special)
    except (CheckFileError, DriverFault):
        raise
    except DeviceError as error:
        return str(error)


def _past_limits(planner: Planner, plan: Plan) -> str | None:
    for dispatch in plan.dispatches:
        if not planner.supports(dispatch.shader.name):
            return f"the device lacks a feature that {dispatch.shader.name} needs"
        for excess in planner.exceeded(dispatch):
            return excess
    return None


def _is_too_large(planner: Planner, call: Call) -> bool:
    """Every case is well formed, so of the limits only a tensor too large for the device is an excuse."""
    try:
        for tensor in call.tensors.values():
            planner.allocation(tensor)
    except PlanError:
        return True
    return False
