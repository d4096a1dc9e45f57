"""What goes to a compiler worker, and what comes back."""

import functools
import json
from collections.abc import Callable
from typing import Any, NamedTuple, Self

from vkgen.spirv.interface import Block, Interface, to_json
from vkgen.spirv.requirements import Requirements


class Options(NamedTuple):
    stage: str
    target: str
    optimize: str
    debug: bool = False
    lenient: bool = False  # nothing is reflected, and what the optimiser or validator rejects is kept with a caveat
    search: tuple[str, ...] = ("",)  # folders for includes


class CompileJob(NamedTuple):
    key: str
    path: str  # what the compiler calls the source
    text: str
    includes: dict[str, str]  # by their paths under the include folder
    options: Options
    task: "Callable[[Any, CompileJob], object] | None" = None  # run in place of the usual steps, given the compiler


class Tools(NamedTuple):
    """The files that a worker compiles and validates with. Of each pair, one is set."""

    identity: str
    libshaderc: str | None
    glslc: str | None
    libspirv_tools: str | None
    spirv_val: str | None


class CompileError(Exception):
    """`step` is "load", "compile", "optimize", "validate", "reflect" or "crash"; `log` is the tool's own text."""

    def __init__(self, step: str, log: str) -> None:
        super().__init__(step, log)
        self.step = step
        self.log = log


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
