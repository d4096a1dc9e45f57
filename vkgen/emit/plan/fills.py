"""The plan of a family that has only a grid rule: where each binding and each push constant gets its value."""

from collections.abc import Iterator
from typing import NamedTuple

from vkgen.compiler.shaders import BuiltVariant
from vkgen.emit.plan.calls import CCall
from vkgen.errors import ProjectError, fault, suggest
from vkgen.spec.grid import Expression
from vkgen.spec.signature.tensors import integer_names
from vkgen.spirv.interface import Block, Member
from vkgen.spirv.layout import shape_of

_DTYPES = {"uint": "u32", "bool": "u32", "int": "i32", "float": "f32", "double": "f64"}


class Assignment(NamedTuple):
    dtype: str
    value: str
    offset: int
    message: str


def push_fills(call: CCall) -> tuple[list[list[Assignment]], list[int]]:
    """The assignments for each distinct push block, and the number of each variant's block."""
    shaders = call.tables.shaders
    firsts: dict[Block, BuiltVariant] = {}
    for shader in shaders:
        _check_launch(call, shader)
        firsts.setdefault(shader.module.interface.push_constants, shader)
    _check_filled_names(call, [member.name for block in firsts for member in block.members])
    numbers = {block: number for number, block in enumerate(firsts)}
    fills = [
        [each for member in block.members for each in _assignments(call, member, shader)]
        for block, shader in firsts.items()
    ]
    return fills, [numbers[shader.module.interface.push_constants] for shader in shaders]


def _check_filled_names(call: CCall, members: list[str]) -> None:
    """A misspelt one would leave the value of the push constant's own name in force."""
    family = call.tables.family
    for name, fill in call.operation.fill.items() if len(family.variants) == len(family.unfiltered) else ():
        if name not in members and fill.location.file == family.location.file:
            raise fault(f"no variant has a push constant '{name}'{suggest(name, members)}", fill.location)


def _error(call: CCall, shader: BuiltVariant, message: str, *notes: str) -> ProjectError:
    return fault(message, call.operation.location, *notes, f"in the variant {shader.variant.name}")


def _check_launch(call: CCall, shader: BuiltVariant) -> None:
    if not shader.variant.grid:
        raise _error(call, shader, "a family with a signature needs a `grid` rule, a `plan` or a `formula`")
    tensors = call.signature.tensors
    for binding in shader.module.interface.bindings:
        if binding.name not in tensors and binding.name.removeprefix("t_") not in tensors:
            hint = suggest(binding.name.removeprefix("t_"), tensors)
            raise _error(call, shader, f"the binding '{binding.name}' has the name of no tensor{hint}")
    arguments = {argument.name for argument in call.signature.arguments}
    for constant in shader.module.interface.spec_constants:
        if constant.name in arguments:
            message = f"without a `plan`, the specialization constant '{constant.name}' never gets the caller's value"
            raise _error(call, shader, message, "make it a push constant")


def _assignments(call: CCall, member: Member, shader: BuiltVariant) -> Iterator[Assignment]:
    scalar, lanes, columns = ("", 0, 0) if member.members else shape_of(member.type)
    if scalar not in _DTYPES or columns > 1 or len(member.array) > 1 or (member.array and lanes > 1):
        kinds = "32-bit numbers, doubles, and vectors or arrays of them"
        raise _error(call, shader, f"without a `plan`, push constants are {kinds}; '{member.name}' is not")
    count = member.array[0] if member.array else lanes
    values = [call.expression(expression) for expression in _expressions(call, member, count, shader)]
    message = f"the value of {member.name} is no {scalar}"
    for index, value in enumerate(values):
        yield Assignment(_DTYPES[scalar], value, member.offset + index * (member.size // count), message)


def _expressions(call: CCall, member: Member, count: int, shader: BuiltVariant) -> tuple[Expression, ...]:
    if fill := call.operation.fill.get(member.name):
        if len(fill.expressions) != count:
            raise fault(f"'{member.name}' takes {count} values, not {len(fill.expressions)}", fill.location)
        return fill.expressions
    names = [member.name] if count == 1 else [f"{member.name}[{at}]" for at in range(count)]
    known = [*integer_names(call.signature), *(each.name for each in call.signature.arguments if not each.length)]
    if not {*names} <= {*known}:
        example = f"as in `fill: {{{member.name}: {call.signature.outputs[0].name}.size}}`"
        message = f"nothing gives the push constant '{member.name}' a value"
        raise _error(call, shader, message, f"declare a scalar or an argument of that name, or fill it, {example}")
    return tuple(map(Expression, names))
