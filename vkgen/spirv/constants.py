"""The values of constants: at the defaults of specialization constants, or as steps that depend on them."""

import struct
from typing import Any

from vkgen.spirv import floats
from vkgen.spirv.grammar import Decoration, Op
from vkgen.spirv.reader import Binary, SpirvError, Words
from vkgen.spirv.steps import Steps, Term

# What OpSpecConstantOp may do to integers and booleans, where one step does it.
_PLAIN = {
    Op.IAdd: "add",
    Op.ISub: "sub",
    Op.IMul: "mul",
    Op.ShiftLeftLogical: "shift_left",
    Op.BitwiseXor: "xor",
    Op.LogicalEqual: "equal",
    **dict.fromkeys((Op.UDiv, Op.SDiv), "div"),
    **dict.fromkeys((Op.UMod, Op.SRem), "mod"),
    **dict.fromkeys((Op.ShiftRightLogical, Op.ShiftRightArithmetic), "shift_right"),
    **dict.fromkeys((Op.LogicalOr, Op.BitwiseOr), "or"),
    **dict.fromkeys((Op.LogicalAnd, Op.BitwiseAnd), "and"),
}
# Each comparison as a step, whether its operands are swapped, and whether its result is negated.
_COMPARISONS = {
    Op.IEqual: ("equal", False, False),
    **dict.fromkeys((Op.INotEqual, Op.LogicalNotEqual), ("equal", False, True)),
    **dict.fromkeys((Op.ULessThan, Op.SLessThan), ("less", False, False)),
    **dict.fromkeys((Op.UGreaterThan, Op.SGreaterThan), ("less", True, False)),
    **dict.fromkeys((Op.ULessThanEqual, Op.SLessThanEqual), ("less", True, True)),
    **dict.fromkeys((Op.UGreaterThanEqual, Op.SGreaterThanEqual), ("less", False, True)),
}
# These read their operands as signed or as unsigned, whatever the operands' types say.
_IS_SIGNED = {
    **dict.fromkeys((Op.SDiv, Op.SRem, Op.SMod, Op.SConvert, Op.ShiftRightArithmetic), True),
    **dict.fromkeys((Op.SLessThan, Op.SGreaterThan, Op.SLessThanEqual, Op.SGreaterThanEqual), True),
    **dict.fromkeys((Op.UDiv, Op.UMod, Op.UConvert, Op.ShiftRightLogical, Op.IEqual, Op.INotEqual), False),
    **dict.fromkeys((Op.ULessThan, Op.UGreaterThan, Op.ULessThanEqual, Op.UGreaterThanEqual), False),
}


def float_name(operands: Words) -> str:
    """GLSL's name for an OpTypeFloat."""
    return floats.ENCODED_NAMES[operands[1]] if len(operands) > 1 else floats.IEEE_NAMES[operands[0]]


class Constants:
    def __init__(self, binary: Binary, can_vary: bool = False) -> None:
        """With `can_vary`, an integer that rests on specialization constants is a term of `steps`."""
        self._binary, self._can_vary = binary, can_vary
        self._values: dict[int, Any] = {}
        self.steps = Steps()

    def value(self, constant: int) -> Any:
        """An int, a float or a term; for a composite, a list of them. A bool is 0 or 1."""
        if constant not in self._values:
            opcode, type_id, operands = self._binary.constants[constant]
            value = self._evaluate(opcode, type_id, operands)
            spec_id = self._binary.decoration(constant, Decoration.SpecId)
            if self._can_vary and spec_id is not None and isinstance(value, int):
                value = self._as(self.steps.apply("constant", spec_id, value), type_id)
            self._values[constant] = value
        return self._values[constant]

    def length(self, constant: int) -> Any:
        """Of an array or a vector."""
        length = self._as(self.value(constant), self._binary.constants[constant][1], is_signed=False, if_needed=True)
        if not self._can_vary and not isinstance(length, int):
            raise SpirvError("an array's length divides by zero")
        return length

    def _evaluate(self, opcode: int, type_id: int, operands: Words) -> Any:
        kind, shape = self._binary.types[type_id]
        if opcode in (Op.ConstantTrue, Op.SpecConstantTrue, Op.ConstantFalse, Op.SpecConstantFalse):
            return int(opcode in (Op.ConstantTrue, Op.SpecConstantTrue))
        if opcode in (Op.ConstantComposite, Op.SpecConstantComposite):
            return [self.value(part) for part in operands]
        if opcode in (Op.ConstantCompositeReplicateEXT, Op.SpecConstantCompositeReplicateEXT):
            return [self.value(operands[0])] * min(shape[1] if kind == Op.TypeVector else self.value(shape[1]), 1 << 16)
        if opcode == Op.SpecConstantOp:
            return self._operation(operands[0], type_id, operands[1:])
        if opcode not in (Op.Constant, Op.SpecConstant):
            raise SpirvError(f"a size depends on a constant that vkgen cannot evaluate (opcode {opcode})")
        bits = int.from_bytes(struct.pack(f"<{len(operands)}I", *operands), "little") % (1 << min(shape[0], 64))
        return floats.from_bits(float_name(shape), bits) if kind == Op.TypeFloat else self._as(bits, type_id)

    def _operation(self, opcode: int, type_id: int, operands: Words) -> Any:
        if opcode == Op.CompositeExtract:
            value = self.value(operands[0])
            for index in operands[1:]:
                value = value[index]
            return value
        if opcode == Op.VectorShuffle:
            return [[*self.value(operands[0]), *self.value(operands[1])][index] for index in operands[2:]]
        values = [self.value(each) for each in operands]
        types = [self._binary.constants[each][1] for each in operands]
        kind, shape = self._binary.types[type_id]
        if kind != Op.TypeVector:
            return self._scalar_operation(opcode, type_id, values, types)
        types = [self._binary.types[each][1][0] for each in types] if opcode in _IS_SIGNED else types
        lanes = zip(*(each if isinstance(each, list) else [each] * shape[1] for each in values), strict=True)
        return [self._scalar_operation(opcode, shape[0], list(lane), types) for lane in lanes]

    def _scalar_operation(self, opcode: int, type_id: int, values: list[Term], types: list[int]) -> Term:
        apply = self.steps.apply
        if opcode in _IS_SIGNED:
            values = [self._as(*each, _IS_SIGNED[opcode], if_needed=True) for each in zip(values, types, strict=True)]
        if opcode in _COMPARISONS:
            operation, is_swapped, is_negated = _COMPARISONS[opcode]
            result = apply(operation, *(values[::-1] if is_swapped else values))
            return apply("equal", result, 0) if is_negated else result
        if opcode == Op.LogicalNot:
            return apply("equal", values[0], 0)
        if opcode == Op.Select:
            return apply("select", *values)
        if opcode in _PLAIN:
            result = apply(_PLAIN[opcode], *values)
        elif opcode in (Op.UConvert, Op.SConvert):
            result = values[0]
        elif opcode in (Op.SNegate, Op.Not):
            result = apply("sub", 0 if opcode == Op.SNegate else -1, values[0])
        elif opcode == Op.SMod:  # has the divisor's sign
            result = apply("mod", apply("add", apply("mod", *values), values[1]), values[1])
        else:
            raise SpirvError(f"a size depends on an operation that vkgen cannot evaluate (opcode {opcode})")
        return result if self._binary.types[type_id][0] == Op.TypeBool else self._as(result, type_id)

    def _as(self, value: Term, type_id: int, is_signed: bool | None = None, if_needed: bool = False) -> Term:
        """Wraps a value into a type's range. With `if_needed`, it is known to be of that type already."""
        kind, shape = self._binary.types[type_id]
        if kind == Op.TypeBool:
            return self.steps.apply("less", 0, value)
        is_signed = bool(shape[1]) if is_signed is None else is_signed
        if if_needed and is_signed == bool(shape[1]):
            return value
        return self.steps.apply("wrap_signed" if is_signed else "wrap_unsigned", value, min(shape[0], 64))
