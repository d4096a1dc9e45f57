"""Reads a module's interface. It takes the unoptimised module, since the optimiser drops names and unused bindings."""

import math

from vkgen.spirv.constants import Constants
from vkgen.spirv.formats import IMAGE_FORMATS
from vkgen.spirv.interface import Binding, Block, Interface, SpecConstant
from vkgen.spirv.layout import Layouts
from vkgen.spirv.reader import Binary, Decoration, ExecutionMode, Op, SpirvError, StorageClass, malformed_as_error

_DIMS = ("1d", "2d", "3d", "cube", "rect", "buffer", "subpass")
_FORMATS = (None, *IMAGE_FORMATS)
_WORKGROUP_SIZE = 25  # the built-in


def reflect(binary: Binary) -> Interface:
    constants = Constants(binary)
    layouts = Layouts(binary, constants)

    def types_in(storage_class: int) -> tuple[int, ...]:
        return tuple(binary.pointee(pointer) for pointer, found in binary.variables.values() if found == storage_class)

    with malformed_as_error():
        push = next(map(layouts.block, types_in(StorageClass.PUSH_CONSTANT)), Block(0, ()))
        local_size, local_size_ids = _local_size(binary, constants)
        return Interface(
            _bindings(binary, layouts),
            push._replace(size=-(-push.size // 4) * 4),  # a push range is a whole number of words
            _spec_constants(binary, constants, layouts, local_size_ids),
            local_size,
            local_size_ids,
            layouts.packed(types_in(StorageClass.WORKGROUP))[0],
        )


def _local_size(binary: Binary, constants: Constants) -> tuple[tuple[int, ...] | None, tuple[int | None, ...]]:
    # The built-in, where there is one, overrides the execution mode.
    parts = binary.execution_modes.get(ExecutionMode.LOCAL_SIZE_ID)
    for target, decorations in binary.decorations.items():
        if decorations.get(Decoration.BUILT_IN) == _WORKGROUP_SIZE and isinstance(target, int):
            parts = binary.constants[target][2]
    if parts is None:
        return binary.execution_modes.get(ExecutionMode.LOCAL_SIZE), (None, None, None)
    return tuple(map(constants.value, parts)), tuple(binary.decoration(part, Decoration.SPEC_ID) for part in parts)


def _spec_constants(
    binary: Binary, constants: Constants, layouts: Layouts, local_size_ids: tuple[int | None, ...]
) -> tuple[SpecConstant, ...]:
    found = {}
    for constant, (_, type_id, _) in binary.constants.items():
        spec_id = binary.decoration(constant, Decoration.SPEC_ID)
        if spec_id is not None and spec_id not in local_size_ids:
            default = constants.value(constant)
            default = default if math.isfinite(default) else str(default)
            found[spec_id] = SpecConstant(spec_id, binary.name(constant), layouts.type_name(type_id), default)
    return tuple(found[spec_id] for spec_id in sorted(found))


def _bindings(binary: Binary, layouts: Layouts) -> tuple[Binding, ...]:
    slots: dict[tuple[int, int], Binding] = {}
    for variable in binary.variables:
        if binary.decoration(variable, Decoration.BINDING) is None:
            continue
        binding = _binding(binary, layouts, variable)
        slot = binding.set, binding.binding
        slots[slot] = _merge_aliases(slots[slot], binding) if slot in slots else binding
    return tuple(slots[slot] for slot in sorted(slots))


def _merge_aliases(first: Binding, second: Binding) -> Binding:
    # A texture and a sampler may be declared apart and fed by one combined descriptor.
    kinds = {first.type, second.type}
    if len(kinds) > 1 and not kinds <= {"sampler", "sampled_image", "combined_image_sampler"}:
        raise SpirvError(
            f"'{first.name}' ({first.type}) and '{second.name}' ({second.type}) "
            f"share set {first.set}, binding {first.binding}"
        )
    # glslang orders variables by first use; by name, an edit to the body cannot rename the binding.
    return min(first, second, key=lambda alias: (len(alias.name), alias.name))._replace(
        type=first.type if len(kinds) == 1 else "combined_image_sampler",
        access=first.access if first.access == second.access else "read_write",
    )


def _binding(binary: Binary, layouts: Layouts, variable: int) -> Binding:
    pointer, storage_class = binary.variables[variable]
    decorations = binary.decorations[variable]
    type_id, lengths, _ = layouts.unwrap_arrays(binary.pointee(pointer))
    kind, operands = binary.types[type_id]
    members = [(type_id, index) for index in range(len(operands))] if kind == Op.STRUCT else []

    def has(decoration: int) -> bool:
        return decoration in decorations or (
            bool(members) and all(binary.decoration(member, decoration) for member in members)
        )

    declared_access = (
        "read" if has(Decoration.NON_WRITABLE) else "write" if has(Decoration.NON_READABLE) else "read_write"
    )
    # A block without an instance name goes by its only member, else by its block name.
    name = binary.name(variable) or binary.name(members[0] if len(members) == 1 else type_id)
    slot = decorations.get(Decoration.DESCRIPTOR_SET, 0), decorations[Decoration.BINDING]
    binding = Binding(*slot, name, "sampler", "read", math.prod(lengths))

    if kind == Op.STRUCT:
        if storage_class == StorageClass.STORAGE_BUFFER or binary.decoration(type_id, Decoration.BUFFER_BLOCK):
            return binding._replace(type="storage_buffer", access=declared_access)
        return binding._replace(type="uniform_buffer", block=layouts.block(type_id))
    if kind == Op.ACCELERATION_STRUCTURE:
        return binding._replace(type="acceleration_structure")
    if kind == Op.SAMPLER:
        return binding

    image = binary.types[operands[0]][1] if kind == Op.SAMPLED_IMAGE else operands
    _, dim_number, _, arrayed, multisampled, sampled, format_number = image[:7]
    dim, is_storage = _DIMS[dim_number], sampled == 2
    if dim == "subpass":
        return binding._replace(type="input_attachment")
    if dim == "buffer":
        descriptor = "storage_texel_buffer" if is_storage else "uniform_texel_buffer"
    else:
        descriptor = (
            "storage_image" if is_storage else "sampled_image" if kind == Op.IMAGE else "combined_image_sampler"
        )
    return binding._replace(
        type=descriptor,
        access=declared_access if is_storage else "read",
        dim=dim + "_ms" * bool(multisampled) + "_array" * bool(arrayed),
        format=_FORMATS[format_number],
    )
