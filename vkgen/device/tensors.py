"""Where a tensor's elements lie in a buffer or a texture. Independent of the shaders, so that it can check them."""

import importlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vkgen.spec.dtypes import DTYPES, PACKINGS

Array = NDArray[Any]
Bytes = NDArray[np.uint8]
Picks = Sequence[NDArray[np.intp] | None]  # for each dim, the indices wanted; None is all of them

FLOATS = tuple(name for name, dtype in DTYPES.items() if dtype.is_float)
PACKED_DIM = {name: -1 - packing.dim for name, packing in PACKINGS.items()}


@dataclass(frozen=True)
class Tensor:
    shape: tuple[int, ...]
    dtype: str = "f32"
    storage: str = "buffer"
    packing: str = "width"
    strides: tuple[int, ...] | None = None  # in elements; None is dense, with the packed dim at stride 1
    offset: int = 0

    def __str__(self) -> str:
        layout = self.packing if self.strides is None else f"strides {list(self.strides)} offset {self.offset}"
        return f"{self.dtype}{list(self.shape)} {self.storage} {layout}"

    @property
    def is_buffer(self) -> bool:
        return self.storage == "buffer"

    @property
    def numpy_type(self) -> np.dtype[Any]:
        return _numpy_type(self.dtype)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def element_strides(self) -> tuple[int, ...]:
        if self.strides is not None:
            return self.strides
        packed = len(self.shape) + PACKED_DIM[self.packing]
        return dense_strides(self.shape, sorted(range(len(self.shape)), key=lambda dim: dim == packed))

    @property
    def extents(self) -> tuple[int, int, int]:
        """A texture's width, height and depth in texels."""
        n, c, h, w = self._texel_shape
        return (w, h, n * c) if self.size else (1, 1, 1)

    @property
    def nbytes(self) -> int:
        """From the start of its memory to the end of its last element or texel."""
        if not self.is_buffer:
            return math.prod(self.extents) * 4 * self.numpy_type.itemsize
        reach = sum(max(0, (size - 1) * stride) for size, stride in zip(self.shape, self.element_strides, strict=True))
        return (self.offset + reach + 1) * self.numpy_type.itemsize if self.size else 0

    def shaped(self, shape: Sequence[int]) -> Self:
        """A dense tensor of this dtype and layout."""
        return replace(self, shape=tuple(shape), strides=None, offset=0)

    def strided(self, strides: Sequence[int], skipped: int = 0) -> Self:
        """This tensor as a view whose lowest element comes after `skipped` others."""
        back = sum(min(0, (size - 1) * stride) for size, stride in zip(self.shape, strides, strict=True))
        return replace(self, strides=tuple(strides), offset=skipped - back if self.size else skipped)

    def read(self, memory: Bytes, picks: Picks | None = None) -> Array:
        """The elements, or those at every combination of the picked indices. May be a view of `memory`."""
        picks = picks or [None] * len(self.shape)
        if not self.size:
            return pick(np.empty(self.shape, self.numpy_type), picks)
        if self.is_buffer:
            return pick(self._view(memory), picks)
        # Joining the lanes copies, so first pick from the other dims.
        packed = 4 + PACKED_DIM[self.packing]
        others = [*[None] * (4 - len(picks)), *picks]
        along, others[packed] = others[packed], None
        lanes = np.moveaxis(pick(self._texels(memory), others), -1, packed + 1)
        joined = lanes.reshape(*lanes.shape[:packed], 4 * lanes.shape[packed], *lanes.shape[packed + 2 :])
        values = joined[(slice(None),) * packed + (slice(self._nchw[packed]) if along is None else along,)]
        return values.reshape(values.shape[4 - len(self.shape) :])

    def write(self, memory: Bytes, values: Array) -> None:
        """Sets the elements, and leaves gaps and padding lanes as they are."""
        if not self.size:
            return
        if self.is_buffer:
            self._view(memory)[...] = values
            return
        dim = PACKED_DIM[self.packing]
        texels, source = self._texels(memory), np.moveaxis(values.reshape(self._nchw), dim, 0)
        for lane in range(4):
            part = source[lane::4]
            np.moveaxis(texels[..., lane], dim, 0)[: len(part)] = part

    def texels(self, memory: Bytes) -> Array:
        """A texture's memory, indexed by z, y, x and lane."""
        return memory[: self.nbytes].view(self.numpy_type).reshape(*self.extents[::-1], 4)

    @property
    def _nchw(self) -> tuple[int, ...]:
        return (1,) * (4 - len(self.shape)) + self.shape

    @property
    def _texel_shape(self) -> list[int]:
        shape = list(self._nchw)
        shape[PACKED_DIM[self.packing]] = -(-shape[PACKED_DIM[self.packing]] // 4)
        return shape

    def _texels(self, memory: Bytes) -> Array:
        return self.texels(memory).reshape(*self._texel_shape, 4)

    def _view(self, memory: Bytes) -> Array:
        size = self.numpy_type.itemsize
        strides = [stride * size for stride in self.element_strides]
        return np.ndarray(self.shape, self.numpy_type, memory.data, self.offset * size, strides)


def float_type(name: str) -> Any:
    """NumPy's, or else that of ml_dtypes, which takes half a second to import."""
    return getattr(np, name, None) or getattr(importlib.import_module("ml_dtypes"), name)


@cache
def _numpy_type(name: str) -> np.dtype[Any]:
    dtype = DTYPES[name]
    kind = "b" if name == "bool" else "f" if dtype.is_float else "i" if dtype.is_signed else "u"
    scalar = float_type("bfloat16") if name == "bf16" else f"{kind}{dtype.size}"
    numpy_type: np.dtype[Any] = np.dtype(scalar)
    return numpy_type


def dense_strides(shape: Sequence[int], order: Sequence[int]) -> tuple[int, ...]:
    """Strides with no gaps. `order` lists the dims from the outermost in memory to the innermost."""
    strides, step = [0] * len(shape), 1
    for dim in reversed(order):
        strides[dim] = step
        step *= max(1, shape[dim])
    return tuple(strides)


def pick(values: Array, picks: Picks) -> Array:
    """Each step copies, so the dims that keep the smallest share go first."""
    wanted = {dim: indices for dim, indices in enumerate(picks) if indices is not None}
    for dim in sorted(wanted, key=lambda dim: len(wanted[dim]) / max(1, values.shape[dim])):
        values = values[(slice(None),) * dim + (wanted[dim],)]
    return values
