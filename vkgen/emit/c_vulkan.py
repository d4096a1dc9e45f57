"""What `vkgen_vulkan.h` needs to know of a library."""

from collections.abc import Sequence
from typing import NamedTuple

from vkgen.emit.c_names import feature_enumerator
from vkgen.emit.catalog import BuiltFamily
from vkgen.emit.feature_structs import BASE, FeatureStruct, feature_structs

_PORTABILITY_SUBSET = "VK_KHR_portability_subset"  # a device that offers it must enable it


class VulkanHeader(NamedTuple):
    extensions: list[str]
    structs: dict[str, FeatureStruct]  # by their place in the header's struct of features
    max_sets: int
    max_bindings: int
    max_spec_constants: int


def vulkan_header(built: Sequence[BuiltFamily]) -> VulkanHeader:
    needs = {shader.module.requirements for family in built for shader in family.shaders}
    extensions = sorted({extension for each in needs for extension in each.extensions})
    structs = feature_structs({feature for each in needs for feature in each.features}, extensions)
    interfaces = [group.value[0] for family in built for group in family.interfaces]
    return VulkanHeader(
        [*extensions, _PORTABILITY_SUBSET],
        {_member(struct): struct for struct in structs},
        max((binding.set + 1 for interface in interfaces for binding in interface.bindings), default=1),
        max([1, *(len(interface.bindings) for interface in interfaces)]),
        max((len(interface.spec_constants) for interface in interfaces), default=0) + len("xyz"),
    )


def _member(struct: FeatureStruct) -> str:
    if struct.name == BASE:
        return "chain.features"
    return "vk_" + feature_enumerator(struct.name.removeprefix("VkPhysicalDevice")).lower().lstrip("_")
