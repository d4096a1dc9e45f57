"""The rules on what a shader asks of a device, against Vulkan's guarantees or one device's limits."""

import functools
import json
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from vkgen.errors import Location, fault
from vkgen.project.inputs import display
from vkgen.project.settings import api_version
from vkgen.spirv.interface import Binding, Interface

# From the table "Required Limits" of the Vulkan specification. Each side of a workgroup is a limit of its own here.
_GUARANTEED = {
    "maxPushConstantsSize": 128,
    "maxUniformBufferRange": 16384,
    "maxBoundDescriptorSets": 4,
    "maxPerStageDescriptorSamplers": 16,
    "maxPerStageDescriptorUniformBuffers": 12,
    "maxPerStageDescriptorStorageBuffers": 4,
    "maxPerStageDescriptorSampledImages": 16,
    "maxPerStageDescriptorStorageImages": 4,
    "maxPerStageDescriptorInputAttachments": 4,
    "maxComputeSharedMemorySize": 16384,
    "maxComputeWorkGroupInvocations": 128,
    "maxComputeWorkGroupSize[0]": 128,
    "maxComputeWorkGroupSize[1]": 128,
    "maxComputeWorkGroupSize[2]": 64,
    "maxTaskSharedMemorySize": 32768,
    "maxMeshSharedMemorySize": 28672,
    "maxTaskWorkGroupInvocations": 128,
    "maxMeshWorkGroupInvocations": 128,
}
_GUARANTEED_BY_1_4 = {
    "maxPushConstantsSize": 256,
    "maxUniformBufferRange": 65536,
    "maxBoundDescriptorSets": 7,
    "maxPerStageDescriptorUniformBuffers": 15,
    "maxComputeWorkGroupInvocations": 256,
    "maxComputeWorkGroupSize[0]": 256,
    "maxComputeWorkGroupSize[1]": 256,
}
_DESCRIPTORS = {
    "samplers": ("sampler", "combined_image_sampler"),
    "uniform buffers": ("uniform_buffer",),
    "storage buffers": ("storage_buffer",),
    "sampled images": ("sampled_image", "combined_image_sampler", "uniform_texel_buffer"),
    "storage images": ("storage_image", "storage_texel_buffer"),
    "input attachments": ("input_attachment",),
}
_STAGE_WORDS = {"comp": "Compute", "task": "Task", "mesh": "Mesh"}


class Limits(NamedTuple):
    values: Mapping[str, int]
    source: str  # reads on with a number: "vulkan1.1 guarantees"


class Excess(NamedTuple):
    rule: str
    limit: str
    amount: int
    message: str
    declaration: str  # a pattern that finds the line to blame


@functools.cache
def guaranteed(target: str) -> Limits:
    raised = _GUARANTEED_BY_1_4 if api_version(target) >= api_version("1.4") else {}
    return Limits(_GUARANTEED | raised, f"{target} guarantees")


def read_device(path: Path) -> Limits:
    """From what `vulkaninfo --json` writes. Limits go by their names, wherever its version puts them."""
    values: dict[str, int] = {}
    names: list[str] = []

    def gather(found: dict[str, Any]) -> None:
        names.extend([str(found["deviceName"])] if "deviceName" in found else [])
        for key, value in found.items():
            sides = {f"{key}[{at}]": each for at, each in enumerate(value)} if isinstance(value, list) else {key: value}
            for name in sides.keys() & _GUARANTEED.keys():
                if not isinstance(sides[name], int):
                    raise fault(f"{name} must be an integer", Location(display(path)))
                values[name] = min(sides[name], values.get(name, sides[name]))

    advice = "`vulkaninfo --json` writes the file that --device takes"
    try:
        json.loads(path.read_bytes(), object_hook=gather)
    except (ValueError, RecursionError) as error:
        where = Location(display(path), getattr(error, "lineno", 0))
        raise fault(f"invalid JSON: {getattr(error, 'msg', error)}", where, advice) from None
    if not values:
        raise fault("this file holds no limits of a Vulkan device", Location(display(path)), advice)
    return Limits(_GUARANTEED | values, f"{names[0] if len(set(names)) == 1 else path.name} allows")


def check_limits(interface: Interface, stage: str, limits: Limits) -> Iterator[Excess]:
    """Sizes are taken with specialization constants at their defaults."""
    reported = set()
    for rule, limit, amount, what, declaration in _demands(interface, stage):
        most = limits.values.get(limit, amount)
        if amount > most and (rule, declaration) not in reported:
            reported.add((rule, declaration))
            yield Excess(rule, limit, amount, f"{what}; {limits.source} {most:,} ({limit})", declaration)


def _demands(interface: Interface, stage: str) -> Iterator[Excess]:
    size = interface.push_constants.size
    yield Excess(
        "push-constants", "maxPushConstantsSize", size, f"{size:,} bytes of push constants", r"\bpush_constant\b"
    )
    if interface.local_size and (word := _STAGE_WORDS.get(stage)):
        size, threads = interface.shared_memory, math.prod(interface.local_size)
        what = f"{size:,} bytes of shared memory"
        yield Excess("shared-memory", f"max{word}SharedMemorySize", size, what, r"\bshared\b(?!\s*[,)])")
        what, pattern = f"{threads:,} threads in a workgroup", r"\blocal_size_[xyz]"
        yield Excess("workgroup-size", f"max{word}WorkGroupInvocations", threads, what, pattern)
        for side, length in enumerate(interface.local_size):
            what = f"{length:,} threads along a workgroup's {'xyz'[side]}"
            yield Excess("workgroup-size", f"max{word}WorkGroupSize[{side}]", length, what, pattern)
    for kind, types in _DESCRIPTORS.items():
        if bindings := [binding for binding in interface.bindings if binding.type in types]:
            limit, count = f"maxPerStageDescriptor{kind.title().replace(' ', '')}", sum(each.count for each in bindings)
            yield Excess("bindings", limit, count, f"{count:,} {kind}", _declaration(bindings[-1]))
    for binding in interface.bindings:
        sets, pattern = binding.set + 1, _declaration(binding)
        yield Excess("bindings", "maxBoundDescriptorSets", sets, f"{sets:,} descriptor sets", pattern)
        if binding.type == "uniform_buffer" and (block := binding.block):
            what = f"{block.size:,} bytes in a uniform buffer"
            yield Excess("bindings", "maxUniformBufferRange", block.size, what, pattern)


def _declaration(binding: Binding) -> str:
    return rf"\b{re.escape(binding.name)}\b\s*([;\[{{]|$)"
