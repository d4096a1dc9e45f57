"""Random values that give an op's faults the best chance to show."""

import math

import numpy as np

from vkgen.device.operations import Binary, Convert, Operation, Reduce, Unary
from vkgen.device.tensors import FLOATS, Array

_SPECIAL_FLOATS = (0.0, -0.0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, 0.1, 1e-4, 20.625, -13.24, 100, -100, 65504)
_HARD_POWERS = (0.99999, 0.99999994, 1.0000001, 0.7071, 1.414, 10, 5, 1e5, 1e7, 241.5, 2e-38)
_NOT_FINITE = (math.inf, -math.inf, math.nan)
_SPECIAL_INTEGERS = (0, 1, -1, 2, -2, 7, -7, 31, 2**24 + 1, 2**31 - 1, -(2**31))


def values(operation: Operation, name: str, count: int, random: np.random.Generator, special: bool = False) -> Array:
    """`count` values for the named tensor. `special` mixes in zeros, infinities, NaN and extremes."""
    tensor = operation.tensors[name]
    is_float = tensor.dtype in FLOATS
    if isinstance(operation, Reduce) and name == "a":
        drawn = _to_reduce(operation, count, random, special)
    elif isinstance(operation, Binary | Unary | Reduce):
        drawn = random.uniform(-4, 4, count) if is_float else random.integers(-50, 50, count)
        if operation.op in ("sqrt", "rsqrt") or (operation.op == "pow" and name == "a" and not special):
            drawn = abs(drawn)
        if special:
            pool: tuple[float, ...] = _SPECIAL_FLOATS + _NOT_FINITE if is_float else _SPECIAL_INTEGERS
            pool += _HARD_POWERS if is_float and operation.op == "pow" else ()
            drawn = np.where(random.random(count) < 0.7, random.choice(pool, count), drawn)
    elif special or not is_float:
        return np.frombuffer(random.bytes(count * tensor.numpy_type.itemsize), tensor.numpy_type)
    elif isinstance(operation, Convert):
        # Few enough bits that many values lie halfway between two f16 or two bf16 values.
        bits = random.choice([8, 11, 13], count)
        drawn = random.choice([-1, 1], count) * (1 + random.integers(0, 1 << bits) / (1 << bits))
        drawn *= 2.0 ** random.integers(-26, 18, count)
    else:
        drawn = random.uniform(-4, 4, count)
    with np.errstate(over="ignore"):
        return np.asarray(drawn).astype(tensor.numpy_type)


def _to_reduce(operation: Reduce, count: int, random: np.random.Generator, special: bool) -> Array:
    length = max(1, operation.a.size // max(1, operation.out.size))
    is_float = operation.a.dtype in FLOATS
    signs = random.choice([-1, 1], count)
    if operation.op == "prod":  # products that stay in range, or for integers never wrap to zero
        sizes = (
            np.exp2(random.uniform(-1, 1, count) / math.sqrt(length)) if is_float else random.choice([1, 3, 5], count)
        )
    else:
        sizes = random.uniform(0.25, 2, count) if is_float else random.integers(2, 2**31 if special else 10**6, count)
    if operation.op in ("amax", "amin") and not special:  # a zero that leaks in then wins
        signs[:] = -1 if operation.op == "amax" else 1
    drawn = signs * sizes
    if special and is_float:
        return np.where(random.random(count) < 0.7 / length, random.choice((0.0, *_NOT_FINITE), count), drawn)
    return np.asarray(drawn)
