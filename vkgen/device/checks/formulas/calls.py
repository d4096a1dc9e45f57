"""Calls of a formula: every way to broadcast, to reduce and to lay out its tensors."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from vkgen.device.calls import Call
from vkgen.device.checks.draw import Case, Draw, Shape, special
from vkgen.device.checks.file import Labels
from vkgen.device.checks.formulas.meaning import broadcast_shape, formula_of, reduced_dims
from vkgen.device.tensors import Tensor


def _shaping(draw: Draw) -> list[str]:
    """The tensors that the caller describes, starting with one that must be there."""
    signature = draw.op.signature
    given = [each for each in signature.tensors.values() if each not in signature.results]
    return [each.name for each in sorted(given, key=lambda each: each.optional)]


def _padded(draw: Draw, shape: Sequence[int]) -> Shape:
    """With the dims that index(), size() and the default `dims` name."""
    usual = next((each.default for each in draw.op.signature.arguments if each.name == "dims"), ())
    least = max([formula_of(draw.op, draw.axes).least_rank, *(dim + 1 if dim >= 0 else -dim for dim in usual if shape)])
    return (*[1] * (least - len(shape)), *shape)


def _other_scalars(draw: Draw) -> dict[str, Any]:
    """All different, and large enough to matter, so that a lost or swapped one shows."""
    defaults = {each.name: each.default for each in draw.op.signature.arguments}
    leaves = (leaf for leaf in formula_of(draw.op, draw.axes).uniform_leaves if leaf.op == "scalar")
    return {
        leaf.value: not defaults[leaf.value]
        if leaf.type == "bool"
        else (2 + number if leaf.type == "int" else 0.3 + 0.55 * number) * _sign(defaults[leaf.value])
        for number, leaf in enumerate(leaves)
    }


def _sign(default: Any) -> int:
    return -1 if float(default or 0) < 0 else 1


def _call(
    draw: Draw,
    shape: Sequence[int],
    dims: Sequence[int] | None = None,
    others: Callable[[Shape], Shape | Tensor | None] = lambda shape: shape,
    make: Callable[..., Call] | None = None,
    **args: Any,
) -> Call:
    """The first tensor has the shape, and `others` gives each other input's. None leaves an optional one out."""
    shape, signature = _padded(draw, shape), draw.op.signature
    first, *rest = _shaping(draw)
    tensors: dict[str, Any] = {first: shape}
    for operand in (signature.tensors[name] for name in rest):
        own = others(shape) if operand in signature.inputs else shape
        tensors[operand.name] = shape if own is None and not operand.optional else own
    required = {each.name for each in signature.arguments if each.default is None}
    args = {name: value for name, value in _other_scalars(draw).items() if name in required} | args
    if not formula_of(draw.op, draw.axes).has_rows:
        args.pop("keepdim", None)
    elif dims is not None:
        args["dims"] = dims
    return (make or draw.dense)(**tensors, **args)


def _in_place(call: Call) -> Call:
    """With as many outputs as can be in the memory of an input."""
    shared: dict[str, str] = {}
    for output in call.op.signature.outputs:
        for name in output.in_place:
            if call.tensors.get(name) == call.tensors[output.name] and name not in shared.values():
                shared.setdefault(output.name, name)
    return call.in_place(**shared)


def _column_major(draw: Draw, /, **given: Any) -> Call:
    """With its first tensor so."""
    first = _shaping(draw)[0]
    return draw.dense(**given | {first: draw.column_major(first, given[first])})


def _some_ones(draw: Draw, share: float) -> Callable[[Shape], Shape]:
    return lambda shape: tuple(1 if draw.chance(share) else size for size in shape)[draw.one_of(0, 0, 0, 1) :]


def cases(draw: Draw) -> Iterator[Call | Case]:
    formula, scalars = formula_of(draw.op, draw.axes), _other_scalars(draw)
    yield _call(draw, draw.ALIGNED, others=lambda shape: None)
    yield special(_in_place(_call(draw, (3, 7, 13, 19), **scalars)))
    yield _call(draw, draw.ODD, (1,), _some_ones(draw, 0.5), keepdim=True, **scalars)
    yield _call(draw, draw.EMPTY, (-1,))
    if draw.is_buffer:
        yield _call(draw, draw.RANK_6, (0, 2, 5), _some_ones(draw, 0.3), draw.views)
    if formula.has_rows:
        yield special(_call(draw, (5, 251), (-1,), lambda shape: shape[-1:]))
        yield _call(draw, (2, 6, 20, 12), (-2,))
        yield _call(draw, (3, 21, 37, 31), (-4, -3, -2, -1), **scalars)  # few rows, which are split
        if not formula.needs_elements:
            yield _call(draw, draw.EMPTY, (-2,))
        if draw.is_buffer:
            yield _in_place(_call(draw, (3, 4096), (-1,), lambda shape: shape[-1:]))
            yield special(_call(draw, (2, 70_001), (-1,)))
            yield _call(draw, (37, 6, 5), (-3, -1))  # rows in short runs
            yield _call(draw, (64, 72), (draw.one_of(-1, -2),), make=partial(_column_major, draw))
            yield _call(draw, (19, 3, 70), (-2,), make=partial(_column_major, draw))


def random_case(draw: Draw) -> Call:
    shape = _padded(draw, draw.shape())
    dims = [dim - draw.one_of(0, len(shape)) for dim in draw.order(len(shape)) if draw.chance(0.4)]
    ones, scalars = _some_ones(draw, 0.2), _other_scalars(draw) if draw.chance(0.5) else {}
    return _call(
        draw,
        shape,
        dims,
        lambda shape: None if draw.chance(0.2) else ones(shape),
        draw.mixed,
        keepdim=draw.chance(0.5),
        **scalars,
    )


def workload(draw: Draw, /, **given: Any) -> Call:
    required = {each.name for each in draw.op.signature.arguments if each.default is None}
    return draw.dense(**{name: value for name, value in _other_scalars(draw).items() if name in required} | given)


def untuned(draw: Draw, count: int) -> Call:
    shape, (first, *rest) = _padded(draw, draw.awkward_shape(count)), _shaping(draw)
    given: dict[str, Any] = {first: draw.at_times_sliced(first, shape)}
    for name in rest:
        is_broadcast = draw.op.signature.tensors[name] in draw.op.signature.inputs and draw.chance(0.6)
        given[name] = tuple(1 if is_broadcast and draw.chance(0.4) else side for side in shape)
    if formula_of(draw.op, draw.axes).has_rows:
        given["dims"] = sorted(draw.order(len(shape))[: draw.one_of(1, 1, draw.integer(1, len(shape)))])
    return workload(draw, **given)


def sliceable(call: Call) -> Labels:
    formula, reduced = formula_of(call.op, call.axes), reduced_dims(call)
    labels = [None if dim in reduced else dim for dim in range(len(broadcast_shape(call)))]
    kept = [label for label in labels if label is not None or call.args.get("keepdim")]
    return {
        name: kept
        if name in formula.outputs and formula.is_reduced(name)
        else labels[len(labels) - len(tensor.shape) :]
        for name, tensor in call.tensors.items()
    }
