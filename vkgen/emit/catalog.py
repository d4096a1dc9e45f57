"""A built family, with its interfaces and grid rules shared out and named."""

import functools
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from vkgen.compiler.shaders import BuiltVariant
from vkgen.errors import Diagnostic, Report, fault, suggest
from vkgen.spec.grid import LOCAL_SIZE, Grid
from vkgen.spec.model import Family
from vkgen.spec.names import identifier
from vkgen.spirv.interface import Block, Interface
from vkgen.spirv.layout import SCALARS, shape_of
from vkgen.spirv.requirements import UNKNOWN


class Group(NamedTuple):
    """The variants of a family that have one interface and one grid rule."""

    value: tuple[Interface, tuple[str, ...]]
    name: str  # the family's, then the axis values that set the group apart
    shaders: list[BuiltVariant]


class BuiltFamily:
    def __init__(self, family: Family, shaders: list[BuiltVariant]) -> None:
        self.family, self.shaders = family, shaders
        members: dict[tuple[Interface, tuple[str, ...]], list[BuiltVariant]] = {}
        for shader in shaders:
            members.setdefault((shader.module.interface, _grid_texts(shader)), []).append(shader)
        names = _name_groups(family.name, [[each.variant.axes for each in group] for group in members.values()])
        self.interfaces = [Group(key, name, group) for (key, group), name in zip(members.items(), names, strict=True)]


def _grid_texts(shader: BuiltVariant) -> tuple[str, ...]:
    return shader.variant.grid.texts if shader.variant.grid else ()


def _name_groups(family: str, groups: list[list[Mapping[str, str]]]) -> list[str]:
    """Each takes the fewest values of its first variant that no other group shows."""

    @functools.cache
    def shared_values(axes: tuple[str, ...]) -> set[tuple[str | None, ...]]:
        owners: dict[tuple[str | None, ...], int] = {}
        values = ((index, tuple(map(variant.get, axes))) for index, group in enumerate(groups) for variant in group)
        return {value for index, value in values if owners.setdefault(value, index) != index}

    if len(groups) == 1:
        return [family]
    names: dict[str, str] = {}
    for first, *others in groups:
        needed = tuple(first)
        # A value that the whole group has names it best, so those axes are the last to go.
        common = [axis for axis in first if all(other.get(axis) == first[axis] for other in others)]
        varying = [axis for axis in first if axis not in common]
        for axis in reversed([*common, *varying]):
            fewer = tuple(each for each in needed if each != axis)
            if tuple(map(first.get, fewer)) not in shared_values(fewer):
                needed = fewer
        name = "_".join([family, *(first[axis] for axis in needed)])
        if identifier(name) in names:  # two axes have a value in common
            name = "_".join([family, *(f"{axis}_{first[axis]}" for axis in needed)])
        while identifier(name) in names:
            name += "_"
        names[identifier(name)] = name
    return list(names.values())


def catalog(families: Iterable[Family], shaders: Iterable[BuiltVariant], report: Report) -> list[BuiltFamily]:
    by_family: dict[str, list[BuiltVariant]] = {}
    for shader in shaders:
        by_family.setdefault(shader.variant.family, []).append(shader)
    built = [BuiltFamily(family, by_family.get(family.name, [])) for family in families]
    for family in built:
        _warn_of_unknown_needs(family, report)
        reported = set()
        for (interface, _), _, (first, *_) in family.interfaces:
            if (grid := first.variant.grid) and grid not in reported:
                with report.collect():
                    reported.add(grid)
                    _check_grid(grid, interface, first.variant.name)
                    reported.remove(grid)
    return built


def _warn_of_unknown_needs(family: BuiltFamily, report: Report) -> None:
    for variant, _, module in family.shaders:
        if unknown := [name for name in module.requirements.extensions if name.startswith(UNKNOWN)]:
            message = f"{variant.name} needs {', '.join(unknown)}, which no known Vulkan feature or extension allows"
            note = "the manifest lists that among its extensions, so no device counts as supporting it"
            report.add(Diagnostic(message, variant.template.location, "warning", (note,)))
            return


def push_integers(push: Block) -> dict[str, tuple[str, ...]]:
    """Each name that a grid rule can use, with its path through the push struct: `sizes.y` is ("sizes", "1")."""
    found: dict[str, tuple[str, ...]] = {}
    for member in push.members:
        paths: dict[str, tuple[str, ...]] = {member.name: (member.name,)}
        for length in member.array:
            paths = {
                f"{name}[{at}]": (*path, str(at)) for name, path in paths.items() for at in range(min(length, 256))
            }
        if member.members:
            inner = push_integers(Block(0, member.members)).items()
            found |= {f"{name}.{rest}": path + tail for name, path in paths.items() for rest, tail in inner}
            continue
        scalar, lanes, _ = shape_of(member.type)
        if not scalar.startswith(("int", "uint")):
            continue
        for name, path in paths.items():
            if lanes == 1:  # std140 pads each element of an array, and the C struct shows the padding as lanes
                found[name] = (*path, "0") if member.array_stride > SCALARS[scalar][1] else path
            for lane in range(lanes if lanes > 1 else 0):
                spellings = [f"{name}[{lane}]", *(f"{name}.{letter}" for letter in "xyzw"[lane : lane + 1])]
                found |= dict.fromkeys(spellings, (*path, str(lane)))
    return found


def _check_grid(grid: Grid, interface: Interface, variant: str) -> None:
    if interface.local_size is None:
        raise fault("'grid' needs a stage with workgroups, such as a compute shader", grid.location)
    known = [*LOCAL_SIZE, *push_integers(interface.push_constants)]
    types = {member.name: member.type + "[]" * len(member.array) for member in interface.push_constants.members}
    for name in (name for expression in grid.expressions for name in expression.names()):
        if name not in known:
            base = re.split(r"[.\[]", name)[0]
            cause = f"is not one integer ({types[base]} {base})" if base in types else "is no push constant"
            raise fault(
                f"'{name}' in the grid {cause}{suggest(name, known)}", grid.location, f"in the variant {variant}"
            )
