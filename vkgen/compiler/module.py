"""What comes back from a compiler worker."""

import functools
import json
from typing import NamedTuple, Self

from vkgen.spirv.interface import Block, Interface, to_json
from vkgen.spirv.requirements import Requirements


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
        return json.dumps(to_json((self.interface, self.requirements, self.caveats))).encode() + b"\n" + self.spirv

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        description, _, spirv = packed.partition(b"\n")
        return cls(spirv, *_parse_description(description))


@functools.lru_cache(maxsize=4096)  # most of a family's modules have the same one
def _parse_description(description: bytes) -> tuple[Interface, Requirements, tuple[tuple[str, str], ...]]:
    interface, requirements, caveats = json.loads(description)
    return Interface.from_json(interface), Requirements.from_json(requirements), tuple(map(tuple, caveats))


class Compiled(NamedTuple):
    module: Module
    warnings: str  # the compiler's log
