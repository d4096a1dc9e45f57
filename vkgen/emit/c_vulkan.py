"""What `vkgen_vulkan.h` needs to know of a library."""

from collections.abc import Sequence
from typing import NamedTuple

from vkgen.emit.c_names import feature_enumerator
from vkgen.emit.catalog import BuiltFamily
from vkgen.emit.feature_structs import BASE, FeatureStruct, feature_structs
from vkgen.emit.programs import LinkedProgram
from vkgen.spirv.formats import FLOAT_PROPERTIES
from vkgen.spirv.varyings import vectors

_PORTABILITY_SUBSET = "VK_KHR_portability_subset"  # a device that offers it must enable it


class VulkanHeader(NamedTuple):
    extensions: dict[str, str]  # each with the oldest Vulkan version on which its dependencies are listed too
    float_controls: list[str]
    uses_heaps: bool
    structs: dict[str, FeatureStruct]  # by their place in the header's struct of features
    summed_up: set[str]  # those of them that Vulkan 1.2's own struct replaces
    max_sets: int
    max_bindings: int
    max_spec_constants: int
    max_stages: int
    max_inputs: int
    has_graphics: bool


def vulkan_header(built: Sequence[BuiltFamily], programs: Sequence[LinkedProgram]) -> VulkanHeader:
    needs = {(shader.variant.target, shader.module.requirements) for family in built for shader in family.shaders}
    extensions: dict[str, str] = {}
    for target, each in needs:
        version = each.vulkan_version or target.removeprefix("vulkan")
        extensions |= {name: min(version, extensions.get(name, version)) for name in each.extensions}
    features = {feature for _, each in needs for feature in each.features}
    structs = {_member(struct): struct for struct in feature_structs(features, extensions)}
    older = {_member(struct): struct for struct in feature_structs(features, extensions, has_1_2=False)}
    interfaces = [group.value[0] for family in built for group in family.interfaces]
    return VulkanHeader(
        dict(sorted(extensions.items())) | {_PORTABILITY_SUBSET: "1.0"},
        sorted({name for _, each in needs for name in each.properties}.intersection(FLOAT_PROPERTIES)),
        any("descriptorHeap" in each.features for _, each in needs),
        structs | older,
        older.keys() - structs.keys(),
        max((binding.set + 1 for interface in interfaces for binding in interface.bindings), default=1),
        max([1, *(len(each.bindings) for each in interfaces), *(len(each.bindings) for each in programs)]),
        max((len(interface.spec_constants) for interface in interfaces), default=0) + len("xyz"),
        max([1, *(len(program.shaders) for program in programs)]),
        max([1, *(sum(1 for _ in vectors(interface.inputs or ())) for interface in interfaces)]),
        any(interface.inputs is not None for interface in interfaces) or bool(programs),
    )


def _member(struct: FeatureStruct) -> str:
    if struct.name == BASE:
        return "chain.features"
    return "vk_" + feature_enumerator(struct.name.removeprefix("VkPhysicalDevice")).lower().lstrip("_")
