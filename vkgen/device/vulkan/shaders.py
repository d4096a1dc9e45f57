"""A shader and one launch of it, as plain values."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import IntEnum

Specialization = tuple[tuple[int, bytes], ...]  # (constant id, value)


class Descriptor(IntEnum):
    """The values of VkDescriptorType that vkgen can bind."""

    COMBINED_IMAGE_SAMPLER = 1
    SAMPLED_IMAGE = 2
    STORAGE_IMAGE = 3
    UNIFORM_BUFFER = 6
    STORAGE_BUFFER = 7


@dataclass(frozen=True)
class Slot:
    """Where a shader takes a buffer or an image."""

    name: str
    set: int
    binding: int
    descriptor: int  # a VkDescriptorType
    written: bool
    count: int = 1

    @property
    def is_buffer(self) -> bool:
        return self.descriptor in (Descriptor.UNIFORM_BUFFER, Descriptor.STORAGE_BUFFER)


@dataclass(frozen=True, eq=False)
class Shader:
    name: str
    spirv: bytes = field(repr=False)
    entry_point: str
    bindings: tuple[Slot, ...]
    push_size: int
    local_size: tuple[int, ...]
    local_size_ids: tuple[int, ...]  # -1 where it is fixed


@dataclass(frozen=True)
class Dispatch:
    shader: Shader
    operands: tuple[Hashable, ...]  # for each binding, the key of a job's resource
    push: bytes
    spec: Specialization
    groups: tuple[int, ...]
    barrier: bool = False  # it reads what the dispatch before it wrote

    @property
    def local_size(self) -> tuple[int, ...]:
        given = {constant: int.from_bytes(value, "little") for constant, value in self.spec}
        return tuple(map(given.get, self.shader.local_size_ids, self.shader.local_size))
