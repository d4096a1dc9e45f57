"""A logical device with one compute queue, and what all its jobs share."""

import math
import weakref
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
            self.descriptor_pool = self.new_descriptor_pool(scope, _MAX_SETS, _MAX_DESCRIPTORS)
            resettable = vk.VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT
            self._command_pool = self.create("CommandPool", scope, flags=resettable, queueFamilyIndex=family)
            self._commands = self._new_command_buffer(scope)
            self._owned: dict[ExitStack, None] = {}
            self._orphans: list[ExitStack] = []
            self._scope = scope.pop_all()
            self._is_open = True

    def close(self) -> None:
        self._is_open = False
        while self._owned:
            self._owned.popitem()[0].close()
        self._scope.close()

    def require_open(self) -> None:
        if not self._is_open:
            raise DeviceError("the Runner is closed")

    def scope_of(self, owner: object) -> ExitStack:
        """A scope that lasts as long as `owner`, or until the device is closed."""
        # The collector may run inside any Vulkan call, or on another thread, so it only leaves a note.
        while self._orphans:
            del self._owned[orphan := self._orphans.pop()]
            orphan.close()
        self._owned[scope := ExitStack()] = None
        weakref.finalize(owner, self._orphans.append, scope)
        return scope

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

    def new_descriptor_pool(self, scope: ExitStack, sets: int, of_each_type: int) -> Any:
        sizes = [vk.VkDescriptorPoolSize(descriptor, of_each_type) for descriptor in Descriptor]
        return self.create("DescriptorPool", scope, maxSets=sets, pPoolSizes=sizes)

    @contextmanager
    def recording(self, scope: ExitStack | None = None) -> Iterator[Any]:
        """Gives a command buffer to fill: a new one that lasts for `scope`, or else the shared one, emptied."""
        commands = self._commands if scope is None else self._new_command_buffer(scope)
        vk.vkResetCommandBuffer(commands, 0)
        vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
        yield commands
        vk.vkEndCommandBuffer(commands)

    def submit(self, *command_buffers: Any) -> None:
        """Runs these, or else the shared one, and waits."""
        self.raise_messages()  # invalid commands could hang the device
        vk.vkQueueSubmit(self._queue, 1, [vk.VkSubmitInfo(pCommandBuffers=command_buffers or [self._commands])], None)
        vk.vkQueueWaitIdle(self._queue)
        self.raise_messages()

    def _new_command_buffer(self, scope: ExitStack) -> Any:
        allocate_info = vk.VkCommandBufferAllocateInfo(commandPool=self._command_pool, commandBufferCount=1)
        allocated = vk.vkAllocateCommandBuffers(self.handle, allocate_info)
        scope.callback(vk.vkFreeCommandBuffers, self.handle, self._command_pool, 1, allocated)
        return allocated[0]
