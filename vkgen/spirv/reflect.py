"""Reads a module's interface. It takes the unoptimised module, since the optimiser drops names and unused bindings."""

import itertools
import math

from vkgen.spirv.constants import Constants
from vkgen.spirv.formats import IMAGE_FORMATS
from vkgen.spirv.grammar import BuiltIn, Decoration, ExecutionMode, Op, StorageClass
from vkgen.spirv.interface import Binding, Block, Interface, SpecConstant
from vkgen.spirv.layout import Layouts
from vkgen.spirv.reader import Binary, SpirvError, malformed_as_error
from vkgen.spirv.varyings import read_varyings

_DIMS = ("1d", "2d", "3d", "cube", "rect", "buffer", "subpass")
_FORMATS = (None, *IMAGE_FORMATS)
_OPAQUE_DESCRIPTORS = {
    Op.TypeSampler: "sampler",
    Op.TypeAccelerationStructureKHR: "acceleration_structure",
    Op.TypeTensorARM: "tensor",
}
# A texture and a sampler may be declared apart and fed by one combined descriptor.
_COMBINABLE = {"sampler", "sampled_image", "combined_image_sampler"}
_DECORATED_DESCRIPTORS = {
    Decoration.WeightTextureQCOM: "sample_weight_image",
    Decoration.BlockMatchTextureQCOM: "block_match_image",
}


def reflect(binary: Binary) -> Interface:
    constants, varying_constants = Constants(binary), Constants(binary, can_vary=True)
    layouts = Layouts(binary, constants)
    with malformed_as_error():
        push, *other_pushes = _push_constants(binary, layouts)
        local_size, local_size_ids = _local_size(binary, constants)
        shared_memory = layouts.shared_memory()
        return Interface(
            _bindings(binary, layouts),
            push,
            _spec_constants(binary, constants, layouts),
            local_size,
            local_size_ids,
            int(shared_memory),
            varying_constants.steps.leading_to(Layouts(binary, varying_constants).shared_memory()),
            read_varyings(binary, layouts, StorageClass.Input),
            read_varyings(binary, layouts, StorageClass.Output),
            tuple(other_pushes),
        )


def _push_constants(binary: Binary, layouts: Layouts) -> list[Block]:
    """First comes that of bank 0, which is the only one but with GL_NV_push_constant_bank."""
    blocks = []
    for variable, struct in binary.variables_in(StorageClass.PushConstant).items():
        block, start = layouts.block(struct), binary.decoration(variable, Decoration.MemberOffsetNV) or 0
        members = tuple(member._replace(offset=start + member.offset) for member in block.members)
        size = -(-(start + block.size) // 4) * 4  # a push range is a whole number of words
        blocks.append(Block(size, members, binary.decoration(variable, Decoration.BankNV) or 0))
    blocks.sort(key=lambda block: (block.bank, block.size))
    return blocks if blocks and not blocks[0].bank else [Block(0, ()), *blocks]


def _local_size(binary: Binary, constants: Constants) -> tuple[tuple[int, ...] | None, tuple[int | None, ...]]:
    # The built-in, where there is one, overrides the execution mode.
    parts = binary.execution_modes.get(ExecutionMode.LocalSizeId, [None])[0]
    for target, decorations in binary.decorations.items():
        if decorations.get(Decoration.BuiltIn) == BuiltIn.WorkgroupSize and isinstance(target, int):
            parts = (binary.constants[target][2] * 3)[:3]  # a replicated composite has one operand
    if parts is None:
        return binary.execution_modes.get(ExecutionMode.LocalSize, [None])[0], (None, None, None)
    return tuple(map(constants.value, parts)), tuple(binary.decoration(part, Decoration.SpecId) for part in parts)


def _spec_constants(binary: Binary, constants: Constants, layouts: Layouts) -> tuple[SpecConstant, ...]:
    found = {}
    for constant, (_, type_id, _) in binary.constants.items():
        spec_id = binary.decoration(constant, Decoration.SpecId)
        if spec_id is not None and (name := binary.name(constant)):  # those that `local_size_x_id` makes have none
            default, type_name = constants.value(constant), layouts.type_name(type_id)
            default = bool(default) if type_name == "bool" else default if math.isfinite(default) else str(default)
            found[spec_id] = SpecConstant(spec_id, name, type_name, default)
    return tuple(found[spec_id] for spec_id in sorted(found))


def _bindings(binary: Binary, layouts: Layouts) -> tuple[Binding, ...]:
    slots: dict[tuple[int, int], list[Binding]] = {}
    for variable in binary.variables:
        if binary.decoration(variable, Decoration.Binding) is not None:
            binding = _binding(binary, layouts, variable)
            slots.setdefault((binding.set, binding.binding), []).append(binding)
    return tuple(merge_aliases(slots[slot]) for slot in sorted(slots))


def merge_aliases(aliases: list[Binding]) -> Binding:
    """One binding that serves every declaration of a slot."""
    # glslang orders variables by first use; by name, an edit to the body cannot rename the binding.
    first, *others = aliases = sorted(aliases, key=lambda alias: (len(alias.name), alias.name))
    kinds, counts = {alias.type for alias in aliases}, [alias.count for alias in aliases]
    for one, other in itertools.combinations(aliases, 2) if len(kinds) > 1 else ():
        if one.type != other.type and not {one.type, other.type} <= _COMBINABLE:
            raise SpirvError(
                f"'{one.name}' ({one.type}) and '{other.name}' ({other.type}) "
                f"share set {one.set}, binding {one.binding}"
            )
    blocks = dict.fromkeys(block for alias in aliases for block in (alias.block, *alias.other_blocks) if block)
    return first._replace(
        type=first.type if len(kinds) == 1 else "combined_image_sampler",
        access=first.access if all(alias.access == first.access for alias in others) else "read_write",
        count=max(counts) if all(counts) else 0,
        dim=next((alias.dim for alias in aliases if alias.dim), None),
        format=next((alias.format for alias in aliases if alias.format), None),
        integer_texels=next((alias.integer_texels for alias in aliases if alias.dim), None),
        other_blocks=tuple(blocks)[1:],
    )


def descriptor_type(binary: Binary, type_id: int, storage_class: int) -> str:
    """The VkDescriptorType of a resource that is no array."""
    kind, operands = binary.types[type_id]
    if kind == Op.TypeStruct:
        is_storage = storage_class == StorageClass.StorageBuffer or binary.decoration(type_id, Decoration.BufferBlock)
        return "storage_buffer" if is_storage else "uniform_buffer"
    if kind in _OPAQUE_DESCRIPTORS:
        return _OPAQUE_DESCRIPTORS[kind]
    image = binary.types[operands[0]][1] if kind == Op.TypeSampledImage else operands
    dim, is_storage = _DIMS[image[1]], image[5] == 2
    if dim == "subpass":
        return "input_attachment"
    if dim == "buffer":
        return "storage_texel_buffer" if is_storage else "uniform_texel_buffer"
    return "storage_image" if is_storage else "sampled_image" if kind == Op.TypeImage else "combined_image_sampler"


def _binding(binary: Binary, layouts: Layouts, variable: int) -> Binding:
    pointer, storage_class = binary.variables[variable]
    decorations = binary.decorations[variable]
    type_id, lengths, _ = layouts.unwrap_arrays(binary.pointee(pointer))
    kind, operands = binary.types[type_id]
    members = [(type_id, index) for index in range(len(operands))] if kind == Op.TypeStruct else []

    def has(decoration: int) -> bool:
        return decoration in decorations or (
            bool(members) and all(binary.decoration(member, decoration) for member in members)
        )

    descriptor = descriptor_type(binary, type_id, storage_class)
    if kind == Op.TypeImage:
        descriptor = next((name for mark, name in _DECORATED_DESCRIPTORS.items() if mark in decorations), descriptor)
    can_write = descriptor.startswith(("storage", "tensor")) and not has(Decoration.NonWritable)
    binding = Binding(
        decorations.get(Decoration.DescriptorSet, 0),
        decorations[Decoration.Binding],
        # A block without an instance name goes by its only member, else by its block name.
        binary.name(variable) or binary.name(members[0] if len(members) == 1 else type_id),
        descriptor,
        "read" if not can_write else "write" if has(Decoration.NonReadable) else "read_write",
        math.prod(lengths),
        block=layouts.block(type_id) if members else None,
        input_attachment_index=decorations.get(Decoration.InputAttachmentIndex),
    )
    if kind not in (Op.TypeImage, Op.TypeSampledImage) or descriptor == "input_attachment":
        return binding
    image = binary.types[operands[0]][1] if kind == Op.TypeSampledImage else operands
    scalar, dim, _, arrayed, multisampled, _, image_format = image[:7]
    lacks_type = not _FORMATS[image_format] and binary.types[scalar][0] == Op.TypeInt
    return binding._replace(
        dim=_DIMS[dim] + "_ms" * bool(multisampled) + "_array" * bool(arrayed),
        format=_FORMATS[image_format],
        integer_texels=layouts.type_name(scalar) if lacks_type else None,
    )
