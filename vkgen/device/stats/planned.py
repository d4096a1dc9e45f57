"""The specializations that a library's own planner gives a device."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from vkgen.device.bench import workloads
from vkgen.device.calls import Call
from vkgen.device.checks.suites import Variants, suites_for
from vkgen.device.errors import PlanError
from vkgen.device.native.library import Library, read_manifest
from vkgen.device.native.planner import Planner
from vkgen.device.vulkan.capabilities import Capabilities
from vkgen.device.vulkan.shaders import Specialization
from vkgen.review.diff.snapshot import Built

_RANDOM_CASES = 2
_UNTUNED_BYTES = 1 << 26


def planned(
    out: Path, variants: Sequence[Built], device: Capabilities, seed: int, more: int
) -> dict[str, set[Specialization]]:
    """For each variant of a family with a check file. The set is empty if no plan reaches it."""
    manifest = read_manifest(out)
    checked = {each["name"] for each in manifest["variants"] if "check" in manifest["families"][each["family"]]}
    found: dict[str, set[Specialization]] = {each.name: set() for each in variants if each.name in checked}
    if not found:
        return found
    library = Library(out)
    planner = Planner(library, device)
    for call in _calls(planner, {name: library.variants[name] for name in found}, seed, more):
        with contextlib.suppress(PlanError):
            for dispatch in planner.plan(call).dispatches:
                if dispatch.shader.name in found:
                    found[dispatch.shader.name].add(dispatch.spec)
    return found


def _calls(planner: Planner, variants: Variants, seed: int, more: int) -> Iterator[Call]:
    suites = suites_for(planner.library, variants)
    for suite in suites:
        yield from (case.call for case in suite.cases(planner, seed, _RANDOM_CASES + more) if case)
        untuned = workloads.untuned(planner, [suite], int(suite.random(seed).integers(1 << 32)), _UNTUNED_BYTES)
        yield from (each.call for each in itertools.islice(untuned, more))
    yield from (workloads.of_row(planner, suite, row).call for suite, row in workloads.rows_of(planner, suites))
