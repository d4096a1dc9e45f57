"""Regenerates vkgen/spirv/capabilities.json from Khronos's registries.

Usage: python scripts/update_capabilities.py PATH/spirv.core.grammar.json
Needs PyPI's `vulkan-object`; the grammar comes with the SPIR-V headers.
"""

import json
import sys
from pathlib import Path

from vulkan_object import get_vulkan_object

TABLE = Path(__file__).parent.parent / "vkgen/spirv/capabilities.json"
# The registry names only the Vulkan 1.2 struct for these, though their own structs are core in 1.1.
CORE_IN_1_1 = {"shaderDrawParameters"}


def capability_entry(capability) -> dict:
    features: dict[str, str | None] = {}
    entry: dict = {"name": capability.name}
    for way in capability.enable:
        if way.feature:
            extensions = [name for name in way.requires.split(",") if not name.startswith("VK_VERSION")]
            if extensions and way.feature not in CORE_IN_1_1:
                features[way.feature] = features.get(way.feature) or extensions[0]
            else:
                features.setdefault(way.feature, None)
    first = capability.enable[0]
    if features and first.feature:
        entry["features"] = features
    elif first.member == "subgroupSupportedOperations":
        entry["subgroup"] = first.value.removeprefix("VK_SUBGROUP_FEATURE_").removesuffix("_BIT").lower()
    elif extension := next((way.extension for way in capability.enable if way.extension), None):
        entry["extension"] = extension
    return entry


def main(grammar_path: str) -> None:
    grammar = json.loads(Path(grammar_path).read_text(encoding="utf-8"))
    kind = next(kind for kind in grammar["operand_kinds"] if kind["kind"] == "Capability")
    numbers = {
        name: each["value"] for each in kind["enumerants"] for name in [each["enumerant"], *each.get("aliases", [])]
    }
    vulkan = get_vulkan_object()
    capabilities = {
        numbers[each.name]: capability_entry(each) for each in vulkan.spirv if each.capability and each.name in numbers
    }
    table = {
        "capabilities": {number: entry for number, entry in sorted(capabilities.items()) if len(entry) > 1},
        "spirv_extensions": {
            each.name: extension
            for each in sorted(vulkan.spirv, key=lambda each: each.name)
            if each.extension and (extension := next((way.extension for way in each.enable if way.extension), None))
        },
        "core_versions": {
            name: extension.promotedTo.removeprefix("VK_VERSION_").replace("_", ".")
            for name, extension in sorted(vulkan.extensions.items())
            if (extension.promotedTo or "").startswith("VK_VERSION_")
        },
    }
    sections = [
        f'"{title}": {{\n' + ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in rows.items()) + "\n}"
        for title, rows in table.items()
    ]
    TABLE.write_text("{" + ",\n".join(sections) + "}\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
