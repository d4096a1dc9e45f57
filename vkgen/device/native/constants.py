"""Python values as the bytes of push and specialization constants."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from vkgen.device.errors import PlanError
from vkgen.device.tensors import Array, float_type
from vkgen.errors import suggest
from vkgen.spirv.interface import Block, Member, SpecConstant
from vkgen.spirv.layout import SCALARS, shape_of

# The other narrow floats are given as bit patterns.
_FLOATS = {
    "double": "float64",
    "float": "float32",
    "float16_t": "float16",
    "bfloat16_t": "bfloat16",
    "floate4m3_t": "float8_e4m3fn",
    "floate5m2_t": "float8_e5m2",
}


def push_bytes(block: Block, values: Mapping[str, Any]) -> bytes:
    """A vector or array is a sequence, a matrix a sequence of columns, and a struct a mapping."""
    data = bytearray(block.size)
    _write_members(memoryview(data), block.members, values)
    return bytes(data)


def spec_bytes(constants: Sequence[SpecConstant], values: Mapping[str, Any]) -> list[tuple[int, bytes]]:
    check_names("specialization constant", values, [constant.name for constant in constants], need_all=False)
    return [
        (constant.id, _numbers(constant.name, constant.type, values[constant.name], ()).tobytes())
        for constant in constants
        if constant.name in values
    ]


def check_names(kind: str, given: Collection[str], known: Sequence[str], need_all: bool = True) -> None:
    for name in given:
        if name not in known:
            raise PlanError("argument", f"there is no {kind} '{name}'{suggest(str(name), known)}")
    for name in known if need_all else ():
        if name not in given:
            raise PlanError("argument", f"{kind} '{name}' needs a value")


def _write_members(data: memoryview, members: Sequence[Member], values: Mapping[str, Any]) -> None:
    check_names("push constant", values, [member.name for member in members])
    for member in members:
        if member.members:
            elements = np.array(values[member.name], dtype=object)
            _check_shape(member.name, elements, member.array)
            for index, element in enumerate(elements.flat):
                if not isinstance(element, Mapping):
                    raise PlanError("argument", f"'{member.name}' is a struct: give its members in a dict")
                _write_members(data[member.offset + index * member.array_stride :], member.members, element)
            continue
        scalar, lanes, columns = shape_of(member.type)
        shape = tuple(length for length in (columns, lanes) if length > 1)
        numbers = _numbers(member.name, scalar, values[member.name], (*member.array, *shape))
        strides = [member.matrix_stride, numbers.itemsize][2 - len(shape) :]
        strides = [member.array_stride, *(strides[::-1] if member.row_major else strides)]
        place = np.ndarray((math.prod(member.array), *shape), numbers.dtype, data, member.offset, strides)
        place[...] = numbers.reshape(place.shape)


def _numbers(name: str, scalar: str, value: Any, shape: tuple[int, ...]) -> Array:
    integer = f"{'i' if scalar.startswith('int') else 'u'}{SCALARS[scalar][1]}"
    given = np.asarray(value)
    _check_shape(name, given, shape)
    if given.dtype.kind not in "OSU":
        with np.errstate(all="ignore"):
            numbers = given.astype(float_type(_FLOATS[scalar]) if scalar in _FLOATS else integer)
        if scalar in _FLOATS or np.array_equal(numbers, given):
            return numbers
    raise PlanError("argument", f"'{name}' is of type {scalar}, which cannot hold {value!r}")


def _check_shape(name: str, given: Array, shape: tuple[int, ...]) -> None:
    if given.shape != shape:
        raise PlanError("argument", f"'{name}' has shape {list(shape)}, not {list(given.shape)}")
