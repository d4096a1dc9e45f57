"""The specializations that a library's own planner gives a device."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from vkgen.device.bench import workloads
from vkgen.device.errors import PlanError
from vkgen.device.native.library import Library
from vkgen.device.native.planner import Planner
from vkgen.device.operations import FAMILIES, Operation
from vkgen.device.verify.selection import suites_for
from vkgen.device.vulkan.capabilities import Capabilities
from vkgen.device.vulkan.shaders import Specialization
from vkgen.review.diff.snapshot import Built


def planned(out: Path, variants: Sequence[Built], device: Capabilities, seed: int) -> dict[str, set[Specialization]]:
    found: dict[str, set[Specialization]] = {}
    if not any(each.family in FAMILIES for each in variants):
        return found
    library = Library(out)
    planner = Planner(library, device)
    for operation in _operations(
        {each.name: library.variants[each.name] for each in variants if each.family in FAMILIES}, seed
    ):
        with contextlib.suppress(PlanError):
            for dispatch in planner.plan(operation).dispatches:
                found.setdefault(dispatch.shader.name, set()).add(dispatch.spec)
    return found


def _operations(variants: dict[str, object], seed: int) -> Iterator[Operation]:
    for suite in suites_for(variants):
        yield from (case.operation for case in suite.cases(seed, 2))
    yield from (row.operation for row in workloads.standard(workloads.FULL_SIZE))
