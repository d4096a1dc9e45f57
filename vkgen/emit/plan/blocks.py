"""Declared blocks as C structs, and the check that each shader has one of them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from vkgen.emit.c_names import Symbols
from vkgen.emit.catalog import BuiltFamily
from vkgen.errors import fault
from vkgen.spec.names import identifier
from vkgen.spec.signature.blocks import PUSH_TYPES, new_enumerators, push_size
from vkgen.spec.signature.model import Constant, ParameterBlock, PushMember
from vkgen.spirv.interface import Interface

_C_TYPES = {"uint": "uint32_t", "bool": "uint32_t", "int": "int32_t", "float": "float", "double": "double"}


class CBlock(NamedTuple):
    """A member is named by its path, which leads through the structs of the block's bases."""

    stem: str
    size: int
    enums: list[list[str]]
    members: list[str]
    defaults: list[tuple[str, str]]
    push: list[tuple[str, int]]  # with its offset
    constants: list[tuple[str, int]]  # with its id


def block_stem(block: ParameterBlock, prefix: str) -> str:
    return "_".join([prefix, *map(identifier, dict.fromkeys([block.owner, block.name]))])


def c_block(block: ParameterBlock, symbols: Symbols) -> CBlock:
    prefix = symbols.prefix
    stem, names = block_stem(block, prefix), _names(block, symbols)
    enumerators = {
        name: f"{block_stem(owner, prefix).upper()}_{name}"
        for owner in reversed(block.chain())
        for constant in owner.constants
        for name in constant.enumerators
    }
    inherited = len(list(new_enumerators(block.base))) if block.base else 0
    enums = [[f"{enumerators[name]} = {at}" for name, at in each.items()] for each in new_enumerators(block)]
    members = [f"{block_stem(block.base, prefix)}_params {names[block.base.name]}"] if block.base else []
    members += [_declaration(member, names[member.name]) for member in block.push]
    members += [f"{_C_TYPES[constant.type]} {names[constant.name]}" for constant in block.constants]
    paths = dict(_paths(block, symbols))
    return CBlock(
        stem,
        push_size(block),
        enums[inherited:],
        members or ["char none"],
        [(paths[each.name], _default(each, enumerators)) for each in block.all_constants],
        [(paths[member.name], member.offset) for member in block.all_push],
        [(paths[constant.name], constant.id) for constant in block.all_constants],
    )


def _names(block: ParameterBlock, symbols: Symbols) -> Mapping[str, str]:
    return symbols.members([*([block.base.name] if block.base else []), *block.own_names])


def _paths(block: ParameterBlock, symbols: Symbols) -> Iterator[tuple[str, str]]:
    names = _names(block, symbols)
    if block.base:
        yield from ((name, f"{names[block.base.name]}.{path}") for name, path in _paths(block.base, symbols))
    yield from ((name, names[name]) for name in block.own_names)


def _declaration(member: PushMember, name: str) -> str:
    scalar, lanes = PUSH_TYPES[member.type]
    return f"{_C_TYPES[scalar]} {name}{f'[{member.length}]' if member.length else ''}{f'[{lanes}]' * (lanes > 1)}"


def _default(constant: Constant, enumerators: Mapping[str, str]) -> str:
    return enumerators.get(constant.default) or constant.default + "f" * (constant.type == "float")


def check_blocks(built: BuiltFamily) -> None:
    """A plan fills declared blocks, so a shader with push constants of its own making would get other values."""
    family = built.family
    assert family.code
    blocks = family.code.visible_blocks().values()
    shaders = {shader.module.interface: shader for shader in reversed(built.shaders)}
    for interface, shader in shaders.items():
        if not any(_agrees(interface, block) for block in blocks):
            raise fault(
                "the shader's push constants and specialization constants are those of no declared block",
                shader.variant.template.location,
                "list them under `push` and `constants`, and print them in the template with {{ declare() }}",
                f"in the variant {shader.variant.name}",
            )


def _agrees(interface: Interface, block: ParameterBlock) -> bool:
    """The shader may have more constants, which keep their defaults."""
    reflected = [(member.name, member.offset) for member in interface.push_constants.members]
    ids = {constant.name: constant.id for constant in block.all_constants}
    return reflected in ([], [(member.name, member.offset) for member in block.all_push]) and all(
        ids.get(constant.name) == constant.id
        for constant in interface.spec_constants
        if constant.name in ids or constant.id in ids.values()
    )
