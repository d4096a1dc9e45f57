"""What a pipeline must supply to a module, as frozen values and in the manifest's JSON form."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

Json = Mapping[str, Any]


class Member(NamedTuple):
    """One member of a push-constant or uniform block. Offsets, sizes and strides are in bytes."""

    name: str
    type: str  # as GLSL spells it, without array lengths
    offset: int  # from the start of the block or struct that holds it
    size: int
    array: tuple[int, ...] = ()  # lengths, outermost first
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

    @classmethod
    def from_json(cls, json: Json) -> Self:
        return cls(json["size"], tuple(map(Member.from_json, json["members"])))


class Binding(NamedTuple):
    set: int
    binding: int
    name: str
    type: str  # the VkDescriptorType, as in "storage_image"
    access: str  # "read", "write" or "read_write"
    count: int  # type: ignore[assignment]  # descriptors; 0 for an array without a length
    dim: str | None = None
    format: str | None = None
    block: Block | None = None  # of a uniform buffer

    @classmethod
    def from_json(cls, json: Json) -> Self:
        return cls(**{**json, "block": Block.from_json(json["block"]) if "block" in json else None})


class SpecConstant(NamedTuple):
    id: int
    name: str
    type: str
    default: bool | int | float | str  # JSON has no infinity or NaN: those are "inf", "-inf" and "nan"


class Interface(NamedTuple):
    bindings: tuple[Binding, ...]
    push_constants: Block
    spec_constants: tuple[SpecConstant, ...]  # without those of the local size
    local_size: tuple[int, ...] | None  # None in a stage without workgroups
    local_size_ids: tuple[int | None, ...]
    shared_memory: int  # bytes, with specialization constants at their defaults

    @classmethod
    def from_json(cls, json: Json) -> Self:
        return cls(
            tuple(map(Binding.from_json, json["bindings"])),
            Block.from_json(json["push_constants"]),
            tuple(SpecConstant(**constant) for constant in json["spec_constants"]),
            json["local_size"] and tuple(json["local_size"]),
            tuple(json["local_size_ids"]),
            json["shared_memory"],
        )


def to_json(value: Any) -> Any:
    """Any of the values above as dicts and lists, leaving out fields that are at their defaults."""
    if hasattr(value, "_fields"):
        defaults = value._field_defaults
        fields = value._asdict().items()
        return {name: to_json(field) for name, field in fields if name not in defaults or field != defaults[name]}
    return [to_json(item) for item in value] if isinstance(value, tuple) else value
