"""Splits a SPIR-V binary into the declarations that reflection reads."""

import functools
import struct
from collections.abc import Container, Iterator
from contextlib import contextmanager

from vkgen.spirv.grammar import TYPED, Op, opcodes

Words = tuple[int, ...]
Target = int | tuple[int, int]  # an id, or a struct and the number of a member

_MAGIC = 0x07230203
_HEADER_WORDS = 5
_TYPES = opcodes("Type") - {Op.TypeForwardPointer}
_CONSTANTS = opcodes("Constant", "SpecConstant")


class SpirvError(ValueError):
    """Bytes that are not a SPIR-V module, or one that reflection cannot describe."""


@contextmanager
def malformed_as_error() -> Iterator[None]:
    """Lets the code inside follow ids and operands without checking each one."""
    try:
        yield
    except SpirvError:
        raise
    except (LookupError, ValueError, AttributeError, TypeError, ArithmeticError, RecursionError, struct.error) as error:
        raise SpirvError("the SPIR-V is malformed") from error


def _string(words: Words) -> str:
    return struct.pack(f"<{len(words)}I", *words).partition(b"\0")[0].decode(errors="replace")


class Binary:
    """A module's declarations by id. Function bodies are read only on request."""

    def __init__(self, spirv: bytes) -> None:
        if len(spirv) % 4 or len(spirv) <= 4 * _HEADER_WORDS or int.from_bytes(spirv[:4], "little") != _MAGIC:
            raise SpirvError("the output is not SPIR-V")
        self._words: Words = struct.unpack(f"<{len(spirv) // 4}I", spirv)
        self.capabilities: list[int] = []
        self.extensions: list[str] = []
        self.execution_model = -1
        self.execution_modes: dict[int, list[Words]] = {}  # the operands, for each time that the mode is given
        self.types: dict[int, tuple[int, Words]] = {}  # id: opcode, operands
        self.constants: dict[int, tuple[int, int, Words]] = {}  # id: opcode, type, operands
        self.variables: dict[int, tuple[int, int]] = {}  # id: pointer type, storage class
        self.decorations: dict[Target, dict[int, int]] = {}  # the first operand of each
        self._names: dict[Target, Words] = {}
        self.strings: dict[int, str] = {}
        self._code_start = _HEADER_WORDS
        with malformed_as_error():
            self._declare_all()

    def instructions(self, wanted: Container[int] | None = None) -> Iterator[tuple[int, Words]]:
        """The opcode and operands of each, or of those with a wanted opcode."""
        return self._from(_HEADER_WORDS, wanted)

    def code(self) -> Iterator[tuple[int, Words]]:
        """The instructions of the functions."""
        return self._from(self._code_start, None)

    def _from(self, at: int, wanted: Container[int] | None) -> Iterator[tuple[int, Words]]:
        words, last = self._words, len(self._words)
        while at < last:
            first = words[at]
            end = at + (first >> 16)
            if not at < end <= last:
                raise SpirvError("the SPIR-V is cut short")
            if wanted is None or first & 0xFFFF in wanted:
                yield first & 0xFFFF, words[at + 1 : end]
            at = end

    def _declare_all(self) -> None:
        for opcode, operands in self.instructions():
            if opcode == Op.Function:
                return
            self._code_start += 1 + len(operands)
            if opcode == Op.Name:  # a constant has its own name first, then that of each `const` which copies it
                self._names.setdefault(operands[0], operands[1:])
            elif opcode in _CONSTANTS:
                self.constants[operands[1]] = opcode, operands[0], operands[2:]
            elif opcode in _TYPES:
                self.types[operands[0]] = opcode, operands[1:]
            elif opcode == Op.Decorate:
                self.decorations.setdefault(operands[0], {})[operands[1]] = operands[2] if len(operands) > 2 else 1
            elif opcode == Op.MemberDecorate:
                member = operands[0], operands[1]
                self.decorations.setdefault(member, {})[operands[2]] = operands[3] if len(operands) > 3 else 1
            elif opcode == Op.MemberName:
                self._names[operands[0], operands[1]] = operands[2:]
            elif opcode == Op.Variable:
                self.variables[operands[1]] = operands[0], operands[2]
            elif opcode == Op.Capability:
                self.capabilities.append(operands[0])
            elif opcode == Op.Extension:
                self.extensions.append(_string(operands))
            elif opcode in (Op.ExecutionMode, Op.ExecutionModeId):
                self.execution_modes.setdefault(operands[1], []).append(operands[2:])
            elif opcode == Op.EntryPoint:
                self.execution_model = operands[0]
            elif opcode == Op.String:
                self.strings[operands[0]] = _string(operands[1:])

    @functools.cached_property
    def result_types(self) -> dict[int, int]:
        """The type of each id that has one."""
        return {operands[1]: operands[0] for _, operands in self.instructions(TYPED)}

    def name(self, target: Target) -> str:
        return _string(self._names.get(target, ()))

    def decoration(self, target: Target, kind: int) -> int | None:
        return self.decorations.get(target, {}).get(kind)

    def pointee(self, pointer_type: int) -> int:
        return self.types[pointer_type][1][1]

    def element(self, type_id: int) -> int:
        """What an array, or an array of arrays, is made of. Any other type is its own element."""
        kind, operands = self.types[type_id]
        return self.element(operands[0]) if kind in (Op.TypeArray, Op.TypeRuntimeArray) else type_id

    def variables_in(self, storage_class: int) -> dict[int, int]:
        """The type of each variable that lives there."""
        return {key: self.pointee(pointer) for key, (pointer, home) in self.variables.items() if home == storage_class}
