"""Buffers and images in device memory, which last until their scope is closed."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from vkgen.device.vulkan.api import vk
from vkgen.device.vulkan.commands import DEVICE
from vkgen.device.vulkan.gpu import Gpu

_GENERAL = vk.VK_IMAGE_LAYOUT_GENERAL
_WHOLE_IMAGE = vk.VkImageSubresourceRange(aspectMask=vk.VK_IMAGE_ASPECT_COLOR_BIT, levelCount=1, layerCount=1)
_ONLY_LAYER = vk.VkImageSubresourceLayers(aspectMask=vk.VK_IMAGE_ASPECT_COLOR_BIT, layerCount=1)


class Buffer:
    def __init__(self, gpu: Gpu, scope: ExitStack, size: int) -> None:
        self.size = size
        self._handle = gpu.pool.device_buffer(size, scope)
        self._most_bound: int = gpu.adapter.limits.maxStorageBufferRange
        self._regions = [vk.VkBufferCopy(size=size)]

    def descriptor(self, offset: int = 0) -> dict[str, Any]:
        """Shaders see as many bytes from `offset` as the device can bind."""
        bound = min(self.size - offset, self._most_bound)
        return {"pBufferInfo": [vk.VkDescriptorBufferInfo(buffer=self._handle, offset=offset, range=bound)]}

    def upload(self, commands: Any, staging: Any) -> None:
        vk.vkCmdCopyBuffer(commands, staging, self._handle, 1, self._regions)

    def download(self, commands: Any, staging: Any) -> None:
        vk.vkCmdCopyBuffer(commands, self._handle, staging, 1, self._regions)


class Image:
    """In the general layout from its first upload or `discard`. Its `size` bytes of texels are staged x fastest."""

    def __init__(self, gpu: Gpu, scope: ExitStack, size: int, format: int, extents: Sequence[int]) -> None:
        self.size = size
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
        self._info = vk.VkDescriptorImageInfo(gpu.sampler, view, _GENERAL)

    def descriptor(self, _offset: int = 0) -> dict[str, Any]:
        return {"pImageInfo": [self._info]}

    def discard(self, commands: Any) -> None:
        transition = vk.VkImageMemoryBarrier(
            srcAccessMask=DEVICE[1],  # its memory may have been another image's
            dstAccessMask=DEVICE[1],
            oldLayout=vk.VK_IMAGE_LAYOUT_UNDEFINED,
            newLayout=_GENERAL,
            image=self._handle,
            subresourceRange=_WHOLE_IMAGE,
        )
        vk.vkCmdPipelineBarrier(commands, DEVICE[0], DEVICE[0], 0, 0, None, 0, None, 1, [transition])

    def upload(self, commands: Any, staging: Any) -> None:
        self.discard(commands)
        vk.vkCmdCopyBufferToImage(commands, staging, self._handle, _GENERAL, 1, self._regions)

    def download(self, commands: Any, staging: Any) -> None:
        vk.vkCmdCopyImageToBuffer(commands, self._handle, _GENERAL, staging, 1, self._regions)


Resource = Buffer | Image
