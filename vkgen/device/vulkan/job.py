"""One piece of work on a device: its buffers and images, and the dispatches over them."""

import time
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vkgen.device.errors import DeviceError
from vkgen.device.vulkan.api import vk, vulkan_errors
from vkgen.device.vulkan.gpu import Gpu
from vkgen.device.vulkan.shaders import Dispatch

_GENERAL = vk.VK_IMAGE_LAYOUT_GENERAL
_COMPUTE = vk.VK_PIPELINE_BIND_POINT_COMPUTE
_WHOLE_IMAGE = vk.VkImageSubresourceRange(aspectMask=vk.VK_IMAGE_ASPECT_COLOR_BIT, levelCount=1, layerCount=1)
_ONLY_LAYER = vk.VkImageSubresourceLayers(aspectMask=vk.VK_IMAGE_ASPECT_COLOR_BIT, layerCount=1)

# The two sides of a barrier, as (stage, access).
_TRANSFER = vk.VK_PIPELINE_STAGE_TRANSFER_BIT, vk.VK_ACCESS_TRANSFER_READ_BIT | vk.VK_ACCESS_TRANSFER_WRITE_BIT
_SHADER = (
    vk.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
    vk.VK_ACCESS_SHADER_READ_BIT | vk.VK_ACCESS_SHADER_WRITE_BIT | vk.VK_ACCESS_UNIFORM_READ_BIT,
)
_HOST = vk.VK_PIPELINE_STAGE_HOST_BIT, vk.VK_ACCESS_HOST_READ_BIT


class Buffer:
    """Device-local bytes, with their copy in `host`. Shaders see the first `bound` of them."""

    def __init__(self, gpu: Gpu, scope: ExitStack, size: int, bound: int) -> None:
        self._staging, self.host = gpu.pool.staging_buffer(size, scope)
        self._handle = gpu.pool.device_buffer(size, scope)
        self._regions = [vk.VkBufferCopy(size=size)]
        self.descriptor = {"pBufferInfo": [vk.VkDescriptorBufferInfo(buffer=self._handle, range=bound)]}

    def upload(self, commands: Any) -> None:
        vk.vkCmdCopyBuffer(commands, self._staging, self._handle, 1, self._regions)

    def download(self, commands: Any) -> None:
        vk.vkCmdCopyBuffer(commands, self._handle, self._staging, 1, self._regions)


class Image:
    """A device-local image in the general layout, with its texels in `host`, x fastest."""

    def __init__(self, gpu: Gpu, scope: ExitStack, size: int, format: int, extents: Sequence[int]) -> None:
        self._staging, self.host = gpu.pool.staging_buffer(size, scope)
        extent = vk.VkExtent3D(*(*extents, 1, 1)[:3])
        kind = len(extents) - 1  # VkImageType and VkImageViewType both count 1D, 2D, 3D from 0
        self._handle = gpu.create(
            "Image",
            scope,
            imageType=kind,
            format=format,
            extent=extent,
            mipLevels=1,
            arrayLayers=1,
            samples=vk.VK_SAMPLE_COUNT_1_BIT,
            usage=vk.VK_IMAGE_USAGE_SAMPLED_BIT
            | vk.VK_IMAGE_USAGE_STORAGE_BIT
            | vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT
            | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        )
        memory = gpu.pool.image_memory(vk.vkGetImageMemoryRequirements(gpu.handle, self._handle), scope)
        vk.vkBindImageMemory(gpu.handle, self._handle, memory, 0)
        view = gpu.create(
            "ImageView", scope, image=self._handle, viewType=kind, format=format, subresourceRange=_WHOLE_IMAGE
        )
        self._regions = [vk.VkBufferImageCopy(imageSubresource=_ONLY_LAYER, imageExtent=extent)]
        self.descriptor = {"pImageInfo": [vk.VkDescriptorImageInfo(gpu.sampler, view, _GENERAL)]}

    def upload(self, commands: Any) -> None:
        transition = vk.VkImageMemoryBarrier(
            dstAccessMask=vk.VK_ACCESS_TRANSFER_WRITE_BIT,
            oldLayout=vk.VK_IMAGE_LAYOUT_UNDEFINED,
            newLayout=_GENERAL,
            image=self._handle,
            subresourceRange=_WHOLE_IMAGE,
        )
        vk.vkCmdPipelineBarrier(commands, _TRANSFER[0], _TRANSFER[0], 0, 0, None, 0, None, 1, [transition])
        vk.vkCmdCopyBufferToImage(commands, self._staging, self._handle, _GENERAL, 1, self._regions)

    def download(self, commands: Any) -> None:
        vk.vkCmdCopyImageToBuffer(commands, self._handle, _GENERAL, self._staging, 1, self._regions)


class Job:
    """Add resources, fill the bytes that each returns, `run`, and read those bytes again before the job ends."""

    def __init__(self, gpu: Gpu, scope: ExitStack) -> None:
        self._gpu = gpu
        self._scope = scope
        self._resources: dict[Hashable, Buffer | Image] = {}
        self._sets: dict[Hashable, list[Any]] = {}

    @classmethod
    @contextmanager
    def on(cls, gpu: Gpu) -> Iterator[Self]:
        with vulkan_errors(), ExitStack() as scope:
            scope.callback(vk.vkResetDescriptorPool, gpu.handle, gpu.descriptor_pool, 0)
            yield cls(gpu, scope)

    def add_buffer(self, key: Hashable, size: int) -> NDArray[np.uint8]:
        bound = min(size, self._gpu.adapter.limits.maxStorageBufferRange)
        self._resources[key] = Buffer(self._gpu, self._scope, size, bound)
        return self._resources[key].host

    def add_image(self, key: Hashable, size: int, format: int, extents: Sequence[int]) -> NDArray[np.uint8]:
        self._resources[key] = Image(self._gpu, self._scope, size, format, extents)
        return self._resources[key].host

    def run(self, dispatches: Sequence[Dispatch], download: Collection[Hashable]) -> None:
        """Uploads every resource, runs the dispatches, and downloads the named resources."""
        sets = [self._descriptor_sets(dispatch) for dispatch in dispatches]
        with self._gpu.recording() as commands:
            for resource in self._resources.values():
                resource.upload(commands)
            _barrier(commands, _TRANSFER, _SHADER)
            self._record(commands, dispatches, sets)
            _barrier(commands, _SHADER, _TRANSFER)
            _barrier(commands, _TRANSFER, _TRANSFER)
            for key in download:
                self._resources[key].download(commands)
            _barrier(commands, _TRANSFER, _HOST)
        self._gpu.submit()

    def time(self, dispatches: Sequence[Dispatch], launches: int, samples: int) -> list[float]:
        """Seconds per launch of all the dispatches, by device timestamps. Call `run` first, which uploads."""
        gpu = self._gpu
        if not gpu.timestamp_bits:
            raise DeviceError(f"{gpu.adapter.description.name} has no timestamps")
        sets = [self._descriptor_sets(dispatch) for dispatch in dispatches]
        with gpu.recording() as commands:
            vk.vkCmdResetQueryPool(commands, gpu.timestamps, 0, 2)
            _barrier(commands, _TRANSFER, _SHADER)
            vk.vkCmdWriteTimestamp(commands, vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, gpu.timestamps, 0)
            for _ in range(launches):
                self._record(commands, dispatches, sets)
                _barrier(commands, _SHADER, _SHADER)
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

    def _descriptor_sets(self, dispatch: Dispatch) -> list[Any]:
        """Made once, since the pool is small and a job may be timed any number of times."""
        key = dispatch.shader, dispatch.operands
        if key not in self._sets:
            self._sets[key] = self._new_descriptor_sets(dispatch)
        return self._sets[key]

    def _new_descriptor_sets(self, dispatch: Dispatch) -> list[Any]:
        gpu = self._gpu
        if not dispatch.shader.bindings:
            return []
        layouts = gpu.pipelines.layout(dispatch.shader).sets
        allocate_info = vk.VkDescriptorSetAllocateInfo(descriptorPool=gpu.descriptor_pool, pSetLayouts=layouts)
        sets = list(vk.vkAllocateDescriptorSets(gpu.handle, allocate_info))
        writes = [
            vk.VkWriteDescriptorSet(
                dstSet=sets[binding.set],
                dstBinding=binding.binding,
                descriptorCount=1,
                descriptorType=binding.descriptor,
                **self._resources[key].descriptor,
            )
            for binding, key in zip(dispatch.shader.bindings, dispatch.operands, strict=True)
        ]
        vk.vkUpdateDescriptorSets(gpu.handle, len(writes), writes, 0, None)
        return sets

    def _record(self, commands: Any, dispatches: Sequence[Dispatch], all_sets: Sequence[list[Any]]) -> None:
        for dispatch, sets in zip(dispatches, all_sets, strict=True):
            layout = self._gpu.pipelines.layout(dispatch.shader).handle
            if dispatch.barrier:
                _barrier(commands, _SHADER, _SHADER)
            vk.vkCmdBindPipeline(commands, _COMPUTE, self._gpu.pipelines.pipeline(dispatch))
            if sets:
                vk.vkCmdBindDescriptorSets(commands, _COMPUTE, layout, 0, len(sets), sets, 0, None)
            if dispatch.push:
                push = vk.ffi.from_buffer(dispatch.push)
                vk.vkCmdPushConstants(commands, layout, vk.VK_SHADER_STAGE_COMPUTE_BIT, 0, len(push), push)
            vk.vkCmdDispatch(commands, *dispatch.groups)


def _barrier(commands: Any, before: tuple[int, int], after: tuple[int, int]) -> None:
    barrier = vk.VkMemoryBarrier(srcAccessMask=before[1], dstAccessMask=after[1])
    vk.vkCmdPipelineBarrier(commands, before[0], after[0], 0, 1, [barrier], 0, None, 0, None)
