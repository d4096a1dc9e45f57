"""The features that Vulkan ties to an instruction, a scope, a type or a storage class, and not to a capability.

They are those of the specification's appendix "Vulkan Environment for SPIR-V", and of its chapter on shader interfaces.
"""

import functools
from collections.abc import Callable, Iterator

from vkgen.spirv.constants import Constants
from vkgen.spirv.grammar import BuiltIn, Decoration, ExecutionMode, LoopControl, Op, Scope, StorageClass, opcodes
from vkgen.spirv.interface import Interface
from vkgen.spirv.reader import Binary, Words
from vkgen.spirv.reflect import descriptor_type

# What the validator accepts only when told that the feature is on, the least common first.
VALIDATOR_FEATURES = (
    "maintenance9",
    "maintenance8",
    "workgroupMemoryExplicitLayoutScalarBlockLayout",
    "scalarBlockLayout",
    "uniformBufferStandardLayout",
)
_FLOAT_ATOMICS = [
    *(f"shader{place}Float{bits}Atomics" for place in ("Buffer", "Shared") for bits in (16, 32, 64)),
    "shaderImageFloat32Atomics",
]
# Those found here that no capability leads to. scripts/update_registry.py looks each one up.
FEATURES = (
    *VALIDATOR_FEATURES,
    *_FLOAT_ATOMICS,
    "cooperativeMatrixFlexibleDimensions",
    "cooperativeMatrixWorkgroupScope",
    "dynamicRenderingLocalRead",
    "fragmentStoresAndAtomics",
    "maintenance4",
    "primitiveFragmentShadingRateMeshShader",
    "shaderDeviceClock",
    "shaderSubgroupClock",
    "shaderSubgroupExtendedTypes",
    "shaderSubgroupRotateClustered",
    "shaderUniformBufferUnsizedArray",
    "shaderZeroInitializeWorkgroupMemory",
    "subgroupBroadcastDynamicId",
    "taskShader",
    "tileShadingFragmentStage",
    "vertexPipelineStoresAndAtomics",
)

_STORE_FEATURES = {"frag": "fragmentStoresAndAtomics"} | dict.fromkeys(
    ("vert", "tesc", "tese", "geom"), "vertexPipelineStoresAndAtomics"
)
_ATOMIC_KINDS = {Op.AtomicFAddEXT: "AtomicAdd", Op.AtomicFMinEXT: "AtomicMinMax", Op.AtomicFMaxEXT: "AtomicMinMax"}
_ATOMIC_PLACES = {
    StorageClass.Workgroup: "Shared",
    StorageClass.TaskPayloadWorkgroupEXT: "Shared",
    StorageClass.Image: "Image",
}
# The features for 8- and 16-bit elements in each storage class.
_NARROW_BUFFERS = {8: "storageBuffer8BitAccess", 16: "storageBuffer16BitAccess"}
_NARROW_STORAGE = {
    StorageClass.StorageBuffer: _NARROW_BUFFERS,
    StorageClass.PhysicalStorageBuffer: _NARROW_BUFFERS,
    StorageClass.ShaderRecordBufferKHR: _NARROW_BUFFERS,
    StorageClass.Uniform: {8: "uniformAndStorageBuffer8BitAccess", 16: "uniformAndStorageBuffer16BitAccess"},
    StorageClass.PushConstant: {8: "storagePushConstant8", 16: "storagePushConstant16"},
    StorageClass.Input: {16: "storageInputOutput16"},
    StorageClass.Output: {16: "storageInputOutput16"},
}
# How the features for indexing an array of descriptors name each type.
_INDEXED = {
    **dict.fromkeys(("sampler", "sampled_image", "combined_image_sampler"), "SampledImage"),
    "storage_image": "StorageImage",
    "uniform_texel_buffer": "UniformTexelBuffer",
    "storage_texel_buffer": "StorageTexelBuffer",
    "uniform_buffer": "UniformBuffer",
    "storage_buffer": "StorageBuffer",
    "input_attachment": "InputAttachment",
    "tensor": "StorageTensor",
}
_OPAQUE = (Op.TypeImage, Op.TypeSampler, Op.TypeSampledImage, Op.TypeTensorARM)


def used_features(shipped: Binary, interface: Interface, stage: str, version: str) -> Iterator[str]:
    yield from _of_interface(interface, stage)
    yield from _of_declarations(shipped, stage, version)
    yield from _narrow_storage(shipped)
    rules = _RULES
    if arrays := _descriptor_arrays(shipped):
        rules = rules | dict.fromkeys((Op.AccessChain, Op.InBoundsAccessChain), functools.partial(_indexing, arrays))
    for opcode, operands in shipped.instructions(rules):
        yield from rules[opcode](shipped, opcode, operands)


def _of_interface(interface: Interface, stage: str) -> Iterator[str]:
    if stage == "task":
        yield "taskShader"
    for binding in interface.bindings:
        if binding.access != "read" and stage in _STORE_FEATURES:
            yield _STORE_FEATURES[stage]
        if binding.type == "input_attachment" and binding.input_attachment_index is None:
            yield "dynamicRenderingLocalRead"
        if binding.type == "uniform_buffer" and binding.block and 0 in binding.block.members[-1].array:
            yield "shaderUniformBufferUnsizedArray"
        # A layout holds these even where the optimiser has dropped them.
        if binding.type in ("acceleration_structure", "tensor"):
            yield "tensors" if binding.type == "tensor" else "accelerationStructure"


def _of_declarations(binary: Binary, stage: str, version: str) -> Iterator[str]:
    if ExecutionMode.LocalSizeId in binary.execution_modes:
        yield "maintenance4"
    if stage == "frag" and "SPV_QCOM_tile_shading" in binary.extensions:
        yield "tileShadingFragmentStage"
    if any(each.get(Decoration.BuiltIn) == BuiltIn.PrimitiveShadingRateKHR for each in binary.decorations.values()):
        yield "primitiveFragmentShadingRateMeshShader" if stage == "mesh" else "primitiveFragmentShadingRate"
    for variable, type_id in binary.variables_in(StorageClass.UniformConstant).items() if version < "1.3" else ():
        element = binary.element(type_id)
        kind, image = binary.types[element]
        if kind == Op.TypeImage and not image[6] and descriptor_type(binary, element, 0).startswith("storage"):
            if not binary.decoration(variable, Decoration.NonWritable):
                yield "shaderStorageImageWriteWithoutFormat"
            if not binary.decoration(variable, Decoration.NonReadable):
                yield "shaderStorageImageReadWithoutFormat"


def _narrow_storage(binary: Binary) -> Iterator[str]:
    """glslang leaves out these capabilities for some types, such as bfloat16_t."""
    widths: dict[int, set[int]] = {}
    for type_id, (kind, operands) in binary.types.items():  # each comes after its parts
        if kind in (Op.TypeInt, Op.TypeFloat):
            widths[type_id] = {operands[0]}
        elif kind in (Op.TypeVector, Op.TypeMatrix, Op.TypeArray, Op.TypeRuntimeArray, Op.TypeStruct):
            parts = operands if kind == Op.TypeStruct else operands[:1]
            widths[type_id] = {width for part in parts for width in widths.get(part, ())}
    addresses = [
        (type_id, operands[0])
        for type_id, (kind, operands) in binary.types.items()
        if kind == Op.TypePointer and operands[0] == StorageClass.PhysicalStorageBuffer
    ]
    for pointer, storage_class in (*binary.variables.values(), *addresses):
        pointee = binary.pointee(pointer)
        if binary.decoration(binary.element(pointee), Decoration.BufferBlock):
            storage_class = StorageClass.StorageBuffer
        features = _NARROW_STORAGE.get(storage_class, {})
        yield from (features[width] for width in widths.get(pointee, ()) if width in features)


def _descriptor_arrays(binary: Binary) -> dict[int, str]:
    """Each type of pointer to an array of descriptors, with the descriptors' name in features."""
    found = {}
    for type_id, (kind, operands) in binary.types.items():
        if kind == Op.TypePointer and (element := binary.element(operands[1])) != operands[1]:
            is_buffer = operands[0] in (StorageClass.Uniform, StorageClass.StorageBuffer) and (
                binary.decoration(element, Decoration.Block) or binary.decoration(element, Decoration.BufferBlock)
            )
            if is_buffer or binary.types[element][0] in _OPAQUE:
                found[type_id] = _INDEXED[descriptor_type(binary, element, operands[0])]
    return found


def _indexing(arrays: dict[int, str], binary: Binary, _opcode: int, operands: Words) -> Iterator[str]:
    _, result, base, *indices = operands
    if (descriptors := arrays.get(binary.result_types[base])) and indices and indices[0] not in binary.constants:
        yield f"shader{descriptors}ArrayDynamicIndexing"
        if any(binary.decoration(each, Decoration.NonUniform) for each in (result, indices[0])):
            yield f"shader{descriptors}ArrayNonUniformIndexing"


def _scalar(binary: Binary, type_id: int) -> str:
    """As features spell it: "Float32"."""
    kind, operands = binary.types[type_id]
    if kind in (Op.TypeVector, Op.TypeVectorIdEXT):
        return _scalar(binary, operands[0])
    return {Op.TypeFloat: "Float", Op.TypeInt: "Int"}[kind] + str(operands[0]) if kind != Op.TypeBool else "Bool"


def _atomic(binary: Binary, opcode: int, operands: Words) -> Iterator[str]:
    is_store = opcode == Op.AtomicStore
    value_type = binary.result_types[operands[3]] if is_store else operands[0]
    storage_class = binary.types[binary.result_types[operands[0 if is_store else 2]]][1][0]
    if binary.types[value_type][0] == Op.TypeVector:
        yield "shaderFloat16VectorAtomics"
    elif (scalar := _scalar(binary, value_type)) != "Int32":
        yield f"shader{_ATOMIC_PLACES.get(storage_class, 'Buffer')}{scalar}{_ATOMIC_KINDS.get(opcode, 'Atomics')}"


def _subgroup(binary: Binary, opcode: int, operands: Words) -> Iterator[str]:
    value = {Op.GroupNonUniformAllEqual: 3, Op.GroupNonUniformPartitionEXT: 2}.get(opcode)
    type_id = binary.result_types[operands[value]] if value else operands[0]
    if _scalar(binary, type_id) not in ("Bool", "Int32", "Float32", "Float64"):
        yield "shaderSubgroupExtendedTypes"
    is_broadcast = opcode in (Op.GroupNonUniformBroadcast, Op.GroupNonUniformQuadBroadcast)
    if is_broadcast and operands[4] not in binary.constants:
        yield "subgroupBroadcastDynamicId"
    if opcode == Op.GroupNonUniformRotateKHR and len(operands) > 5:
        yield "shaderSubgroupRotateClustered"


def _clock(binary: Binary, _opcode: int, operands: Words) -> Iterator[str]:
    yield "shaderDeviceClock" if Constants(binary).value(operands[2]) == Scope.Device else "shaderSubgroupClock"


def _fused_multiply_add(binary: Binary, _opcode: int, operands: Words) -> Iterator[str]:
    yield f"shaderFma{_scalar(binary, operands[0])}"


def _cooperative_matrix(binary: Binary, _opcode: int, operands: Words) -> Iterator[str]:
    if Constants(binary).value(operands[2]) == Scope.Workgroup:
        yield "cooperativeMatrixWorkgroupScope"
        yield "cooperativeMatrixFlexibleDimensions"  # only these come with the size of the workgroup that they need


def _variable(_binary: Binary, _opcode: int, operands: Words) -> Iterator[str]:
    if operands[2] == StorageClass.Workgroup and len(operands) > 3:
        yield "shaderZeroInitializeWorkgroupMemory"


def _loop(_binary: Binary, _opcode: int, operands: Words) -> Iterator[str]:
    if operands[2] & LoopControl.MultipleWaitQueuesQCOM:  # glslang leaves out its capability
        yield "shaderMultipleWaitQueues"


_RULES: dict[int, Callable[[Binary, int, Words], Iterator[str]]] = {
    **dict.fromkeys(opcodes("Atomic") - opcodes("AtomicFlag"), _atomic),
    **dict.fromkeys(opcodes("GroupNonUniform"), _subgroup),
    Op.ReadClockKHR: _clock,
    Op.FmaKHR: _fused_multiply_add,
    Op.TypeCooperativeMatrixKHR: _cooperative_matrix,
    Op.Variable: _variable,
    Op.LoopMerge: _loop,
}
