"""What a reference gives: exact results, and how far a device's may stray from them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vkgen.device.errors import DeviceError
from vkgen.device.tensors import Array

EPSILON = 2.0**-23
_SMALLEST_NORMAL = 2.0**-126  # devices may flush anything below to zero
FLUSHED = _SMALLEST_NORMAL / EPSILON  # the most that such a flush loses, in epsilons


class NoReference(Exception):
    """A check file cannot judge this variant. The message says why."""


class BrokenRule(DeviceError):
    """A variant breaks a rule of its family, whatever a case gives. It fails, with this message."""


@dataclass(frozen=True)
class Expected:
    values: Array
    error: Array | float | None = None  # allowed before rounding to the output's dtype; None: the very same bits

    def admits(self, got: Array) -> Array:
        """Whether each value is what some result within the allowed error rounds to."""
        exact = np.asarray(self.values)
        with np.errstate(all="ignore"):
            if self.error is None:
                bits = f"u{got.itemsize}"
                good = got.view(bits) == exact.astype(got.dtype).view(bits)
            else:
                low, high = (np.asarray(exact + sign * self.error).astype(got.dtype) for sign in (-1, 1))
                good = (low <= got) & (got <= high)
            return np.asarray(good | (np.isnan(got) & np.isnan(exact)))


def within(exact: ArrayLike, ulps: ArrayLike, of: ArrayLike | None = None, epsilon: float = EPSILON) -> Expected:
    """An error of `ulps` epsilons of `of`, by default the result itself.

    An infinite allowance leaves no room, and a subnormal result may be zero.
    """
    exact = np.asarray(exact)
    factors: tuple[Any, Any] = ulps, exact if of is None else of  # mypy takes minutes over a product of two ArrayLike
    product = np.multiply(*factors)
    error = epsilon * np.nan_to_num(abs(product), posinf=0)
    return Expected(exact, np.asarray(error + np.where(abs(exact) - error < _SMALLEST_NORMAL, abs(exact), 0)))
