"""What `vkgen bench` times: the standard rows, seeded shapes that nobody tuned for, and a user's own shapes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vkgen.device.errors import PlanError
from vkgen.device.operations import Binary, Convert, Copy, CopyOffset, Operation, Unary
from vkgen.device.tensors import Tensor, dense_strides
from vkgen.device.verify.cases import CASTS, LAYOUTS, Draw, Shape, Suite, permutation, reduction
from vkgen.spec.dtypes import DTYPES

FULL_SIZE = 1 << 28  # bytes in the largest tensor of a standard row
_FOUR_D, _SQUARE = (64, 64, 128, 128), (8192, 8192)


@dataclass(frozen=True)
class Workload:
    name: str
    layout: str
    operation: Operation

    @property
    def bytes(self) -> int:
        """Each input read once and the output written once."""
        operation = self.operation
        if isinstance(operation, Copy):
            return 2 * math.prod(operation.extent) * operation.a.numpy_type.itemsize
        if isinstance(operation, CopyOffset):
            return 2 * math.prod(operation.range) * 4 * operation.a.numpy_type.itemsize
        return sum(tensor.size * tensor.numpy_type.itemsize for tensor in operation.tensors.values())

    @property
    def mostly_padding(self) -> bool:
        tensors = self.operation.tensors.values()
        stored = sum(tensor.nbytes for tensor in tensors if not tensor.is_buffer)
        return stored > 1.5 * sum(tensor.size * tensor.numpy_type.itemsize for tensor in tensors)


def of_shape(suite: Suite, shape: Shape, other: Shape | None = None, dims: Shape | None = None) -> Workload:
    """`other` is a binary op's second shape. `dims` is what to reduce (default: the last), or a permutation."""
    dense = Draw(suite, suite.random()).dense
    a, rank, detail = dense(shape), len(shape), ""
    operation: Operation
    try:
        match suite.family:
            case "binary":
                operation = Binary(
                    op=suite.op, a=a, b=dense(other or shape), out=dense(np.broadcast_shapes(shape, other or shape))
                )
                detail = f" with {_spell(other)}" if other else ""
            case "unary":
                operation = Unary(op=suite.op, a=a, out=a)
            case "reduce":
                operation = reduction(suite.op, a, dims or (rank - 1,), dense, keepdim=True)
                detail = f" over {_spell(operation.dims)}"
            case "permute":
                order = dims or (*range(rank - 2), *reversed(range(rank)[-2:]))
                if sorted(dim + rank * (dim < 0) for dim in order) != list(range(rank)):
                    raise ValueError(f"{_spell(order)} is not an order of {rank} dims")
                operation = permutation(a, order, dense)
                detail = f" to {_spell(order)}"
            case "copy":
                operation = Copy(a=a, src_offset=(0,) * rank, dst_offset=(0,) * rank, extent=shape, out=a)
            case "copy_offset":
                operation = CopyOffset(a=a, range=a.extents, src_offset=(0,) * 4, dst_offset=(0,) * 4, out=a)
            case _:
                operation = Convert(a=dense(shape, layout="buffer"), out=a)
    except ValueError as error:
        raise PlanError("argument", f"cannot {suite.op or suite.family} {_spell(shape)}: {error}") from error
    return Workload(f"{suite.op or suite.family} {suite.dtype} {_spell(shape)}{detail}", suite.layout, operation)


def default_shape(size: int) -> Shape:
    return _shrunk(_FOUR_D, size)


def standard(size: int) -> Iterator[Workload]:
    """The same rows in each layout, halved until no tensor is over `size` bytes."""
    four_d, square = default_shape(size), _shrunk(_SQUARE, size)
    for layout in LAYOUTS:
        flat = (math.prod(four_d),) if layout == "buffer" else four_d  # no image is that wide
        yield of_shape(Suite("copy", "", "f32", layout), flat)
        for dtype in ("f32", "f16"):
            yield of_shape(Suite("binary", "add", dtype, layout), four_d)
            yield of_shape(Suite("binary", "add", dtype, layout), four_d, (1, four_d[1], 1, 1))
        for shape, dims in (square, (1,)), (square, (0,)), (four_d, (1,)), (four_d, (2, 3)), (flat, range(len(flat))):
            yield of_shape(Suite("reduce", "sum", "f32", layout), shape, dims=tuple(dims))
        yield of_shape(Suite("reduce", "amax", "f32", layout), _shrunk((32, 131072), size))
        yield of_shape(Suite("permute", "", "f32", layout), four_d, dims=(0, 2, 3, 1))
        yield of_shape(Suite("permute", "", "f32", layout), square)


def untuned(suites: Sequence[Suite], seed: int, size: int, longest_side: int) -> Iterator[Workload]:
    """Endless. Takes each family in turn and its dtypes in turn; the largest tensor has size/4 to `size` bytes."""
    random = np.random.default_rng(seed)
    families: dict[str, dict[str, list[Suite]]] = {}
    for suite in suites:
        families.setdefault(suite.family, {}).setdefault(suite.dtype, []).append(suite)
    turn = 0
    while families:
        for by_dtype in families.values():
            choices = list(by_dtype.values())[turn % len(by_dtype)]
            suite = choices[random.integers(len(choices))]
            yield _untuned(suite, Draw(suite, random), size, longest_side)
        turn += 1


def _untuned(suite: Suite, draw: Draw, size: int, longest_side: int) -> Workload:
    out_dtype = draw.one_of(suite.dtype, *CASTS.get(suite.dtype, ())) if suite.family == "convert" else suite.dtype
    widest = max(DTYPES[suite.dtype].size, DTYPES[out_dtype].size)
    count = draw.integer(size // 4, size * 3 // 4) // widest + 1  # views and offsets take the rest
    shape = _awkward_shape(draw, count) if draw.is_buffer else _texture_shape(draw, count, longest_side)
    rank = len(shape)
    other = tuple(1 if draw.chance(0.4) else side for side in shape) if draw.chance(0.6) else None
    dims = draw.order(rank)
    if suite.family == "reduce":
        dims = tuple(sorted(dims[: draw.one_of(1, 1, draw.integer(1, rank))]))
    workload = of_shape(suite, shape, other, dims)
    operation, name = workload.operation, workload.name
    if isinstance(operation, Copy):
        src, dst = (tuple(draw.one_of(0, 1, 3) if side > 60 else 0 for side in shape) for _ in range(2))
        a, out = (draw.dense([side + at for side, at in zip(shape, offset, strict=True)]) for offset in (src, dst))
        operation = replace(operation, a=a, src_offset=src, dst_offset=dst, out=out)
        name += f" from {_spell(src)} to {_spell(dst)}"
    elif isinstance(operation, Convert):
        packing = draw.one_of("width", "height", "channels") if draw.is_buffer else suite.layout
        operation = replace(operation, out=replace(operation.out, dtype=out_dtype, packing=packing))
        name += f" to {out_dtype} {packing}"
    elif draw.is_buffer and draw.chance(0.3):
        operation = replace(operation, a=_sliced_view(draw, operation.a))
        name += f" strides {_spell(operation.a.element_strides)}+{operation.a.offset}"
    return Workload(name, suite.layout, operation)


def _awkward_shape(draw: Draw, count: int) -> Shape:
    """Rank 1 to 6, with odd and prime sizes, 3 channels, and very short and very long rows."""
    while True:
        sides = [
            draw.one_of(2, 3, 3, 5, 7, 13, 17, 31, 48, 97, 224, 257, 1000, 1021, 4099, draw.integer(2, 300))
            for _ in range(draw.one_of(0, 1, 1, 2, 2, 3, 3, 4, 5))
        ]
        if math.prod(sides) * 8 <= count or not sides:
            sides.insert(draw.integer(0, len(sides)), -(-count // math.prod(sides)))
            return tuple(sides)


def _texture_shape(draw: Draw, count: int, longest_side: int) -> Shape:
    side = max(2, round(count ** (1 / 3)))
    batch, height, width = draw.one_of(1, 2, 3, 7), draw.integer(side // 2, 2 * side), draw.integer(side // 2, 2 * side)
    return batch, min(-(-count // (batch * height * width)), longest_side // batch), height, width


def _sliced_view(draw: Draw, tensor: Tensor) -> Tensor:
    """A slice of a larger tensor at an odd offset, at times with two dims swapped."""
    order = list(range(len(tensor.shape)))
    if draw.chance(0.5):
        first, second = draw.one_of(*order), draw.one_of(*order)
        order[first], order[second] = second, first
    whole = [side + draw.one_of(0, 1, 3) * (side > 60) for side in tensor.shape]
    return tensor.strided(dense_strides(whole, order), draw.one_of(0, 1, 3, 8))


def _shrunk(shape: Shape, size: int) -> Shape:
    sides = list(shape)
    while math.prod(sides) * 4 > size:
        sides[sides.index(max(sides))] //= 2
    return tuple(sides)


def _spell(numbers: Sequence[int]) -> str:
    return f"[{','.join(map(str, numbers))}]"
