"""Barriers, descriptor sets and dispatches, for a command buffer."""

from collections.abc import Mapping, Sequence
from typing import Any

from vkgen.device.vulkan.api import vk
from vkgen.device.vulkan.gpu import Gpu
from vkgen.device.vulkan.shaders import Dispatch, Shader

_COMPUTE = vk.VK_PIPELINE_BIND_POINT_COMPUTE

# The sides of a barrier, as (stage, access).
TRANSFER = vk.VK_PIPELINE_STAGE_TRANSFER_BIT, vk.VK_ACCESS_TRANSFER_READ_BIT | vk.VK_ACCESS_TRANSFER_WRITE_BIT
SHADER = (
    vk.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
    vk.VK_ACCESS_SHADER_READ_BIT | vk.VK_ACCESS_SHADER_WRITE_BIT | vk.VK_ACCESS_UNIFORM_READ_BIT,
)
DEVICE = TRANSFER[0] | SHADER[0], TRANSFER[1] | SHADER[1]
HOST = vk.VK_PIPELINE_STAGE_HOST_BIT, vk.VK_ACCESS_HOST_READ_BIT


def barrier(commands: Any, before: tuple[int, int], after: tuple[int, int]) -> None:
    memory = vk.VkMemoryBarrier(srcAccessMask=before[1], dstAccessMask=after[1])
    vk.vkCmdPipelineBarrier(commands, before[0], after[0], 0, 1, [memory], 0, None, 0, None)


def descriptor_sets(gpu: Gpu, pool: Any, shader: Shader, descriptors: Sequence[Mapping[str, Any]]) -> list[Any]:
    """`descriptors` has a resource's for each binding."""
    if not shader.bindings:
        return []
    allocate_info = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=gpu.pipelines.layout(shader).sets)
    sets = list(vk.vkAllocateDescriptorSets(gpu.handle, allocate_info))
    writes = [
        vk.VkWriteDescriptorSet(
            dstSet=sets[binding.set],
            dstBinding=binding.binding,
            descriptorCount=1,
            descriptorType=binding.descriptor,
            **descriptor,
        )
        for binding, descriptor in zip(shader.bindings, descriptors, strict=True)
    ]
    vk.vkUpdateDescriptorSets(gpu.handle, len(writes), writes, 0, None)
    return sets


def record(gpu: Gpu, commands: Any, dispatches: Sequence[Dispatch], all_sets: Sequence[list[Any]]) -> None:
    for dispatch, sets in zip(dispatches, all_sets, strict=True):
        layout = gpu.pipelines.layout(dispatch.shader).handle
        if dispatch.barrier:
            barrier(commands, SHADER, SHADER)
        vk.vkCmdBindPipeline(commands, _COMPUTE, gpu.pipelines.pipeline(dispatch))
        if sets:
            vk.vkCmdBindDescriptorSets(commands, _COMPUTE, layout, 0, len(sets), sets, 0, None)
        if dispatch.push:
            push = vk.ffi.from_buffer(dispatch.push)
            vk.vkCmdPushConstants(commands, layout, vk.VK_SHADER_STAGE_COMPUTE_BIT, 0, len(push), push)
        vk.vkCmdDispatch(commands, *dispatch.groups)
