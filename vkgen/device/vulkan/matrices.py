"""The cooperative matrices that a device multiplies into f32 sums."""

from typing import Any

from vkgen.device.vulkan.api import vk

EXTENSION = "VK_KHR_cooperative_matrix"
F16_SHAPE, BF16_SHAPE = "f16MatrixShape", "bf16MatrixShape"  # as the members of `vkgen_device` that they fill
_SHAPES = {0: F16_SHAPE, 1000141000: BF16_SHAPE}  # by VkComponentTypeKHR
_SIDES = {8, 16, 32}


def _offered(instance: Any, physical_device: Any) -> Any:
    """The binding's own wrapper leaves out each sType."""
    name = "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"
    function = vk.ffi.cast(f"PFN_{name}", vk.lib.vkGetInstanceProcAddr(instance, name.encode()))
    count = vk.ffi.new("uint32_t *")
    function(physical_device, count, vk.ffi.NULL)
    blank = {"sType": vk.VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR}
    offered = vk.ffi.new("VkCooperativeMatrixPropertiesKHR[]", [blank] * count[0])
    function(physical_device, count, offered)
    return offered


def matrix_limits(instance: Any, physical_device: Any) -> dict[str, Any]:
    """For a Vulkan 1.3 device with the extension. It lists its fastest shapes first."""
    sizes = vk.VkPhysicalDeviceSubgroupSizeControlProperties()
    properties = vk.VkPhysicalDeviceProperties2(pNext=sizes)
    vk.vkGetPhysicalDeviceProperties2(physical_device, properties)
    is_cpu = properties.properties.deviceType == vk.VK_PHYSICAL_DEVICE_TYPE_CPU
    limits: dict[str, Any] = {"maxSubgroupSize": sizes.maxSubgroupSize}
    for each in _offered(instance, physical_device):
        shape = each.MSize, each.NSize, each.KSize
        if is_cpu and each.NSize != sizes.maxSubgroupSize:
            continue  # lavapipe lists 8 by 8 with subgroups of 16 too, and then writes past a matrix's end
        sums_floats = each.CType == each.ResultType == vk.VK_COMPONENT_TYPE_FLOAT32_KHR
        is_usual = each.scope == vk.VK_SCOPE_SUBGROUP_KHR and not each.saturatingAccumulation
        if each.AType == each.BType and each.AType in _SHAPES and sums_floats and is_usual and {*shape} <= _SIDES:
            limits.setdefault(_SHAPES[each.AType], shape)
    return limits
