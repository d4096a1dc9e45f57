"""The shipped families as methods, in NumPy's manner."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from vkgen.device.errors import PlanError
from vkgen.device.resident.tensor import DeviceTensor
from vkgen.device.tensors import Array


class Shorthands(ABC):
    """`layout` is `storage` and `packing`, as `run` takes them."""

    @abstractmethod
    def run(self, family: str, /, **given: Any) -> Any: ...

    def _one(self, family: str, /, **given: Any) -> Array:
        result: Array = self.run(family, **given)
        return result

    def binary(self, op: str, a: ArrayLike, b: ArrayLike, *, alpha: float = 1.0, **layout: str | None) -> Array:
        """`op(a, b)`, broadcast as in NumPy. add and sub scale `b` by `alpha`."""
        return self._one("binary", op=op, a=a, b=b, alpha=alpha, **layout)

    def unary(self, op: str, a: ArrayLike, **layout: str | None) -> Array:
        return self._one("unary", op=op, a=a, **layout)

    def reduce(
        self,
        op: str,
        a: ArrayLike,
        dims: int | Sequence[int] | None = None,
        *,
        keepdim: bool = False,
        order: Sequence[int] | None = None,
        alpha: float = 1.0,
        beta: float = 0.0,
        c: ArrayLike | None = None,
        out_dtype: DTypeLike | None = None,
        in_place: bool = False,
        **layout: str | None,
    ) -> Array:
        """`alpha * op(a over dims).transpose(order) + beta * c`, over all dims by default.

        With `in_place`, `c` and the result are one tensor on the device.
        """
        if in_place and c is None:
            raise PlanError("argument", "in_place needs c")
        if c is not None and not isinstance(c, DeviceTensor) and not layout.get("packing"):
            c = np.asarray(c, order="C")  # it needs the result's strides
        args = {"dims": dims, "keepdim": keepdim, "order": () if order is None else order, "alpha": alpha, "beta": beta}
        shared = {"out": "c"} if in_place else None
        return self._one("reduce", op=op, a=a, c=c, out_dtype=out_dtype, in_place=shared, **args, **layout)

    def permute(
        self, a: ArrayLike, dims: Sequence[int], *, out_packing: str | None = None, **layout: str | None
    ) -> Array:
        return self._one("permute", a=a, dims=dims, out_packing=out_packing, **layout)

    def copy(
        self,
        src: ArrayLike,
        dst: ArrayLike,
        *,
        src_offset: Sequence[int] | None = None,
        dst_offset: Sequence[int] | None = None,
        extent: Sequence[int] | None = None,
        **layout: str | None,
    ) -> Array:
        """`dst` with a box of `src` copied into it. Offsets default to zeros, and `extent` to the rest of `src`."""
        start = [0] * np.ndim(src) if src_offset is None else src_offset
        box = list(map(operator.sub, np.shape(src), start)) if extent is None else extent
        place = 0 if dst_offset is None else dst_offset
        return self._one("copy", a=src, out=dst, a_offset=start, out_offset=place, extent=box, **layout)

    def copy_offset(
        self,
        src: ArrayLike,
        dst: ArrayLike,
        range: Sequence[int],
        src_offset: Sequence[int] = (0, 0, 0),
        dst_offset: Sequence[int] = (0, 0, 0),
        **flags_and_layout: bool | str | None,
    ) -> Array:
        """`dst` with whole texels of `src` copied into it. An offset is (x, y, z), or (x, y, z, planes per batch)."""
        if not {len(src_offset), len(dst_offset)} <= {3, 4}:
            raise PlanError("argument", "each offset has 3 or 4 entries")
        offsets = {"src_offset": [*src_offset, 0][:4], "dst_offset": [*dst_offset, 0][:4]}
        return self._one("copy_offset", a=src, out=dst, range=range, **offsets, **flags_and_layout)

    def convert(
        self, a: ArrayLike, out_dtype: DTypeLike | None = None, *, to_buffer: bool = False, **layout: str | None
    ) -> Array:
        """Moves `a` from a contiguous buffer into the layout, or with `to_buffer` the other way, casting on the way."""
        side = "out" if to_buffer else "a"
        contiguous = {f"{side}_storage": "buffer", f"{side}_packing": "width"}
        return self._one("convert", a=a, out_dtype=out_dtype, **contiguous, **layout)
