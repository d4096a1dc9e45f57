"""`vkgen diff --stats`: what an edit costs on a GPU."""

import contextlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from vkgen.compiler.choice import Setup
from vkgen.device.errors import DeviceError
from vkgen.device.stats.driver import Driver, Target
from vkgen.device.stats.library import needs
from vkgen.device.stats.modules import from_folder, from_glsl
from vkgen.device.stats.survey import Measured, Wanted, measure, specialize
from vkgen.errors import plural
from vkgen.review.diff.reach import Census
from vkgen.review.diff.review import Change, CostChanges, Review
from vkgen.review.diff.snapshot import Snapshot

_FAILS, _SPILLS, _COSTLIER, _CHEAPER, _SAME = _KINDS = (
    "failed to build",
    "spills more",
    "more registers, or less occupancy",
    "cheaper",
    "as many registers",
)
_TABLES = re.compile(r"_(variants|spirv_\d+)\.c$")  # they change with every module
_PHRASES = {
    "registers": "{} registers",
    "spills": "{} spills",
    "scratch": "{} bytes of scratch",
    "instructions": "{} instructions",
    "code_size": "{} bytes of code",
    "shared_memory": "{} bytes shared",
    "occupancy": "occupancy {}",
}


class _Pair(NamedTuple):
    old: Measured | None  # None for a new variant, or one that could not be built
    new: Measured

    @property
    def kind(self) -> str | None:
        if self.new.failure:
            return _FAILS
        old, new = self.old and self.old.cost, self.new.cost
        if any(now > was for was, now in zip(old.spilled if old else (0, 0), new.spilled, strict=True)):
            return _SPILLS
        if not old or old == new:
            return None
        return _SAME if new.pressure == old.pressure else _COSTLIER if new.pressure > old.pressure else _CHEAPER


class Side(NamedTuple):
    snapshot: Snapshot
    folder: Path | None  # its whole output, as built today; a side with no project has none


def with_costs(review: Review, sides: Sequence[Side], target: Target, planned: bool, setup: Setup) -> Review:
    old, new = sides
    notes, former = [*review.notes], {now: was for was, now in review.renamed}
    wants = needs([*old.snapshot.variants.values(), *new.snapshot.variants.values()])
    with contextlib.closing(Driver(target, *wants, setup.cache, setup.jobs)) as driver:
        try:
            before, after = _wanted(sides, driver, 0 if planned else None)
        except DeviceError as error:
            notes.append(f"costs are those of the default specializations, as a planner cannot be asked: {error}")
            before, after = _wanted(sides, driver, None)
        changed = [name for name, now in after.items() if not _same(before.get(former.get(name, name)), now)]
        earlier = [before[was] for name in changed if (was := former.get(name, name)) in before]
        built = {each.variant.name: each for each in _measure(old, earlier, driver, setup, notes) if not each.failure}
        now = _measure(new, [after[name] for name in changed], driver, setup, notes)
    pairs = [_Pair(built.get(former.get(each.variant.name, each.variant.name)), each) for each in now]
    costs = CostChanges(
        driver.description.name,
        list(_changes(pairs, Census(new.snapshot, new.snapshot.variants.values()))),
        [{"name": pair.new.variant.name, "old": _figures(pair.old), "new": _figures(pair.new)} for pair in pairs],
        any(pair.kind in (_FAILS, _SPILLS) for pair in pairs),
    )
    return review._replace(notes=notes, costs=costs)


def _wanted(sides: Sequence[Side], driver: Driver, seed: int | None) -> Iterator[Mapping[str, Wanted]]:
    """Planning takes seconds, so under one planner a variant whose module is the same is left out."""
    old, new = ({(each.name, each.sha256) for each in side.snapshot.variants.values()} for side in sides)
    settled = old & new if seed is None or _planner(sides[0].folder) == _planner(sides[1].folder) else set()
    for snapshot, folder in sides:
        variants = [each for each in snapshot.variants.values() if (each.name, each.sha256) not in settled]
        yield {each.variant.name: each for each in specialize(folder, variants, driver, seed).wanted} if folder else {}


def _measure(side: Side, wanted: Sequence[Wanted], driver: Driver, setup: Setup, notes: list[str]) -> list[Measured]:
    variants = [each.variant for each in wanted]
    modules = from_folder(side.folder, variants) if side.folder else {}
    if others := [each for each in variants if each.name not in modules]:
        modules |= from_glsl(side.snapshot, others, setup)
        notes.append(f"{side.snapshot.label}'s modules were compiled from its GLSL, and planned with today's library")
    if lost := len(variants) - len(modules):
        notes.append(f"{plural(lost, 'module')} of {side.snapshot.label} cannot be made again, and so have no figures")
    return measure([each for each in wanted if each.variant.name in modules], modules, driver, setup.progress)


def _planner(folder: Path | None) -> object:
    """All that decides which specializations are planned."""
    if not folder:
        return None
    files = [*folder.glob("checks/*.py"), *(path for path in folder.glob("c/*") if not _TABLES.search(path.name))]
    manifest = json.loads((folder / "manifest.json").read_bytes())
    return {path.name: path.read_bytes() for path in files}, manifest["families"], manifest["interfaces"]


def _same(old: Wanted | None, new: Wanted) -> bool:
    return old is not None and (old.variant.sha256, old.specs) == (new.variant.sha256, new.specs)


def _figures(measured: Measured | None) -> Mapping[str, int | None] | None:
    return measured.cost._asdict() if measured and not measured.failure else None


def _changes(pairs: Sequence[_Pair], census: Census) -> Iterator[Change]:
    """One for each kind of change and family, worst kind first. Mere changes of length share one."""
    for kind in _KINDS:
        by_family: dict[str, list[_Pair]] = {}
        for pair in pairs:
            if pair.kind == kind:
                by_family.setdefault("" if kind == _SAME else pair.new.variant.family, []).append(pair)
        for group in by_family.values():
            details = {str(pair.new.failure) for pair in group} if kind == _FAILS else {_describe(group)}
            yield Change(kind, tuple(sorted(details)), census.reach(pair.new.variant.name for pair in group))


def _describe(group: Sequence[_Pair]) -> str:
    """The figures of the variant that changed most."""

    def distance(pair: _Pair) -> list[int]:
        now = *pair.new.cost.pressure, pair.new.cost.length
        was = (*pair.old.cost.pressure, pair.old.cost.length) if pair.old else (0,) * len(now)
        return [abs(after - before) for before, after in zip(was, now, strict=True)]

    old, new = max(group, key=distance)
    was, parts = old.cost._asdict() if old else {}, []
    for field, value in new.cost._asdict().items():
        if (value or 0) != (was.get(field) or 0) and (field != "code_size" or new.cost.instructions is None):
            figures = f"{was[field]:,} to {value:,}" if old else f"{value:,}"
            parts.append(_PHRASES[field].format(figures))
    text = ", ".join(parts) + f" in {new.variant.name}" * (len(group) > 1)
    fresh = sum(any(now.cost.spilled) and not (before and any(before.cost.spilled)) for before, now in group)
    return f"{fresh:,} now spill{'s' * (fresh == 1)}: {text}" if fresh else text
