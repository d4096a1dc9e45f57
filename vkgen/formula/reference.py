"""A formula's value in float64, with the range that its functions' error bounds leave around it.

Ranges go through the formula as intervals. So a comparison, `floor` or `argmax` may fall either way exactly where its
operands come within their errors of a tie, and nowhere else.
"""

import functools
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from vkgen.formula.folds import FOLDS
from vkgen.formula.functions import FUNCTIONS, Function
from vkgen.formula.spans import EPSILON, NUMPY_TYPES, Array, Span
from vkgen.formula.tree import Formula, Node, Type


def evaluate(
    formula: Formula,
    values: Mapping[str, Any],
    dims: Sequence[int] = (-1,),
    keepdim: bool = False,
    shape: Sequence[int] | None = None,
    indices: Mapping[int, Array] | None = None,
) -> dict[str, Span]:
    """A span for each output, in its shape. `values` has the inputs and the scalars; with `shape`, one may be a span.

    `shape` is the broadcast shape, by default that of `values`. For a sample of a larger call, it is that call's, and
    `indices` has the positions that were taken along each dim that is not whole.
    """
    shape = tuple(np.broadcast_shapes(*map(np.shape, values.values())) if shape is None else shape)
    positions = [(indices or {}).get(dim, np.arange(size)) for dim, size in enumerate(shape)]
    sample = tuple(map(len, positions))
    reduced = sorted({dim % len(shape) for dim in dims}) if shape and formula.has_rows else []
    kept_shape = tuple(1 if dim in reduced else size for dim, size in enumerate(sample))
    count = math.prod(shape[dim] for dim in reduced)

    def leaf(node: Node) -> Any:
        if node.op == "index":
            return np.ix_(*positions)[node.value]
        if node.op in ("input", "scalar"):
            return values[node.value]
        return shape[node.value] if node.op == "size" else count if node.op == "count" else node.value

    def as_rows(array: Array) -> Array:
        last = range(len(sample) - len(reduced), len(sample))
        return np.moveaxis(np.broadcast_to(array, sample), reduced, last).reshape(*kept_shape, count)

    spans: dict[Node, Span] = {}
    with np.errstate(all="ignore"):
        for node in formula.nodes:
            operands = [spans[arg] for arg in node.args]
            if node.is_reduction:
                spans[node] = FOLDS[node.op](_mapped(as_rows, operands[0]), node.type)
            elif operands:
                spans[node] = _apply(FUNCTIONS[node.op], operands, node.type)
            else:
                spans[node] = _given(leaf(node), node.type)

    def output(name: str) -> Span:
        span = spans[formula.outputs[name]]
        if not formula.is_reduced(name):
            return _mapped(lambda array: np.broadcast_to(array, sample), span)
        final = kept_shape if keepdim else tuple(size for dim, size in enumerate(sample) if dim not in reduced)
        choices = None if span.choices is None else span.choices.reshape(*final, count)
        return _mapped(lambda array: np.broadcast_to(array, kept_shape).reshape(final), span, choices)

    return {name: output(name) for name in formula.outputs}


def _mapped(change: Callable[[Array], Array], span: Span, choices: Array | None = None) -> Span:
    arrays = {field.name: change(getattr(span, field.name)) for field in fields(span) if field.name != "choices"}
    return Span(**arrays, choices=choices)


def _given(values: Any, type: Type) -> Span:
    if isinstance(values, Span):
        return values
    if type == "int" and isinstance(values, float):  # a scalar, which may be infinite
        values = min(max(values, -(2**31)), 2**31 - 1)
    array: Array = np.asarray(values).astype(np.float32 if type == "float" else NUMPY_TYPES[type])
    span = Span.of(array.astype(NUMPY_TYPES[type]))
    is_subnormal = type == "float" and ((array != 0) & (abs(array) < np.finfo(np.float32).tiny)).any()
    return span.fitted(type) if is_subnormal else span


def _candidates(span: Span, turns: Sequence[Any]) -> list[Array]:
    """The values of an operand at which a function may have its extremes."""
    is_point = span.low is span.high or np.array_equal(_bits(span.low), _bits(span.high))
    found = [span.low] if is_point else [span.low, span.high]
    for turn in [] if is_point else turns:
        if (inside := (span.low < turn) & (turn < span.high)).any():
            found.append(np.where(inside, turn, span.low).astype(span.low.dtype))
    if (span.may_be_nan & ~np.isnan(span.low)).any():
        found.append(np.where(span.may_be_nan, np.nan, span.low))
    return found


def _bits(values: Array) -> Array:
    return values.view(f"u{values.itemsize}")


def _apply(function: Function, operands: Sequence[Span], type: Type) -> Span:
    meaning = function.reference
    compute = getattr(np, meaning) if isinstance(meaning, str) else functools.partial(meaning, np)

    def result_of(*arrays: Array) -> Array:
        return np.asarray(compute(*arrays)).astype(NUMPY_TYPES[type], copy=False)

    turns = function.turns(np, *operands) if callable(function.turns) else function.turns
    candidates = itertools.starmap(_candidates, itertools.zip_longest(operands, turns, fillvalue=()))
    lows, highs, nans = [], [], []
    for corner in itertools.product(*candidates):
        low = high = result = result_of(*corner)
        if type in EPSILON:
            bound = function.bound(np, result, *corner) if callable(function.bound) else function.bound
            share = np.fmin(EPSILON[type] * (bound if type == "float" else 1), 0.5)
            low, high = result * (1 - share * np.sign(result)), result * (1 + share * np.sign(result))
        lows.append(low)
        highs.append(high)
        nans.append(np.isnan(result))
    low, high, may_be_nan = (
        np.asarray(functools.reduce(merge, arrays))
        for merge, arrays in ((np.fmin, lows), (np.fmax, highs), (np.logical_or, nans))
    )
    span = Span(result_of(*(operand.exact for operand in operands)), low, high, may_be_nan)
    span = span.fitted(type, outward=function.bound == 0, flushes=function.flushes)
    return span.loosened(np.asarray(function.jumps(np, *operands))) if function.jumps else span
