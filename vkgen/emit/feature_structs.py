"""Which VkPhysicalDevice*Features struct holds each feature."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

BASE = "VkPhysicalDeviceFeatures"
_VULKAN_1_2 = "VkPhysicalDeviceVulkan12Features"


class FeatureStruct(NamedTuple):
    name: str
    type: str | None  # its sType; the base struct has none
    version: str | None  # in which it became core
    extensions: list[str]  # any of which brings it
    features: list[str]
    declared_by: str  # the macro of the Vulkan headers that have it


def feature_structs(
    features: Collection[str], extensions: Collection[str], has_1_2: bool = True
) -> list[FeatureStruct]:
    """Structs that may share a chain and hold these features, each cut down to the given features and extensions."""
    table = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    own_structs = [name for name in table if not name.startswith("VkPhysicalDeviceVulkan1")]
    # Where vendors' structs share a feature's name, the extensions in use decide.
    candidates = sorted(own_structs, key=lambda name: not (set(table[name]["extensions"]) & set(extensions)))
    candidates.sort(key=lambda name: not table[name]["version"])
    # A few features have no struct of their own, and no chain may hold both theirs and those that it sums up.
    homeless = set(features).difference(*(table[name]["features"] for name in own_structs))
    if has_1_2 and homeless.intersection(table[_VULKAN_1_2]["features"]):
        candidates.insert(0, _VULKAN_1_2)
        if "VK_EXT_shader_viewport_index_layer" in extensions:  # which may not be enabled beside that struct without
            features = {*features, "shaderOutputLayer", "shaderOutputViewportIndex"}

    structs, left, with_core_struct = [], set(features), set[str]()
    for name in candidates:
        row = table[name]
        used = [extension for extension in row["extensions"] if extension in extensions]
        wanted = set(features) - with_core_struct if used else left
        if held := [feature for feature in row["features"] if feature in wanted]:
            left.difference_update(held)
            with_core_struct.update(held if row["version"] else ())
            declared_by = f"VK_VERSION_{row['version'].replace('.', '_')}" if row["version"] else row["extensions"][0]
            structs.append(FeatureStruct(name, row["type"], row["version"], used, held, declared_by))
    return structs
