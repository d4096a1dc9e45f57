"""Launches a variant from manifest.json and its .spv file alone, with no code from vkgen.

    python launch.py ../custom-op/out activation_leaky_relu_f32 count=4 slope=0.5 t_in=-2,-1,1,2 t_out=0,0,0,0

Each NAME=VALUE gives a scalar push constant or a buffer of floats. Needs PyPI's `vulkan` and a Vulkan driver.
To stay short it takes the first device, binds set 0 only, and leaves cleaning up to the end of the process.
"""

import array
import ast
import hashlib
import json
import operator
import struct
import sys
from pathlib import Path

import vulkan as vk

COMPUTE = vk.VK_SHADER_STAGE_COMPUTE_BIT
BIND_POINT = vk.VK_PIPELINE_BIND_POINT_COMPUTE
MAPPABLE = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
PUSH_FORMATS = {"float": "f", "int": "i", "uint": "I"}
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.Mod: operator.mod,
}
FUNCTIONS = {"min": min, "max": max, "ceil_div": lambda a, b: -(-a // b)}


def evaluate(node, names):
    """A `grid` expression, which is also valid Python syntax."""
    match node:
        case ast.BinOp(left, op, right):
            return OPERATORS[type(op)](evaluate(left, names), evaluate(right, names))
        case ast.Call(ast.Name(function), arguments):
            return FUNCTIONS[function](*(evaluate(argument, names) for argument in arguments))
        case ast.Name(name):
            return names[name]
    return node.value


def open_device():
    application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 1, 0))
    instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
    physical = vk.vkEnumeratePhysicalDevices(instance)[0]
    families = vk.vkGetPhysicalDeviceQueueFamilyProperties(physical)
    family = next(index for index, each in enumerate(families) if each.queueFlags & vk.VK_QUEUE_COMPUTE_BIT)
    queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=family, pQueuePriorities=[1.0])
    return physical, vk.vkCreateDevice(physical, vk.VkDeviceCreateInfo(pQueueCreateInfos=[queue]), None), family


def descriptor_type(binding):
    return getattr(vk, f"VK_DESCRIPTOR_TYPE_{binding['type'].upper()}")


def create_pipeline(device, spirv, entry_point, interface):
    bindings = [
        vk.VkDescriptorSetLayoutBinding(binding["binding"], descriptor_type(binding), binding["count"], COMPUTE)
        for binding in interface["bindings"]
    ]
    set_layout = vk.vkCreateDescriptorSetLayout(device, vk.VkDescriptorSetLayoutCreateInfo(pBindings=bindings), None)
    push_size = interface["push_constants"]["size"]
    ranges = [vk.VkPushConstantRange(COMPUTE, 0, push_size)] if push_size else None
    layout_info = vk.VkPipelineLayoutCreateInfo(pSetLayouts=[set_layout], pPushConstantRanges=ranges)
    layout = vk.vkCreatePipelineLayout(device, layout_info, None)
    module = vk.vkCreateShaderModule(device, vk.VkShaderModuleCreateInfo(codeSize=len(spirv), pCode=spirv), None)
    stage = vk.VkPipelineShaderStageCreateInfo(stage=COMPUTE, module=module, pName=entry_point)
    pipeline_info = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
    return set_layout, layout, vk.vkCreateComputePipelines(device, None, 1, [pipeline_info], None)[0]


def create_buffer(physical, device, data):
    info = vk.VkBufferCreateInfo(size=len(data), usage=vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT)
    buffer = vk.vkCreateBuffer(device, info, None)
    needs = vk.vkGetBufferMemoryRequirements(device, buffer)
    properties = vk.vkGetPhysicalDeviceMemoryProperties(physical)
    memory_type = next(
        index
        for index in range(properties.memoryTypeCount)
        if needs.memoryTypeBits >> index & 1 and properties.memoryTypes[index].propertyFlags & MAPPABLE == MAPPABLE
    )
    allocate_info = vk.VkMemoryAllocateInfo(allocationSize=needs.size, memoryTypeIndex=memory_type)
    memory = vk.vkAllocateMemory(device, allocate_info, None)
    vk.vkBindBufferMemory(device, buffer, memory, 0)
    mapped = vk.vkMapMemory(device, memory, 0, len(data), 0)
    mapped[:] = data
    return vk.VkDescriptorBufferInfo(buffer, 0, len(data)), mapped


def bind_buffers(device, set_layout, bindings, buffers):
    sizes = [vk.VkDescriptorPoolSize(descriptor_type(binding), binding["count"]) for binding in bindings]
    pool = vk.vkCreateDescriptorPool(device, vk.VkDescriptorPoolCreateInfo(maxSets=1, pPoolSizes=sizes), None)
    allocate_info = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=[set_layout])
    descriptor_set = vk.vkAllocateDescriptorSets(device, allocate_info)[0]
    for binding, (buffer, _) in zip(bindings, buffers, strict=True):
        write = vk.VkWriteDescriptorSet(
            dstSet=descriptor_set,
            dstBinding=binding["binding"],
            descriptorCount=1,
            descriptorType=descriptor_type(binding),
            pBufferInfo=[buffer],
        )
        vk.vkUpdateDescriptorSets(device, 1, [write], 0, None)
    return descriptor_set


def dispatch(device, family, layout, pipeline, descriptor_set, push, groups):
    pool = vk.vkCreateCommandPool(device, vk.VkCommandPoolCreateInfo(queueFamilyIndex=family), None)
    allocate_info = vk.VkCommandBufferAllocateInfo(commandPool=pool, commandBufferCount=1)
    commands = vk.vkAllocateCommandBuffers(device, allocate_info)[0]
    vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
    vk.vkCmdBindPipeline(commands, BIND_POINT, pipeline)
    vk.vkCmdBindDescriptorSets(commands, BIND_POINT, layout, 0, 1, [descriptor_set], 0, None)
    if push:
        vk.vkCmdPushConstants(commands, layout, COMPUTE, 0, len(push), vk.ffi.from_buffer(push))
    vk.vkCmdDispatch(commands, *groups)
    to_host = vk.VkMemoryBarrier(srcAccessMask=vk.VK_ACCESS_SHADER_WRITE_BIT, dstAccessMask=vk.VK_ACCESS_HOST_READ_BIT)
    stages = vk.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, vk.VK_PIPELINE_STAGE_HOST_BIT
    vk.vkCmdPipelineBarrier(commands, *stages, 0, 1, [to_host], 0, None, 0, None)
    vk.vkEndCommandBuffer(commands)
    queue = vk.vkGetDeviceQueue(device, family, 0)
    vk.vkQueueSubmit(queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[commands])], None)
    vk.vkQueueWaitIdle(queue)


def main(out, name, *assignments):
    values = {key: json.loads(f"[{text}]") for key, text in (word.split("=") for word in assignments)}
    manifest = json.loads(Path(out, "manifest.json").read_bytes())
    variant = next(variant for variant in manifest["variants"] if variant["name"] == name)
    interface = manifest["interfaces"][variant["interface"]]
    spirv = Path(out, variant["spirv"]).read_bytes()
    if hashlib.sha256(spirv).hexdigest() != variant["sha256"]:
        sys.exit(f"{variant['spirv']} is not the file that the manifest describes")
    if needs := variant["features"] + variant["extensions"]:
        sys.exit(f"{name} needs {', '.join(needs)}, which this example does not enable")

    push = bytearray(interface["push_constants"]["size"])
    names = dict(zip(("local_size_x", "local_size_y", "local_size_z"), interface["local_size"], strict=True))
    for member in interface["push_constants"]["members"]:
        (names[member["name"]],) = values[member["name"]]
        struct.pack_into(PUSH_FORMATS[member["type"]], push, member["offset"], names[member["name"]])
    groups = [evaluate(ast.parse(rule, mode="eval").body, names) for rule in interface["grid"]]

    physical, device, family = open_device()
    set_layout, layout, pipeline = create_pipeline(device, spirv, variant["entry_point"], interface)
    bindings = interface["bindings"]
    buffers = [create_buffer(physical, device, bytes(array.array("f", values[each["name"]]))) for each in bindings]
    descriptor_set = bind_buffers(device, set_layout, bindings, buffers)
    dispatch(device, family, layout, pipeline, descriptor_set, push, [*groups, 1, 1][:3])
    for binding, (_, mapped) in zip(bindings, buffers, strict=True):
        if binding["access"] != "read":
            print(binding["name"], "=", array.array("f", mapped[:]).tolist())


if __name__ == "__main__":
    main(*sys.argv[1:])
