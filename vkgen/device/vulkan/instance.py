"""A Vulkan instance and the physical device chosen from it."""

import os
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from vkgen.device import drivers
from vkgen.device.errors import DeviceError
from vkgen.device.vulkan import matrices
from vkgen.device.vulkan.api import vk
from vkgen.device.vulkan.capabilities import (
    MINIMAL_LIMITS,
    VULKAN_1_1,
    VULKAN_1_2,
    VULKAN_1_3,
    VULKAN_1_4,
    Capabilities,
    FeatureChain,
)
from vkgen.spirv.formats import FLOAT_PROPERTIES

LAVAPIPE = "lavapipe"
_KINDS = ("other", "integrated", "discrete", "virtual", "cpu")  # by VkPhysicalDeviceType
# The loader hides a driver over another API, such as MoltenVK, from a program that does not ask for the first.
_PORTABILITY_ENUMERATION, _PORTABILITY_SUBSET = "VK_KHR_portability_enumeration", "VK_KHR_portability_subset"
_GPU_KINDS = ("discrete", "integrated", "virtual")  # best first


@dataclass(frozen=True)
class Description:
    """What a report says of a device."""

    name: str
    kind: str
    driver: str
    subgroup_size: int

    def __str__(self) -> str:
        return f"{self.name}, {self.driver}, subgroups of {self.subgroup_size}"


class Adapter:
    """One physical device."""

    def __init__(self, instance: Any, handle: Any) -> None:
        self._instance, self.handle = instance, handle
        self._subgroup = vk.VkPhysicalDeviceSubgroupProperties()
        self._properties = vk.VkPhysicalDeviceProperties2(pNext=self._subgroup)
        driver = vk.VkPhysicalDeviceDriverProperties()
        basics = vk.vkGetPhysicalDeviceProperties(handle)
        self.api_version: int = min(basics.apiVersion, VULKAN_1_4)
        if self.api_version >= VULKAN_1_2:
            self._subgroup.pNext = vk.ffi.addressof(driver)
        vk.vkGetPhysicalDeviceProperties2(handle, self._properties)
        self.limits = self._properties.properties.limits
        self.compiler_id = bytes(self._properties.properties.pipelineCacheUUID)
        driver_name = b" ".join(map(vk.ffi.string, (driver.driverName, driver.driverInfo))).decode().strip()
        self.description = Description(
            basics.deviceName,
            _KINDS[basics.deviceType],
            driver_name or f"driver {basics.driverVersion:#x}",
            self._subgroup.subgroupSize,
        )

    def capabilities(self, features: Set[str], extensions: Mapping[str, int]) -> Capabilities:
        """The limits, and those of the wanted features and extensions that the device has.

        `extensions` gives the version in which each became core, or 0: a core one needs no enabling.
        """
        offered = {found.extensionName for found in vk.vkEnumerateDeviceExtensionProperties(self.handle, None)}
        extensions = {**extensions, _PORTABILITY_SUBSET: 0}  # a device that offers it must enable it
        used = frozenset(name for name in offered & extensions.keys() if not 0 < extensions[name] <= self.api_version)
        limits = {name: getattr(self.limits, name) for name in MINIMAL_LIMITS}
        if matrices.EXTENSION in used and self.api_version >= VULKAN_1_3:
            limits |= matrices.matrix_limits(self._instance, self.handle)
        in_compute = self._subgroup.supportedStages & vk.VK_SHADER_STAGE_COMPUTE_BIT
        return Capabilities(
            self.api_version,
            FeatureChain(features, self.api_version, used).query(self.handle),
            used,
            self._subgroup.supportedOperations if in_compute else 0,
            {name: value if isinstance(value, int) else tuple(value) for name, value in limits.items()},
            self._float_controls(used),
        )

    def _float_controls(self, extensions: Set[str]) -> frozenset[str]:
        controls = vk.VkPhysicalDeviceFloatControlsProperties()
        if self.api_version >= VULKAN_1_2 or "VK_KHR_shader_float_controls" in extensions:
            vk.vkGetPhysicalDeviceProperties2(self.handle, vk.VkPhysicalDeviceProperties2(pNext=controls))
        return frozenset(name for name in FLOAT_PROPERTIES if getattr(controls, name))

    def compute_queue(self) -> tuple[int, int]:
        """The first family that can compute, and the bits in its timestamps."""
        queues = enumerate(vk.vkGetPhysicalDeviceQueueFamilyProperties(self.handle))
        return next((i, queue.timestampValidBits) for i, queue in queues if queue.queueFlags & vk.VK_QUEUE_COMPUTE_BIT)

    def new_device(self, capabilities: Capabilities, more_features: Any = None) -> Any:
        """A logical device with one compute queue, and all of `capabilities` enabled."""
        features = FeatureChain(capabilities.features, capabilities.api_version, capabilities.extensions)
        features.enable_all()
        if more_features is not None:
            features.add(more_features)
        queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=self.compute_queue()[0], pQueuePriorities=[1.0])
        create_info = vk.VkDeviceCreateInfo(
            pNext=features.head, pQueueCreateInfos=[queue], ppEnabledExtensionNames=sorted(capabilities.extensions)
        )
        return vk.vkCreateDevice(self.handle, create_info, None)


class Instance:
    """Opens the chosen device's instance.

    `choice` is an index, part of a name, "lavapipe" for the pinned one, or None for the best GPU, else that lavapipe.
    """

    def __init__(self, choice: str | int | None, validate: bool) -> None:
        drivers.load(validate)
        self.messages: list[str] = []  # from the validation layer
        self._validate = validate
        self._handle = self._messenger = None
        self._callback = vk.ffi.callback("PFN_vkDebugUtilsMessengerCallbackEXT", self._receive)
        try:
            self.adapter = self._choose(choice)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._messenger is not None:
            destroy = vk.vkGetInstanceProcAddr(self._handle, "vkDestroyDebugUtilsMessengerEXT")
            destroy(self._handle, self._messenger, None)
        if self._handle is not None:
            vk.vkDestroyInstance(self._handle, None)
        self._handle = self._messenger = None

    def _choose(self, choice: str | int | None) -> Adapter:
        if choice != LAVAPIPE:
            adapters = self._open({})
            if choice is not None:
                return _named(adapters, str(choice))
            gpus = [adapter for kind in _GPU_KINDS for adapter in adapters if adapter.description.kind == kind]
            if gpus:
                return gpus[0]
            self.close()
        for adapter in self._open(drivers.lavapipe_environment()):
            return adapter
        raise DeviceError("the pinned lavapipe does not start; VK_LOADER_DEBUG=error shows why")

    def _open(self, environment: Mapping[str, str]) -> list[Adapter]:
        try:
            with _environment(environment, self._validate):
                self._handle = self._new_instance()
                handles = vk.vkEnumeratePhysicalDevices(self._handle)
        except (vk.VkErrorIncompatibleDriver, vk.VkErrorInitializationFailed):
            return []
        if self._validate:
            self._listen()
        handles = [each for each in handles if vk.vkGetPhysicalDeviceProperties(each).apiVersion >= VULKAN_1_1]
        return [Adapter(self._handle, each) for each in handles]

    def _new_instance(self) -> Any:
        offered = {found.extensionName for found in vk.vkEnumerateInstanceExtensionProperties(None)}
        portable = _PORTABILITY_ENUMERATION in offered
        application = vk.VkApplicationInfo(pApplicationName="vkgen", apiVersion=VULKAN_1_4)
        # Asked for by name, a layer that cannot load is an error. Through the environment it would be skipped.
        create_info = vk.VkInstanceCreateInfo(
            flags=vk.VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR if portable else 0,
            pApplicationInfo=application,
            ppEnabledLayerNames=["VK_LAYER_KHRONOS_validation"] * self._validate,
            ppEnabledExtensionNames=["VK_EXT_debug_utils"] * self._validate + [_PORTABILITY_ENUMERATION] * portable,
        )
        return vk.vkCreateInstance(create_info, None)

    def _listen(self) -> None:
        create_info = vk.VkDebugUtilsMessengerCreateInfoEXT(
            messageSeverity=vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT
            | vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
            messageType=vk.VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        )
        create_info.pfnUserCallback = self._callback
        create = vk.vkGetInstanceProcAddr(self._handle, "vkCreateDebugUtilsMessengerEXT")
        self._messenger = create(self._handle, create_info, None)

    def _receive(self, _severity: int, _kind: int, data: Any, _user_data: Any) -> int:
        parts = (vk.ffi.string(text).decode(errors="replace") for text in (data.pMessageIdName, data.pMessage) if text)
        self.messages.append(": ".join(parts))
        return 0


def _named(adapters: list[Adapter], choice: str) -> Adapter:
    for index, adapter in enumerate(adapters):
        if choice == str(index) if choice.isdecimal() else choice.lower() in adapter.description.name.lower():
            return adapter
    known = [f"{index} ({adapter.description.name})" for index, adapter in enumerate(adapters)]
    raise DeviceError(f"no Vulkan 1.1 device matches '{choice}'; choose from: {', '.join([*known, LAVAPIPE])}")


@contextmanager
def _environment(values: Mapping[str, str], validate: bool) -> Iterator[None]:
    """The loader reads these variables while it creates an instance."""
    with TemporaryDirectory() as folder:
        values = {**values, **(drivers.validation_environment(Path(folder)) if validate else {})}
        before = {name: os.environ[name] for name in values if name in os.environ}
        os.environ.update(values)
        try:
            yield
        finally:
            for name in values:
                del os.environ[name]
            os.environ.update(before)
