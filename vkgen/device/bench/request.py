"""From what a user asks of `vkgen bench` to the workloads that this library and device can run."""

from collections.abc import Set
from dataclasses import dataclass
from itertools import islice

from vkgen.device.bench import workloads
from vkgen.device.bench.workloads import Workload
from vkgen.device.errors import DeviceError, PlanError
from vkgen.device.runner import Runner
from vkgen.device.verify.cases import Shape, Suite
from vkgen.device.verify.selection import library_variants, suites_for
from vkgen.spec.filters import Filter

_PROBE = (4, 8, 16, 32)
_MOST_TEXTURE_DIMS = 4
_USUAL_OPS = ("", "add", "relu", "sum")


@dataclass(frozen=True)
class Request:
    selection: Filter
    size: int | None = None  # bytes in the largest tensor
    shapes: tuple[Shape, ...] = ()
    other: Shape | None = None
    dims: Shape | None = None
    untuned: int | None = None
    seed: int = 0


def choose(runner: Runner, request: Request, size: int) -> list[Workload]:
    """A filter that matches no standard row gets its ops on a shape of the standard size."""
    variants = library_variants(runner.library.manifest, request.selection)

    def is_wanted(workload: Workload) -> bool:
        return _dispatches(runner, workload, variants.keys())

    suites = [suite for suite in suites_for(variants) if is_wanted(workloads.of_shape(suite, _PROBE))]
    if request.untuned:
        suites = [suite for suite in suites if not request.selection and suite.layout == "buffer"] or suites
        drawn = workloads.untuned(suites, request.seed, size, runner.planner.capabilities.limits["maxImageDimension3D"])
        chosen = list(islice(drawn, request.untuned))
    elif request.shapes:
        if not request.selection:
            suites = [suite for suite in suites if suite.dtype == "f32" and suite.op in _USUAL_OPS] or suites
        chosen = [
            workloads.of_shape(suite, shape, request.other, _dims(request, suite, shape, suites))
            for shape in request.shapes
            for suite in suites
            if suite.layout == "buffer" or max(len(shape), len(request.other or ())) <= _MOST_TEXTURE_DIMS
        ]
    else:
        chosen = [row for row in workloads.standard(size) if is_wanted(row) or not request.selection]
        chosen = chosen or [workloads.of_shape(suite, workloads.default_shape(size)) for suite in suites]
    if not chosen:
        raise DeviceError(f"no workload dispatches a selected variant on {runner.device.name}")
    return chosen


def _dispatches(runner: Runner, workload: Workload, variants: Set[str]) -> bool:
    try:
        return not variants.isdisjoint(runner.planner.plan(workload.operation).variants)
    except PlanError:
        return False


def _dims(request: Request, suite: Suite, shape: Shape, suites: list[Suite]) -> Shape | None:
    """Dims that are too few for a permute are meant for the reductions beside it, if there are any."""
    for_reduce = len(request.dims or ()) < len(shape) and any(other.family == "reduce" for other in suites)
    return None if suite.family == "permute" and for_reduce else request.dims
