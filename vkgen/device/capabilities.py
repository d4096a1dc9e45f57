"""What a device can do, in Vulkan's own names, and how to ask it."""

import math
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

from vkgen.device.api import vk
from vkgen.device.shaders import Descriptor, Dispatch

VULKAN_1_1, VULKAN_1_2, VULKAN_1_3, VULKAN_1_4 = (1 << 22 | minor << 12 for minor in range(1, 5))

# The least that Vulkan 1.1 guarantees, from the specification's table of required limits.
MINIMAL_LIMITS: Mapping[str, Any] = {
    "maxImageDimension3D": 256,
    "maxStorageBufferRange": 1 << 27,
    "maxPushConstantsSize": 128,
    "maxPerStageDescriptorStorageBuffers": 4,
    "maxPerStageDescriptorStorageImages": 4,
    "maxComputeSharedMemorySize": 16384,
    "maxComputeWorkGroupCount": (65535, 65535, 65535),
    "maxComputeWorkGroupInvocations": 128,
    "maxComputeWorkGroupSize": (128, 128, 64),
}
_BUFFER_TYPE_FEATURES = frozenset({"storageBuffer8BitAccess", "storageBuffer16BitAccess", "shaderFloat64"})
_CORE_FEATURE_STRUCTS = {
    "VkPhysicalDeviceVulkan11Features": VULKAN_1_2,
    "VkPhysicalDeviceVulkan12Features": VULKAN_1_2,
    "VkPhysicalDeviceVulkan13Features": VULKAN_1_3,
}


@dataclass(frozen=True)
class Capabilities:
    api_version: int
    features: frozenset[str]
    extensions: frozenset[str]
    subgroup_operations: int
    limits: Mapping[str, Any]

    def minimal(self) -> Self:
        """A bare Vulkan 1.1 device that can still hold 8-, 16- and 64-bit buffers, if this one can."""
        features = self.features & _BUFFER_TYPE_FEATURES
        return replace(
            self,
            api_version=VULKAN_1_1,
            features=features,
            extensions=frozenset({"VK_KHR_8bit_storage"} if "storageBuffer8BitAccess" in features else ()),
            subgroup_operations=vk.VK_SUBGROUP_FEATURE_BASIC_BIT,
            limits=MINIMAL_LIMITS,
        )

    def exceeded(self, dispatch: Dispatch) -> Iterator[str]:
        """Each limit that the dispatch is past."""
        descriptors = [binding.descriptor for binding in dispatch.shader.bindings]
        used = {
            "maxPushConstantsSize": dispatch.shader.push_size,
            "maxPerStageDescriptorStorageBuffers": descriptors.count(Descriptor.STORAGE_BUFFER),
            "maxPerStageDescriptorStorageImages": descriptors.count(Descriptor.STORAGE_IMAGE),
            "maxComputeWorkGroupInvocations": math.prod(dispatch.local_size),
        }
        for name, amount in used.items():
            if amount > self.limits[name]:
                yield f"{amount} is past {name}, {self.limits[name]}"
        for name, amounts in ("maxComputeWorkGroupCount", dispatch.groups), ("maxComputeWorkGroupSize", dispatch.local_size):
            if any(amount > limit for amount, limit in zip(amounts, self.limits[name], strict=True)):
                yield f"{amounts} is past {name}, {self.limits[name]}"


class FeatureChain:
    """A VkPhysicalDeviceFeatures2 chain that has a member for each of the named features."""

    def __init__(self, names: Set[str], api_version: int) -> None:
        self.head = vk.VkPhysicalDeviceFeatures2()
        structs = {"VkPhysicalDeviceFeatures": self.head.features}
        self._holders = {}
        for name in sorted(names):
            if (struct := _feature_struct(name, api_version)) is None:
                continue
            if struct not in structs:
                structs[struct] = getattr(vk, struct)()
                structs[struct].pNext = self.head.pNext
                self.head.pNext = vk.ffi.addressof(structs[struct])
            self._holders[name] = structs[struct]

    def query(self, physical_device: Any) -> frozenset[str]:
        vk.vkGetPhysicalDeviceFeatures2(physical_device, self.head)
        return frozenset(name for name, holder in self._holders.items() if getattr(holder, name))

    def enable_all(self) -> None:
        for name, holder in self._holders.items():
            setattr(holder, name, vk.VK_TRUE)


def _feature_struct(feature: str, api_version: int) -> str | None:
    """A chain may not hold both a version's struct and the older ones that it sums up, so the version's wins."""
    usable = [name for name in _feature_structs().get(feature, ()) if _CORE_FEATURE_STRUCTS.get(name, 0) <= api_version]
    return max(usable, key=lambda name: name in _CORE_FEATURE_STRUCTS, default=None)


@cache
def _feature_structs() -> dict[str, list[str]]:
    holders: dict[str, list[str]] = {}
    for name in vk.ffi.list_types()[1]:
        if name.startswith("VkPhysicalDevice") and "Features" in name and hasattr(vk, name):
            for member, _ in vk.ffi.typeof(name).fields:
                holders.setdefault(member, []).append(name)
    return holders
