"""The limits that shaders are held to: Vulkan's guarantees, a profile's, a device's or the project's own."""

import functools
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from vkgen.errors import Location, fault, suggest
from vkgen.project.inputs import display
from vkgen.project.settings import api_version
from vkgen.review.lint.limits import Limit, Limits
from vkgen.spec.lint_settings import Number
from vkgen.spec.model import Located
from vkgen.spec.project import Project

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
# From the profile VP_LUNARG_desktop_baseline_2026, in Khronos's Vulkan-Profiles.
_DESKTOP = {
    "maxPushConstantsSize": 256,
    "maxUniformBufferRange": 65536,
    "maxBoundDescriptorSets": 8,
    "maxPerStageDescriptorUniformBuffers": 31,
    "maxPerStageDescriptorStorageBuffers": 31,
    "maxPerStageDescriptorSampledImages": 200,
    "maxPerStageDescriptorStorageImages": 16,
    "maxPerStageDescriptorInputAttachments": 7,
    "maxComputeSharedMemorySize": 32768,
    "maxComputeWorkGroupInvocations": 1024,
    "maxComputeWorkGroupSize[0]": 1024,
    "maxComputeWorkGroupSize[1]": 1024,
}
_PROFILES = {"desktop": _DESKTOP, "vulkan1.4": _GUARANTEED_BY_1_4}


@functools.cache
def guaranteed(target: str) -> Limits:
    raised = _GUARANTEED_BY_1_4 if api_version(target) >= api_version("1.4") else {}
    return {name: Limit(most, f"{target} guarantees") for name, most in (_GUARANTEED | raised).items()}


def named_limits(entries: Iterable[Located | Number], project: Project) -> Limits:
    """Those of the `limits` keys."""
    limits: dict[str, Limit] = {}
    for entry in entries:
        if isinstance(entry, Number):
            if entry.name not in _GUARANTEED:
                raise fault(f"lint knows no limit '{entry.name}'{suggest(entry.name, _GUARANTEED)}", entry.location)
            limits[entry.name] = Limit(entry.value, f"{entry.location.file} allows")
        elif entry.text in _PROFILES:
            limits |= {name: Limit(most, f"'{entry.text}' allows") for name, most in _PROFILES[entry.text].items()}
        elif (text := project.inputs.read(path := project.root / entry.text, entry.location)) is not None:
            limits |= device_limits(path, text)
        else:
            raise fault(
                f"'{entry.text}' is neither a file nor a profile{suggest(entry.text, _PROFILES)}", entry.location
            )
    return limits


def device_limits(path: Path, content: str | bytes) -> Limits:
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

    advice = "`vulkaninfo --json` writes such a file"
    try:
        json.loads(content, object_hook=gather)
    except (ValueError, RecursionError) as error:
        where = Location(display(path), getattr(error, "lineno", 0))
        raise fault(f"invalid JSON: {getattr(error, 'msg', error)}", where, advice) from None
    if not values:
        raise fault("this file holds no limits of a Vulkan device", Location(display(path)), advice)
    source = f"{names[0] if len(set(names)) == 1 else path.name} allows"
    return {name: Limit(most, source) for name, most in values.items()}
