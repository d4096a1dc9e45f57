"""`vkgen diff --stats`: what an edit costs on a GPU."""

import contextlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from vkgen.caching.store import Cache
from vkgen.device.errors import DeviceError
from vkgen.device.stats.driver import Driver, Target
from vkgen.device.stats.library import needs
from vkgen.device.stats.survey import Measured, Progress, Wanted, measure, specialize
from vkgen.project.folders import cache_folder
from vkgen.review.diff.reach import Census
from vkgen.review.diff.review import Change, CostChanges, Review
from vkgen.review.diff.sides import read_folder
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


def with_costs(
    review: Review, folders: Sequence[Path | None], target: Target, planned: bool, jobs: int | None, update: Progress
) -> Review:
    """`folders` hold each side's whole output; a side with no project has none."""
    old, new = snapshots = [read_folder(folder) if folder else Snapshot("") for folder in folders]
    notes, former = [*review.notes], {now: was for was, now in review.renamed}
    wants = needs([*old.variants.values(), *new.variants.values()])
    with contextlib.closing(Driver(target, *wants, Cache(cache_folder()), jobs)) as driver:
        try:
            before, after = _wanted(folders, snapshots, driver, 0 if planned else None)
        except DeviceError as error:
            notes.append(f"costs are those of the default specializations, as a planner cannot be asked: {error}")
            before, after = _wanted(folders, snapshots, driver, None)
        changed = [name for name, now in after.items() if not _same(before.get(former.get(name, name)), now)]
        earlier = [before[was] for name in changed if (was := former.get(name, name)) in before]
        built = {each.variant.name: each for each in measure(folders[0] or Path(), earlier, driver, update)}
        now = measure(folders[1] or Path(), [after[name] for name in changed], driver, update)
    pairs = []
    for name, each in zip(changed, now, strict=True):
        was_built = built.get(former.get(name, name))
        pairs.append(_Pair(was_built if was_built and not was_built.failure else None, each))
    census = Census(new, new.variants.values())
    costs = CostChanges(
        driver.description.name,
        list(_changes(pairs, census)),
        [{"name": pair.new.variant.name, "old": _figures(pair.old), "new": _figures(pair.new)} for pair in pairs],
        any(pair.kind in (_FAILS, _SPILLS) for pair in pairs),
    )
    return review._replace(notes=notes, costs=costs)


def _wanted(
    folders: Sequence[Path | None], snapshots: Sequence[Snapshot], driver: Driver, seed: int | None
) -> Iterator[Mapping[str, Wanted]]:
    """Planning takes seconds, so under one planner a variant whose module is the same is left out."""
    old, new = ({(each.name, each.sha256) for each in snapshot.variants.values()} for snapshot in snapshots)
    settled = old & new if seed is None or _planner(folders[0]) == _planner(folders[1]) else set()
    for folder, snapshot in zip(folders, snapshots, strict=True):
        variants = [each for each in snapshot.variants.values() if (each.name, each.sha256) not in settled]
        yield {each.variant.name: each for each in specialize(folder, variants, driver, seed).wanted} if folder else {}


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
    """One for each kind of change and family, worst kind first."""
    for kind in _KINDS:
        by_family: dict[str, list[_Pair]] = {}
        for pair in pairs:
            if pair.kind == kind:
                by_family.setdefault(pair.new.variant.family, []).append(pair)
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
