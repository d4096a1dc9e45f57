"""The names, sizes and member offsets of SPIR-V types."""

import re

from vkgen.spirv.constants import Constants
from vkgen.spirv.interface import Block, Member
from vkgen.spirv.reader import Binary, Decoration, Op, SpirvError

# GLSL's scalar types: the prefix of their vectors and matrices, and their size in bytes.
SCALARS = {
    "bool": ("b", 4),
    "float": ("", 4),
    "double": ("d", 8),
    "float16_t": ("f16", 2),
    "float8_t": ("f8", 1),
    "int": ("i", 4),
    "uint": ("u", 4),
    **{f"int{bits}_t": (f"i{bits}", bits // 8) for bits in (8, 16, 64)},
    **{f"uint{bits}_t": (f"u{bits}", bits // 8) for bits in (8, 16, 64)},
}
_MOST_MEMBERS = 100_000


def _round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


class Layouts:
    def __init__(self, binary: Binary, constants: Constants) -> None:
        self._binary = binary
        self._constants = constants
        self._members_left = _MOST_MEMBERS

    def type_name(self, type_id: int) -> str:
        kind, operands = self._binary.types[type_id]
        if kind == Op.BOOL:
            return "bool"
        if kind == Op.INT:
            return ("int" if operands[1] else "uint") + ("" if operands[0] == 32 else f"{operands[0]}_t")
        if kind == Op.FLOAT:
            return {32: "float", 64: "double"}.get(operands[0], f"float{operands[0]}_t")
        if kind == Op.VECTOR:
            return f"{SCALARS[self.type_name(operands[0])][0]}vec{operands[1]}"
        if kind == Op.MATRIX:
            prefix, rows = self.type_name(operands[0]).split("vec")
            return f"{prefix}mat{rows}" if int(rows) == operands[1] else f"{prefix}mat{operands[1]}x{rows}"
        return "uint64_t" if kind == Op.POINTER else "struct"  # a buffer reference is an address

    def unwrap_arrays(self, type_id: int) -> tuple[int, tuple[int, ...], int]:
        """The element type, the lengths (0 where there is none) and the innermost stride."""
        kind, operands = self._binary.types[type_id]
        if kind not in (Op.ARRAY, Op.RUNTIME_ARRAY):
            return type_id, (), 0
        element, lengths, stride = self.unwrap_arrays(operands[0])
        length = self._constants.value(operands[1]) if kind == Op.ARRAY else 0
        return element, (length, *lengths), stride or self._binary.decoration(type_id, Decoration.ARRAY_STRIDE) or 0

    def block(self, struct: int) -> Block:
        """A struct with explicit offsets. Its size is where its last member ends."""
        members = sorted(
            (self._member(struct, index, member) for index, member in enumerate(self._member_types(struct))),
            key=lambda member: member.offset,
        )
        return Block(max((member.offset + member.size for member in members), default=0), tuple(members))

    def _member_types(self, struct: int) -> tuple[int, ...]:
        types = self._binary.types[struct][1]
        self._members_left -= len(types)  # nested structs can double at each level
        if self._members_left < 0:
            raise SpirvError(f"its blocks have more than {_MOST_MEMBERS:,} members")
        return types

    def _member(self, struct: int, index: int, type_id: int) -> Member:
        decorations = self._binary.decorations[struct, index]
        element, lengths, stride = self.unwrap_arrays(type_id)
        kind, operands = self._binary.types[element]
        matrix_stride, row_major = decorations.get(Decoration.MATRIX_STRIDE, 0), Decoration.ROW_MAJOR in decorations
        inner = self.block(element) if kind == Op.STRUCT else Block(0, ())
        if lengths:
            size = lengths[0] * self._binary.decorations[type_id][Decoration.ARRAY_STRIDE]
        elif kind == Op.MATRIX:
            size = matrix_stride * (self._binary.types[operands[0]][1][1] if row_major else operands[1])
        else:
            size = inner.size if kind == Op.STRUCT else self.natural(element)[0]
        name, offset = self._binary.name((struct, index)), decorations[Decoration.OFFSET]
        return Member(
            name, self.type_name(element), offset, size, lengths, stride, matrix_stride, row_major, inner.members
        )

    def natural(self, type_id: int) -> tuple[int, int]:
        """Size and alignment under std430, by which Vulkan counts shared memory."""
        kind, operands = self._binary.types[type_id]
        if kind == Op.VECTOR:
            scalar = self.natural(operands[0])[0]
            return scalar * operands[1], scalar * _round_up(operands[1], 2)
        if kind in (Op.MATRIX, Op.ARRAY):
            size, alignment = self.natural(operands[0])
            count = operands[1] if kind == Op.MATRIX else self._constants.value(operands[1])
            return count * _round_up(size, alignment), alignment
        if kind == Op.STRUCT:
            size, alignment = self.packed(self._member_types(type_id))
            return _round_up(size, alignment), alignment
        size = SCALARS[self.type_name(type_id)][1]
        return size, size

    def packed(self, type_ids: tuple[int, ...]) -> tuple[int, int]:
        """Size and alignment of these types, laid one after another."""
        end, widest = 0, 1
        for size, alignment in map(self.natural, type_ids):
            end, widest = _round_up(end, alignment) + size, max(widest, alignment)
        return end, widest


def shape_of(type_name: str) -> tuple[str, int, int]:
    """A GLSL type's scalar type, lanes and columns: `dmat2x3` is ("double", 3, 2)."""
    if type_name in SCALARS:
        return type_name, 1, 1
    prefix, kind, size = re.split("(vec|mat)", type_name)
    scalar = next(name for name, (its_prefix, _) in SCALARS.items() if its_prefix == prefix)
    return scalar, int(size[-1]), int(size[0]) if kind == "mat" else 1
