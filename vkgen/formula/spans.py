"""The range of results that a device may give for each element."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vkgen.formula.functions import SMALLEST_NORMAL
from vkgen.formula.tree import Type

Array = NDArray[Any]

NUMPY_TYPES: dict[Type, type] = {"bool": np.bool_, "int": np.int64, "float": np.float64, "double": np.float64}
EPSILON = {"float": 2.0**-23, "double": 2.0**-51}  # half of the second is for the reference's own rounding
_WHOLE_RANGES = {"b": (False, True), "i": (-(2**31), 2**31 - 1), "f": (-np.inf, np.inf)}


@dataclass(frozen=True)
class Span:
    """Arrays of float64, int64 or bool, which broadcast together. `low` and `high` are NaN where only NaN will do."""

    exact: Array
    low: Array
    high: Array
    may_be_nan: Array
    choices: Array | None = None  # for a position: whether each will do, along one more dim

    @classmethod
    def of(cls, values: Array) -> Self:
        return cls(values, values, values, np.isnan(values))

    @property
    def is_unsure(self) -> Array:
        return np.asarray(self.low < self.high)

    @property
    def is_unbounded(self) -> Array:
        """Where a comparison with it tells next to nothing."""
        lowest, highest = _WHOLE_RANGES[self.low.dtype.kind]
        return np.asarray(self.is_unsure & (self.low == lowest) & (self.high == highest))

    def admits(self, got: Array) -> Array:
        """Whether each value is what some result in the span becomes in `got`'s dtype."""
        if self.low.dtype.kind == "i":
            if self.choices is not None and got.itemsize >= 4:
                places = np.arange(self.choices.shape[-1])
                return np.asarray((self.choices & (places == got[..., None])).any(-1))
            return np.asarray((got - self.low) % 2 ** (8 * got.itemsize) <= self.high - self.low)
        with np.errstate(all="ignore"):
            low, high = self.low.astype(got.dtype), self.high.astype(got.dtype)
            return np.asarray(((low <= got) & (got <= high)) | (self.may_be_nan & np.isnan(got)))

    def loosened(self, where: Array | np.bool_) -> Self:
        """With any result at all allowed in those places."""
        if not where.any():
            return self
        lowest, highest = _WHOLE_RANGES[self.low.dtype.kind]
        return replace(
            self,
            low=np.where(where, lowest, self.low),
            high=np.where(where, highest, self.high),
            may_be_nan=self.may_be_nan | (where & (self.low.dtype.kind == "f")),
        )

    def fitted(self, type: Type, outward: bool = False, flushes: float = SMALLEST_NORMAL) -> "Span":
        """As the type holds it: ints wrap, and floats round, overflow, may be flushed and may lose a zero's sign."""
        if type == "bool":
            return self
        if type == "int":
            exact, low, high = (each.astype(np.int32).astype(np.int64) for each in (self.exact, self.low, self.high))
            return Span(exact, low, high, self.may_be_nan).loosened(high - low != self.high - self.low)
        low, high = self.low, self.high
        if type == "float":
            low, high = (_rounded(low, -np.inf), _rounded(high, np.inf)) if outward else map(_nearest, (low, high))
        low, high = (
            np.where((low >= 0) & (low < flushes), -0.0, low),
            np.where((high <= 0) & (high > -flushes), 0, high),
        )
        return Span(self.exact, low, high, self.may_be_nan)


def _nearest(values: Array) -> Array:
    return values.astype(np.float32).astype(np.float64)


def _rounded(values: Array, toward: float) -> Array:
    """To the f32 on one side. What overflows stays infinite."""
    near = values.astype(np.float32)
    is_short = np.isfinite(near) & (near < values if toward > 0 else near > values)
    return np.where(is_short, np.nextafter(near, np.float32(toward)), near).astype(np.float64)
