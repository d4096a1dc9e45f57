"""Makes the calls of one suite, and its seeded choices."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from vkgen.device.calls import Call, Op
from vkgen.device.native.arguments import complete_arguments
from vkgen.device.native.planner import Planner
from vkgen.device.tensors import FLOATS, PACKED_DIM, Tensor, dense_strides
from vkgen.spec import grid
from vkgen.spec.signature.model import ANY, MOST_DIMS, Operand

Shape = tuple[int, ...]

MOST_TEXTURE_DIMS = 4
_SIDES = (1, 1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 33, 64)
_AWKWARD_SIDES = (2, 3, 3, 5, 7, 13, 17, 31, 48, 97, 224, 257, 1000, 1021, 4099)
_MOST_ELEMENTS = 30_000
_LONG_SIDE = 60


@dataclass(frozen=True)
class Case:
    call: Call
    special: bool = False  # its data holds zeros, infinities, NaN and extremes
    guessed: bool = False  # vkgen made it from the signature alone, so the plan may rightly refuse it


def special(call: Call, when: bool = True) -> Case:
    return Case(call, when)


class Draw:
    # Shapes for edge cases: of whole words and texels, of none, with no element, and with the most dims.
    ALIGNED, ODD, EMPTY, RANK_6 = (2, 8, 12, 16), (2, 5, 7, 9), (2, 0, 3), (2, 3, 2, 5, 3, 7)

    def __init__(self, op: Op, axes: Mapping[str, str], planner: Planner, random: np.random.Generator) -> None:
        self.op, self.axes, self._planner, self._random = op, axes, planner, random
        first = self.tensor(next(iter(op.signature.tensors)), ())
        self.dtype, self.is_buffer = first.dtype, first.is_buffer

    @property
    def params(self) -> dict[str, Any]:
        return Call(self.op, self.axes, {}, {}).params

    @property
    def limits(self) -> Mapping[str, Any]:
        """The device's, by Vulkan's names."""
        return self._planner.capabilities.limits

    def but(self, **axes: str) -> "Draw":
        """One that makes tensors for other axis values."""
        return Draw(self.op, {**self.axes, **axes}, self._planner, self._random)

    def chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def integer(self, low: int, high: int) -> int:
        return int(self._random.integers(low, high + 1))

    def one_of(self, *choices: Any) -> Any:
        return choices[self.integer(0, len(choices) - 1)]

    def order(self, rank: int) -> Shape:
        return tuple(self._random.permutation(rank).tolist())

    def scale(self) -> float:
        """A factor that the dtype can hold."""
        return float(self.one_of(2.3, -0.5) if self.dtype in FLOATS else self.one_of(2, -3))

    def shape(self, least_rank: int = 0, most_rank: int = MOST_DIMS) -> Shape:
        most_rank = min(most_rank, MOST_DIMS if self.is_buffer else MOST_TEXTURE_DIMS)
        rank = max(self.integer(least_rank, most_rank) for _ in range(2))
        sizes = [self.one_of(*_SIDES) for _ in range(rank)]
        while math.prod(sizes) > _MOST_ELEMENTS:
            sizes[self.integer(0, len(sizes) - 1)] = self.integer(1, 4)
        return tuple(sizes)

    def awkward_shape(self, count: int) -> Shape:
        """Of about `count` elements. In a buffer: rank 1 to 6, with odd and prime sizes, and short and long rows."""
        if not self.is_buffer:
            side = max(2, round(count ** (1 / 3)))
            batch, height, width = self.one_of(1, 2, 3, 7), *(self.integer(side // 2, 2 * side) for _ in range(2))
            deepest = self.limits["maxImageDimension3D"] // batch
            return batch, min(-(-count // (batch * height * width)), deepest), height, width
        while True:
            sides = [
                self.one_of(*_AWKWARD_SIDES, self.integer(2, 300))
                for _ in range(self.one_of(0, 1, 1, 2, 2, 3, 3, 4, 5))
            ]
            if math.prod(sides) * 8 <= count or not sides:
                sides.insert(self.integer(0, len(sides)), -(-count // math.prod(sides)))
                return tuple(sides)

    def tensor(self, name: str, shape: Sequence[int]) -> Tensor:
        """The named one of the signature, dense, in the suite's dtype and layout."""
        operand = self.op.signature.tensors[name]

        def value(kind: str, fallback: str) -> str:
            declared: str = getattr(operand, kind)
            is_open = declared == ANY or declared in self.op.axes
            return self.axes.get(declared, self.axes.get(kind, fallback)) if is_open else declared

        storage = value("storage", "buffer")
        packing = "width" if storage == "buffer" else value("packing", "width")
        return Tensor(tuple(shape), value("dtype", "f32"), storage, packing)

    def view(self, name: str, shape: Sequence[int]) -> Tensor:
        """Where the signature allows it: dims in any order in memory, with gaps, steps, reversals and an offset."""
        tensor = self.tensor(name, shape)
        if not self._takes_strides(name, tensor):
            return tensor
        steps = [self.one_of(1, 1, 1, 1, 2, -1) for _ in shape]
        whole = [size * abs(step) + self.one_of(0, 0, 1, 4) for size, step in zip(shape, steps, strict=True)]
        strides = dense_strides(whole, self.order(len(shape)) if self.chance(0.5) else range(len(shape)))
        return tensor.strided([stride * step for stride, step in zip(strides, steps, strict=True)], self.integer(0, 9))

    def any_layout(self, name: str, shape: Sequence[int]) -> Tensor:
        """Dense, in another order of dims, or a view; an input may have strides of 0."""
        tensor = self.tensor(name, shape)
        if not self._takes_strides(name, tensor) or self.chance(0.4):
            return tensor
        if self.chance(0.3):
            return replace(tensor, packing=self.one_of(*PACKED_DIM))
        view = self.view(name, shape)
        if self.op.signature.tensors[name] in self.op.signature.outputs:
            return view
        return view.strided([0 if self.chance(0.1) else each for each in view.element_strides], self.integer(0, 9))

    def at_times_sliced(self, name: str, shape: Sequence[int]) -> Tensor:
        """Three times in ten a slice of a larger tensor at an odd offset, of which some have two dims swapped."""
        tensor = self.tensor(name, shape)
        if not self._takes_strides(name, tensor) or not shape or not self.chance(0.3):
            return tensor
        order = list(range(len(shape)))
        if self.chance(0.5):
            first, second = self.one_of(*order), self.one_of(*order)
            order[first], order[second] = second, first
        whole = [side + self.margin(side) for side in shape]
        return tensor.strided(dense_strides(whole, order), self.one_of(0, 1, 3, 8))

    def column_major(self, name: str, shape: Sequence[int]) -> Tensor:
        """Dense, if the tensor takes no strides."""
        tensor = self.tensor(name, shape)
        strides = [math.prod(shape[:dim]) for dim in range(len(shape))]
        return tensor.strided(strides) if self._takes_strides(name, tensor) else tensor

    def margin(self, side: int) -> int:
        """A few elements more, where they add little to the size."""
        return int(self.one_of(0, 1, 3)) if side > _LONG_SIDE else 0

    def _takes_strides(self, name: str, tensor: Tensor) -> bool:
        return tensor.is_buffer and self.op.signature.tensors[name].strided

    def dense(self, **given: Any) -> Call:
        """A tensor is given as a shape or a Tensor. Required ones that are left out follow the shape rule."""
        return self._call(self.tensor, given)

    def views(self, **given: Any) -> Call:
        return self._call(self.view, given)

    def mixed(self, **given: Any) -> Call:
        return self._call(self.any_layout, given)

    def _call(self, make: Callable[[str, Shape], Tensor], given: Mapping[str, Any]) -> Call:
        signature = self.op.signature
        if unknown := given.keys() - {*signature.tensors, *(argument.name for argument in signature.arguments)}:
            raise TypeError(f"{self.op.name} has no tensor or argument '{min(unknown)}'")
        tensors = {name: given[name] for name in signature.tensors if given.get(name) is not None}
        tensors = {name: each if isinstance(each, Tensor) else make(name, each) for name, each in tensors.items()}
        first = next((tensor.shape for tensor in tensors.values()), ())
        call = Call(self.op, self.axes, tensors, complete_arguments(signature, given, len(first)))
        for operand in signature.tensors.values():
            if operand.name not in tensors and not operand.optional and operand not in signature.results:
                shape = first if operand.shape is None else self.shape_by_rule(operand, call)
                call = call.changed(**{operand.name: make(operand.name, shape)})
        shapes = self._planner.result_shapes(call)
        return call.changed(**{name: make(name, shape) for name, shape in shapes.items() if name not in tensors})

    def shape_by_rule(self, operand: Operand, call: Call) -> Shape:
        """With the sizes that the call's tensors have. One that none of them has is taken as the first's last."""
        known = {f"{name}[{at}]": each for name, value in call.args.items() for at, each in enumerate(np.ravel(value))}
        known |= call.args
        leading: Shape = ()
        for name, tensor in reversed([*call.tensors.items()]):
            other = self.op.signature.tensors[name]
            known |= dict(zip(other.sizes[::-1], tensor.shape[::-1], strict=False))
            leading = tensor.shape[: len(tensor.shape) - len(other.sizes)] if other.has_leading_dims else leading
        fallback = next((tensor.shape[-1] for tensor in call.tensors.values() if tensor.shape), 1)
        return shape_of(operand, leading, lambda name: int(known.get(name, fallback)))


def shape_of(operand: Operand, leading: Shape, size: Callable[[str], int]) -> Shape:
    sizes = (grid.parse(entry).evaluate(size) for entry in operand.sizes)
    return (*(leading if operand.has_leading_dims else ()), *sizes)
