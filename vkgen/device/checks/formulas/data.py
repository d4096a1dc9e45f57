"""Data on which a formula has results worth comparing.

No one range suits all formulas: a negative element makes `sum(log(x))` NaN, and a long `prod` overflows. So each range
is tried on the reference, and a call gets one of those that leave the most results finite and closely bounded.
"""

import math
import zlib
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from vkgen.device.calls import Call
from vkgen.device.checks.expected import NoReference
from vkgen.device.checks.formulas.meaning import broadcast_shape, formula_of, reduced_dims, uniforms
from vkgen.device.checks.values import NOT_FINITE, ordinary_values
from vkgen.device.tensors import Array
from vkgen.formula import Formula, Type
from vkgen.formula.reference import evaluate

Style = Callable[[np.random.Generator, Type, int, int], Array]  # for a type, a count and the length of a row

_PROBE_ROWS, _LONGEST_PROBE = 16, 1024
_NEARLY_BEST = 0.9
_INTS_PER_UNIT = 12
_RARE = 0.7  # values in a row, so that about half of the rows have none
_HARD_VALUES = (0.99999, 0.99999994, 1.0000001, 0.7071, 1.5, 2.5, 10, 241.5, 1e5, 1e7, 3e9, -1e30, 2e-38)


def _between(low: float, high: float, true_share: Callable[[int], float] = lambda length: 0.5) -> Style:
    def draw(random: np.random.Generator, type: Type, count: int, length: int) -> Array:
        if type == "bool":
            return random.random(count) < true_share(length)
        drawn = random.uniform(low, high, count)
        return np.round(drawn * _INTS_PER_UNIT).astype(int) if type == "int" else drawn

    return draw


def _near_one(random: np.random.Generator, type: Type, count: int, length: int) -> Array:
    """Products stay in range, or for ints never wrap to zero."""
    if type == "bool":
        return random.random(count) >= _RARE / (length + 1)
    sizes = random.choice([1, 3, 5], count) if type == "int" else 2 ** (random.uniform(-1, 1, count) / length**0.5)
    return np.asarray(random.choice([-1, 1], count) * sizes)


_STYLES = (
    _between(-4, 4),
    _between(-2, -0.25),  # a zero that leaks in then wins amax
    _between(0.25, 4),
    _between(0.05, 0.95, lambda length: _RARE / (length + 1)),
    _between(1.1, 3),
    _near_one,
)


def values(call: Call, name: str, count: int, random: np.random.Generator, special: bool) -> Array | None:
    formula, tensor, shape = formula_of(call.op, call.axes), call.tensors[name], broadcast_shape(call)
    leaf = next((leaf for leaf in formula.element_leaves if leaf.value == name), None)
    if not leaf:
        return None
    length = max(1, math.prod(shape[dim] for dim in reduced_dims(call)))
    if special and not formula.stages:
        return ordinary_values(tensor, count, random, special, _HARD_VALUES)

    fixed = tuple((key, value) for key, value in uniforms(call).items() if key != "dims")
    styles = _telling_styles(formula, fixed, min(max(1 << (length - 1).bit_length(), _PROBE_ROWS), _LONGEST_PROBE))
    drawn = styles[zlib.crc32(str(call).encode()) % len(styles)](random, leaf.type, count, length)
    if tensor.numpy_type.kind == "u":
        drawn = abs(drawn)
    if not special or leaf.type == "bool":
        return drawn
    is_rare = random.random(count) < _RARE / length / len(call.given)
    if leaf.type == "int":
        return np.where(is_rare, ordinary_values(tensor, count, random, special), drawn)
    is_tied = random.random(count) < 0.5
    drawn = np.where(is_tied, drawn[random.integers(0, min(count, 4) or 1, count)], drawn)
    return np.where(is_rare, random.choice((0.0, *NOT_FINITE), count), drawn)


@cache
def _telling_styles(formula: Formula, fixed: tuple[tuple[str, Any], ...], length: int) -> list[Style]:
    random = np.random.default_rng(0)
    shape = (*[1] * (formula.least_rank - 2), _PROBE_ROWS, length)
    inputs = [leaf for leaf in formula.element_leaves if leaf.op == "input"]
    scores, is_bounded = [], False
    for style in _STYLES:
        drawn = {leaf.value: style(random, leaf.type, math.prod(shape), length).reshape(shape) for leaf in inputs}
        spans = evaluate(formula, drawn | dict(fixed), shape=shape).values()
        is_bounded |= not all(span.is_unbounded.all() for span in spans)
        scores.append(sum(_worth(span.low.astype(float), span.high.astype(float)) for span in spans))
    if not is_bounded:
        raise NoReference("a formula whose error has no bound")
    return [style for style, score in zip(_STYLES, scores, strict=True) if score >= _NEARLY_BEST * max(scores)]


def _worth(low: Array, high: Array) -> float:
    """The share of results that are finite and closely bounded; less if they are all alike, as any kernel may be."""
    is_sharp = np.isfinite(low) & np.isclose(low, high, rtol=1e-2, atol=1e-4)
    return float(is_sharp.mean()) / (1 + (len(np.unique(low[is_sharp])) < 2))
