"""Where a project's bytes of SPIR-V go."""

from collections.abc import Iterator, Sequence

import click

from vkgen.caching.spool import Blob
from vkgen.compiler.shaders import BuiltVariant
from vkgen.emit.c_modules import module_ranges, packed_runs
from vkgen.spec.model import Family

_MOST_VALUES = 12
_TITLES = ("variants", "bytes", "distinct", "share", "packed", "mean")

Row = tuple[str, ...]


def size_table(families: Sequence[Family], shaders: Sequence[BuiltVariant], by_value: bool) -> Iterator[str]:
    """The largest first. `by_value` adds rows for the values of each axis that has several."""
    members: dict[str, list[BuiltVariant]] = {}
    for shader in shaders:
        members.setdefault(shader.variant.family, []).append(shader)
    distinct = {name: _distinct_bytes(own) for name, own in members.items()}
    packed = {name: _packed_bytes(own) for name, own in members.items()}
    total = sum(distinct.values())

    def row(label: str, own: Sequence[BuiltVariant], stored: int, packed: int | None = None) -> Row:
        size, largest = sum(len(each.module.spirv) for each in own), max(own, key=lambda each: len(each.module.spirv))
        numbers = f"{len(own):,}", f"{size:,}", f"{stored:,}", f"{stored / total:.0%}"
        most = f"{largest.variant.name} ({len(largest.module.spirv):,})" if len(own) > 1 else ""
        return label, *numbers, "" if packed is None else f"{packed:,}", f"{size // len(own):,}", most

    rows: list[Row] = [("", *_TITLES, "largest")]
    for family in sorted((each for each in families if each.name in members), key=lambda each: -distinct[each.name]):
        own = members[family.name]
        rows.append(row(family.name, own, distinct[family.name], packed[family.name]))
        for axis in family.axes if by_value else ():
            groups: dict[str, list[BuiltVariant]] = {}
            for shader in (each for each in own if axis in each.variant.axes):
                groups.setdefault(f"  {axis}={shader.variant.axes[axis]}", []).append(shader)
            ordered = sorted(groups, key=lambda label: -_distinct_bytes(groups[label])) if len(groups) > 1 else []
            rows += [row(label, groups[label], _distinct_bytes(groups[label])) for label in ordered[:_MOST_VALUES]]
    if len(members) > 1:
        rows.append(row("in all", shaders, total, sum(packed.values())))

    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for label, *numbers, largest in rows:
        cells = [label.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), largest]
        yield click.style("  ".join(cells).rstrip(), dim=not label or label.startswith(" "))


def _distinct_bytes(shaders: Sequence[BuiltVariant]) -> int:
    return sum(map(len, {shader.module.spirv for shader in shaders}))


def _packed_bytes(shaders: Sequence[BuiltVariant]) -> int:
    """Of one family, in the files that a build would write."""
    first_places: dict[Blob, int] = {}
    for place, shader in enumerate(shaders):
        first_places.setdefault(shader.module.spirv, place)
    files = (
        [shaders[place].module.spirv for place in places if first_places[shaders[place].module.spirv] == place]
        for places in module_ranges(len(shaders), is_packed=True)
    )
    return sum(len(run.deflated) for modules in files for run in packed_runs(modules))
