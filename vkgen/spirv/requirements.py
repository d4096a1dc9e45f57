"""What a module needs of a device, by Khronos's registry."""

import functools
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self

from vkgen.spirv.formats import FLOAT_CONTROLS, FLOAT_PROPERTIES, SUBGROUP_OPERATIONS
from vkgen.spirv.grammar import ExecutionMode
from vkgen.spirv.interface import Interface, Json
from vkgen.spirv.reader import Binary, malformed_as_error
from vkgen.spirv.usage import used_features

# Features that are invalid, or of no use, without others.
BROUGHT_FEATURES = {
    "accelerationStructure": ["bufferDeviceAddress"],
    "descriptorHeap": ["bufferDeviceAddress"],
    "primitiveFragmentShadingRateMeshShader": ["primitiveFragmentShadingRate"],
    "variablePointers": ["variablePointersStorageBuffer"],
    # Enabled alone, it makes every other shader on the device invalid that has a plain atomicAdd or memoryBarrier.
    "vulkanMemoryModel": ["vulkanMemoryModelDeviceScope"],
}
# Starts the name of a need that no Vulkan extension is known to meet. It is listed as an extension that no device has.
UNKNOWN = "SPV_"

Way = Mapping[str, str]  # a feature, an extension or a subgroup operation, or both of the first two


class Requirements(NamedTuple):
    features: tuple[str, ...]
    extensions: tuple[str, ...]  # those that are not core in the module's target
    subgroup_operations: tuple[str, ...]
    properties: tuple[str, ...] = ()
    vulkan_version: str | None = None  # where an extension needs one above the module's target

    @classmethod
    def from_json(cls, json: Json) -> Self:
        features, extensions, operations = (tuple(json[key]) for key in cls._fields[:3])
        return cls(features, extensions, operations, tuple(json.get("properties", ())), json.get("vulkan_version"))


@functools.cache
def _registry() -> dict[str, dict[str, Any]]:
    with open(os.path.join(os.path.dirname(__file__), "registry.json"), encoding="utf-8") as file:
        tables: dict[str, dict[str, Any]] = json.load(file)
    return tables


def all_features() -> list[str]:
    """Every feature that a module can be found to need."""
    return list(_registry()["features"])


def core_version(extension: str) -> str | None:
    """The Vulkan version, such as "1.2", from which the extension need not be enabled."""
    version: str | None = _registry()["extensions"].get(extension, {}).get("core")
    return version


def requirements(
    shipped: Binary, interface: Interface, stage: str, target: str, validator_features: Iterable[str] = ()
) -> Requirements:
    registry, version = _registry(), target.removeprefix("vulkan")
    with malformed_as_error():
        used = {*validator_features, *used_features(shipped, interface, stage, version)}
        properties = list(_float_controls(shipped))
    unknown = [{"extension": name} for name in shipped.extensions if name not in registry["spirv_extensions"]]
    choices = [registry["spirv_extensions"].get(name) for name in shipped.extensions]
    named = {ways[0]["extension"] for ways in choices if ways}
    for number in shipped.capabilities:
        entry = registry["capabilities"].get(str(number))
        choices.append(entry["ways"] if entry else [{"extension": f"{UNKNOWN}capability_{number}"}])
    ways = [*unknown, *(_choose(each, used, named) for each in choices if each)]
    ways += [_way_to(feature, named) for feature in used]

    operations = {way["subgroup"] for way in ways if "subgroup" in way}
    if "quad" in operations and stage not in ("comp", "frag"):
        properties.append("quadOperationsInAllStages")
    features, extensions = _closure(ways, version)
    least = max([version, *(registry["extensions"].get(name, {}).get("version", "") for name in extensions)])
    if least > version:
        features, extensions = _closure(ways, least)
    return Requirements(
        tuple(sorted(features)),
        tuple(sorted(extensions)),
        tuple(name for name in SUBGROUP_OPERATIONS if name in operations),
        tuple(sorted(properties)),
        least if least > version else None,
    )


def _choose(ways: list[Way], used: set[str], named: set[str]) -> Way:
    """The way that the module's instructions take, else that of an extension which it names, else the usual one."""
    return min(ways, key=lambda way: (way.get("feature") not in used, way.get("extension") not in named))


def _way_to(feature: str, named: set[str]) -> Way:
    sources = _registry()["features"]
    if feature not in sources:
        return {"extension": f"{UNKNOWN}use_of_{feature}"}
    # NVIDIA's first extensions for ray tracing and mesh shaders bring what the later ones do.
    if feature == "accelerationStructure" and "VK_NV_ray_tracing" in named:
        return {}
    if feature == "taskShader" and "VK_NV_mesh_shader" in named:
        return {"feature": feature}
    return {"feature": feature, "extension": sources[feature]} if sources[feature] else {"feature": feature}


def _closure(ways: Iterable[Way], version: str) -> tuple[set[str], set[str]]:
    """The features and extensions of these ways, with all that they depend on, on a device of this version."""
    features: set[str] = set()
    extensions: set[str] = set()
    waiting = list(ways)
    while waiting:
        way = waiting.pop()
        if (feature := way.get("feature")) and feature not in features:
            features.add(feature)
            waiting += [_way_to(other, set()) for other in BROUGHT_FEATURES.get(feature, ())]
        if (name := way.get("extension")) and name not in extensions and (core_version(name) or "never") > version:
            extensions.add(name)
            row = _registry()["extensions"].get(name, {})
            waiting += [{"extension": other} for other in row.get("depends", ())]
            waiting += [{"feature": row["feature"]}] if "feature" in row else []
    return features, extensions


def _float_controls(binary: Binary) -> Iterator[str]:
    for control in FLOAT_CONTROLS:
        for (bits,) in binary.execution_modes.get(getattr(ExecutionMode, control), ()):
            if (name := f"shader{control}Float{bits}") in FLOAT_PROPERTIES:
                yield name
