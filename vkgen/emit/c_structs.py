"""Blocks as C structs, and grid rules as C expressions over them."""

import math
from collections.abc import Iterator, Sequence

from vkgen.emit.c_names import Symbols
from vkgen.emit.catalog import push_integers
from vkgen.spec.grid import LOCAL_SIZE, Expression
from vkgen.spirv import floats
from vkgen.spirv.interface import Block, Member
from vkgen.spirv.layout import SCALARS, shape_of

# C99 has no narrow floats: those members hold bit patterns.
_BITS = {name: f"uint{8 * SCALARS[name][1]}_t" for name in floats.NAMES - {"float", "double"}}
_C_TYPES = {"int": "int32_t", "uint": "uint32_t", "bool": "uint32_t", **_BITS}


class CStruct:
    """The members of a block or of a struct within one, in `size` bytes."""

    def __init__(self, members: Sequence[Member], size: int, symbols: Symbols) -> None:
        self.size = size
        self._members = [part for member in members for part in _fitted(member, size, members)]
        names = symbols.members(member.name for member in self._members)
        self._named = [(names[member.name], member) for member in self._members]
        self._inner = {
            member.name: CStruct(member.members, member.array_stride or member.size, symbols)
            for member in self._members
            if member.members
        }
        widths = [SCALARS[shape_of(member.type)[0]][1] for member in self._members if not member.members]
        self.alignment: int = max([*widths, *(inner.alignment for inner in self._inner.values())])

    @property
    def would_grow(self) -> bool:
        """Whether C would pad it to a multiple of its alignment, as the scalar layout does not."""
        return self.size % self.alignment != 0

    @property
    def would_shift(self) -> bool:
        """Whether such padding would move a member."""
        return any(inner.would_grow or inner.would_shift for inner in self._inner.values())

    def lines(self) -> Iterator[str]:
        """With every gap spelled out."""
        end = 0
        for name, member in self._named:
            yield from self._padding(end, member.offset)
            declarator = name + "".join(f"[{length}]" for length in member.array)
            if inner := self._inner.get(member.name):
                yield from ("struct {", *(f"  {line}" for line in inner.lines()), f"}} {declarator};")
            else:
                yield _declaration(member, declarator)
            end = member.offset + member.size
        yield from self._padding(end, self.size)

    def _padding(self, start: int, end: int) -> list[str]:
        name = f"padding_{start}"
        while any(name == taken for taken, _ in self._named):
            name += "_"
        return [f"uint8_t {name}[{end - start}];"] if end > start else []

    def offsets(self, path: str = "", base: int = 0) -> Iterator[tuple[str, int]]:
        """Each member's designator and offset. Of an array of structs the last is taken, which tests the stride too."""
        for name, member in self._named:
            yield path + name, base + member.offset
            if inner := self._inner.get(member.name):
                last = "".join(f"[{length - 1}]" for length in member.array)
                start = base + member.offset + (math.prod(member.array) - 1) * member.array_stride
                yield from inner.offsets(f"{path}{name}{last}.", start)

    def designator(self, path: Sequence[str], declared: Sequence[Member]) -> tuple[str, Member]:
        """C for a path of `push_integers`, and the member that it ends in."""
        member = next(each for each in declared if each.name == path[0])
        at = next(number for number, each in enumerate(self._members) if each.offset == member.offset)
        indices, rest = list(map(int, path[1 : 1 + len(member.array)])), path[1 + len(member.array) :]
        if self._members[at].array != member.array:  # `_fitted` has split it
            flat = sum(index * math.prod(member.array[dim + 1 :]) for dim, index in enumerate(indices))
            is_last = flat == math.prod(member.array) - 1
            at, indices = at + is_last, [] if is_last else [flat]
        name, fitted = self._named[at]
        text = name + "".join(f"[{index}]" for index in indices)
        if not member.members:
            return text + "".join(f"[{lane}]" for lane in rest), member
        tail, leaf = self._inner[fitted.name].designator(rest, member.members)
        return f"{text}.{tail}", leaf


def _fitted(member: Member, size: int, members: Sequence[Member]) -> list[Member]:
    """In the scalar layout, what follows an array of structs can start in its last element's padding.

    No C array allows that, so the last element becomes a member of its own.
    """
    member = member._replace(size=min(member.size, size - member.offset))
    others = math.prod(member.array) - 1
    room = member.size - others * member.array_stride
    if not member.members or room >= member.array_stride:
        return [member]
    if not others:
        return [member._replace(array_stride=room)]
    name, start = f"{member.name}_last", others * member.array_stride
    while any(name == each.name for each in members):
        name += "_"
    last = member._replace(name=name, offset=member.offset + start, size=room, array=(), array_stride=0)
    return [member._replace(array=(others,), size=start), last]


def _declaration(member: Member, declarator: str) -> str:
    scalar, lanes, columns = shape_of(member.type)
    width = SCALARS[scalar][1]
    if columns > 1:
        inner = [lanes if member.row_major else columns, member.matrix_stride // width]
    else:
        inner = [member.array_stride // width or lanes]
    dims = "".join(f"[{length}]" for length in inner if length > 1)
    remark = f"  // {'row-major ' * member.row_major}{member.type}" if dims or scalar in _BITS else ""
    return f"{_C_TYPES.get(scalar, scalar)} {declarator}{dims};{remark}"


def grid_expression(expression: Expression, push: Block, symbols: Symbols) -> str:
    paths = push_integers(push)

    def spell(node: Expression) -> str:
        if node.operands:
            return f"{symbols.prefix}_grid_{node.head}({', '.join(map(spell, node.operands))})"
        if isinstance(node.head, int):
            return str(node.head)
        if node.head in LOCAL_SIZE:
            return f"local_size[{LOCAL_SIZE.index(node.head)}]"
        text, member = CStruct(push.members, push.size, symbols).designator(paths[node.head], push.members)
        is_unsigned_64 = shape_of(member.type)[0] == "uint64_t"
        return f"{symbols.prefix}_grid_unsigned(push->{text})" if is_unsigned_64 else f"push->{text}"

    return spell(expression)
