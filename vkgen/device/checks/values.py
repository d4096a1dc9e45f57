"""Random data for tensors."""

import math
from collections.abc import Sequence

import numpy as np

from vkgen.device.tensors import FLOATS, Array, Tensor

NOT_FINITE = (math.inf, -math.inf, math.nan)
_SPECIAL_FLOATS = (0.0, -0.0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, 0.1, 1e-4, 20.625, -13.24, 100, -100, 65504, *NOT_FINITE)
_SPECIAL_INTEGERS = (0, 1, -1, 2, -2, 7, -7, 31, 2**24 + 1, 2**31 - 1, -(2**31))
_SPECIAL_SHARE = 0.7


def ordinary_values(
    tensor: Tensor, count: int, random: np.random.Generator, special: bool = False, more: Sequence[float] = ()
) -> Array:
    """Small numbers. `special` mixes in zeros, infinities, NaN, extremes, and `more`."""
    if tensor.dtype == "bool":
        return random.random(count) < 0.5
    is_float = tensor.dtype in FLOATS
    least = 0 if tensor.numpy_type.kind == "u" else -50
    drawn = random.uniform(-4, 4, count) if is_float else random.integers(least, 50, count)
    if not special:
        return drawn
    pool = [*_SPECIAL_FLOATS, *more] if is_float else _SPECIAL_INTEGERS
    return np.where(random.random(count) < _SPECIAL_SHARE, random.choice(pool, count), drawn)


def any_bits(tensor: Tensor, count: int, random: np.random.Generator, special: bool = False) -> Array:
    """For ops that only move data: every bit pattern, but in floats that are not `special`."""
    if tensor.dtype == "bool" or (tensor.dtype in FLOATS and not special):
        return ordinary_values(tensor, count, random)
    return np.frombuffer(random.bytes(count * tensor.numpy_type.itemsize), tensor.numpy_type)
