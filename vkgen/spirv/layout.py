"""The names, sizes and member offsets of SPIR-V types."""

import itertools
import re
from collections.abc import Iterable

from vkgen.spirv.constants import Constants, float_name
from vkgen.spirv.floats import ENCODED_NAMES
from vkgen.spirv.grammar import Decoration, Op, StorageClass
from vkgen.spirv.interface import Block, Member
from vkgen.spirv.reader import Binary, SpirvError
from vkgen.spirv.steps import Term

# GLSL's scalar types: the prefix of their vectors and matrices, and their size in bytes.
SCALARS = {
    "bool": ("b", 4),
    "float": ("", 4),
    "double": ("d", 8),
    "float16_t": ("f16", 2),
    "bfloat16_t": ("bf16", 2),
    **{name: (f"f{name[5:-2]}", 1) for name in ENCODED_NAMES.values() if name.startswith("float")},
    "int": ("i", 4),
    "uint": ("u", 4),
    **{f"int{bits}_t": (f"i{bits}", bits // 8) for bits in (8, 16, 64)},
    **{f"uint{bits}_t": (f"u{bits}", bits // 8) for bits in (8, 16, 64)},
}
_BY_PREFIX = {prefix: name for name, (prefix, _) in SCALARS.items()}
_VECTORS = (Op.TypeVector, Op.TypeVectorIdEXT)
_MOST_MEMBERS = 100_000


def shape_of(type_name: str) -> tuple[str, int, int]:
    """A GLSL type's scalar type, lanes and columns: `dmat2x3` is ("double", 3, 2)."""
    if type_name in SCALARS:
        return type_name, 1, 1
    if long_vector := re.fullmatch(r"vector<(\w+), (\d+)>", type_name):
        return long_vector[1], int(long_vector[2]), 1
    prefix, kind, size = re.split("(vec|mat)", type_name)
    return _BY_PREFIX[prefix], int(size[-1]), int(size[0]) if kind == "mat" else 1


class Layouts:
    def __init__(self, binary: Binary, constants: Constants) -> None:
        self._binary = binary
        self._constants = constants
        self._members_left = _MOST_MEMBERS

    def type_name(self, type_id: int) -> str:
        kind, operands = self._binary.types[type_id]
        if kind == Op.TypeBool:
            return "bool"
        if kind == Op.TypeInt:
            return ("int" if operands[1] else "uint") + ("" if operands[0] == 32 else f"{operands[0]}_t")
        if kind == Op.TypeFloat:
            return float_name(operands)
        if kind in _VECTORS:
            scalar, lanes = self.type_name(operands[0]), self._count(type_id)
            return f"{SCALARS[scalar][0]}vec{lanes}" if lanes in (2, 3, 4) else f"vector<{scalar}, {lanes}>"
        if kind == Op.TypeMatrix:
            prefix, rows = self.type_name(operands[0]).split("vec")
            return f"{prefix}mat{rows}" if int(rows) == operands[1] else f"{prefix}mat{operands[1]}x{rows}"
        if kind in (Op.TypePointer, Op.TypeUntypedPointerKHR):
            return "uint64_t"  # a buffer reference is an address
        if kind != Op.TypeStruct:
            raise SpirvError(f"its interface has a type whose layout only the driver knows (opcode {kind})")
        return "struct"

    def _count(self, type_id: int) -> Term:
        """Of a vector's lanes, a matrix's columns or an array's elements."""
        kind, operands = self._binary.types[type_id]
        return operands[1] if kind in (Op.TypeVector, Op.TypeMatrix) else self._constants.length(operands[1])

    def unwrap_arrays(self, type_id: int) -> tuple[int, tuple[int, ...], int]:
        """The element type, the lengths (0 where there is none) and the innermost stride."""
        kind, operands = self._binary.types[type_id]
        if kind not in (Op.TypeArray, Op.TypeRuntimeArray):
            return type_id, (), 0
        element, lengths, stride = self.unwrap_arrays(operands[0])
        length = self._constants.length(operands[1]) if kind == Op.TypeArray else 0
        return element, (length, *lengths), stride or self._binary.decoration(type_id, Decoration.ArrayStride) or 0

    def member_types(self, struct: int) -> tuple[int, ...]:
        types = self._binary.types[struct][1]
        self._members_left -= len(types)  # nested structs can double at each level
        if self._members_left < 0:
            raise SpirvError(f"its blocks have more than {_MOST_MEMBERS:,} members")
        return types

    def block(self, struct: int) -> Block:
        """A struct with explicit offsets. Its size is where its last member ends."""
        members = sorted(
            (self._member(struct, index, member) for index, member in enumerate(self.member_types(struct))),
            key=lambda member: member.offset,
        )
        # In the scalar layout, a member can start within the padding that ends the one before.
        members[:-1] = [
            member._replace(size=min(member.size, after.offset - member.offset))
            for member, after in itertools.pairwise(members)
        ]
        return Block(members[-1].offset + members[-1].size if members else 0, tuple(members))

    def _member(self, struct: int, index: int, type_id: int) -> Member:
        decorations = self._binary.decorations[struct, index]
        element, lengths, stride = self.unwrap_arrays(type_id)
        is_struct = self._binary.types[element][0] == Op.TypeStruct
        inner = self.block(element) if is_struct else Block(0, ())
        return Member(
            self._binary.name((struct, index)),
            self.type_name(element),
            decorations[Decoration.Offset],
            inner.size if is_struct and not lengths else int(self._explicit_size(type_id, decorations)),
            lengths,
            stride,
            decorations.get(Decoration.MatrixStride, 0),
            Decoration.RowMajor in decorations,
            inner.members,
        )

    def _explicit_size(self, type_id: int, decorations: dict[int, int]) -> Term:
        """Of a block's member, with that member's decorations."""
        (kind, operands), apply = self._binary.types[type_id], self._constants.steps.apply
        if kind == Op.TypeRuntimeArray:
            return 0
        if kind == Op.TypeArray:
            return apply("mul", self._count(type_id), self._binary.decorations[type_id][Decoration.ArrayStride])
        if kind == Op.TypeMatrix:
            vectors = self._count(operands[0] if Decoration.RowMajor in decorations else type_id)
            return apply("mul", vectors, decorations[Decoration.MatrixStride])
        if kind != Op.TypeStruct:
            return self._natural(type_id)[0]
        members = [(self._binary.decorations[type_id, at], each) for at, each in enumerate(self.member_types(type_id))]
        last, last_type = max(members, key=lambda member: member[0][Decoration.Offset])
        return apply("add", last[Decoration.Offset], self._explicit_size(last_type, last))

    def shared_memory(self) -> Term:
        """Bytes, as Vulkan counts them: blocks all start at 0, and other variables follow each other as in std430."""
        types = self._binary.variables_in(StorageClass.Workgroup).values()
        blocks = [each for each in types if self._binary.decoration(each, Decoration.Block)]
        size = self._packed(each for each in types if each not in blocks)[0]
        for block in blocks:
            size = self._constants.steps.apply("max", size, self._explicit_size(block, {}))
        return size

    def shared_size(self, type_id: int) -> Term:
        return self._natural(type_id)[0]

    def _natural(self, type_id: int) -> tuple[Term, int]:
        """Size and alignment under std430."""
        (kind, operands), steps = self._binary.types[type_id], self._constants.steps
        if kind in _VECTORS:
            scalar, lanes = self._natural(operands[0])[1], self._count(type_id)
            return steps.apply("mul", lanes, scalar), scalar * (int(lanes) if lanes in (1, 2) else 4)
        if kind in (Op.TypeMatrix, Op.TypeArray):
            size, alignment = self._natural(operands[0])
            return steps.apply("mul", self._count(type_id), steps.round_up(size, alignment)), alignment
        if kind == Op.TypeStruct:
            size, alignment = self._packed(self.member_types(type_id))
            return steps.round_up(size, alignment), alignment
        width = SCALARS[self.type_name(type_id)][1]
        return width, width

    def _packed(self, type_ids: Iterable[int]) -> tuple[Term, int]:
        """Size and alignment of these types, laid one after another."""
        steps, widest = self._constants.steps, 1
        end: Term = 0
        for size, alignment in map(self._natural, type_ids):
            end, widest = steps.apply("add", steps.round_up(end, alignment), size), max(widest, alignment)
        return end, widest
