"""Push blocks and specialization constants: their declarations, their layout, and their GLSL."""

import math
import re
from collections.abc import Iterator, Mapping

from vkgen.errors import Location, Report, fault, suggest
from vkgen.spec import document
from vkgen.spec.document import Node, as_list, as_mapping, as_text
from vkgen.spec.signature.model import Constant, ParameterBlock, PushMember
from vkgen.spec.signature.names import check_name

KEYS = ("push", "constants")
FIRST_CONSTANT_ID = 3  # 0 to 2 are the local size's
MOST_PUSH_BYTES = 4096
MOST_CONSTANTS = 160
# Each type's scalar and lanes.
PUSH_TYPES = {
    name: (scalar, lanes)
    for scalar, letter in (("uint", "u"), ("int", "i"), ("float", ""), ("double", "d"))
    for name, lanes in [(scalar, 1), *((f"{letter}vec{lanes}", lanes) for lanes in (2, 3, 4))]
}
_MEMBER = re.compile(r"(\w+) *(?:\[ *([1-9][0-9]{0,5}) *\])?", re.ASCII)


def read_blocks(
    owner: str, top: document.Mapping, visible: Mapping[str, ParameterBlock], report: Report
) -> tuple[ParameterBlock, ...]:
    """The file's own block, which has the owner's name, and those under `blocks`."""
    declared = {owner: top} if top.entries.keys() & {*KEYS, "base"} else {}
    if "blocks" in top.entries:
        named = as_mapping(top.entries["blocks"], "blocks")
        for name, node in named.entries.items():
            check_name(name, "a block", named.key_locations[name])
            if name in (owner, *visible):
                raise fault(f"there is already a block '{name}'; rename this one", named.key_locations[name])
            declared[name] = as_mapping(node, f"the block '{name}'")
            document.check_keys(declared[name], (*KEYS, "base"), report)
    blocks: dict[str, ParameterBlock] = {}
    for name, mapping in declared.items():
        blocks[name] = _read_block(owner, name, mapping, {**visible, **blocks})
    return tuple(blocks.values())


def _read_block(
    owner: str, name: str, mapping: document.Mapping, visible: Mapping[str, ParameterBlock]
) -> ParameterBlock:
    base = None
    if node := mapping.entries.get("base"):
        base = visible.get(text := as_text(node, "base"))
        if base is None:
            raise fault(f"no block '{text}' comes before this one{suggest(text, visible)}", node.location)
    block = ParameterBlock(owner, name, base, (), ())
    for member, node, location in _entries(mapping, "push"):
        _check_new(member, block, location)
        block = block._replace(push=(*block.push, _push_member(member, node, push_size(block))))
        if push_size(block) > MOST_PUSH_BYTES:
            raise fault(f"the push block passes the limit of {MOST_PUSH_BYTES:,} bytes", location)
    for member, node, location in _entries(mapping, "constants"):
        _check_new(member, block, location)
        if len(block.all_constants) == MOST_CONSTANTS:
            raise fault(f"the block has more than the limit of {MOST_CONSTANTS} constants", location)
        block = block._replace(constants=(*block.constants, _constant(member, node, block)))
    return block


def _entries(mapping: document.Mapping, key: str) -> Iterator[tuple[str, Node, Location]]:
    if key in mapping.entries:
        members = as_mapping(mapping.entries[key], key)
        yield from ((name, node, members.key_locations[name]) for name, node in members.entries.items())


def _check_new(name: str, block: ParameterBlock, location: Location) -> None:
    check_name(name, "a member of a block", location)
    taken = [name for each in block.chain() for name in (*each.own_names, each.base and each.base.name)]
    if name in taken or any(name in constant.enumerators for constant in block.all_constants):
        raise fault(f"the block already has a '{name}'; rename one", location)


def _push_member(name: str, node: Node, end: int) -> PushMember:
    text = as_text(node, f"the type of {name}").strip()
    match = _MEMBER.fullmatch(text)
    if not match or match[1] not in PUSH_TYPES:
        raise fault(f"a push constant cannot be of type '{text}'{suggest(text, PUSH_TYPES)}", node.location)
    length = int(match[2]) if match[2] else None
    if length and PUSH_TYPES[match[1]][1] == 3:
        raise fault(f"an array of {match[1]} has gaps; take four lanes, or an array of scalars", node.location)
    return PushMember(name, match[1], length, _aligned(end, match[1]))


def _constant(name: str, node: Node, block: ParameterBlock) -> Constant:
    id = FIRST_CONSTANT_ID + len(block.all_constants)
    if isinstance(node, document.Sequence) and node.items:
        enumerators = tuple(as_text(item, f"a value of {name}") for item in as_list(node))
        known = {each: number for other in block.all_constants for number, each in enumerate(other.enumerators)}
        for number, each in enumerate(enumerators):
            if each not in known:
                _check_new(each, block, node.location)
            if known.setdefault(each, number) != number or each == name:
                raise fault(f"'{each}' would have two meanings; rename one", node.location)
        return Constant(name, "uint", enumerators[0], id, enumerators)
    match value := document.as_data(node):
        case bool():
            return Constant(name, "bool", str(value).lower(), id)
        case int() if -(2**31) < value < 2**32:
            return Constant(name, "int" if value < 0 else "uint", str(value), id)
        case float() if math.isfinite(value):
            return Constant(name, "float", repr(value), id)
    raise fault(f"{name} needs a default: a 32-bit number, true, false, or a list of names", node.location)


def member_size(member: PushMember) -> int:
    scalar, lanes = PUSH_TYPES[member.type]
    return (8 if scalar == "double" else 4) * lanes * (member.length or 1)


def _aligned(offset: int, type: str) -> int:
    """By std430, in which three lanes align as four."""
    scalar, lanes = PUSH_TYPES[type]
    alignment = (8 if scalar == "double" else 4) * (lanes + (lanes == 3))
    return -(-offset // alignment) * alignment


def push_size(block: ParameterBlock) -> int:
    return max((member.offset + member_size(member) for member in block.all_push), default=0)


def block_glsl(block: ParameterBlock, types: Mapping[str, str]) -> str:
    """`types` replaces those of some push constants."""
    lines = []
    for enumerators in new_enumerators(block):
        lines.append(f"const uint {', '.join(f'{name} = {number}' for name, number in enumerators.items())};")
    for name, type, default, id, _ in block.all_constants:
        lines.append(f"layout(constant_id = {id}) const {type} {name} = {default};")
    if members := list(_push_lines(block, types)):
        lines += ["", "layout(push_constant) uniform Push {", *members, "};"]
    return "\n".join(lines).lstrip()


def new_enumerators(block: ParameterBlock) -> Iterator[dict[str, int]]:
    """Each enum, without the names that an earlier one has too."""
    seen: set[str] = set()
    for constant in block.all_constants:
        if new := {name: number for number, name in enumerate(constant.enumerators) if name not in seen}:
            yield new
        seen.update(new)


def _push_lines(block: ParameterBlock, types: Mapping[str, str]) -> Iterator[str]:
    names = [member.name for member in block.all_push]
    for name in types.keys() - names:
        raise ValueError(f"the block '{block.name}' has no push constant '{name}'{suggest(name, names)}")
    end = 0
    for declared in block.all_push:
        member = declared._replace(type=str(types.get(declared.name, declared.type)))
        known = member.type in PUSH_TYPES
        if (
            not known
            or member_size(member) > member_size(declared)
            or _aligned(member.offset, member.type) > member.offset
        ):
            raise ValueError(f"a {member.type} does not fit in the place of {declared.type} {member.name}")
        place = "" if _aligned(end, member.type) == member.offset else f"layout(offset = {member.offset}) "
        yield f"  {place}{member.type} {member.name}{f'[{member.length}]' if member.length else ''};"
        end = member.offset + member_size(member)
