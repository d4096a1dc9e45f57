"""Device memory. Allocating is slow on GPUs, so blocks come in powers of two and are used again."""

from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vkgen.device.vulkan.api import vk

_SMALLEST_BLOCK = 1 << 16
_TRANSFER = vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
_SHADER = vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT
_LOCAL = vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
_MAPPABLE = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT


@dataclass(frozen=True)
class Block:
    memory: Any
    buffer: Any = None
    mapped: Any = None


class Pool:
    """Lends blocks until the `scope` that a request names is closed."""

    def __init__(self, physical_device: Any, device: Any) -> None:
        self._device = device
        properties = vk.vkGetPhysicalDeviceMemoryProperties(physical_device)
        self._type_flags = [properties.memoryTypes[index].propertyFlags for index in range(properties.memoryTypeCount)]
        self._free: dict[tuple[object, int], list[Block]] = defaultdict(list)

    def device_buffer(self, size: int, scope: ExitStack) -> Any:
        return self._borrow("device", size, scope, self._new_device_buffer).buffer

    def staging_buffer(self, size: int, scope: ExitStack) -> tuple[Any, NDArray[np.uint8]]:
        block = self._borrow("staging", size, scope, self._new_staging_buffer)
        return block.buffer, np.frombuffer(block.mapped, np.uint8, size)

    def image_memory(self, needs: Any, scope: ExitStack) -> Any:
        types = needs.memoryTypeBits
        return self._borrow(types, needs.size, scope, lambda size: Block(self._allocate(size, types, _LOCAL, 0))).memory

    def release_unused(self) -> None:
        for blocks in self._free.values():
            for block in blocks:
                vk.vkDestroyBuffer(self._device, block.buffer, None)
                vk.vkFreeMemory(self._device, block.memory, None)
        self._free.clear()

    def _borrow(self, kind: object, size: int, scope: ExitStack, create: Any) -> Block:
        key = kind, max(_SMALLEST_BLOCK, 1 << (size - 1).bit_length())
        block: Block = self._free[key].pop() if self._free[key] else create(key[1])
        scope.callback(lambda: self._free[key].append(block))
        return block

    def _new_device_buffer(self, size: int) -> Block:
        return self._new_buffer(size, _TRANSFER | _SHADER, _LOCAL, 0)

    def _new_staging_buffer(self, size: int) -> Block:
        # The host reads uncached memory about a hundred times slower.
        block = self._new_buffer(size, _TRANSFER, _MAPPABLE | vk.VK_MEMORY_PROPERTY_HOST_CACHED_BIT, _MAPPABLE)
        return Block(block.memory, block.buffer, vk.vkMapMemory(self._device, block.memory, 0, size, 0))

    def _new_buffer(self, size: int, usage: int, *choices: int) -> Block:
        buffer = vk.vkCreateBuffer(self._device, vk.VkBufferCreateInfo(size=size, usage=usage), None)
        needs = vk.vkGetBufferMemoryRequirements(self._device, buffer)
        memory = self._allocate(needs.size, needs.memoryTypeBits, *choices)
        vk.vkBindBufferMemory(self._device, buffer, memory, 0)
        return Block(memory, buffer)

    def _allocate(self, size: int, allowed_types: int, *choices: int) -> Any:
        """Takes the first type that has the first choice of flags. Vulkan guarantees one for each last choice."""
        index = next(
            index
            for wanted in choices
            for index, flags in enumerate(self._type_flags)
            if allowed_types >> index & 1 and flags & wanted == wanted
        )
        allocate_info = vk.VkMemoryAllocateInfo(allocationSize=size, memoryTypeIndex=index)
        return vk.vkAllocateMemory(self._device, allocate_info, None)
