"""The compute variants of an output folder, and the pipelines to build of each."""

import struct
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from vkgen.device.vulkan.shaders import Dispatch, Shader, Slot, Specialization
from vkgen.project.settings import api_version
from vkgen.review.diff.snapshot import Built
from vkgen.spirv.formats import DESCRIPTOR_TYPES, SUBGROUP_OPERATIONS
from vkgen.spirv.requirements import core_version

if TYPE_CHECKING:
    from vkgen.device.vulkan.capabilities import Capabilities

_FORMATS = {"float": "<f", "int": "<i"}  # of a specialization constant; any other is shown as a uint


def needs(variants: Iterable[Built]) -> tuple[set[str], dict[str, int]]:
    """Their features, and their extensions with the version in which each became core."""
    requirements = {variant.needs for variant in variants}
    extensions = {name: api_version(core_version(name) or "0.0") for each in requirements for name in each.extensions}
    return {feature for each in requirements for feature in each.features}, extensions


def lacking(variant: Built, device: "Capabilities") -> list[str]:
    """What the variant needs and the device has not. Given such a module, a driver may crash."""
    features, extensions = needs([variant])
    version = variant.needs.vulkan_version or variant.target.removeprefix("vulkan")
    return [
        *[f"Vulkan {version}"] * (api_version(version) > device.api_version),
        *sorted(features - device.features),
        *sorted({*variant.needs.properties} - device.properties),
        *(n for n, core in extensions.items() if n not in device.extensions and not 0 < core <= device.api_version),
        *(
            f"subgroup {name}"
            for name in variant.needs.subgroup_operations
            if not device.subgroup_operations & SUBGROUP_OPERATIONS[name]
        ),
    ]


def unfit_defaults(variant: Built, device: "Capabilities") -> str | None:
    """The limit that the variant is past with its constants at their defaults, if any."""
    dispatch = Dispatch(shader_of(variant, b""), (), b"", (), (1, 1, 1))
    if (used := variant.interface.shared_memory) > (limit := device.limits["maxComputeSharedMemorySize"]):
        return f"{used} is past maxComputeSharedMemorySize, {limit}"
    return next(device.exceeded(dispatch), None)


def shader_of(variant: Built, spirv: bytes) -> Shader:
    interface = variant.interface
    bindings = (
        Slot(each.name, each.set, each.binding, DESCRIPTOR_TYPES[each.type], each.access != "read", each.count or 1)
        for each in interface.bindings
    )
    size_ids = tuple(-1 if constant is None else constant for constant in interface.local_size_ids)
    push_size = interface.push_constants.size
    return Shader(variant.name, spirv, "main", tuple(bindings), push_size, interface.local_size or (), size_ids)


def named(variant: Built, spec: Specialization) -> Mapping[str, int | float]:
    """The constants that the variant has, by their names."""
    interface = variant.interface
    sides = zip(interface.local_size_ids, "xyz", strict=False)
    known = {constant: (f"local_size_{side}", "uint") for constant, side in sides}
    known |= {constant.id: (constant.name, constant.type) for constant in interface.spec_constants}
    return {
        known[constant][0]: struct.unpack(_FORMATS.get(known[constant][1], "<I"), value)[0]
        for constant, value in spec
        if constant in known
    }
