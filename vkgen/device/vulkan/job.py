"""One piece of work on a device: its buffers and images, and the dispatches over them."""

import time
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vkgen.device.errors import DeviceError
from vkgen.device.vulkan.api import vk, vulkan_errors
from vkgen.device.vulkan.commands import HOST, SHADER, TRANSFER, barrier, descriptor_sets, record
from vkgen.device.vulkan.gpu import Gpu
from vkgen.device.vulkan.resources import Buffer, Image, Resource
from vkgen.device.vulkan.shaders import Dispatch


class Job:
    """Add resources, fill the bytes that each returns, `run`, and read those bytes again before the job ends."""

    def __init__(self, gpu: Gpu, scope: ExitStack) -> None:
        self._gpu = gpu
        self._scope = scope
        self._resources: dict[Hashable, Resource] = {}
        self._staging: dict[Hashable, Any] = {}
        self._sets: dict[Hashable, list[Any]] = {}

    @classmethod
    @contextmanager
    def on(cls, gpu: Gpu) -> Iterator[Self]:
        with vulkan_errors(), ExitStack() as scope:
            scope.callback(vk.vkResetDescriptorPool, gpu.handle, gpu.descriptor_pool, 0)
            yield cls(gpu, scope)

    def add_buffer(self, key: Hashable, size: int) -> NDArray[np.uint8]:
        return self._add(key, Buffer(self._gpu, self._scope, size))

    def add_image(self, key: Hashable, size: int, format: int, extents: Sequence[int]) -> NDArray[np.uint8]:
        return self._add(key, Image(self._gpu, self._scope, size, format, extents))

    def run(self, dispatches: Sequence[Dispatch], download: Collection[Hashable]) -> None:
        """Uploads every resource, runs the dispatches, and downloads the named resources."""
        sets = [self._descriptor_sets(dispatch) for dispatch in dispatches]
        with self._gpu.recording() as commands:
            for key, resource in self._resources.items():
                resource.upload(commands, self._staging[key])
            barrier(commands, TRANSFER, SHADER)
            record(self._gpu, commands, dispatches, sets)
            barrier(commands, SHADER, TRANSFER)
            barrier(commands, TRANSFER, TRANSFER)
            for key in download:
                self._resources[key].download(commands, self._staging[key])
            barrier(commands, TRANSFER, HOST)
        self._gpu.submit()

    def time(self, dispatches: Sequence[Dispatch], launches: int, samples: int) -> list[float]:
        """Seconds per launch of all the dispatches, by device timestamps. Call `run` first, which uploads."""
        gpu = self._gpu
        if not gpu.timestamp_bits:
            raise DeviceError(f"{gpu.adapter.description.name} has no timestamps")
        sets = [self._descriptor_sets(dispatch) for dispatch in dispatches]
        with gpu.recording() as commands:
            vk.vkCmdResetQueryPool(commands, gpu.timestamps, 0, 2)
            barrier(commands, TRANSFER, SHADER)
            vk.vkCmdWriteTimestamp(commands, vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, gpu.timestamps, 0)
            for _ in range(launches):
                record(self._gpu, commands, dispatches, sets)
                barrier(commands, SHADER, SHADER)
            vk.vkCmdWriteTimestamp(commands, vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, gpu.timestamps, 1)
        return [self._submit_timed() / launches for _ in range(samples)]

    def _submit_timed(self) -> float:
        gpu = self._gpu
        gpu.submit()
        gpu.last_timed = time.monotonic()
        ticks = vk.ffi.new("uint64_t[2]")
        flags = vk.VK_QUERY_RESULT_64_BIT | vk.VK_QUERY_RESULT_WAIT_BIT
        vk.vkGetQueryPoolResults(gpu.handle, gpu.timestamps, 0, 2, 16, ticks, 8, flags)
        return float((ticks[1] - ticks[0]) % (1 << gpu.timestamp_bits) * gpu.adapter.limits.timestampPeriod * 1e-9)

    def _add(self, key: Hashable, resource: Resource) -> NDArray[np.uint8]:
        self._resources[key] = resource
        self._staging[key], host = self._gpu.pool.staging_buffer(resource.size, self._scope)
        return host

    def _descriptor_sets(self, dispatch: Dispatch) -> list[Any]:
        """Made once, since the pool is small and a job may be timed any number of times."""
        key = dispatch.shader, dispatch.operands
        if key not in self._sets:
            descriptors = [self._resources[operand].descriptor() for operand in dispatch.operands]
            self._sets[key] = descriptor_sets(self._gpu, self._gpu.descriptor_pool, dispatch.shader, descriptors)
        return self._sets[key]
