"""What `vkgen_vulkan.h` needs to know of a library."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vkgen.emit.c_names import feature_enumerator
from vkgen.emit.catalog import BuiltFamily
from vkgen.emit.feature_structs import BASE, FeatureStruct, feature_structs
from vkgen.emit.programs import LinkedProgram
from vkgen.spirv.formats import FLOAT_PROPERTIES
from vkgen.spirv.requirements import Requirements
from vkgen.spirv.varyings import vectors

_PORTABILITY_SUBSET = "VK_KHR_portability_subset"  # a device that offers it must enable it


class Demands(NamedTuple):
    """Of a family, or of the programs."""

    needs: frozenset[tuple[str, Requirements]] = frozenset()  # each with its target
    sets: int = 1
    bindings: int = 1
    spec_constants: int = 0
    stages: int = 1
    inputs: int = 1
    has_graphics: bool = False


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


def family_demands(family: BuiltFamily) -> Demands:
    interfaces = [group.value[0] for group in family.interfaces]
    return Demands(
        frozenset((shader.variant.target, shader.module.requirements) for shader in family.shaders),
        sets=max((binding.set + 1 for each in interfaces for binding in each.bindings), default=0),
        bindings=max((len(each.bindings) for each in interfaces), default=0),
        spec_constants=max((len(each.spec_constants) for each in interfaces), default=0),
        inputs=max((len([*vectors(each.inputs or ())]) for each in interfaces), default=0),
        has_graphics=any(each.inputs is not None for each in interfaces),
    )


def program_demands(programs: Sequence[LinkedProgram]) -> Demands:
    return Demands(
        bindings=max((len(each.bindings) for each in programs), default=0),
        stages=max((len(each.shaders) for each in programs), default=0),
        has_graphics=bool(programs),
    )


def vulkan_header(demands: Iterable[Demands]) -> VulkanHeader:
    all_needs, *amounts = zip(Demands(), *demands, strict=True)
    sets, bindings, spec_constants, stages, inputs, has_graphics = map(max, amounts)
    needs = frozenset().union(*all_needs)
    extensions: dict[str, str] = {}
    for target, each in needs:
        version = each.vulkan_version or target.removeprefix("vulkan")
        extensions |= {name: min(version, extensions.get(name, version)) for name in each.extensions}
    features = {feature for _, each in needs for feature in each.features}
    structs = {_member(struct): struct for struct in feature_structs(features, extensions)}
    older = {_member(struct): struct for struct in feature_structs(features, extensions, has_1_2=False)}
    return VulkanHeader(
        dict(sorted(extensions.items())) | {_PORTABILITY_SUBSET: "1.0"},
        sorted({name for _, each in needs for name in each.properties}.intersection(FLOAT_PROPERTIES)),
        any("descriptorHeap" in each.features for _, each in needs),
        structs | older,
        older.keys() - structs.keys(),
        sets,
        bindings,
        spec_constants + len("xyz"),
        stages,
        inputs,
        has_graphics,
    )


def _member(struct: FeatureStruct) -> str:
    if struct.name == BASE:
        return "chain.features"
    return "vk_" + feature_enumerator(struct.name.removeprefix("VkPhysicalDevice")).lower().lstrip("_")
