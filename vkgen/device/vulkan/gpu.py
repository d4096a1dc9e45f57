"""A logical device with one compute queue, and what all its jobs share."""

import math
from collections.abc import Iterator, Mapping, Set
from contextlib import ExitStack, contextmanager
from typing import Any

from vkgen.device.errors import DeviceError
from vkgen.device.vulkan.api import vk, vulkan_errors
from vkgen.device.vulkan.instance import Instance
from vkgen.device.vulkan.memory import Pool
from vkgen.device.vulkan.pipelines import Pipelines
from vkgen.device.vulkan.shaders import Descriptor

_MAX_SETS = 32
_MAX_DESCRIPTORS = 128


class Gpu:
    """Enables those of the given features and extensions that the chosen device has, and no others."""

    def __init__(
        self, choice: str | int | None, features: Set[str], extensions: Mapping[str, int], validate: bool
    ) -> None:
        with vulkan_errors(), ExitStack() as scope:
            instance = Instance(choice, validate)
            scope.callback(instance.close)
            self.adapter = instance.adapter
            self._messages = instance.messages
            self.capabilities = self.adapter.capabilities(features, extensions)

            family, self.timestamp_bits = self.adapter.compute_queue()
            self.last_timed = -math.inf  # by time.monotonic
            self.handle = self.adapter.new_device(self.capabilities)
            scope.callback(vk.vkDestroyDevice, self.handle, None)
            self._queue = vk.vkGetDeviceQueue(self.handle, family, 0)

            self.pool = Pool(self.adapter.handle, self.handle)
            scope.callback(self.pool.release_unused)
            self.pipelines = Pipelines(self.handle)
            scope.callback(self.pipelines.close)
            self.sampler = self.create("Sampler", scope)  # nearest texel
            self.timestamps = self.create("QueryPool", scope, queryType=vk.VK_QUERY_TYPE_TIMESTAMP, queryCount=2)
            sizes = [vk.VkDescriptorPoolSize(descriptor, _MAX_DESCRIPTORS) for descriptor in Descriptor]
            self.descriptor_pool = self.create("DescriptorPool", scope, maxSets=_MAX_SETS, pPoolSizes=sizes)
            self._command_pool = self.create("CommandPool", scope, queueFamilyIndex=family)
            allocate_info = vk.VkCommandBufferAllocateInfo(commandPool=self._command_pool, commandBufferCount=1)
            self._commands = vk.vkAllocateCommandBuffers(self.handle, allocate_info)[0]
            self._scope = scope.pop_all()

    def close(self) -> None:
        self._scope.close()

    def raise_messages(self) -> None:
        """Fails with what the validation layer has said since the last call, if anything."""
        if self._messages:
            text = "\n".join(self._messages)
            self._messages.clear()
            raise DeviceError(f"the validation layer reports:\n{text}")

    def create(self, kind: str, scope: ExitStack, **fields: Any) -> Any:
        """Calls vkCreate<kind>, and has `scope` destroy the result."""
        handle = getattr(vk, f"vkCreate{kind}")(self.handle, getattr(vk, f"Vk{kind}CreateInfo")(**fields), None)
        scope.callback(getattr(vk, f"vkDestroy{kind}"), self.handle, handle, None)
        return handle

    @contextmanager
    def recording(self) -> Iterator[Any]:
        """Gives the command buffer to fill anew."""
        vk.vkResetCommandPool(self.handle, self._command_pool, 0)
        vk.vkBeginCommandBuffer(self._commands, vk.VkCommandBufferBeginInfo())
        yield self._commands
        vk.vkEndCommandBuffer(self._commands)

    def submit(self) -> None:
        """Runs what was last recorded, and waits for it."""
        self.raise_messages()  # invalid commands could hang the device
        vk.vkQueueSubmit(self._queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[self._commands])], None)
        vk.vkQueueWaitIdle(self._queue)
        self.raise_messages()
