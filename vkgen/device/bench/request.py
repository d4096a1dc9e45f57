"""From what a user asks of `vkgen bench` to the workloads that this library and device can run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from vkgen.device.bench import workloads
from vkgen.device.bench.workloads import Workload
from vkgen.device.checks.draw import MOST_TEXTURE_DIMS, Shape
from vkgen.device.checks.suites import Suite, Variants, suites_for
from vkgen.device.errors import DeviceError, PlanError
from vkgen.device.runner import Runner
from vkgen.spec.filters import Filter
from vkgen.spec.signature.model import Operand

USUAL_SIZE = 1 << 28  # bytes in the largest tensor, where no row gives a shape


@dataclass(frozen=True)
class BenchRequest:
    selection: Filter
    size: int | None = None  # bytes in the largest tensor
    shapes: tuple[Shape, ...] = ()
    other: Shape | None = None
    dims: Shape | None = None
    untuned: int | None = None
    seed: int = 0


def choose(runner: Runner, request: BenchRequest, variants: Variants, most: int) -> list[Workload]:
    """No tensor has over `most` bytes, unless the request gives its shape."""
    library, size = runner.library, min(most, request.size or USUAL_SIZE)
    runnable = {name: variant for name, variant in variants.items() if runner.planner.supports(name)}
    suites = sorted(suites_for(library, runnable), key=lambda suite: suite.layout != "buffer")
    if request.untuned:
        suites = [suite for suite in suites if not request.selection and suite.layout == "buffer"] or suites
        chosen = list(islice(workloads.untuned(runner.planner, suites, request.seed, size), request.untuned))
    elif request.shapes:
        suites = _usual(suites) if not request.selection else [*filter(workloads.is_plain, suites)] or suites
        chosen = list(_of_shapes(runner, request, suites))
    else:
        chosen = list(_of_rows(runner, request, suites, most, size))
    if request.selection:
        chosen = [each for each in chosen if _may_dispatch(runner, each, variants)]
    if not chosen:
        raise DeviceError(f"no workload dispatches a selected variant on {runner.device.name}")
    return chosen


def _usual(suites: Sequence[Suite]) -> list[Suite]:
    """Of each family, the first value of every axis, in each layout."""
    firsts: dict[tuple[str, str], Suite] = {}
    for suite in suites:
        firsts.setdefault((suite.family, suite.layout), suite)
    return list(firsts.values())


def _of_rows(runner: Runner, request: BenchRequest, suites: list[Suite], most: int, size: int) -> Iterator[Workload]:
    """A row with no shape, and a family none of whose rows is selected, run on a shape of the usual size."""
    rows = list(workloads.rows_of(runner.planner, suites))
    rest = [suite for suite in suites if all(suite.family != other.family for other, _ in rows)]
    rows += [(suite, {}) for suite in (rest if request.selection and not rows else _usual(rest))]
    for suite, row in rows:
        tensors = runner.library.op(suite.family).signature.tensors
        has_shape = not tensors.keys().isdisjoint(row)
        given = row if has_shape else row | _usual_shape(next(iter(tensors.values())), size)
        try:
            yield workloads.of_row(runner.planner, suite, given, most if has_shape else size)
        except PlanError as error:
            shown = ", ".join(f"{name}: {value}" for name, value in given.items())
            needed = "another `bench` row" if has_shape else "a `bench` row with shapes"
            raise DeviceError(f"{suite.family} needs {needed}, as it refuses {shown}: {error}") from error


def _usual_shape(first: Operand, size: int) -> dict[str, list[int]]:
    if first.shape is not None and not first.has_leading_dims and first.sizes:
        return {first.name: [round((size / 4) ** (1 / len(first.sizes)))] * len(first.sizes)}
    return {first.name: list(workloads.usual_shape(size))}


def _of_shapes(runner: Runner, request: BenchRequest, suites: list[Suite]) -> Iterator[Workload]:
    """Where some families take a shape and its dims, those that do not are passed over."""
    for shape in request.shapes:
        made, refusals = [], []
        for suite in suites:
            if suite.layout != "buffer" and max(len(shape), len(request.other or ())) > MOST_TEXTURE_DIMS:
                continue
            try:
                made.append(workloads.of_row(runner.planner, suite, _given(runner, request, suite, shape)))
            except PlanError as error:
                refusals.append(f"cannot run {suite.family} on {list(shape)}: {error}")
        if refusals and not made:
            raise PlanError("argument", refusals[0])
        yield from made


def _given(runner: Runner, request: BenchRequest, suite: Suite, shape: Shape) -> dict[str, Any]:
    signature = runner.library.op(suite.family).signature
    inputs = [each.name for each in signature.inputs if not each.optional] or list(signature.tensors)
    given: dict[str, Any] = dict(zip(inputs, filter(None, [shape, request.other]), strict=False))
    if request.dims and any(argument.name == "dims" for argument in signature.arguments):
        given["dims"] = request.dims
    return given


def _may_dispatch(runner: Runner, workload: Workload, variants: Variants) -> bool:
    """One that the planner refuses stays, to be listed with the reason."""
    try:
        return not variants.keys().isdisjoint(runner.planner.plan(workload.call).variants)
    except PlanError:
        return True
