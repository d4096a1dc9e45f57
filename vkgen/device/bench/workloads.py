"""What `vkgen bench` times: the families' own rows, seeded shapes that nobody tuned for, and a user's own shapes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vkgen.device.calls import Call
from vkgen.device.checks.draw import Shape
from vkgen.device.checks.suites import Suite
from vkgen.device.native.planner import Planner
from vkgen.device.shorthands import Shorthands
from vkgen.device.tensors import Tensor

_PADDED = 1.5


@dataclass(frozen=True)
class Workload:
    suite: Suite
    call: Call
    bytes: int
    flops: int  # 0 where memory is the limit

    @property
    def name(self) -> str:
        call, signature = self.call, self.call.op.signature
        chosen = [call.axes[axis] for axis in signature.choices if axis in call.axes]
        # The families with a shorthand method have always gone by their ops alone.
        words = chosen if "op" in signature.choices and call.op.name in vars(Shorthands) else [call.op.name, *chosen]
        first, *others = [call.tensors[name] for name in call.given] or call.tensors.values()
        words += [" to ".join(dict.fromkeys([first.dtype, call.tensors[call.outputs[0]].dtype])), _spell(first.shape)]
        words += [f"with {_spell(other.shape)}" for other in others if other.shape != first.shape]
        for argument in signature.arguments:
            value = call.args[argument.name]
            if value != argument.default and value != first.shape and (argument.type == "dims" or np.any(value)):
                words.append(f"{argument.name}={_spell(value) if argument.length else value}")
        if first.strides:
            words.append(f"strides {_spell(first.strides)}+{first.offset}")
        if (packing := call.tensors[call.outputs[0]].packing) != first.packing:
            words.append(f"to {packing}")
        return " ".join(words)

    @property
    def mostly_padding(self) -> bool:
        tensors = self.call.tensors.values()
        return sum(each.nbytes for each in tensors if not each.is_buffer) > _PADDED * sum(map(_bytes, tensors))


def _workload(planner: Planner, suite: Suite, call: Call) -> Workload:
    check = suite.check(planner.library)
    return Workload(suite, call, check.moved_bytes(call), check.flops(call))


def of_row(planner: Planner, suite: Suite, given: Mapping[str, Any], size: int | None = None) -> Workload:
    """`given` has shapes and arguments. With `size`, the longest sides are halved until no tensor has more bytes."""
    draw, check = suite.draw(planner), suite.check(planner.library)
    shapes = {name: tuple(value) for name, value in given.items() if name in draw.op.signature.tensors}
    args = {name: value for name, value in given.items() if name not in shapes}
    while True:
        call = check.workload(draw, **shapes, **args)
        longest = max((side for shape in shapes.values() for side in shape), default=1)
        if size is None or longest == 1 or max(map(_bytes, call.tensors.values())) <= size:
            return _workload(planner, suite, call)
        # Equal sides stay equal, which is all that most shape rules ask.
        shapes = {name: tuple(side // (1 + (side == longest)) for side in shape) for name, shape in shapes.items()}


def shrunk(planner: Planner, workload: Workload, count: int) -> Workload:
    """The same call on dense tensors of at most so many elements."""
    call = workload.call
    given = {name: call.tensors[name].shape for name in call.given} | dict(call.args)
    return of_row(
        planner, workload.suite, given, count * min(each.numpy_type.itemsize for each in call.tensors.values())
    )


def rows_of(planner: Planner, suites: Sequence[Suite]) -> Iterator[tuple[Suite, dict[str, Any]]]:
    """Each `bench` row's shapes and arguments, with each suite that it is for."""
    for suite in suites:
        op = planner.library.op(suite.family)
        for row in op.check["bench"] if op.check else ():
            if all(value in row.get(axis, [value]) for axis, value in suite.values) and is_plain(suite, row):
                yield suite, {name: value for name, value in row.items() if name not in op.axes}


def is_plain(suite: Suite, named: Mapping[str, Any] = {}) -> bool:
    """Whether each axis such as `out_dtype` has the value of the axis `dtype`, unless it is named."""
    axes = suite.axes
    return all(value == axes.get(axis.rpartition("_")[2], value) for axis, value in suite.values if axis not in named)


def untuned(planner: Planner, suites: Sequence[Suite], seed: int, size: int) -> Iterator[Workload]:
    """Endless. Takes each family in turn and its dtypes in turn; the widest dtype would fill size/4 to `size` bytes."""
    random = np.random.default_rng(seed)
    families: dict[str, dict[str, list[Suite]]] = {}
    for suite in suites:
        families.setdefault(suite.family, {}).setdefault(suite.axes.get("dtype", ""), []).append(suite)
    turn = 0
    while families:
        for by_dtype in families.values():
            choices = list(by_dtype.values())[turn % len(by_dtype)]
            suite = choices[random.integers(len(choices))]
            draw = suite.draw(planner, random)
            widest = max(draw.tensor(name, ()).numpy_type.itemsize for name in draw.op.signature.tensors)
            count = draw.integer(size // 4, size * 3 // 4) // widest + 1  # views and offsets take the rest
            yield _workload(planner, suite, suite.check(planner.library).untuned(draw, count))
        turn += 1


def usual_shape(size: int) -> Shape:
    """Of rank 4, with `size` bytes in f32."""
    sides = [64, 64, 128, 128]
    while math.prod(sides) * 4 > size:
        sides[sides.index(max(sides))] //= 2
    return tuple(sides)


def _bytes(tensor: Tensor) -> int:
    return tensor.size * tensor.numpy_type.itemsize


def _spell(numbers: Sequence[int]) -> str:
    return f"[{','.join(map(str, numbers))}]"
