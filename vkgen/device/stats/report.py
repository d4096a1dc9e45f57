"""`vkgen stats` of one folder, as a table or as JSON."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vkgen.caching.store import Cache
from vkgen.device.errors import DeviceError
from vkgen.device.stats.cost import Cost
from vkgen.device.stats.driver import Driver, Target
from vkgen.device.stats.library import needs
from vkgen.device.stats.modules import from_folder
from vkgen.device.stats.survey import Measured, Progress, measure, specialize, spell_constants
from vkgen.emit.provenance import why_stale
from vkgen.errors import plural
from vkgen.project.folders import cache_folder
from vkgen.review.diff.outline import shortened
from vkgen.review.diff.reach import Census
from vkgen.review.diff.sides import read_folder
from vkgen.spec.filters import Filter

if TYPE_CHECKING:
    from vkgen.device.vulkan.instance import Description

MOST_ROWS = 20


@dataclass(frozen=True)
class Costs:
    device: "Description"
    built: list[Measured]  # worst first
    failed: list[Measured]
    skipped: dict[str, str]  # each variant's reason
    compiled: int  # pipelines that the cache did not hold
    census: Census

    @property
    def spilling(self) -> list[Measured]:
        return [each for each in self.built if any(each.cost.spilled)]


def survey(
    out: Path, selection: Filter, target: Target, seed: int | None, more: int, jobs: int | None, update: Progress
) -> Costs:
    if not (out / "manifest.json").is_file():
        raise DeviceError(f"{out} has no manifest.json; run `vkgen build`")
    if message := why_stale(out):
        raise DeviceError(message)
    snapshot = read_folder(out)
    selection.check(snapshot.families)
    chosen = [
        each
        for each in snapshot.variants.values()
        if selection.matches(each.name, each.family, each.axes, snapshot.families[each.family])
    ]
    if not any(each.stage == "comp" for each in chosen):
        raise DeviceError(f"{f'{str(selection)!r} matches' if selection else 'the project has'} no compute variant")
    modules = from_folder(out, chosen)
    if lost := [each.name for each in chosen if each.name not in modules]:
        raise DeviceError(f"{out}/spirv/{lost[0]}.spv is missing, or is not the manifest's; run `vkgen build`")
    with contextlib.closing(Driver(target, *needs(snapshot.variants.values()), Cache(cache_folder()), jobs)) as driver:
        wanted, skipped = specialize(out, chosen, driver, seed, more)
        measured = measure(wanted, modules, driver, update)
    built = [each for each in measured if not each.failure]
    built.sort(key=lambda each: (each.cost.pressure, each.cost.length), reverse=True)
    failed = [each for each in measured if each.failure]
    census = Census(snapshot, snapshot.variants.values())
    return Costs(driver.description, built, failed, skipped, driver.compiled, census)


def as_json(costs: Costs) -> dict[str, Any]:
    def row(each: Measured) -> dict[str, Any]:
        pipelines = [
            {"constants": constants, **cost._asdict(), "statistics": statistics}
            for constants, cost, statistics in each.pipelines
        ]
        variant = {"name": each.variant.name, "family": each.variant.family, "axes": each.variant.axes}
        return {**variant, **each.cost._asdict(), "pipelines": pipelines}

    return {
        "device": asdict(costs.device),
        "compiled": costs.compiled,
        "variants": list(map(row, costs.built)),
        "failed": {each.variant.name: each.failure for each in costs.failed},
        "skipped": costs.skipped,
    }


def as_lines(costs: Costs, most_rows: int | None) -> Iterator[str]:
    if costs.built:
        yield from _table(costs, most_rows)
        yield ""
    failures = {each.variant.name: str(each.failure) for each in costs.failed}
    for title, reasons in ("FAILED", failures), ("Not built", costs.skipped):
        for reason in dict.fromkeys(reasons.values()):
            reach = costs.census.reach(name for name, own in reasons.items() if own == reason)
            yield f"{title}, as {reason}:"
            yield from (f"  {line}" for line in shortened(reach.describe(), most_rows))
    yield f"Device: {costs.device}"
    yield _summary(costs)


def _table(costs: Costs, most_rows: int | None) -> Iterator[str]:
    """A row for the variants of a family whose worst pipelines press alike."""
    groups: dict[object, list[Measured]] = {}
    for each in costs.built:
        groups.setdefault((each.variant.family, each.cost.pressure), []).append(each)
    shown = list(groups.values())[:most_rows]
    fields = [field for field in Cost._fields if getattr(costs.built[0].cost, field) is not None]
    fields = [field for field in fields if field != "code_size" or "instructions" not in fields]
    rows = [[field.removesuffix("_memory").replace("_", " ") for field in fields]]
    rows += [[_range([getattr(each.cost, field) or 0 for each in group]) for field in fields] for group in shown]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    header, *cells = ("  ".join(map(str.rjust, row, widths)) for row in rows)
    yield f"{header}  variants"
    for text, group in zip(cells, shown, strict=True):
        (names,) = costs.census.reach(each.variant.name for each in group).describe()
        yield f"{text}  {names}"
        constants, cost, _ = group[0].pipelines[0]
        if constants and (any(cost.spilled) or group is shown[0] or most_rows is None):
            example = f"{group[0].variant.name} " * (len(group) > 1)
            yield f"{' ' * len(text)}    {example}at {spell_constants(constants)}"
    if left := len(groups) - len(shown):
        yield f"... and {plural(left, 'more row')}; --full shows all"


def _range(values: Sequence[int]) -> str:
    return "-".join(f"{value:,}" for value in sorted({min(values), max(values)}))


def _summary(costs: Costs) -> str:
    pipelines = sum(len(each.pipelines) for each in costs.built)
    parts = [f"{len(costs.spilling):,} spill"]
    if registers := max((each.cost.registers or 0 for each in costs.built), default=0):
        parts.append(f"at most {registers} registers")
    if levels := Counter(each.cost.occupancy for each in costs.built if each.cost.occupancy):
        parts.append(f"least occupancy {min(levels)}; {levels[max(levels)]:,} reach {max(levels)}")
    parts += [f"{len(costs.failed):,} failed"] * bool(costs.failed)
    return f"{plural(len(costs.built), 'variant')} in {plural(pipelines, 'pipeline')}: {'; '.join(parts)}"
