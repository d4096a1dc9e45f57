"""Splits a SPIR-V binary into the declarations that reflection reads. Numbers are from the SPIR-V specification."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager

Words = tuple[int, ...]

_MAGIC = 0x07230203
_HEADER_WORDS = 5


class Op:
    NAME, MEMBER_NAME, EXTENSION, ENTRY_POINT, EXECUTION_MODE, CAPABILITY = 5, 6, 10, 15, 16, 17
    BOOL, INT, FLOAT, VECTOR, MATRIX, IMAGE, SAMPLER, SAMPLED_IMAGE, ARRAY, RUNTIME_ARRAY, STRUCT = range(20, 31)
    POINTER = 32
    TRUE, FALSE, CONSTANT, COMPOSITE, NULL = 41, 42, 43, 44, 46
    SPEC_TRUE, SPEC_FALSE, SPEC_CONSTANT, SPEC_COMPOSITE, SPEC_OP = range(48, 53)
    FUNCTION, VARIABLE, DECORATE, MEMBER_DECORATE, EXECUTION_MODE_ID = 54, 59, 71, 72, 331
    ACCELERATION_STRUCTURE = 5341


class Decoration:
    SPEC_ID, BUFFER_BLOCK, ROW_MAJOR, ARRAY_STRIDE, MATRIX_STRIDE, BUILT_IN = 1, 3, 4, 6, 7, 11
    NON_WRITABLE, NON_READABLE, BINDING, DESCRIPTOR_SET, OFFSET = 24, 25, 33, 34, 35


class StorageClass:
    UNIFORM, WORKGROUP, PUSH_CONSTANT, IMAGE, STORAGE_BUFFER = 2, 4, 9, 11, 12


class ExecutionMode:
    LOCAL_SIZE, LOCAL_SIZE_ID = 17, 38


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
        self.execution_modes: dict[int, Words] = {}
        self.types: dict[int, tuple[int, Words]] = {}  # id: opcode, operands
        self.constants: dict[int, tuple[int, int, Words]] = {}  # id: opcode, type, operands
        self.variables: dict[int, tuple[int, int]] = {}  # id: pointer type, storage class
        self.decorations: dict[int | tuple[int, int], dict[int, int]] = {}  # id, or struct and member: first operands
        self._names: dict[int | tuple[int, int], Words] = {}
        with malformed_as_error():
            for opcode, operands in self.instructions():
                if opcode == Op.FUNCTION:
                    break
                self._declare(opcode, operands)

    def instructions(self) -> Iterator[tuple[int, Words]]:
        words, at = self._words, _HEADER_WORDS
        while at < len(words):
            end = at + (words[at] >> 16)
            if not at < end <= len(words):
                raise SpirvError("the SPIR-V is cut short")
            yield words[at] & 0xFFFF, words[at + 1 : end]
            at = end

    def _declare(self, opcode: int, operands: Words) -> None:
        if opcode == Op.NAME:
            self._names[operands[0]] = operands[1:]
        elif Op.TRUE <= opcode <= Op.SPEC_OP:
            self.constants[operands[1]] = opcode, operands[0], operands[2:]
        elif Op.BOOL <= opcode <= Op.POINTER or opcode == Op.ACCELERATION_STRUCTURE:
            self.types[operands[0]] = opcode, operands[1:]
        elif opcode == Op.DECORATE:
            self.decorations.setdefault(operands[0], {})[operands[1]] = operands[2] if len(operands) > 2 else 1
        elif opcode == Op.MEMBER_DECORATE:
            member = operands[0], operands[1]
            self.decorations.setdefault(member, {})[operands[2]] = operands[3] if len(operands) > 3 else 1
        elif opcode == Op.MEMBER_NAME:
            self._names[operands[0], operands[1]] = operands[2:]
        elif opcode == Op.VARIABLE:
            self.variables[operands[1]] = operands[0], operands[2]
        elif opcode == Op.CAPABILITY:
            self.capabilities.append(operands[0])
        elif opcode == Op.EXTENSION:
            self.extensions.append(_string(operands))
        elif opcode in (Op.EXECUTION_MODE, Op.EXECUTION_MODE_ID):
            self.execution_modes[operands[1]] = operands[2:]

    def name(self, target: int | tuple[int, int]) -> str:
        return _string(self._names.get(target, ()))

    def decoration(self, target: int | tuple[int, int], kind: int) -> int | None:
        return self.decorations.get(target, {}).get(kind)

    def pointee(self, pointer_type: int) -> int:
        return self.types[pointer_type][1][1]
