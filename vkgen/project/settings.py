"""A project's settings, and the words that they are made of."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # workers import this module, and pathlib would slow their start
    from pathlib import Path

    from vkgen.spec.lint_settings import LintSettings
    from vkgen.spec.model import Define, Located
    from vkgen.spec.outputs import Output

TARGETS = ("vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3", "vulkan1.4")
LEVELS = ("none", "size", "performance")
EMBEDDINGS = ("words", "packed")
PREFIX_PATTERN = r"[A-Za-z][A-Za-z0-9_]{0,39}"
PREFIX_RULE = "a C identifier that starts with a letter and has at most 40 characters"
MACRO_PATTERN = r"(?a)[A-Za-z_]\w*(\([\w, ]*\))?"


class Stage(NamedTuple):
    shaderc_kind: int
    vulkan_bit: int


STAGES = {
    "comp": Stage(2, 0x20),
    "vert": Stage(0, 0x1),
    "tesc": Stage(4, 0x2),
    "tese": Stage(5, 0x4),
    "geom": Stage(3, 0x8),
    "frag": Stage(1, 0x10),
    "task": Stage(26, 0x40),
    "mesh": Stage(27, 0x80),
    "rgen": Stage(14, 0x100),
    "rahit": Stage(15, 0x200),
    "rchit": Stage(16, 0x400),
    "rmiss": Stage(17, 0x800),
    "rint": Stage(18, 0x1000),
    "rcall": Stage(19, 0x2000),
}


def api_version(version: str) -> int:
    """VK_MAKE_API_VERSION of "1.2" or "vulkan1.2"."""
    major, minor = version.removeprefix("vulkan").split(".")
    return int(major) << 22 | int(minor) << 12


class Overrides(NamedTuple):
    """What the command line sets. It wins over `vkgen.yaml`."""

    prefix: str | None = None
    target: str | None = None
    optimize: str | None = None
    include_paths: tuple["Path", ...] = ()
    defines: tuple[tuple[str, str], ...] = ()
    compiler: str | None = None


class Settings(NamedTuple):
    prefix: str = "vkgen"
    target: str = "vulkan1.1"
    optimize: str = "performance"
    include_paths: tuple["Path", ...] = ()
    library: tuple[tuple[str, "Located | None"], ...] = ()  # shipped families, each with its filter
    defines: tuple["Define", ...] = ()
    prelude: tuple["Located", ...] = ()  # files that every shader includes first
    compiler: str | None = None  # for `has_extension`; only the command line and the environment name one
    lint: "LintSettings | None" = None
    embed: str = "words"
    outputs: tuple["Output", ...] = ()

    @property
    def is_packed(self) -> bool:
        return self.embed == "packed"
