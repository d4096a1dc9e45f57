"""One family as the C templates need it: its names, and the contents of its tables."""

import functools
import hashlib
import itertools
import math
import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vkgen.compiler.shaders import Shader
from vkgen.emit.c_names import Symbols, member_names
from vkgen.emit.c_push import grid_expression, offsets, struct_lines
from vkgen.emit.catalog import BuiltFamily, Group, Launch, T
from vkgen.spec.dtypes import TERMS
from vkgen.spec.filters import narrowed_axes, spell_axes
from vkgen.spec.model import Axis, Family
from vkgen.spec.names import identifier
from vkgen.spirv.interface import Block, SpecConstant
from vkgen.spirv.layout import SCALARS

_MOST_MODULES_PER_FILE = 16
_MOST_SCOPED_GROUPS = 64  # describing each costs a pass over the family


class CAxis(NamedTuple):
    member: str
    type: str
    enumerators: dict[str, str]  # by value
    count_macro: str
    name_function: str | None  # None for a library-wide enum
    columns: list[int]  # for a library-wide enum, each of its numbers' place in the lookup table
    is_droppable: bool  # if so it has one more column, for any other value

    @property
    def width(self) -> int:
        return len(self.enumerators) + self.is_droppable


class CPush(NamedTuple):
    type: str
    scope: str
    size: int
    lines: list[str]
    offsets: list[tuple[str, int]]


class CGrid(NamedTuple):
    function: str
    scope: str
    push_type: str | None
    rules: list[tuple[str, str]]  # as typed, and in C
    variants: list[str]


def module_files(family: Family, prefix: str) -> list[tuple[str, range]]:
    """The files that hold a family's SPIR-V, with the variants of each. They follow from the count alone."""
    count = len(family.variants)
    size = min(_MOST_MODULES_PER_FILE, math.isqrt(count)) or 1
    stem = f"{prefix}_{identifier(family.name)}_spirv"
    return [(f"{stem}_{start // size}.c", range(start, min(start + size, count))) for start in range(0, count, size)]


def table_file(family: Family, prefix: str) -> str:
    return f"{prefix}_{identifier(family.name)}_variants.c"


def default_bits(constant: SpecConstant) -> int:
    size = SCALARS[constant.type][1]
    if constant.type.startswith(("float", "double")):
        return int.from_bytes(struct.pack({2: "<e", 4: "<f", 8: "<d"}[size], float(constant.default)), "little")
    return int(constant.default) % (1 << 8 * size)


class CFamily:
    def __init__(self, built: BuiltFamily, symbols: Symbols) -> None:
        self._built, self._symbols = built, symbols
        family = self.family = built.family
        self.shaders = built.shaders
        self.has = symbols.upper(family, "has", family.name)
        self.key, self.default_key, self.find, self.variants = (
            symbols.lower(family, family.name, word) for word in ("key", "default_key", "find", "variants")
        )
        pushes = {group.value: self._push(group) for group in built.pushes if group.value.members}
        self.pushes = list(pushes.values())
        self.grids = [self._grid(group, pushes) for group in built.launches if group.value.grid]
        members = member_names(family.axes)
        self.axes = [self._axis(axis, members[axis.name]) for axis in family.axes.values()]
        self.interfaces = _numbered(shader.module.interface for shader in self.shaders)
        self.spec_ids = list(self._spec_ids())
        self.requirements = _numbered((shader.variant.target, shader.module.requirements) for shader in self.shaders)
        # Identical modules are stored once, under the first variant's name. The digest in the name keeps git-ignored
        # modules that another commit left behind from linking with these tables.
        self.arrays: dict[bytes, str] = {}
        self.first_users = set()
        for shader in self.shaders:
            if shader.module.spirv not in self.arrays:
                digest = hashlib.sha256(shader.module.spirv).hexdigest()[:12]
                self.arrays[shader.module.spirv] = f"{symbols.lower(family, 'spirv', shader.variant.name)}_{digest}"
                self.first_users.add(shader.variant.name)

    def _scope(self, shaders: list[Shader]) -> str:
        """Which variants these are, if not all."""
        if len(shaders) == len(self.shaders):
            return ""
        if len(self._built.launches) <= _MOST_SCOPED_GROUPS:
            among = [shader.variant.axes for shader in self.shaders]
            if scope := spell_axes(narrowed_axes([shader.variant.axes for shader in shaders], among)):
                return scope
        return f"variants such as {shaders[0].variant.name}"

    def _push(self, group: Group[Block]) -> CPush:
        size, members = group.value
        name = self._symbols.lower(self.family, group.name, "push")
        return CPush(name, self._scope(group.shaders), size, list(struct_lines(members, size)), list(offsets(members)))

    def _grid(self, group: Group[Launch], pushes: dict[Block, CPush]) -> CGrid:
        block, grid = group.value.push, group.shaders[0].variant.grid
        assert grid
        expressions = [grid_expression(expression, block, self._symbols.prefix) for expression in grid.expressions]
        return CGrid(
            self._symbols.lower(self.family, group.name, "grid"),
            self._scope(group.shaders),
            pushes[block].type if block in pushes else None,
            list(zip(grid.texts, expressions, strict=True)),
            [shader.variant.name for shader in group.shaders],
        )

    def _axis(self, axis: Axis, member: str) -> CAxis:
        family, symbols, prefix = self.family, self._symbols, self._symbols.prefix
        values = list(axis.values)
        is_droppable = any(
            axis.name in value.without for other in family.axes.values() for value in other.values.values()
        )
        if kind := axis.kind:
            enumerators = {value: f"{prefix}_{kind}_{value}".upper() for value in values}
            columns = [values.index(term) if term in values else len(values) for term in TERMS[kind]]
            return CAxis(
                member, f"{prefix}_{kind}", enumerators, f"{prefix}_{kind}_count".upper(), None, columns, is_droppable
            )
        words = family.name, axis.name
        enumerators = {value: symbols.upper(family, *words, value) for value in values}
        names = symbols.upper(family, *words, "count"), symbols.lower(family, *words, "name")
        return CAxis(member, symbols.lower(family, *words), enumerators, *names, [], is_droppable)

    def _spec_ids(self) -> Iterator[tuple[str, int]]:
        """A macro for each constant; several where variants give one name different ids."""
        names = dict.fromkeys(constant.name for interface in self.interfaces for constant in interface.spec_constants)
        for name in names:
            id_of = functools.partial(_spec_id, name)
            for group in self._built.groups(id_of, [shader for shader in self.shaders if id_of(shader) >= 0]):
                yield self._symbols.upper(self.family, group.name, "spec", name or str(group.value)), group.value

    def lookup_rows(self) -> Iterator[tuple[list[int], str]]:
        """Each key's variant, counted from 1, in rows along the last axis; and each row's label."""
        labels = [[*axis.enumerators, *["other"] * axis.is_droppable] for axis in self.axes]
        places = [{value: place for place, value in enumerate(axis.enumerators)} for axis in self.axes]
        numbers = [0] * math.prod(axis.width for axis in self.axes)
        for number, shader in enumerate(self.shaders, 1):
            cells, given = [0], shader.variant.axes
            for name, axis, place in zip(self.family.axes, self.axes, places, strict=True):
                columns = [place[given[name]]] if name in given else range(axis.width)
                cells = [cell * axis.width + column for cell in cells for column in columns]
            for cell in cells:
                numbers[cell] = number
        width = self.axes[-1].width
        for row, label in enumerate(itertools.product(*labels[:-1])):
            yield numbers[row * width : (row + 1) * width], " ".join(label)

    def cell_expression(self) -> str:
        text = "at[0]"
        for index, axis in enumerate(self.axes[1:], 1):
            text = f"{text if index == 1 else f'({text})'} * {axis.width} + at[{index}]"
        return text


def _spec_id(name: str, shader: Shader) -> int:
    return next((constant.id for constant in shader.module.interface.spec_constants if constant.name == name), -1)


def _numbered(values: Iterable[T]) -> dict[T, int]:
    return {value: number for number, value in enumerate(dict.fromkeys(values))}
