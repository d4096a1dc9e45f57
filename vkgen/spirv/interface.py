"""What a pipeline must supply to a module, as frozen values and in the manifest's JSON form."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from vkgen.spirv.steps import evaluate

Json = Mapping[str, Any]


class Member(NamedTuple):
    """One member of a block. Offsets, sizes and strides are in bytes."""

    name: str
    type: str  # as GLSL spells it, without array lengths
    offset: int  # from the start of the block or struct that holds it
    size: int
    array: tuple[int, ...] = ()  # lengths, outermost first; 0 for the one that a buffer's size decides
    array_stride: int = 0  # of the innermost array
    matrix_stride: int = 0
    row_major: bool = False
    members: tuple["Member", ...] = ()  # of a struct

    @classmethod
    def from_json(cls, json: Json) -> Self:
        members = tuple(map(cls.from_json, json.get("members", ())))
        return cls(**{**json, "array": tuple(json.get("array", ())), "members": members})


class Block(NamedTuple):
    size: int
    members: tuple[Member, ...]
    bank: int = 0  # of push constants, with GL_NV_push_constant_bank

    @classmethod
    def from_json(cls, json: Json) -> Self:
        return cls(json["size"], tuple(map(Member.from_json, json["members"])), json.get("bank", 0))


class Binding(NamedTuple):
    set: int
    binding: int
    name: str
    type: str  # the VkDescriptorType, as in "storage_image"
    access: str  # "read", "write" or "read_write"
    count: int  # type: ignore[assignment]  # descriptors; 0 for an array without a length
    dim: str | None = None
    format: str | None = None
    block: Block | None = None  # of a uniform or storage buffer
    other_blocks: tuple[Block, ...] = ()  # of its aliases
    input_attachment_index: int | None = None
    integer_texels: str | None = None  # "int" or "uint", of such an image that has no format

    @classmethod
    def from_json(cls, json: Json) -> Self:
        block = Block.from_json(json["block"]) if "block" in json else None
        return cls(
            **{**json, "block": block, "other_blocks": tuple(map(Block.from_json, json.get("other_blocks", ())))}
        )


class Varying(NamedTuple):
    """An input or an output of a graphics stage."""

    location: int
    name: str
    type: str  # as GLSL spells it, without array lengths
    array: tuple[int, ...] = ()
    per_vertex: bool = False  # the outermost array runs over vertices or primitives, and takes no locations
    component: int = 0
    blend_index: int = 0  # 1 for the second source of dual-source blending
    rate: str | None = None  # "patch" or "primitive", where it has one value for each of those
    members: tuple["Varying", ...] = ()  # of a struct or block, with the locations that they have in its first element

    @classmethod
    def from_json(cls, json: Json) -> Self:
        members = tuple(map(cls.from_json, json.get("members", ())))
        return cls(**{**json, "array": tuple(json.get("array", ())), "members": members})


class SpecConstant(NamedTuple):
    id: int
    name: str
    type: str
    default: bool | int | float | str  # JSON has no infinity or NaN: those are "inf", "-inf" and "nan"


class Interface(NamedTuple):
    bindings: tuple[Binding, ...]
    push_constants: Block
    spec_constants: tuple[SpecConstant, ...]  # of the local size, only those that have a name
    local_size: tuple[int, ...] | None  # None in a stage without workgroups
    local_size_ids: tuple[int | None, ...]
    shared_memory: int  # bytes, with specialization constants at their defaults
    shared_memory_steps: tuple[str, ...] = ()  # give those bytes, where they depend on specialization constants
    inputs: tuple[Varying, ...] | None = None  # None but in a graphics stage
    outputs: tuple[Varying, ...] | None = None
    other_push_constants: tuple[Block, ...] = ()  # in banks

    def shared_memory_at(self, constants: Mapping[int, int]) -> int:
        """Bytes, with these values of specialization constants, by id. Past any limit if a length divides by zero."""
        size = evaluate(self.shared_memory_steps, constants) if self.shared_memory_steps else self.shared_memory
        return (1 << 64) - 1 if size is None else size

    @classmethod
    def from_json(cls, json: Json) -> Self:
        def varyings(key: str) -> tuple[Varying, ...] | None:
            return tuple(map(Varying.from_json, json[key])) if key in json else None

        return cls(
            tuple(map(Binding.from_json, json["bindings"])),
            Block.from_json(json["push_constants"]),
            tuple(SpecConstant(**constant) for constant in json["spec_constants"]),
            json["local_size"] and tuple(json["local_size"]),
            tuple(json["local_size_ids"]),
            json["shared_memory"],
            tuple(json.get("shared_memory_steps", ())),
            varyings("inputs"),
            varyings("outputs"),
            tuple(map(Block.from_json, json.get("other_push_constants", ()))),
        )


def to_json(value: Any) -> Any:
    """Any of the values above as dicts and lists, leaving out fields that are at their defaults."""
    if hasattr(value, "_fields"):
        defaults = value._field_defaults
        fields = value._asdict().items()
        return {name: to_json(field) for name, field in fields if name not in defaults or field != defaults[name]}
    return [to_json(item) for item in value] if isinstance(value, tuple) else value
