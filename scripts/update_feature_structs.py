"""Regenerates vkgen/emit/feature_structs.json from the vk.xml of the pinned Vulkan headers.

Run it after scripts/update_capabilities.py. For each struct that holds a feature that a shader can need, the table
gives its sType, the Vulkan version and the extensions that bring it, and those features.
"""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

from vkgen.compiler import toolchain
from vkgen.spirv.requirements import all_features

TABLE = Path(__file__).parent.parent / "vkgen/emit/feature_structs.json"


def main() -> None:
    registry = ElementTree.parse(toolchain.install("lavapipe") / "share/vulkan/registry/vk.xml")
    types = {each.get("name"): each for each in registry.iterfind("types/type[@category='struct']")}

    def required_by(owners: str, struct: str) -> list[ElementTree.Element]:
        return [
            owner
            for owner in registry.iterfind(owners)
            if "vulkan" in owner.get("api", owner.get("supported")).split(",")
            and any(
                struct in (each.get("name"), types.get(each.get("name"), each).get("alias"))
                for each in owner.iterfind("require/type")
            )
        ]

    rows, wanted = [], all_features()
    for name, struct in sorted(types.items()):
        features = [member.text for member in struct.iterfind("member/name") if member.text in wanted]
        if features and re.fullmatch(r"VkPhysicalDevice\w*Features[A-Z]*", name):
            row = {
                "type": struct.find("member").get("values"),
                "version": next((version.get("number") for version in required_by("feature", name)), None),
                "extensions": [extension.get("name") for extension in required_by("extensions/extension", name)],
                "features": features,
            }
            rows.append(f'"{name}": {json.dumps(row)}')
    TABLE.write_text("{" + ",\n ".join(rows) + "}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
