"""A call's arguments: from what Python callers pass to tuples and numbers, and from those to the family's C struct."""

import operator
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np

from vkgen.device.errors import PlanError
from vkgen.errors import suggest
from vkgen.spec.signature.model import MOST_DIMS, Argument, Signature

_FORMATS = {"real": "d", "bool": "?", "int": "i", "size": "q"}


def complete_arguments(signature: Signature, given: Mapping[str, Any], rank: int) -> dict[str, Any]:
    """`rank` is the first input's. For `dims`, None stands for all of its dims."""
    args = {}
    for argument in signature.arguments:
        value = given.get(argument.name, argument.default)
        if value is None and argument.type == "dims" and argument.name in given:
            value = range(rank)
        if value is None and (value := argument.default) is None:
            raise PlanError("argument", f"the argument '{argument.name}' needs a value")
        if isinstance(value, str) and (words := dict(argument.words)):
            if value not in words:
                raise PlanError("argument", f"{argument.name} cannot be '{value}'{suggest(value, words)}")
            value = words[value]
        try:
            args[argument.name] = _converted(argument, value, rank)
        except (TypeError, ValueError) as error:
            if isinstance(error, PlanError):
                raise
            raise PlanError("argument", f"'{argument.name}' is of type {argument.type}, not {value!r}") from None
    return args


def _converted(argument: Argument, value: Any, rank: int) -> Any:
    if argument.type == "bool":
        return bool([False, True].index(value))  # not any object's truth: "false" has one too
    if not argument.length:
        return float(value) if argument.type == "real" else operator.index(value)
    is_dims = argument.type == "dims"
    wanted = rank if argument.is_per_dim else argument.length
    if np.ndim(value) == 0:
        value = [value] * (1 if is_dims else wanted)
    elif len(value) < 2 and not is_dims and not argument.is_per_dim:  # as PyTorch reads `stride=[2]` and `stride=[]`
        value = [*value] * wanted or argument.default or value
    entries = tuple(map(operator.index, value))
    if is_dims and len(entries) > MOST_DIMS:
        raise PlanError("argument", f"{argument.name} has too many dims: a tensor has at most {MOST_DIMS}")
    if not is_dims and len(entries) != wanted:
        reason = f"but the tensor has {rank} dims" if argument.is_per_dim else f"not {wanted}"
        raise PlanError("argument", f"{argument.name} has {len(entries)} entries, {reason}")
    return entries


def packed_arguments(family: Any, signature: Signature, args: Mapping[str, Any]) -> bytes:
    """`family` is the C table's entry, which says where each argument lies."""
    data = bytearray(family.args_size)
    for index, argument in enumerate(signature.arguments):
        info, value = family.arguments[index], args[argument.name]
        entries = value if argument.length else [value]
        try:
            struct.pack_into(f"={len(entries)}{_FORMATS[argument.element]}", data, info.offset, *entries)
        except struct.error:
            raise PlanError("argument", f"{argument.name}={value} does not fit its type, {argument.type}") from None
        if info.count_offset >= 0:
            struct.pack_into("=I", data, info.count_offset, len(entries))
    return bytes(data)
