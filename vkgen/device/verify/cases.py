"""What `vkgen verify` runs: for each op, dtype and layout, shapes picked to meet the edges, then seeded random ones."""

import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from vkgen.device.operations import Binary, Convert, Copy, CopyOffset, Operation, Permute, Reduce, Unary
from vkgen.device.tensors import FLOATS, PACKED_DIM, Tensor, dense_strides

LAYOUTS = ("buffer", *PACKED_DIM)  # a packing stands for a 3D texture
CASTS = {"f32": ("f16", "bf16"), "f16": ("f32",), "bf16": ("f32",)}

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Case:
    operation: Operation
    special: bool = False  # its data holds zeros, infinities, NaN and extremes


@dataclass(frozen=True)
class Suite:
    family: str
    op: str  # empty in a family with no ops
    dtype: str
    layout: str

    def __str__(self) -> str:
        return "/".join(filter(None, (self.family, self.op, self.dtype, self.layout)))

    def random(self, *seeds: int) -> np.random.Generator:
        return np.random.default_rng([zlib.crc32(str(self).encode()), *seeds])

    def cases(self, seed: int, random_count: int) -> Iterator[Case]:
        """The first cases do not depend on `random_count`."""
        draw = Draw(self, self.random(seed))
        fixed, random = _FAMILIES[self.family]
        yield from fixed(draw)
        for _ in range(random_count):
            yield Case(random(draw), special=draw.chance(0.25))


class Draw:
    """Makes a suite's tensors and random choices."""

    def __init__(self, suite: Suite, random: np.random.Generator) -> None:
        self.op, self.dtype, self.layout = suite.op, suite.dtype, suite.layout
        self.is_buffer = suite.layout == "buffer"
        self._random = random

    def chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def integer(self, low: int, high: int) -> int:
        return int(self._random.integers(low, high + 1))

    def one_of(self, *choices: Any) -> Any:
        return choices[self.integer(0, len(choices) - 1)]

    def order(self, rank: int) -> Shape:
        return tuple(self._random.permutation(rank).tolist())

    def scale(self) -> float:
        return float(self.one_of(2.3, -0.5) if self.dtype in FLOATS else self.one_of(2, -3))

    def shape(self, least_rank: int = 0) -> Shape:
        sizes = [self.one_of(1, 1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 33, 64) for _ in range(self.rank(least_rank))]
        while math.prod(sizes) > 30_000:
            sizes[self.integer(0, len(sizes) - 1)] = self.integer(1, 4)
        return tuple(sizes)

    def rank(self, least: int) -> int:
        return max(self.integer(least, 6 if self.is_buffer else 4) for _ in range(2))

    def dense(self, shape: Sequence[int], dtype: str = "", layout: str = "") -> Tensor:
        layout = layout or self.layout
        storage, packing = ("buffer", "width") if layout == "buffer" else ("texture3d", layout)
        return Tensor(tuple(shape), dtype or self.dtype, storage, packing)

    def view(self, shape: Sequence[int], dtype: str = "", layout: str = "") -> Tensor:
        """For a buffer: dims in any order in memory, with gaps, steps, reversals and an offset."""
        tensor = self.dense(shape, dtype, layout)
        if not tensor.is_buffer:
            return tensor
        steps = [self.one_of(1, 1, 1, 1, 2, -1) for _ in shape]
        whole = [size * abs(step) + self.one_of(0, 0, 1, 4) for size, step in zip(shape, steps, strict=True)]
        strides = dense_strides(whole, self.order(len(shape)) if self.chance(0.5) else range(len(shape)))
        return tensor.strided([stride * step for stride, step in zip(strides, steps, strict=True)], self.integer(0, 9))

    def output(self, shape: Sequence[int], dtype: str = "", layout: str = "") -> Tensor:
        tensor = self.dense(shape, dtype, layout)
        if not tensor.is_buffer or self.chance(0.4):
            return tensor
        return (
            self.view(shape, dtype, layout) if self.chance(0.7) else replace(tensor, packing=self.one_of(*PACKED_DIM))
        )

    def input(self, shape: Sequence[int], dtype: str = "", layout: str = "") -> Tensor:
        """As an output, but some dims may have stride 0."""
        tensor = self.output(shape, dtype, layout)
        if tensor.strides is None:
            return tensor
        return tensor.strided([0 if self.chance(0.1) else stride for stride in tensor.strides], self.integer(0, 9))


_ALIGNED, _ODD, _EMPTY = (2, 8, 12, 16), (2, 5, 7, 9), (2, 0, 3)
_RANK_6 = (2, 3, 2, 5, 3, 7)


def _binary(draw: Draw) -> Iterator[Case]:
    def between(a: Shape, b: Shape, make: Callable[[Shape], Tensor] = draw.dense, **others: Any) -> Binary:
        return Binary(op=draw.op, a=make(a), b=make(b), out=make(np.broadcast_shapes(a, b)), **others)

    yield Case(between(_ALIGNED, _ALIGNED))
    yield Case(between((3, 7, 13, 19), (3, 7, 13, 19)), special=True)
    yield Case(between(_ALIGNED, (8, 1, 1), alpha=draw.scale()))
    yield Case(between((16,), _ALIGNED, alias="b"))
    yield Case(between(_ODD, (2, 1, 7, 1), alpha=draw.scale(), alias="a"))
    yield Case(between((5, 1, 3), (2, 1, 2, 1)))
    yield Case(between((), ()))
    yield Case(between(_EMPTY, (3,)))
    if draw.is_buffer:
        yield Case(between(_RANK_6, (3, 1, 5, 1, 7), draw.view))
        plain = between((37, 70), (37, 70))
        yield Case(replace(plain, a=plain.a.strided((73, 1), 1), b=plain.b.strided((1, 0), 2)))  # rows out of step
        yield Case(replace(plain, a=plain.a.strided((1, 37)), b=plain.b.strided((1, 40), 3)))  # both transposed


def _random_binary(draw: Draw) -> Operation:
    shape = draw.shape()
    a, b = (tuple(1 if draw.chance(0.2) else size for size in shape)[draw.one_of(0, 0, 0, 1) :] for _ in range(2))
    out = draw.output(np.broadcast_shapes(a, b))
    return Binary(op=draw.op, a=draw.input(a), b=draw.input(b), alpha=draw.one_of(1.0, draw.scale()), out=out)


def _unary(draw: Draw) -> Iterator[Case]:
    for shape in _ALIGNED, _ODD, (), _EMPTY:
        yield Case(Unary(op=draw.op, a=draw.dense(shape), out=draw.dense(shape)), special=shape == _ODD)
    yield Case(Unary(op=draw.op, a=draw.dense((3, 37, 41)), out=draw.dense((3, 37, 41)), alias="a"))
    if draw.is_buffer:
        yield Case(Unary(op=draw.op, a=draw.view(_RANK_6), out=draw.view(_RANK_6)))


def _random_unary(draw: Draw) -> Operation:
    shape = draw.shape()
    return Unary(op=draw.op, a=draw.input(shape), out=draw.output(shape))


def reduction(
    op: str, a: Tensor, dims: Shape, make: Callable[[Shape], Tensor], order: Shape = (), **others: Any
) -> Reduce:
    """A reduction whose output, and `c` if it has a beta, come from `make`."""
    reduced = normalize_axis_tuple(dims, len(a.shape))
    kept = [dim for dim in range(len(a.shape)) if others.get("keepdim") or dim not in reduced]
    shape = tuple(1 if dim in reduced else a.shape[dim] for dim in kept)
    out = make(tuple(shape[dim] for dim in order) or shape)
    return Reduce(op=op, a=a, dims=dims, order=order, out=out, c=out if others.get("beta") else None, **others)


def _reduce(draw: Draw) -> Iterator[Case]:
    def over(shape: Shape, dims: Shape, out_dtype: str = "", **others: Any) -> Reduce:
        return reduction(draw.op, draw.dense(shape), dims, lambda sizes: draw.dense(sizes, out_dtype), **others)

    for dim in range(4):
        yield Case(over(_ODD, (dim,), keepdim=True), special=dim % 2 == 1)
    yield Case(over(_ODD, (-1, 1), order=(1, 0), alpha=draw.scale(), beta=draw.scale()))
    yield Case(over(_ALIGNED, (2,), beta=draw.scale(), alias="c"))
    yield Case(over((), ()))
    yield Case(over(_EMPTY, (2,) if draw.op in ("amax", "amin") else (1,)))
    for out_dtype in ("", "f32") if draw.dtype in ("f16", "bf16") else ("",):
        yield Case(over((2, 6, 20, 52), (2, 3), out_dtype, keepdim=True))
        yield Case(over((47, 61), (0, 1), out_dtype))
        yield Case(over((5, 251), (1,), out_dtype), special=True)
        yield Case(over((3, 60, 16, 12), (0, 1), out_dtype, keepdim=True, beta=draw.scale()))
        yield Case(over((3, 21, 37, 61), (0, 1, 2, 3), out_dtype, alpha=draw.scale(), beta=draw.scale()))
    if draw.is_buffer:
        yield Case(reduction(draw.op, draw.view(_RANK_6), (0, 2, 5), draw.view, order=(2, 0, 1), beta=draw.scale()))
        yield Case(over((20_011, 5), (0,)))
        yield Case(over((7, 4099), (1,), beta=draw.scale()), special=True)  # a whole workgroup for each row
        yield Case(over((300, 3), (1,)))
        yield Case(over((9, 40, 3), (0, 2)))
        yield Case(over((3, 45, 24), (1,)), special=True)  # whole words of columns
        yield Case(over((2, 37, 41), (0,), order=(1, 0)))  # outputs in patches


def _random_reduce(draw: Draw) -> Operation:
    shape, keepdim = draw.shape(), draw.chance(0.5)
    dims = tuple(dim - draw.one_of(0, len(shape)) for dim in draw.order(len(shape)) if draw.chance(0.5))
    order = draw.order(len(shape) - (0 if keepdim else len(dims))) if draw.chance(0.3) else ()
    out_dtype = "f32" if draw.dtype in ("f16", "bf16") and draw.chance(0.3) else ""
    scales = {"alpha": draw.scale(), "beta": draw.scale(), "alias": draw.one_of(None, "c")} if draw.chance(0.3) else {}
    return reduction(
        draw.op, draw.input(shape), dims, lambda sizes: draw.output(sizes, out_dtype), order, keepdim=keepdim, **scales
    )


def permutation(a: Tensor, dims: Shape, make: Callable[[Shape], Tensor]) -> Permute:
    return Permute(a=a, dims=dims, out=make(tuple(a.shape[dim] for dim in dims)))


def _permute(draw: Draw) -> Iterator[Case]:
    for packing in PACKED_DIM:
        out = replace(draw.dense(()), packing=packing)
        yield Case(permutation(draw.dense(_ALIGNED), (0, 2, 3, 1), out.shaped))
        yield Case(permutation(draw.dense(_ODD), (-1, 0, 2, -3), out.shaped), special=True)
        yield Case(permutation(draw.dense(_ODD), (0, 1, 2, 3), out.shaped))
        yield Case(permutation(draw.dense(_ODD), (1, 0, 3, 2), out.shaped))
        yield Case(permutation(draw.dense((67, 130)), (1, 0), out.shaped))
        yield Case(permutation(draw.dense((2, 128, 64)), (0, 2, 1), out.shaped))
    yield Case(permutation(draw.dense(()), (), draw.dense))
    yield Case(permutation(draw.dense(_EMPTY), (2, 0, 1), draw.dense))
    if draw.is_buffer:
        yield Case(permutation(draw.view(_RANK_6), (5, 3, 1, 0, 4, 2), draw.view))
        yield Case(permutation(draw.dense((33, 35, 3)), (1, 0, 2), draw.dense))


def _random_permute(draw: Draw) -> Operation:
    shape, layout = draw.shape(), "buffer" if draw.is_buffer else draw.one_of(*PACKED_DIM)
    return permutation(draw.input(shape), draw.order(len(shape)), lambda sizes: draw.output(sizes, layout=layout))


def _copy(draw: Draw) -> Iterator[Case]:
    def box(a: Shape, out: Shape, src: Shape, dst: Shape, extent: Shape, **others: Any) -> Copy:
        return Copy(a=draw.dense(a), out=draw.dense(out), src_offset=src, dst_offset=dst, extent=extent, **others)

    yield Case(box(_ALIGNED, _ALIGNED, (0, 0, 0, 0), (0, 0, 0, 0), _ALIGNED), special=True)
    yield Case(box(_ALIGNED, (3, 12, 16, 32), (1, 4, 4, 0), (2, 8, 0, 16), (1, 4, 8, 16)))
    for shift in range(4):  # every pair of lanes at which a box can start
        yield Case(box((2, 9, 9, 40), (3, 10, 11, 41), (0, 1, 2, 3), (1, shift, shift, shift), (2, 7, 6, 37)))
    yield Case(box((2,), (5,), (0,), (3,), (2,)))
    yield Case(box(_ODD, _ODD, (0, 0, 1, 2), (1, 1, 0, 3), (1, 4, 5, 6), alias="a"))
    yield Case(box((), (), (), (), ()))
    yield Case(box(_EMPTY, (2, 4, 3), (0, 0, 0), (0, 4, 0), _EMPTY))


def _random_copy(draw: Draw) -> Operation:
    extent = draw.shape()
    src, dst = (tuple(draw.one_of(0, 0, 0, 1, 2, 3, 4) for _ in extent) for _ in range(2))
    a, out = ([size + at + draw.one_of(0, 0, 1) for size, at in zip(extent, ats, strict=True)] for ats in (src, dst))
    return Copy(a=draw.input(a), src_offset=src, dst_offset=dst, extent=extent, out=draw.output(out))


def _copy_offset(draw: Draw) -> Iterator[Case]:
    small, large = draw.dense(_ODD), draw.dense((2, 14, 7, 9))
    texels, few, many = small.extents, small.extents[2] // 2, large.extents[2] // 2
    whole, part = (0, 0, 0, few), (0, 0, many - few, many)
    for by_src, by_dst in (True, False), (True, True):
        flags: dict[str, Any] = {"calc_out_pos_using_src_chnl": by_src, "calc_in_pos_using_dst_chnl": by_dst}
        yield Case(CopyOffset(a=small, range=texels, src_offset=whole, dst_offset=part, out=large, **flags), by_dst)
        yield Case(CopyOffset(a=small, range=texels, src_offset=(0, 0, 0, 0), dst_offset=part, out=large, **flags))
    yield Case(
        CopyOffset(a=large, range=texels, src_offset=part, dst_offset=whole, out=small, calc_in_pos_using_dst_chnl=True)
    )


def _random_copy_offset(draw: Draw) -> Operation:
    a, out = draw.dense(draw.shape(1)), draw.dense(draw.shape(1))
    texels = tuple(draw.integer(1, min(pair)) for pair in zip(a.extents, out.extents, strict=True))
    src, dst = (
        (*(draw.integer(0, side - used) for side, used in zip(tensor.extents, texels, strict=True)), 0)
        for tensor in (a, out)
    )
    return CopyOffset(a=a, range=texels, src_offset=src, dst_offset=dst, out=out)


def _convert(draw: Draw) -> Iterator[Case]:
    for dtype in (draw.dtype, *CASTS.get(draw.dtype, ())):
        for shape in _ALIGNED, _ODD, (3, 37, 41), (), _EMPTY:
            yield Case(Convert(a=draw.dense(shape, layout="buffer"), out=draw.dense(shape, dtype)), shape == _ODD)
            if draw.is_buffer:
                yield Case(Convert(a=replace(draw.dense(shape), packing="channels"), out=draw.dense(shape, dtype)))
            else:
                yield Case(Convert(a=draw.dense(shape), out=draw.dense(shape, dtype, "buffer")), shape == _ODD)


def _random_convert(draw: Draw) -> Operation:
    shape, dtype = draw.shape(), draw.one_of(draw.dtype, *CASTS.get(draw.dtype, ()))
    source, result = draw.one_of(("buffer", draw.layout), (draw.layout, "buffer"))
    return Convert(a=draw.input(shape, layout=source), out=draw.output(shape, dtype, result))


_FAMILIES: dict[str, tuple[Callable[[Draw], Iterator[Case]], Callable[[Draw], Operation]]] = {
    "binary": (_binary, _random_binary),
    "unary": (_unary, _random_unary),
    "reduce": (_reduce, _random_reduce),
    "permute": (_permute, _random_permute),
    "copy": (_copy, _random_copy),
    "copy_offset": (_copy_offset, _random_copy_offset),
    "convert": (_convert, _random_convert),
}
