"""A tensor in device memory."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from vkgen.device.errors import DeviceError, PlanError
from vkgen.device.native.planner import Allocation
from vkgen.device.tensors import Array, Bytes, Tensor
from vkgen.device.vulkan.api import vulkan_errors
from vkgen.device.vulkan.gpu import Gpu
from vkgen.device.vulkan.replay import Bound, Transfer
from vkgen.device.vulkan.resources import Buffer, Image, Resource

_BINDING_ALIGNMENT = 256  # bytes; the most that a device may ask of a buffer's offset
_MOST_OVERLAP_WORK = 1000  # past it, NumPy takes two views to overlap


class Memory:
    """What a tensor and its views share. The device gets it back when the last of them is gone."""

    def __init__(self, gpu: Gpu, layout: Tensor, allocation: Allocation) -> None:
        self.gpu, self.layout = gpu, layout
        self.is_filled = False
        scope = gpu.scope_of(self)
        self.resource: Resource
        if layout.is_buffer:
            self.resource = Buffer(gpu, scope, allocation.buffer_size)
        else:
            self.resource = Image(gpu, scope, layout.nbytes, allocation.format, allocation.extents)
            with gpu.recording() as commands:
                self.resource.discard(commands)
            gpu.submit()

    def stand_in(self) -> Bytes:
        """As many bytes, never touched, for NumPy to work out views on."""
        return np.empty(self.resource.size, np.uint8)


class DeviceTensor:
    """Made by `Runner.upload`, or by `Runner.run` from other such tensors. A buffer has views, as in NumPy."""

    def __init__(self, memory: Memory, layout: Tensor | None = None) -> None:
        self.memory, self.layout = memory, layout or memory.layout
        self.shape, self.ndim, self.dtype = self.layout.shape, len(self.layout.shape), self.layout.numpy_type

    def __repr__(self) -> str:
        return f"DeviceTensor({self.layout})"

    def __array__(self, *_args: Any, **_options: Any) -> NoReturn:
        raise TypeError(f"{self!r} is on the device; call its read()")

    def __getitem__(self, index: Any) -> "DeviceTensor":
        parts = index if isinstance(index, tuple) else (index,)
        # With an ellipsis, NumPy gives a view even of one element.
        return self._view(lambda array: array[parts if any(part is ... for part in parts) else (*parts, ...)])

    def reshape(self, *shape: Any) -> "DeviceTensor":
        return self._view(lambda array: array.reshape(*shape))

    def transpose(self, *dims: Any) -> "DeviceTensor":
        return self._view(lambda array: array.transpose(*dims))

    def broadcast_to(self, shape: tuple[int, ...]) -> "DeviceTensor":
        return self._view(lambda array: np.broadcast_to(array, shape))

    def read(self) -> Array:
        self.require_values()
        with vulkan_errors(), ExitStack() as scope:
            transfer = self.transfer(scope)
            self.memory.gpu.submit(transfer.download)
            return self.unstage(transfer.host)

    def write(self, values: ArrayLike) -> None:
        """Sets the elements now, even while calls are being recorded."""
        with vulkan_errors(), ExitStack() as scope:
            transfer = self.transfer(scope)
            if not self.is_whole:
                self.require_values()
                self.memory.gpu.submit(transfer.download)
            self.stage(transfer.host, values)
            self.memory.gpu.submit(transfer.upload)
        self.memory.is_filled = True

    @property
    def is_whole(self) -> bool:
        """Whether it has every element of its memory."""
        repeats = any(size > 1 and not step for size, step in zip(self.shape, self.layout.element_strides, strict=True))
        return self.layout == self.memory.layout or (self.layout.size == self.memory.layout.size and not repeats)

    def require_values(self) -> None:
        if not self.memory.is_filled:
            raise DeviceError(f"{self!r} has no values until the recording that makes it is replayed")

    def transfer(self, scope: ExitStack) -> Transfer:
        self.memory.gpu.require_open()
        return Transfer(self.memory.gpu, scope, self.memory.resource)

    def stage(self, host: Bytes, values: ArrayLike) -> None:
        array = np.asarray(values, None if isinstance(values, np.ndarray) else self.dtype)
        if (array.shape, array.dtype) != (self.shape, self.dtype):
            raise PlanError("argument", f"{self!r} cannot take {array.dtype}{list(array.shape)}")
        if self.is_whole:  # padding
            host[self.memory.layout.nbytes if self.layout.is_buffer else 0 :] = 0
        self.layout.write(host, array)

    def unstage(self, host: Bytes) -> Array:
        return np.array(self.layout.read(host), order="C")

    def bound(self) -> tuple[Tensor, Bound]:
        """As a planner and a shader see it. A dense view is bound at its own start where every device allows that."""
        start = self.layout.offset * self.dtype.itemsize
        if self.layout.strides is None and start % _BINDING_ALIGNMENT == 0:
            return replace(self.layout, offset=0), Bound(self.memory.resource, start)
        return self.layout, Bound(self.memory.resource)

    def overlaps(self, other: "DeviceTensor") -> bool:
        if self.memory is not other.memory or not self.layout.is_buffer:
            return self.memory is other.memory
        whole = self.memory.stand_in()
        views = self.layout.read(whole), other.layout.read(whole)
        return np.may_share_memory(*views, _MOST_OVERLAP_WORK)  # type: ignore[arg-type, unused-ignore]

    def _view(self, choose: Callable[[Array], Array]) -> "DeviceTensor":
        if not self.layout.is_buffer:
            raise PlanError("argument", f"{self!r} is a texture, which has no views")
        whole = self.memory.stand_in()
        view = choose(self.layout.read(whole))
        if view.size and not np.may_share_memory(view, whole):
            raise PlanError("argument", f"that is no view of {self!r}; it would need a copy")
        strides = None if view.flags.c_contiguous else tuple(stride // view.itemsize for stride in view.strides)
        offset = (view.ctypes.data - whole.ctypes.data) // view.itemsize if view.size else 0
        return DeviceTensor(self.memory, Tensor(view.shape, self.layout.dtype, strides=strides, offset=offset))
