"""NumPy in, NumPy out, through the shipped planner and a Vulkan device."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from vkgen.device import launch
from vkgen.device.arrays import describe, dtype_name
from vkgen.device.errors import DeviceError, PlanError
from vkgen.device.native.library import Library
from vkgen.device.native.planner import Plan, Planner
from vkgen.device.operations import Binary, Convert, Copy, CopyOffset, Operation, Permute, Reduce, Unary
from vkgen.device.tensors import Array, Bytes
from vkgen.device.vulkan.gpu import Gpu
from vkgen.device.vulkan.job import Job


class Runner:
    """Compiles and loads `out/c/`, and opens a device. Use it in a `with` block, and from one thread at a time.

    `device` is an index, part of a name, or "lavapipe"; the default is the best GPU, else lavapipe. With `minimal`,
    ops are planned for the least that Vulkan 1.1 guarantees. With `validate`, a message from the validation layer
    raises DeviceError.

    Every op takes `storage` ("buffer" or "texture3d") and `packing` ("width", "height" or "channels"). With no packing,
    a buffer keeps its array's strides, and a texture is width packed. Ops return new arrays and change none.
    """

    def __init__(
        self,
        out: str | PathLike[str] = "out",
        *,
        device: str | int | None = None,
        minimal: bool = False,
        validate: bool = False,
    ) -> None:
        self.library = Library(Path(out))
        self._gpu: Gpu | None = Gpu(device, *self.library.needs(), validate)
        self.device = self.gpu.adapter.description
        capabilities = self.gpu.capabilities
        self.planner = Planner(self.library, capabilities.minimal() if minimal else capabilities)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if (gpu := self._gpu) is not None:
            self._gpu = None
            gpu.close()
            gpu.raise_messages()

    @property
    def gpu(self) -> Gpu:
        if self._gpu is None:
            raise DeviceError("the Runner is closed")
        return self._gpu

    def binary(
        self,
        op: str,
        a: ArrayLike,
        b: ArrayLike,
        *,
        alpha: float = 1.0,
        storage: str = "buffer",
        packing: str | None = None,
    ) -> Array:
        """`op(a, b)`, broadcast as in NumPy. add and sub scale `b` by `alpha`."""
        a, b = np.asarray(a), np.asarray(b)
        left, right = describe(a, storage, packing), describe(b, storage, packing)
        operation = Binary(op=op, a=left, b=right, alpha=alpha, out=left)
        return self.run(self.planner.with_result_shape(operation), a=a, b=b)

    def unary(self, op: str, a: ArrayLike, *, storage: str = "buffer", packing: str | None = None) -> Array:
        a = np.asarray(a)
        source = describe(a, storage, packing)
        return self.run(Unary(op=op, a=source, out=source.shaped(a.shape)), a=a)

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
        storage: str = "buffer",
        packing: str | None = None,
    ) -> Array:
        """`alpha * op(a over dims).transpose(order) + beta * c`, over all dims by default.

        With `in_place`, `c` and the result are one tensor on the device.
        """
        arrays = {"a": np.asarray(a)}
        source = describe(arrays["a"], storage, packing)
        operation = Reduce(
            op=op,
            a=source,
            dims=_integers(range(len(source.shape)) if dims is None else np.atleast_1d(dims)),
            keepdim=bool(keepdim),
            order=() if order is None else _integers(order),
            alpha=alpha,
            beta=beta,
            out=source if out_dtype is None else replace(source, dtype=dtype_name(out_dtype)),
        )
        operation = self.planner.with_result_shape(operation)
        if c is not None:
            arrays["c"] = np.asarray(c)
            addend = describe(arrays["c"], storage, source.packing)
            if (addend.shape, addend.dtype) != (operation.out.shape, operation.out.dtype):
                raise PlanError("argument", f"c is {addend}, but the result is {operation.out}")
            operation = replace(operation, c=addend, alias="c" if in_place else None)
        elif in_place:
            raise PlanError("argument", "in_place needs c")
        return self.run(operation, **arrays)

    def permute(
        self,
        a: ArrayLike,
        dims: Sequence[int],
        *,
        storage: str = "buffer",
        packing: str | None = None,
        out_packing: str | None = None,
    ) -> Array:
        a = np.asarray(a)
        source, result = describe(a, storage, packing), describe(a, storage, out_packing or packing)
        return self.run(self.planner.with_result_shape(Permute(a=source, dims=_integers(dims), out=result)), a=a)

    def copy(
        self,
        src: ArrayLike,
        dst: ArrayLike,
        *,
        src_offset: Sequence[int] | None = None,
        dst_offset: Sequence[int] | None = None,
        extent: Sequence[int] | None = None,
        storage: str = "buffer",
        packing: str | None = None,
    ) -> Array:
        """`dst` with a box of `src` copied into it. Offsets default to zeros, and `extent` to the rest of `src`."""
        src, dst = np.asarray(src), np.require(dst, requirements="W")  # a broadcast array cannot be written
        start = (0,) * src.ndim if src_offset is None else _integers(src_offset)
        operation = Copy(
            a=describe(src, storage, packing),
            src_offset=start,
            dst_offset=(0,) * dst.ndim if dst_offset is None else _integers(dst_offset),
            extent=_integers(map(operator.sub, src.shape, start) if extent is None else extent),
            out=describe(dst, storage, packing),
        )
        return self.run(operation, a=src, out=dst)

    def copy_offset(
        self,
        src: ArrayLike,
        dst: ArrayLike,
        range: Sequence[int],
        src_offset: Sequence[int] = (0, 0, 0),
        dst_offset: Sequence[int] = (0, 0, 0),
        *,
        calc_out_pos_using_src_chnl: bool = False,
        calc_in_pos_using_dst_chnl: bool = False,
        storage: str = "texture3d",
        packing: str | None = None,
    ) -> Array:
        """`dst` with whole texels of `src` copied into it. An offset is (x, y, z), or (x, y, z, planes per batch)."""
        if len(range) != 3 or not {len(src_offset), len(dst_offset)} <= {3, 4}:
            raise PlanError("argument", "range has 3 entries, and each offset 3 or 4")
        src, dst = np.asarray(src), np.asarray(dst)
        operation = CopyOffset(
            a=describe(src, storage, packing),
            range=_integers(range),
            src_offset=_integers([*src_offset, 0][:4]),
            dst_offset=_integers([*dst_offset, 0][:4]),
            calc_out_pos_using_src_chnl=bool(calc_out_pos_using_src_chnl),
            calc_in_pos_using_dst_chnl=bool(calc_in_pos_using_dst_chnl),
            out=describe(dst, storage, packing),
        )
        return self.run(operation, a=src, out=dst)

    def convert(
        self,
        a: ArrayLike,
        out_dtype: DTypeLike | None = None,
        *,
        to_buffer: bool = False,
        storage: str = "buffer",
        packing: str | None = None,
    ) -> Array:
        """Moves `a` from a contiguous buffer into the layout, or with `to_buffer` the other way, casting on the way."""
        a = np.asarray(a)
        contiguous, laid_out = describe(a, "buffer", "width"), describe(a, storage, packing)
        source, result = (laid_out, contiguous) if to_buffer else (contiguous, laid_out.shaped(a.shape))
        result = result if out_dtype is None else replace(result, dtype=dtype_name(out_dtype))
        return self.run(Convert(a=source, out=result), a=a)

    def launch(
        self,
        name: str,
        bindings: Mapping[str, Array] | Sequence[Array] = (),
        push: Mapping[str, Any] | None = None,
        spec: Mapping[str, Any] | None = None,
        *,
        groups: Sequence[int] | None = None,
        local_size: Sequence[int] | None = None,
        packing: str | None = None,
    ) -> dict[str, Array]:
        """Runs any compute variant once. Updates the arrays that it writes in place, and returns them by name.

        `groups` defaults to the family's `grid` rule. An image's array is a tensor, packed as the variant's `packing`
        axis says, else by width.
        """
        dispatch = launch.prepare(self.library, self.planner, name, push or {}, spec or {}, groups, local_size)
        return launch.run(self.gpu, self.library, dispatch, bindings, packing)

    def run(self, operation: Operation, **arrays: Array) -> Array:
        """Runs an op on tensors described in full. `arrays` holds their values, by the tensors' names."""
        plan = self.planner.plan(operation)
        with Job.on(self.gpu) as job:
            memory = self.allocate(job, operation, plan)
            for name, array in arrays.items():
                operation.tensors[name].write(memory[operation.holder(name)], array)
            job.run(plan.dispatches, download=["out"])
            return np.array(operation.out.read(memory["out"]), order="C")

    def allocate(self, job: Job, operation: Operation, plan: Plan, guard: int = 0) -> dict[str, Bytes]:
        """Adds the op's tensors and scratch to the job, with `guard` more bytes bound at the end of each buffer."""
        memory = {"scratch": job.add_buffer("scratch", plan.scratch_size + guard)} if plan.scratch_size else {}
        for name, tensor in operation.tensors.items():
            if name == operation.alias:
                continue
            allocation = self.planner.allocation(tensor)
            if tensor.is_buffer and allocation.buffer_size >= tensor.nbytes:
                memory[name] = job.add_buffer(name, allocation.buffer_size + guard)
            elif not tensor.is_buffer and allocation.extents == tensor.extents:
                memory[name] = job.add_image(name, tensor.nbytes, allocation.format, allocation.extents)
            else:
                raise DeviceError(f"the planner gave {allocation}, which does not hold {tensor}")
        return memory


def _integers(values: Iterable[Any]) -> tuple[int, ...]:
    return tuple(map(operator.index, values))
