"""Integer arithmetic with C's results, for grid rules and specialization constants."""

import operator
from collections.abc import Callable, Mapping


def _divide(a: int, b: int) -> int:
    """Toward zero, as in C."""
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


ARITHMETIC: Mapping[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": _divide,
    "mod": lambda a, b: a - b * _divide(a, b),
    "min": min,
    "max": max,
    "ceil_div": lambda a, b: -(-a // b),
}
