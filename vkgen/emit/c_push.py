"""Push-constant blocks as C structs, and grid rules as C expressions over them."""

from collections.abc import Iterator, Mapping, Sequence

from vkgen.emit.c_names import member_names
from vkgen.emit.catalog import push_integers
from vkgen.spec.grid import LOCAL_SIZE, Expression
from vkgen.spirv.interface import Block, Member
from vkgen.spirv.layout import SCALARS, shape_of

# C99 has no narrow floats: those members hold bit patterns.
_C_TYPES = {"int": "int32_t", "uint": "uint32_t", "bool": "uint32_t", "float16_t": "uint16_t", "float8_t": "uint8_t"}


def _names(members: Sequence[Member]) -> Mapping[str, str]:
    return member_names(member.name for member in members)


def struct_lines(members: Sequence[Member], size: int) -> Iterator[str]:
    """The members, with every gap up to `size` spelled out."""
    names, end = _names(members), 0

    def padding(until: int) -> list[str]:
        name = f"padding_{end}"
        while name in names.values():
            name += "_"
        return [f"uint8_t {name}[{until - end}];"] if until > end else []

    for member in members:
        yield from padding(member.offset)
        declarator = names[member.name] + "".join(f"[{length}]" for length in member.array)
        if member.members:
            yield "struct {"
            yield from (f"  {line}" for line in struct_lines(member.members, member.array_stride or member.size))
            yield f"}} {declarator};"
        else:
            yield _declaration(member, declarator)
        end = member.offset + member.size
    yield from padding(size)


def _declaration(member: Member, declarator: str) -> str:
    scalar, lanes, columns = shape_of(member.type)
    width = SCALARS[scalar][1]
    if columns > 1:
        inner = [lanes if member.row_major else columns, member.matrix_stride // width]
    else:
        inner = [member.array_stride // width or lanes]
    dims = "".join(f"[{length}]" for length in inner if length > 1)
    remark = f"  // {'row-major ' * member.row_major}{member.type}" if dims or scalar == "float16_t" else ""
    return f"{_C_TYPES.get(scalar, scalar)} {declarator}{dims};{remark}"


def offsets(members: Sequence[Member], path: str = "", base: int = 0) -> Iterator[tuple[str, int]]:
    """Each member's designator, with the offset that the shader gives it."""
    names = _names(members)
    for member in members:
        designator, offset = path + names[member.name], base + member.offset
        yield designator, offset
        yield from offsets(member.members, designator + "[0]" * len(member.array) + ".", offset)


def grid_expression(expression: Expression, push: Block, prefix: str) -> str:
    paths = push_integers(push)

    def spell(node: Expression) -> str:
        if node.operands:
            return f"{prefix}_grid_{node.head}({', '.join(map(spell, node.operands))})"
        if isinstance(node.head, int):
            return str(node.head)
        if node.head in LOCAL_SIZE:
            return f"local_size[{LOCAL_SIZE.index(node.head)}]"
        text, members, is_unsigned_64 = "", push.members, False
        for step in paths[node.head]:
            if step.isdigit():
                text += f"[{step}]"
            else:
                member = next(member for member in members if member.name == step)
                text += f".{_names(members)[step]}"
                members, is_unsigned_64 = member.members, member.type.startswith(("uint64", "u64"))
        return f"{prefix}_grid_unsigned(push->{text[1:]})" if is_unsigned_64 else f"push->{text[1:]}"

    return spell(expression)
