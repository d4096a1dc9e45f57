"""Mends the optimiser's constants of 8- and 16-bit integer types that the module may only store.

SPIRV-Tools folds `int8_t(5)` to an 8-bit constant, which is not valid without the `Int8` capability. Each such
constant becomes a conversion again, at the start of the function.
"""

import itertools
import struct

from vkgen.spirv.grammar import Op
from vkgen.spirv.reader import Binary, Words

_ARITHMETIC = {8: 39, 16: 22}  # the capabilities Int8 and Int16
_CONSTANTS = (Op.Constant, Op.ConstantComposite, Op.ConstantNull)
_PROLOGUE = (Op.Function, Op.Label, Op.Variable, Op.Line)  # what comes before a function's first statement
_HEADER = struct.Struct("<5I")  # the fourth word is the bound of the ids

_Instruction = tuple[int, Words]


def as_conversions(spirv: bytes) -> bytes:
    """The same bytes if there is no such constant, or if the optimiser has left several functions."""
    binary = Binary(spirv)
    sizes = _storage_only_types(binary)
    narrow = [id for id, (opcode, type, _) in binary.constants.items() if type in sizes and opcode in _CONSTANTS]
    instructions = list(binary.instructions()) if narrow else []
    functions = [index for index, (opcode, _) in enumerate(instructions) if opcode == Op.Function]
    if len(functions) != 1:
        return spirv

    magic, version, generator, bound, schema = _HEADER.unpack_from(spirv)
    new_ids, types = itertools.count(bound), {declaration: id for id, declaration in binary.types.items()}
    declarations = [
        each for each in instructions[: functions[0]] if each[0] not in _CONSTANTS or each[1][1] not in narrow
    ]

    def type_id(opcode: int, *operands: int) -> int:
        if (opcode, operands) not in types:
            types[opcode, operands] = next(new_ids)
            declarations.append((opcode, (types[opcode, operands], *operands)))
        return types[opcode, operands]

    wide = dict(zip(narrow, new_ids, strict=False))
    conversions: list[_Instruction] = []
    for id in narrow:
        opcode, type, operands = binary.constants[id]
        wide_type = type_id(Op.TypeInt, 32, 0)
        if sizes[type] > 1:
            wide_type = type_id(Op.TypeVector, wide_type, sizes[type])
        value = [wide[part] for part in operands] if opcode == Op.ConstantComposite else operands
        declarations.append((opcode, (wide_type, wide[id], *value)))
        conversions.append((Op.SConvert, (type, id, wide[id])))  # it only truncates, so the sign plays no part

    function = instructions[functions[0] :]
    first = next(index for index, (opcode, _) in enumerate(function) if opcode not in _PROLOGUE)
    mended = [*declarations, *function[:first], *conversions, *function[first:]]
    words = [word for opcode, operands in mended for word in (len(operands) + 1 << 16 | opcode, *operands)]
    return _HEADER.pack(magic, version, generator, next(new_ids), schema) + struct.pack(f"<{len(words)}I", *words)


def _storage_only_types(binary: Binary) -> dict[int, int]:
    """The number of components of each, by its id."""
    widths = [bits for bits, capability in _ARITHMETIC.items() if capability not in binary.capabilities]
    sizes: dict[int, int] = {}
    for id, (opcode, operands) in binary.types.items():
        if opcode == Op.TypeInt and operands[0] in widths:
            sizes[id] = 1
        elif opcode == Op.TypeVector and operands[0] in sizes:
            sizes[id] = operands[1]
    return sizes
