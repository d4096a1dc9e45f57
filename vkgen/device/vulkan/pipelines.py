"""Compute pipelines and their layouts, each made once."""

from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from vkgen.device.vulkan.api import vk
from vkgen.device.vulkan.shaders import Dispatch, Shader, Specialization


@dataclass(frozen=True)
class Layout:
    handle: Any
    sets: list[Any]


class Pipelines:
    def __init__(self, device: Any, flags: int = 0) -> None:
        self._device, self._flags = device, flags
        self._scope = ExitStack()
        self._layouts: dict[object, Layout] = {}
        self._modules: dict[Shader, Any] = {}
        self._pipelines: dict[object, Any] = {}

    def close(self) -> None:
        self._scope.close()

    def layout(self, shader: Shader) -> Layout:
        key = shader.bindings, shader.push_size
        if key not in self._layouts:
            self._layouts[key] = self._new_layout(shader)
        return self._layouts[key]

    def pipeline(self, dispatch: Dispatch) -> Any:
        return self.specialized(dispatch.shader, dispatch.spec)

    def specialized(self, shader: Shader, spec: Specialization) -> Any:
        key = shader, spec
        if key not in self._pipelines:
            self._pipelines[key] = self._new_pipeline(*key)
        return self._pipelines[key]

    def _module(self, shader: Shader) -> Any:
        if shader not in self._modules:
            create_info = vk.VkShaderModuleCreateInfo(codeSize=len(shader.spirv), pCode=shader.spirv)
            module = vk.vkCreateShaderModule(self._device, create_info, None)
            self._modules[shader] = self._own(module, vk.vkDestroyShaderModule)
        return self._modules[shader]

    def _new_layout(self, shader: Shader) -> Layout:
        set_count = max((binding.set + 1 for binding in shader.bindings), default=0)
        sets = [self._new_set_layout(shader, number) for number in range(set_count)]
        push_range = vk.VkPushConstantRange(stageFlags=vk.VK_SHADER_STAGE_COMPUTE_BIT, size=shader.push_size)
        create_info = vk.VkPipelineLayoutCreateInfo(
            pSetLayouts=sets, pPushConstantRanges=[push_range] if shader.push_size else None
        )
        handle = vk.vkCreatePipelineLayout(self._device, create_info, None)
        return Layout(self._own(handle, vk.vkDestroyPipelineLayout), sets)

    def _new_set_layout(self, shader: Shader, number: int) -> Any:
        bindings = [
            vk.VkDescriptorSetLayoutBinding(each.binding, each.descriptor, each.count, vk.VK_SHADER_STAGE_COMPUTE_BIT)
            for each in shader.bindings
            if each.set == number
        ]
        create_info = vk.VkDescriptorSetLayoutCreateInfo(pBindings=bindings)
        handle = vk.vkCreateDescriptorSetLayout(self._device, create_info, None)
        return self._own(handle, vk.vkDestroyDescriptorSetLayout)

    def _new_pipeline(self, shader: Shader, spec: Specialization) -> Any:
        entries, data = [], b""
        for constant, value in spec:
            entries.append(vk.VkSpecializationMapEntry(constantID=constant, offset=len(data), size=len(value)))
            data += value
        values = vk.ffi.from_buffer(data)
        specialization = vk.VkSpecializationInfo(pMapEntries=entries, dataSize=len(data), pData=values)
        stage = vk.VkPipelineShaderStageCreateInfo(
            stage=vk.VK_SHADER_STAGE_COMPUTE_BIT,
            module=self._module(shader),
            pName=shader.entry_point,
            pSpecializationInfo=specialization if spec else None,
        )
        create_info = vk.VkComputePipelineCreateInfo(flags=self._flags, stage=stage, layout=self.layout(shader).handle)
        pipelines = vk.vkCreateComputePipelines(self._device, None, 1, [create_info], None)
        return self._own(pipelines[0], vk.vkDestroyPipeline)

    def _own(self, handle: Any, destroy: Any) -> Any:
        self._scope.callback(destroy, self._device, handle, None)
        return handle
