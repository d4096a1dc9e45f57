"""What each reduction may give. Rows lie along the last dim."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from vkgen.formula.spans import EPSILON, Array, Span
from vkgen.formula.tree import Type

_LONGEST_RUN = 1 << 16  # of values that one thread adds up


def _each_end(fold: Callable[..., Array], rows: Span) -> Span:
    exact, low, high = (np.asarray(fold(each, axis=-1)) for each in (rows.exact, rows.low, rows.high))
    return Span(exact, low, high, np.asarray(rows.may_be_nan.any(-1)))


def _magnitudes(rows: Span) -> Array:
    return np.asarray(np.maximum(abs(rows.low), abs(rows.high)))


def _drift(values: Array) -> Array:
    """How far a running f32 sum strays, over its magnitudes. Equal values, unlike random ones, all round one way."""
    run = np.nan_to_num(values[..., :_LONGEST_RUN].astype(np.float32), posinf=0, neginf=0)
    stray = abs(run.cumsum(-1) - run.cumsum(-1, np.float64)) / abs(run).cumsum(-1, np.float64)
    return np.asarray(np.nan_to_num(stray, posinf=0).max(-1, initial=0))


def _sum(rows: Span, type: Type) -> Span:
    total = _each_end(np.sum, rows)
    if type == "int":
        return total.fitted(type)
    count, sizes = rows.low.shape[-1], np.nan_to_num(_magnitudes(rows), posinf=0).sum(-1)
    # Rounding errors add up like a random walk. The worst-case bound would let a long row lose an element unseen.
    likely = (8 + 2 * _drift(rows.exact) / EPSILON["float"]) * sizes
    likely += count**0.5 * np.nan_to_num(_magnitudes(total), posinf=0)
    error = EPSILON[type] * np.minimum(max(count - 1, 0) / 2 * sizes, likely)
    if type == "float":  # whole numbers add up exactly while they fit
        error *= ~((rows.low == rows.high) & (rows.low % 1 == 0)).all(-1) | (sizes > 2**24)
    may_cancel = np.isneginf(rows.low).any(-1) & np.isposinf(rows.high).any(-1)
    is_nan = np.isnan(rows.low).any(-1) | (np.isneginf(rows.high).any(-1) & np.isposinf(rows.low).any(-1))
    span = Span(total.exact, total.low - error, total.high + error, total.may_be_nan | may_cancel)
    may_overflow = sizes > np.finfo(np.float32 if type == "float" else np.float64).max / 2
    return span.loosened(~is_nan & (may_overflow | np.isnan(span.low) | np.isnan(span.high))).fitted(type)


def _prod(rows: Span, type: Type) -> Span:
    if type == "int":
        return Span.of(np.asarray(rows.exact.prod(-1))).fitted(type).loosened(rows.is_unsure.any(-1))
    most = _magnitudes(rows)
    straddles = (rows.low < 0) & (rows.high > 0)
    least = np.where(straddles, 0, np.minimum(abs(rows.low), abs(rows.high)))
    error = max(rows.low.shape[-1] - 1, 0) / 2 * EPSILON[type]
    small, large = least.prod(-1) * max(1 - error, 0), most.prod(-1) * (1 + error)
    small = np.where(straddles.any(-1), -large, small)
    is_negative = (rows.low < 0).sum(-1) % 2 == 1
    low, high = np.where(is_negative, -large, small), np.where(is_negative, -small, large)

    # In some order of multiplying, a product may overflow or vanish on the way.
    rises = np.nan_to_num(np.log2(np.maximum(most, 1)), posinf=0).sum(-1)
    falls = np.nan_to_num(np.log2(np.minimum(np.where(least > 0, least, most), 1)), neginf=0).sum(-1)
    is_open = (rises > 126) | (falls < -125) | (np.isinf(most).any(-1) & rows.is_unsure.any(-1))
    span = Span(np.asarray(rows.exact.prod(-1)), low, high, rows.may_be_nan.any(-1) | np.isnan(low))
    return span.loosened(is_open & ~np.isnan(rows.low).any(-1)).fitted(type)


def _argmax(rows: Span, type: Type) -> Span:
    """A position will do if it may beat all before it and match all after it. The first NaN beats everything."""
    is_nan = np.isnan(rows.low)
    low, high = rows.low.astype(float), rows.high.astype(float)
    best_before = np.roll(np.maximum.accumulate(low, -1), 1, -1)
    may_win = (high >= low.max(-1, keepdims=True)) & ((high > best_before) | (np.arange(low.shape[-1]) == 0))
    choices = may_win | (rows.may_be_nan & (is_nan.cumsum(-1) - is_nan == 0))
    first, last = choices.argmax(-1), choices.shape[-1] - 1 - choices[..., ::-1].argmax(-1)
    return Span(np.asarray(rows.exact.argmax(-1)), np.asarray(first), np.asarray(last), np.asarray(False), choices)


def _argmin(rows: Span, type: Type) -> Span:
    return _argmax(replace(rows, exact=-rows.exact, low=-rows.high, high=-rows.low), type)


FOLDS: dict[str, Callable[[Span, Type], Span]] = {
    "sum": _sum,
    "prod": _prod,
    "amax": lambda rows, type: _each_end(np.max, rows),
    "amin": lambda rows, type: _each_end(np.min, rows),
    "argmax": _argmax,
    "argmin": _argmin,
    "any": lambda rows, type: _each_end(np.any, rows),
    "all": lambda rows, type: _each_end(np.all, rows),
}
