"""What goes to a compiler worker. A build with nothing to do imports it, so it imports little."""

from collections.abc import Callable
from typing import Any, NamedTuple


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
    allocator: str | None = None  # a library to preload


class CompileError(Exception):
    """`step` is "load", "compile", "optimize", "validate", "reflect" or "crash"; `log` is the tool's own text."""

    def __init__(self, step: str, log: str) -> None:
        super().__init__(step, log)
        self.step = step
        self.log = log
