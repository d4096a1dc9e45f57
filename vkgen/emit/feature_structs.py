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


def feature_structs(features: Collection[str], extensions: Collection[str]) -> list[FeatureStruct]:
    """Structs that may share a chain and hold these features, each cut down to the given features and extensions.

    A feature that is newer than the table is in none of them, and so counts as missing on every device.
    """
    table = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    own_structs = [name for name in table if not name.startswith("VkPhysicalDeviceVulkan1")]
    # Where vendors' structs share a feature's name, the extension in use decides.
    candidates = sorted(own_structs, key=lambda name: not set(table[name]["extensions"]) & set(extensions))
    # A few features have no struct of their own, and no chain may hold both theirs and those that it sums up.
    homeless = set(features).difference(*(table[name]["features"] for name in own_structs))
    if homeless.intersection(table[_VULKAN_1_2]["features"]):
        candidates.insert(0, _VULKAN_1_2)

    structs, left = [], set(features)
    for name in candidates:
        row = table[name]
        if held := [feature for feature in row["features"] if feature in left]:
            left.difference_update(held)
            used = [extension for extension in row["extensions"] if extension in extensions]
            structs.append(FeatureStruct(name, row["type"], row["version"], used, held))
    return structs
