"""What comes back from a compiler worker."""

import functools
from typing import NamedTuple, Self

from vkgen.caching.store import as_bytes, from_bytes
from vkgen.spirv.interface import Block, Interface
from vkgen.spirv.requirements import Requirements

_description = functools.lru_cache(maxsize=4096)(from_bytes)  # most of a family's modules have the same one


class Module(NamedTuple):
    """SPIR-V that has passed the validator, unless it was compiled leniently."""

    spirv: bytes
    interface: Interface
    requirements: Requirements
    caveats: tuple[tuple[str, str], ...] = ()  # the step and the log of each CompileError that was put up with

    @classmethod
    def unreflected(cls, spirv: bytes, caveats: tuple[tuple[str, str], ...]) -> Self:
        return cls(spirv, Interface((), Block(0, ()), (), None, (), 0), Requirements((), (), ()), caveats)

    def pack(self) -> bytes:
        return as_bytes((self.spirv, as_bytes(self[1:])))

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        spirv, description = from_bytes(packed)
        return cls(spirv, *_description(description))


class Compiled(NamedTuple):
    module: Module
    warnings: str  # the compiler's log
