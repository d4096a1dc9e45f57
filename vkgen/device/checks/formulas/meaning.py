"""A call's formula, and what it should give."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from vkgen.device.calls import Call, Op
from vkgen.device.checks.expected import Expected, NoReference
from vkgen.device.guards import is_unwritten_nan
from vkgen.device.tensors import Array
from vkgen.errors import Location
from vkgen.formula import Formula, parse
from vkgen.formula.reference import evaluate
from vkgen.formula.spans import Span
from vkgen.spec.document import Scalar
from vkgen.spec.dtypes import DTYPES


@dataclass(frozen=True, kw_only=True)
class _InSpan(Expected):
    span: Span

    def admits(self, got: Array) -> Array:
        return self.span.admits(got) & ~is_unwritten_nan(got)


def formula_of(op: Op, axes: Mapping[str, str]) -> Formula:
    assert op.check
    for number, entry in enumerate(op.check["formulas"]):
        if entry["axes"].items() <= axes.items():
            return _parsed(op, number)
    raise NoReference(axes.get("op", op.name))  # it is GLSL


@cache
def _parsed(op: Op, number: int) -> Formula:
    assert op.check
    entry = op.check["formulas"][number]
    inputs, outputs = (
        {each.name: DTYPES[entry["axes"].get(each.dtype, each.dtype)] for each in operands}
        for operands in (op.signature.inputs, op.signature.outputs)
    )
    return parse(Scalar(entry["text"], False, Location(op.name)), inputs, outputs, entry["types"])


def broadcast_shape(call: Call) -> tuple[int, ...]:
    return np.broadcast_shapes(*(call.tensors[name].shape for name in call.given))


def reduced_dims(call: Call) -> set[int]:
    rank = len(broadcast_shape(call))
    return {dim % rank for dim in call.args["dims"]} if rank and formula_of(call.op, call.axes).has_rows else set()


def uniforms(call: Call) -> dict[str, Any]:
    """The scalars, and the numbers that stand for the inputs that are left out."""
    defaults = {each.name: each.default for each in call.op.signature.inputs if each.default is not None}
    return {**call.args, **{name: float(value) for name, value in defaults.items() if name not in call.tensors}}


def most_checked(call: Call) -> int:
    """The intervals of an element take about 240 bytes."""
    return 1 << 21


def reference(call: Call, **given: Any) -> tuple[Expected, ...]:
    shape = broadcast_shape(call)
    sampled = (pair for name in call.given for pair in enumerate(call.sample.get(name, ())[::-1], 1))
    indices = {len(shape) - back: picks for back, picks in sampled if picks is not None}
    values = uniforms(call) | {name: given[name] for name in call.given}
    dims, keepdim = sorted(reduced_dims(call)), bool(call.args.get("keepdim"))
    spans = evaluate(formula_of(call.op, call.axes), values, dims, keepdim, shape, indices)
    return tuple(_InSpan(span.exact, span=span) for span in spans.values())
