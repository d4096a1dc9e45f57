"""One family as the C templates need it: its names, and the contents of its tables."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from vkgen.caching.spool import Blob
from vkgen.emit import packing
from vkgen.emit.c_names import Symbols, c_string
from vkgen.emit.catalog import BuiltFamily
from vkgen.spec.dtypes import TERMS
from vkgen.spec.model import Axis, Family
from vkgen.spec.names import identifier
from vkgen.spirv import floats
from vkgen.spirv.formats import ATTRIBUTE_FORMATS, DESCRIPTOR_TYPES, IMAGE_FORMATS
from vkgen.spirv.interface import Binding, Interface, SpecConstant, Varying
from vkgen.spirv.layout import SCALARS, shape_of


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


def table_file(family: Family, prefix: str) -> str:
    return f"{prefix}_{identifier(family.name)}_variants.c"


def default_bits(constant: SpecConstant) -> int:
    if constant.type in floats.NAMES:
        return floats.to_bits(constant.type, float(constant.default))
    return int(constant.default) % (1 << 8 * SCALARS[constant.type][1])


def binding_row(binding: Binding, prefix: str) -> str:
    attachment = -1 if binding.input_attachment_index is None else binding.input_attachment_index
    place = c_string(binding.name), binding.set, binding.binding, DESCRIPTOR_TYPES[binding.type], binding.count
    use = f"{prefix}_access_{binding.access}".upper(), IMAGE_FORMATS.get(binding.format or "", 0), attachment
    return f"{{{', '.join(map(str, (*place, *use)))}}},  // {binding.type} {binding.format or ''}".rstrip()


def format_and_size(vector: Varying) -> str:
    """Its VkFormat as a vertex attribute, or 0, and its bytes."""
    scalar, lanes, _ = shape_of(vector.type)
    formats = ATTRIBUTE_FORMATS.get(scalar, ())
    return f"{formats[lanes - 1] if lanes <= len(formats) else 0}, {lanes * SCALARS[scalar][1]}"


def c_step(step: str, prefix: str) -> str:
    """One of the steps of `vkgen.spirv.steps`, whose results are in the array `v`."""

    def operand(word: str) -> str:
        if word.startswith("$"):
            return f"v[{word[1:]}]"
        return word if abs(int(word)) < 1 << 63 else f"{prefix.upper()}_GRID_UNDEFINED"

    operation, *words = step.split()
    given = ["count", "ids", "values"] if operation == "constant" else []
    return f"{prefix}_grid_{operation}({', '.join([*given, *map(operand, words)])})"


class CFamily:
    def __init__(self, built: BuiltFamily, symbols: Symbols, is_packed: bool) -> None:
        self.built, self._symbols = built, symbols
        family = self.family = built.family
        self.shaders = built.shaders
        self.has = symbols.upper(family, "has", family.name)
        self.key, self.default_key, self.find, self.variants = (
            symbols.lower(family, family.name, word) for word in ("key", "default_key", "find", "variants")
        )
        self.reserved = {word: symbols.lower(family, family.name, word) for word in ("push", "grid")}
        members = symbols.members(family.axes)
        self.axes = [self._axis(axis, members[axis.name]) for axis in family.axes.values()]
        needs = dict.fromkeys((shader.variant.target, shader.module.requirements) for shader in self.shaders)
        self.requirements = {each: number for number, each in enumerate(needs)}
        # Identical modules are stored once, under the first variant's name. The digest in the name keeps git-ignored
        # modules that another commit left behind from linking with these tables.
        self.arrays: dict[Blob, str] = {}
        self.first_users = set()
        kind = f"packed{packing.FORMAT}" if is_packed else "spirv"
        for shader in self.shaders:
            if shader.module.spirv not in self.arrays:
                digest = shader.module.spirv.sha256[:12]
                self.arrays[shader.module.spirv] = f"{symbols.lower(family, kind, shader.variant.name)}_{digest}"
                self.first_users.add(shader.variant.name)

    def interfaces(self, grid_functions: dict[str, str]) -> tuple[list[tuple[Interface, str | None]], dict[str, int]]:
        """The rows of the table of interfaces, each with its grid function, and each variant's row."""
        rows: dict[tuple[Interface, str | None], int] = {}
        numbers: dict[str, int] = {}
        for (interface, _), _, shaders in self.built.interfaces:
            # The table does not say what a binding holds, so more variants can share a row, and a pipeline layout.
            bindings = tuple(
                each._replace(block=None, other_blocks=(), integer_texels=None) for each in interface.bindings
            )
            row = interface._replace(bindings=bindings), grid_functions.get(shaders[0].variant.name)
            numbers |= dict.fromkeys((shader.variant.name for shader in shaders), rows.setdefault(row, len(rows)))
        return list(rows), numbers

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
