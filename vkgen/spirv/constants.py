"""The values of constants, with specialization constants at their defaults."""

import operator
import struct
from collections.abc import Callable
from typing import Any

from vkgen.spirv.reader import Binary, Op, SpirvError

_COMPOSITE_EXTRACT, _VECTOR_SHUFFLE = 81, 79


def _truncating_divide(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


# What OpSpecConstantOp may do to integers and booleans, by opcode.
_OPERATIONS: dict[int, Callable[..., Any]] = {
    **dict.fromkeys((113, 114), operator.pos),
    126: operator.neg,
    128: operator.add,
    130: operator.sub,
    132: operator.mul,
    134: operator.floordiv,
    135: _truncating_divide,
    **dict.fromkeys((137, 139), operator.mod),
    138: lambda a, b: a - b * _truncating_divide(a, b),
    **dict.fromkeys((164, 170), operator.eq),
    **dict.fromkeys((165, 171), operator.ne),
    **dict.fromkeys((166, 197), operator.or_),
    **dict.fromkeys((167, 199), operator.and_),
    168: operator.not_,
    169: lambda condition, a, b: a if condition else b,
    **dict.fromkeys((172, 173), operator.gt),
    **dict.fromkeys((174, 175), operator.ge),
    **dict.fromkeys((176, 177), operator.lt),
    **dict.fromkeys((178, 179), operator.le),
    **dict.fromkeys((194, 195), operator.rshift),
    196: lambda a, b: a << min(b, 64),
    198: operator.xor,
    200: operator.invert,
}


class Constants:
    def __init__(self, binary: Binary) -> None:
        self._binary = binary
        self._values: dict[int, Any] = {}

    def value(self, constant: int) -> Any:
        """A bool, int or float; for a composite, a list of them."""
        if constant not in self._values:
            self._values[constant] = self._evaluate(*self._binary.constants[constant])
        return self._values[constant]

    def _evaluate(self, opcode: int, type_id: int, operands: tuple[int, ...]) -> Any:
        if opcode in (Op.TRUE, Op.SPEC_TRUE, Op.FALSE, Op.SPEC_FALSE):
            return opcode in (Op.TRUE, Op.SPEC_TRUE)
        if opcode in (Op.COMPOSITE, Op.SPEC_COMPOSITE):
            return [self.value(part) for part in operands]
        if opcode != Op.SPEC_OP:
            return self._from_bits(int.from_bytes(struct.pack(f"<{len(operands)}I", *operands), "little"), type_id)
        operation, *arguments = operands
        if operation == _COMPOSITE_EXTRACT:
            value = self.value(arguments[0])
            for index in arguments[1:]:
                value = value[index]
            return value
        if operation == _VECTOR_SHUFFLE:
            return [[*self.value(arguments[0]), *self.value(arguments[1])][index] for index in arguments[2:]]
        if operation not in _OPERATIONS:
            raise SpirvError(f"a size depends on an operation that vkgen cannot evaluate (opcode {operation})")
        function, values = _OPERATIONS[operation], [self.value(argument) for argument in arguments]
        kind, shape = self._binary.types[type_id]
        if kind == Op.VECTOR:
            return [self._from_bits(function(*lanes), shape[0]) for lanes in zip(*values, strict=True)]
        return self._from_bits(function(*values), type_id)

    def _from_bits(self, bits: int, type_id: int) -> bool | int | float:
        kind, operands = self._binary.types[type_id]
        if kind == Op.BOOL:
            return bool(bits)
        width = min(operands[0], 64)
        raw = (bits % (1 << width)).to_bytes(width // 8, "little")
        if kind == Op.FLOAT:
            number: float = struct.unpack({16: "<e", 32: "<f", 64: "<d"}[width], raw)[0]
            return number
        return int.from_bytes(raw, "little", signed=bool(operands[1]))
