"""What a command asks of an ExecuTorch shader tree."""

from pathlib import Path
from typing import NamedTuple

from vkgen.project.inputs import Inputs


class TreeRequest(NamedTuple):
    folders: tuple[Path, ...]  # absolute
    optimize: str = "performance"
    env: tuple[tuple[str, str], ...] = ()  # variables of every template
    replace_u16vecn: bool = False
    auto_use_mediump: bool = False
    skipped: tuple[Path, ...] = ()  # folders of generated files, which may lie among the sources


class TreeInputs(Inputs):
    """Follows links wherever they lead: some build systems stage a tree as links, and a template can open any file."""

    def __init__(self) -> None:
        super().__init__(())

    def _is_allowed(self, path: str | Path) -> bool:
        return True
