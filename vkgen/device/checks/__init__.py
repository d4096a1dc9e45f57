"""What a family's check file is written with."""

from vkgen.device.calls import Call
from vkgen.device.checks.draw import Case, Draw, special
from vkgen.device.checks.expected import EPSILON, FLUSHED, BrokenRule, Expected, NoReference, within
from vkgen.device.checks.values import NOT_FINITE, any_bits, ordinary_values
from vkgen.device.tensors import FLOATS, Tensor

__all__ = [
    "EPSILON",
    "FLOATS",
    "FLUSHED",
    "NOT_FINITE",
    "BrokenRule",
    "Call",
    "Case",
    "Draw",
    "Expected",
    "NoReference",
    "Tensor",
    "any_bits",
    "ordinary_values",
    "special",
    "within",
]
