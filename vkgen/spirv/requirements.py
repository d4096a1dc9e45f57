"""The Vulkan features, extensions and subgroup operations that a module needs."""

import functools
import json
import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from vkgen.spirv.formats import SUBGROUP_OPERATIONS
from vkgen.spirv.interface import Interface
from vkgen.spirv.reader import Binary, ExecutionMode, Op, StorageClass, malformed_as_error

# Features that Vulkan ties to something other than a capability, and the extension that brings each.
_IMPLIED_FEATURES = {
    "fragmentStoresAndAtomics": None,
    "vertexPipelineStoresAndAtomics": None,
    "maintenance4": "VK_KHR_maintenance4",
    "meshShader": "VK_EXT_mesh_shader",
    "taskShader": "VK_EXT_mesh_shader",
    "scalarBlockLayout": "VK_EXT_scalar_block_layout",
    "shaderSubgroupExtendedTypes": "VK_KHR_shader_subgroup_extended_types",
    "uniformBufferStandardLayout": "VK_KHR_uniform_buffer_standard_layout",
}
_STORE_FEATURES = {"frag": "fragmentStoresAndAtomics"} | dict.fromkeys(
    ("vert", "tesc", "tese", "geom"), "vertexPipelineStoresAndAtomics"
)
_MESH_SHADING = 5283
_NARROW_OR_WIDE_TYPES = {9, 11, 22, 39}  # the capabilities Float16, Int64, Int16 and Int8
_SUBGROUP_OPCODES = range(333, 367)
_ALL_EQUAL = 336
_ATOMIC_STORE = 228
_ATOMIC_OPCODES = {*range(227, 243), 5614, 5615, 6035}
_NO_RESULT_OPCODES = {5, 6, 8, 62, 63, 71, 72, 99, 224, 225, 228, *range(246, 256)}


class Requirements(NamedTuple):
    features: tuple[str, ...]
    extensions: tuple[str, ...]  # those that are not core in the module's target
    subgroup_operations: tuple[str, ...]


@functools.cache
def _table() -> dict[str, dict[str, Any]]:
    with open(os.path.join(os.path.dirname(__file__), "capabilities.json"), encoding="utf-8") as file:
        table: dict[str, dict[str, Any]] = json.load(file)
    return table


def all_features() -> list[str]:
    """Every feature that a module can be found to need."""
    by_capability = (feature for entry in _table()["capabilities"].values() for feature in entry.get("features", ()))
    return sorted({*by_capability, *_IMPLIED_FEATURES})


def core_version(extension: str) -> str | None:
    """The Vulkan version, such as "1.2", that took the extension in."""
    return _table()["core_versions"].get(extension)


def requirements(
    shipped: Binary, interface: Interface, stage: str, target: str, layout_features: Iterable[str] = ()
) -> Requirements:
    table = _table()
    entries = [table["capabilities"].get(str(number), {}) for number in shipped.capabilities]
    operations = {entry.get("subgroup") for entry in entries}
    with malformed_as_error():
        implied = [*layout_features, *_implied_features(shipped, interface, stage, "basic" in operations)]
        features = {name: _IMPLIED_FEATURES[name] for name in implied}
        for entry in entries:
            features |= _choose(shipped, entry.get("features", {}))
    extensions = {
        *features.values(),
        *(entry.get("extension") for entry in entries),
        *map(table["spirv_extensions"].get, shipped.extensions),
    }
    version = target.removeprefix("vulkan")
    return Requirements(
        tuple(sorted(features)),
        tuple(sorted(name for name in extensions if name and (core_version(name) or "never") > version)),
        tuple(name for name in SUBGROUP_OPERATIONS if name in operations),
    )


def _implied_features(binary: Binary, interface: Interface, stage: str, has_subgroups: bool) -> Iterator[str]:
    if ExecutionMode.LOCAL_SIZE_ID in binary.execution_modes:
        yield "maintenance4"
    if _MESH_SHADING in binary.capabilities and stage in ("mesh", "task"):
        yield f"{stage}Shader"
    if stage in _STORE_FEATURES and any(binding.access != "read" for binding in interface.bindings):
        yield _STORE_FEATURES[stage]
    if has_subgroups and _NARROW_OR_WIDE_TYPES.intersection(binary.capabilities):
        types = _result_types(binary)
        if any(
            _scalar(binary, types[operands[3]] if opcode == _ALL_EQUAL else operands[0])
            not in ("Bool", "Int32", "Float32", "Float64")
            for opcode, operands in binary.instructions()
            if opcode in _SUBGROUP_OPCODES
        ):
            yield "shaderSubgroupExtendedTypes"


def _choose(binary: Binary, features: dict[str, str | None]) -> dict[str, str | None]:
    """Of the features that each allow a capability, those that the module's instructions call for."""
    if len(features) < 2:
        return features
    used = tuple(f"shader{target}" for target in _atomic_targets(binary))
    chosen = {name: extension for name, extension in features.items() if name.startswith(used)}
    return chosen or dict([next(iter(features.items()))])


def _atomic_targets(binary: Binary) -> Iterator[str]:
    """What each atomic instruction works on, as feature names spell it: "SharedFloat32"."""
    types = _result_types(binary)
    places = {StorageClass.WORKGROUP: "Shared", StorageClass.IMAGE: "Image"}
    for opcode, operands in binary.instructions():
        if opcode in _ATOMIC_OPCODES:
            storage_class, pointee = binary.types[types[operands[0 if opcode == _ATOMIC_STORE else 2]]][1]
            yield places.get(storage_class, "Buffer") + _scalar(binary, pointee)


def _result_types(binary: Binary) -> dict[int, int]:
    return {
        operands[1]: operands[0]
        for opcode, operands in binary.instructions()
        if opcode >= Op.TRUE and opcode not in _NO_RESULT_OPCODES and len(operands) > 1 and operands[0] in binary.types
    }


def _scalar(binary: Binary, type_id: int) -> str:
    kind, operands = binary.types[type_id]
    if kind == Op.VECTOR:
        return _scalar(binary, operands[0])
    return "Bool" if kind == Op.BOOL else f"{'Float' if kind == Op.FLOAT else 'Int'}{operands[0]}"
