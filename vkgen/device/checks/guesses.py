"""Calls made from a signature alone, for a check file that makes none."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from vkgen.device.calls import Call
from vkgen.device.checks.draw import MOST_TEXTURE_DIMS, Case, Draw, Shape, shape_of
from vkgen.device.errors import PlanError
from vkgen.spec.grid import GridError
from vkgen.spec.signature.model import MOST_DIMS, Argument

# Whole words, ragged ends, a single element, none, and more than any workgroup covers.
_EDGES = (Draw.ALIGNED, Draw.ODD, (1, 1, 1, 1), (3, 3, 37, 41), (2, 2, 0, 3), (1, 2, 3, 251), (1, 1, 251, 3))
_LONG = ((1, 1, 3, 4099), (1, 1, 4099, 3), (1, 1, 1, 70_001))
_MOST_ELEMENTS = 1 << 22


def cases(draw: Draw) -> Iterator[Case]:
    for number, shape in enumerate((*_EDGES, *(_LONG if draw.is_buffer else ()))):
        for call in _calls(draw, shape, draw.dense, varied=number % 2 == 1):
            yield Case(call, guessed=True)
    for call in _calls(draw, Draw.ODD, draw.views, varied=True):
        yield Case(call, guessed=True)
        for output in draw.op.signature.outputs:
            for name in output.in_place:
                dense = call.changed(**{name: draw.tensor(output.name, call.tensors[output.name].shape)})
                if dense.tensors[name].shape == call.tensors[name].shape:
                    yield Case(dense.in_place(**{output.name: name}), guessed=True)


def random_case(draw: Draw) -> Case | None:
    return next((Case(call, guessed=True) for call in _calls(draw, draw.shape(1), draw.mixed, varied=True)), None)


def _calls(draw: Draw, sizes: Shape, make: Callable[..., Call], varied: bool) -> Iterator[Call]:
    """One call whose first input ends in these sizes, or none if the signature admits none.

    A `varied` one has the optional inputs, and arguments other than the defaults.
    """
    signature = draw.op.signature
    args = {argument.name: _argument(draw, argument, sizes, varied) for argument in signature.arguments}
    given = [each for each in signature.tensors.values() if each not in signature.results]
    try:
        shapes = dict.fromkeys((each.name for each in given), sizes)
        if given and given[0].shape is not None:
            shapes = _shapes_by_rule(draw, sizes, args)
        if all(min(shape, default=0) >= 0 and math.prod(shape) <= _MOST_ELEMENTS for shape in shapes.values()):
            yield make(**{each.name: shapes[each.name] for each in given if varied or not each.optional}, **args)
    except (GridError, PlanError):
        return


def _shapes_by_rule(draw: Draw, sizes: Shape, args: Mapping[str, Any]) -> dict[str, Shape]:
    signature = draw.op.signature
    operands = signature.tensors.values()
    first = next(iter(operands))
    # The first input's names take the last sizes, and other names go on through the rest.
    names = dict.fromkeys([*(entry for entry in first.sizes[::-1] if entry.isidentifier()), *signature.named_sizes()])
    known = {f"{name}[{at}]": each for name, value in args.items() for at, each in enumerate(np.ravel(value))}
    known |= dict(zip(names, itertools.cycle(sizes[::-1]))) | dict(args)
    most_dims = MOST_DIMS if draw.is_buffer else MOST_TEXTURE_DIMS
    room = most_dims - max(len(each.sizes) for each in operands)
    leading = sizes[: max(0, min(room, len(sizes) - len(first.sizes)))]
    return {each.name: shape_of(each, leading, lambda name: int(known[name])) for each in operands}


def _argument(draw: Draw, argument: Argument, sizes: Shape, varied: bool) -> Any:
    default = argument.default
    if argument.type == "real":
        return float(default or 1) * abs(draw.scale()) if varied or default is None else default
    if argument.type == "bool":
        return varied != bool(default)
    if default is not None:
        return default
    return {"int": sizes[-1], "dims": (-1,)}.get(argument.type, 1 if not argument.is_per_dim else 0)


def untuned(draw: Draw, count: int, workload: Callable[..., Call]) -> Call:
    first, *_ = draw.op.signature.tensors.values()
    shape = draw.awkward_shape(count)
    if first.shape is not None and first.sizes and (len(shape) < len(first.sizes) or not first.has_leading_dims):
        side = count ** (1 / len(first.sizes))
        inner = [draw.integer(int(side / 2) + 1, int(side * 2)) for _ in first.sizes[1:]]
        shape = (-(-count // math.prod(inner)), *inner)
    return workload(draw, **{first.name: draw.at_times_sliced(first.name, shape)})
