"""The rules on what a shader asks of a device, against its limits."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from vkgen.review.lint.declarations import LOCAL_SIZE, Declared
from vkgen.spirv.interface import Binding, Interface

_DESCRIPTORS = {
    "samplers": ("sampler", "combined_image_sampler"),
    "uniform buffers": ("uniform_buffer",),
    "storage buffers": ("storage_buffer",),
    "sampled images": ("sampled_image", "combined_image_sampler", "uniform_texel_buffer"),
    "storage images": ("storage_image", "storage_texel_buffer"),
    "input attachments": ("input_attachment",),
}
_STAGE_WORDS = {"comp": "Compute", "task": "Task", "mesh": "Mesh"}


class Limit(NamedTuple):
    most: int
    source: str  # reads on with the number: "vulkan1.1 guarantees"


Limits = Mapping[str, Limit]
Specialization = Mapping[str, int]  # by a constant's name or id


class Excess(NamedTuple):
    rule: str
    limit: str
    amount: int
    message: str
    declared: Declared  # what to blame


def check_limits(
    interface: Interface, stage: str, limits: Limits, ways: Sequence[Specialization], largest_shared: str
) -> Iterator[Excess]:
    """Sizes are taken at the worst of the ways to specialize; with none, at the constants' defaults."""
    demands = [*(each for way in ways or [{}] for each in _workgroup_demands(interface, stage, way, largest_shared))]
    reported = set()
    for excess in [*sorted(demands, key=lambda each: -each.amount), *_demands(interface)]:
        limit = limits.get(excess.limit)
        if limit and excess.amount > limit.most and (excess.rule, excess.declared) not in reported:
            reported.add((excess.rule, excess.declared))
            yield excess._replace(message=f"{excess.message}; {limit.source} {limit.most:,} ({excess.limit})")


def given_constants(interface: Interface, way: Specialization) -> dict[int, tuple[str, int]]:
    """By id, the name and value of each that the shader has."""
    ids = {str(each): each for each in interface.local_size_ids if each is not None}
    ids |= {name: constant.id for constant in interface.spec_constants for name in (constant.name, str(constant.id))}
    return {ids[name]: (name, value) for name, value in way.items() if name in ids}


def _workgroup_demands(interface: Interface, stage: str, way: Specialization, largest_shared: str) -> Iterator[Excess]:
    if not interface.local_size or not (word := _STAGE_WORDS.get(stage)):
        return
    given = given_constants(interface, way)
    values = {spec_id: value for spec_id, (_, value) in given.items()}
    suffix = " with " + ", ".join(f"{name}={value}" for name, value in given.values()) if given else ""
    size, declared = interface.shared_memory_at(values), Declared(("shared",), largest_shared)
    yield Excess(
        "shared-memory", f"max{word}SharedMemorySize", size, f"{size:,} bytes of shared memory{suffix}", declared
    )

    sides = zip(interface.local_size, interface.local_size_ids, strict=True)
    lengths = [length if spec_id is None else values.get(spec_id, length) for length, spec_id in sides]
    what = f"{math.prod(lengths):,} threads in a workgroup{suffix}"
    yield Excess("workgroup-size", f"max{word}WorkGroupInvocations", math.prod(lengths), what, LOCAL_SIZE)
    for side, length in enumerate(lengths):
        what = f"{length:,} threads along a workgroup's {'xyz'[side]}{suffix}"
        yield Excess("workgroup-size", f"max{word}WorkGroupSize[{side}]", length, what, LOCAL_SIZE)


def _demands(interface: Interface) -> Iterator[Excess]:
    size, declared = interface.push_constants.size, Declared(("push_constant",))
    yield Excess("push-constants", "maxPushConstantsSize", size, f"{size:,} bytes of push constants", declared)
    for kind, types in _DESCRIPTORS.items():
        if bindings := [binding for binding in interface.bindings if binding.type in types]:
            limit, count = f"maxPerStageDescriptor{kind.title().replace(' ', '')}", sum(each.count for each in bindings)
            yield Excess("bindings", limit, count, f"{count:,} {kind}", _declaration(bindings[-1]))
    for binding in interface.bindings:
        sets, declared = binding.set + 1, _declaration(binding)
        yield Excess("bindings", "maxBoundDescriptorSets", sets, f"{sets:,} descriptor sets", declared)
        if binding.type == "uniform_buffer" and (block := binding.block):
            what = f"{block.size:,} bytes in a uniform buffer"
            yield Excess("bindings", "maxUniformBufferRange", block.size, what, declared)


def _declaration(binding: Binding) -> Declared:
    return Declared(("uniform", "buffer"), binding.name)
