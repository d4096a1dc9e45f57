"""For the check files of families whose outputs are sums of products."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import numpy as np

from vkgen import formula
from vkgen.device.checks.draw import Draw
from vkgen.device.checks.expected import Expected, within
from vkgen.device.tensors import PACKED_DIM, Array
from vkgen.errors import Location
from vkgen.formula.reference import evaluate
from vkgen.formula.spans import Span
from vkgen.render.formula_function import parse_on_floats

T = TypeVar("T")

# The error bound grows with the depth, until it would hide a lost term. Checks of deeper sums use whole numbers.
DEEP = 2000
_MOST_EXACT = 2**24


def sums_of_products(
    product: Callable[[Array, Array], Array], a: Array, b: Array, depth: int, bias: Array | None = None
) -> Expected:
    """`product(a, b) + bias`, where each output sums `depth` products in f32, in any order.

    Small sums of whole numbers are exact in any order, so they are allowed no error.
    """
    addend = np.zeros(()) if bias is None else bias
    exact, magnitude = product(a, b) + addend, product(abs(a), abs(b)) + abs(addend)
    is_whole = all(np.array_equal(each, np.rint(each)) for each in (a, b, addend))
    return within(exact, np.where(is_whole & (magnitude <= _MOST_EXACT), 0, depth + 2), of=magnitude)


@dataclass(frozen=True)
class _InSpan(Expected):
    span: Span | None = None

    def admits(self, got: Array) -> Array:
        assert self.span
        return self.span.admits(got)


@cache
def _parsed(text: str, names: tuple[str, ...]) -> formula.Formula:
    return parse_on_floats(text, names, Location("formula"))


def formula_reads(text: str, names: Sequence[str]) -> list[str]:
    """Those of the named inputs that the formula uses."""
    return [leaf.value for leaf in _parsed(text, tuple(names)).element_leaves]


def through_formula(text: str, **inputs: Expected | Array | None) -> Expected:
    """The formula of values that may have errors of their own."""
    if isinstance(alone := inputs.get(text), Expected):
        return alone
    spans = {name: _span(each) for name, each in inputs.items() if each is not None}
    shape = np.broadcast_shapes(*(each.exact.shape for each in spans.values()))
    result = evaluate(_parsed(text, tuple(inputs)), spans, shape=shape)["out"]
    return _InSpan(result.exact, span=result)


def _span(value: Expected | Array) -> Span:
    if not isinstance(value, Expected):
        return Span.of(value)
    exact, error = np.asarray(value.values), 0 if value.error is None else value.error
    return Span(exact, np.asarray(exact - error), np.asarray(exact + error), np.isnan(exact)).fitted("float")


def suite_number(draw: Draw) -> int:
    """It differs between suites that differ in one axis."""
    axes = {"packing": list(PACKED_DIM), **draw.op.axes}
    return sum(axes[axis].index(value) for axis, value in draw.axes.items())


def in_turn(draw: Draw, choices: Sequence[T], count: int = 1) -> list[T]:
    """This suite's share of them. A software driver takes far longer to compile a kernel than to run it."""
    return [choices[(suite_number(draw) * count + at) % len(choices)] for at in range(count)]


def is_large_gpu(draw: Draw) -> bool:
    """By the planner's own rule. It gets larger tiles, and compiles quickly."""
    return bool(draw.limits["maxComputeSharedMemorySize"] > 32768)


def skips_random_case(draw: Draw, is_plain: bool = True) -> bool:
    """Most random cases need a pipeline of their own, so only large GPUs run one at every turn."""
    return not draw.chance((1 if is_large_gpu(draw) else 0.25) * (1 if is_plain else 0.1))


def is_first_of_packings(draw: Draw) -> bool:
    """Whether this suite stands for the three packings, which have the same variants."""
    return draw.is_buffer or suite_number(draw) % len(PACKED_DIM) == 0
