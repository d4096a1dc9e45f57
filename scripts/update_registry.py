"""Regenerates vkgen/spirv/registry.json and vkgen/emit/feature_structs.json.

Usage: python scripts/update_registry.py vk.xml spirv.core.grammar.json
The files come with Khronos's Vulkan and SPIR-V headers, which must be no older than the pinned compiler.
"""

import ast
import json
import re
import sys
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from vkgen.spirv.requirements import BROUGHT_FEATURES
from vkgen.spirv.usage import FEATURES

PACKAGE = Path(__file__).parent.parent / "vkgen"
# SPV_AMD_shader_ballot needs this capability, which the registry leaves out.
UNLISTED_CAPABILITIES = {"Groups": [{"extension": "VK_AMD_shader_ballot"}]}


def version_of(name: str | None) -> str | None:
    return name[-3:].replace("_", ".") if re.fullmatch(r"VK_VERSION_1_\d", name or "") else None


class Registry:
    def __init__(self, path: str) -> None:
        self.root = ElementTree.parse(path)
        self.extensions = {
            each.get("name"): each
            for each in self.root.iterfind("extensions/extension")
            if "vulkan" in each.get("supported").split(",")
        }
        self.types = {each.get("name"): each for each in self.root.iterfind("types/type[@category='struct']")}
        self.structs = {
            name: self._struct(name, struct)
            for name, struct in sorted(self.types.items())
            if re.fullmatch(r"VkPhysicalDevice\w*Features[A-Z]*", name) and len(struct)
        }

    def _struct(self, name: str, struct: Element) -> dict:
        def names(owner: Element) -> list[str]:
            return [each.get("name") for each in owner.iterfind("require/type")]

        spellings = {name, *(alias for alias, each in self.types.items() if each.get("alias") == name)}
        versions = [each for each in self.root.iterfind("feature") if "vulkan" in each.get("api").split(",")]
        extensions = [key for key, each in self.extensions.items() if spellings.intersection(names(each))]
        return {
            "type": struct.find("member").get("values"),
            "version": next((each.get("number") for each in versions if name in names(each)), None),
            # First comes the extension that gives the struct its name.
            "extensions": sorted(extensions, key=lambda key: name not in names(self.extensions[key])),
            "features": [member.text for member in struct.iterfind("member/name")],
        }

    def ways(self, owner: Element) -> list[dict]:
        """Each way to allow a SPIR-V capability or extension, the usual one first. An empty way needs nothing."""
        ways: list[dict] = []
        for enable in owner:
            if enable.get("version") == "VK_VERSION_1_0":
                return [{}]
            needed = (enable.get("extension") or enable.get("requires") or "").split(",")
            way = {"feature": enable.get("feature"), "extension": next(filter(self.extensions.get, needed), None)}
            if enable.get("member") == "subgroupSupportedOperations" and not way["extension"]:
                way["subgroup"] = enable.get("value").removeprefix("VK_SUBGROUP_FEATURE_").removesuffix("_BIT").lower()
            ways.append({key: value for key, value in way.items() if value})
        # A core feature that an extension brings too is listed twice.
        twice = [{"feature": way.get("feature")} for way in ways if "extension" in way]
        return [way for at, way in enumerate(ways) if way and way not in twice and way not in ways[:at]]

    def core_version(self, extension: str) -> str | None:
        for capability in self.root.iterfind("spirvcapabilities/spirvcapability"):
            if capability[0].get("extension") == extension and all(way.get("extension") for way in capability):
                return None  # no version allows this capability, so the extension must still be enabled
        return version_of(self.extensions[extension].get("promotedto"))

    def dependencies(self, extension: str) -> list[str]:
        """The versions and extensions that it needs on the oldest device that can have it."""

        def choose(node: ast.expr) -> list[str]:
            if isinstance(node, ast.Name):
                return [node.id]
            if isinstance(node, ast.BinOp):
                return choose(node.left) + choose(node.right)
            # Of alternatives, extensions that became core serve every version.
            return min(map(choose, node.elts), key=lambda names: (is_version(names), not all(map(is_core, names))))

        def is_version(names: list[str]) -> bool:
            return all(map(version_of, names))

        def is_core(name: str) -> bool:
            return bool(version_of(name) or self.core_version(name))

        depends = self.extensions[extension].get("depends")
        return choose(ast.parse(depends, mode="eval").body) if depends else []

    def extension(self, name: str) -> dict:
        dependencies = self.dependencies(name)
        mandatory = [each.get("name") for each in self.extensions[name].iterfind("require/feature")]
        namesake = "".join(name.lower().split("_")[2:])
        row = {
            "core": self.core_version(name),
            "version": max(filter(None, map(version_of, dependencies)), default=None),
            "depends": [
                each for each in dependencies if not version_of(each) and self.extensions[each].get("type") == "device"
            ],
            "feature": next((each for each in mandatory if each.lower() == namesake), None),
        }
        return {key: value for key, value in row.items() if value}

    def source(self, feature: str) -> str | None:
        """The extension that brings a feature."""
        found = [name for row in self.structs.values() if feature in row["features"] for name in row["extensions"]]
        return min(found, key=lambda name: not name.startswith("VK_KHR"), default=None)


def rows(table: dict) -> str:
    return ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in table.items())


def main(registry_path: str, grammar_path: str) -> None:
    registry, grammar = Registry(registry_path), json.loads(Path(grammar_path).read_bytes())
    ways = UNLISTED_CAPABILITIES | {
        each.get("name"): registry.ways(each) for each in registry.root.iterfind("spirvcapabilities/spirvcapability")
    }
    (known,) = (kind["enumerants"] for kind in grammar["operand_kinds"] if kind["kind"] == "Capability")
    capabilities = {
        each["value"]: {"name": each["enumerant"], "ways": ways[name]}
        for each in known
        for name in (each["enumerant"], *each.get("aliases", ()))
        if name in ways
    }
    spirv_extensions = {
        each.get("name"): registry.ways(each) for each in registry.root.iterfind("spirvextensions/spirvextension")
    }
    every_way = [way for each in (*ways.values(), *spirv_extensions.values()) for way in each]
    names = {*FEATURES, *(name for names in BROUGHT_FEATURES.values() for name in names)}
    features = {name: registry.source(name) for name in names}
    features |= {way["feature"]: way.get("extension") for way in reversed(every_way) if "feature" in way}

    extensions: dict[str, dict] = {}
    waiting = [way.get("extension") for way in every_way] + list(features.values())
    for name in waiting:
        if name and name not in extensions:
            extensions[name] = registry.extension(name)
            waiting += extensions[name].get("depends", [])
    features = {row["feature"]: name for name, row in extensions.items() if "feature" in row} | features
    tables = {
        "capabilities": capabilities,
        "spirv_extensions": dict(sorted(spirv_extensions.items())),
        "extensions": dict(sorted(extensions.items())),
        "features": dict(sorted(features.items())),
    }
    sections = (f'"{title}": {{\n{rows(table)}\n}}' for title, table in tables.items())
    (PACKAGE / "spirv/registry.json").write_text("{" + ",\n".join(sections) + "}\n", encoding="utf-8")

    structs = {
        name: row | {"features": held}
        for name, row in registry.structs.items()
        if (held := [feature for feature in row["features"] if feature in features])
    }
    assert {feature for row in structs.values() for feature in row["features"]} == features.keys()
    (PACKAGE / "emit/feature_structs.json").write_text(f"{{\n{rows(structs)}\n}}\n", encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
