"""What a device can do, in Vulkan's own names, and how to ask it."""

import math
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, replace
from typing import Any, Self

import cffi

from vkgen.device.vulkan.api import vk
from vkgen.device.vulkan.shaders import Descriptor, Dispatch
from vkgen.emit.feature_structs import BASE, feature_structs

VULKAN_1_1, VULKAN_1_2, VULKAN_1_3, VULKAN_1_4 = (vk.VK_MAKE_VERSION(1, minor, 0) for minor in (1, 2, 3, 4))

# The least that Vulkan 1.1 guarantees, from the specification's table of required limits.
MINIMAL_LIMITS: Mapping[str, Any] = {
    "maxImageDimension3D": 256,
    "maxStorageBufferRange": 1 << 27,
    "maxPushConstantsSize": 128,
    "maxPerStageDescriptorStorageBuffers": 4,
    "maxPerStageDescriptorStorageImages": 4,
    "maxPerStageDescriptorSampledImages": 16,
    "maxComputeSharedMemorySize": 16384,
    "maxComputeWorkGroupCount": (65535, 65535, 65535),
    "maxComputeWorkGroupInvocations": 128,
    "maxComputeWorkGroupSize": (128, 128, 64),
}
_BFLOAT16_STRUCT, _BFLOAT16_TYPE = "VkPhysicalDeviceShaderBfloat16FeaturesKHR", 1000141000
_BUFFER_TYPE_FEATURES = frozenset({"storageBuffer8BitAccess", "storageBuffer16BitAccess", "shaderFloat64"})


@dataclass(frozen=True)
class Capabilities:
    api_version: int
    features: frozenset[str]
    extensions: frozenset[str]
    subgroup_operations: int
    limits: Mapping[str, Any]
    properties: frozenset[str] = frozenset()  # the float controls that it has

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
            properties=frozenset(),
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
        for name, amounts in (
            ("maxComputeWorkGroupCount", dispatch.groups),
            ("maxComputeWorkGroupSize", dispatch.local_size),
        ):
            if any(amount > limit for amount, limit in zip(amounts, self.limits[name], strict=True)):
                yield f"{amounts} is past {name}, {self.limits[name]}"


class FeatureChain:
    """A VkPhysicalDeviceFeatures2 chain with each named feature that a device of this version and extensions knows."""

    def __init__(self, features: Set[str], api_version: int, extensions: Set[str]) -> None:
        self.head = vk.VkPhysicalDeviceFeatures2()
        self._holders: dict[str, Any] = {}
        for struct in feature_structs(features, extensions, has_1_2=api_version >= VULKAN_1_2):
            if struct.name == BASE:
                holder = self.head.features
            elif hasattr(vk, struct.name) and (struct.extensions or _is_core(struct.version, api_version)):
                holder = getattr(vk, struct.name)()
                self.add(holder)
            elif struct.name == _BFLOAT16_STRUCT and struct.extensions:
                holder = _bfloat16_features()
                self.add(holder)
            else:
                continue
            self._holders |= dict.fromkeys(struct.features, holder)

    def add(self, struct: Any) -> None:
        """The caller keeps it alive."""
        struct.pNext, self.head.pNext = self.head.pNext, vk.ffi.addressof(struct)

    def query(self, physical_device: Any) -> frozenset[str]:
        vk.vkGetPhysicalDeviceFeatures2(physical_device, self.head)
        return frozenset(name for name, holder in self._holders.items() if getattr(holder, name))

    def enable_all(self) -> None:
        for name, holder in self._holders.items():
            setattr(holder, name, vk.VK_TRUE)


def _bfloat16_features() -> Any:
    """It is newer than the binding."""
    ffi = cffi.FFI()
    ffi.cdef(
        "typedef struct { uint32_t sType; void *pNext;"
        " uint32_t shaderBFloat16Type, shaderBFloat16DotProduct, shaderBFloat16CooperativeMatrix; } Features;"
    )
    return ffi.new("Features *", {"sType": _BFLOAT16_TYPE})[0]


def _is_core(version: str | None, api_version: int) -> bool:
    return version is not None and vk.VK_MAKE_VERSION(*map(int, version.split(".")), 0) <= api_version
