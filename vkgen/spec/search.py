"""Finds the files that variant files and templates name."""

import copy
import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple, Self

from vkgen.errors import Location, fault
from vkgen.project.folders import LIBRARY
from vkgen.project.inputs import Inputs, display, is_inside

LIBRARY_NAME = "vkgen/"
LIBRARY_TEMPLATES = LIBRARY / "templates"
_MOST_ALTERNATIVES = 256


class File(NamedTuple):
    path: Path
    text: str


def is_glob(name: str) -> bool:
    return "*" in name or "?" in name


class Search:
    def __init__(self, root: Path, include_paths: Sequence[Path], inputs: Inputs) -> None:
        self._inputs, self._root = inputs, root
        self._folders = [root / "templates", *include_paths]
        self._first: Sequence[Path] = ()

    def preferring(self, folders: Sequence[Path]) -> Self:
        """The same search, with a family's own include paths before the project's."""
        search = copy.copy(self)
        search._first = folders
        return search

    def include_path(self, text: str, location: Location) -> Path:
        path = Path(os.path.abspath(self._root / text.replace("\\", "/")))
        if not any(is_inside(path, folder) for folder in self._inputs.folders):
            raise fault(f"the include path {path} is outside the project; pass it as -I DIR", location)
        if not self._inputs.is_folder(path):
            raise fault(f"the include path {display(path)} is not a folder", location)
        return path

    def find(self, name: str, beside: Path | None, wanted_at: Location | None) -> File | None:
        for path in self._candidates(name.replace("\\", "/"), beside):
            path = Path(os.path.normpath(path))
            if (text := self._inputs.read(path, wanted_at)) is not None:
                return File(path, text)
        return None

    def _candidates(self, name: str, beside: Path | None) -> Iterator[Path]:
        if beside:
            yield beside.parent / name
        yield from (folder / name for folder in (*self._first, *self._folders))
        if name.startswith(LIBRARY_NAME):
            yield LIBRARY_TEMPLATES / name.removeprefix(LIBRARY_NAME)
        if not name.startswith(".."):
            yield self._root / name

    def glob(self, pattern: str, first: Path) -> list[str]:
        """The names that match, in the first folder of the search that has any."""
        patterns = [each.split("/") for each in _alternatives(pattern.replace("\\", "/"))]
        for folder in dict.fromkeys([first, *self._folders, self._root]):
            if names := {name for parts in patterns for name in self._matches(folder, "", parts)}:
                return sorted(names)
        return []

    def _matches(self, folder: Path, prefix: str, parts: list[str]) -> Iterator[str]:
        part, *rest = parts
        if rest and not is_glob(part):
            yield from self._matches(Path(os.path.normpath(folder / part)), f"{prefix}{part}/", rest)
            return
        names = [name for name in self._inputs.listing(folder) if name[0] not in ".#" and name[-1] != "~"]
        if part == "**":
            yield from self._matches(folder, prefix, rest or ["*"])
            rest = parts
        for name in (name for name in names if fnmatchcase(name, part)):
            path = folder / name
            if not rest and path.is_file():
                yield prefix + name
            elif rest and path.is_dir() and not path.is_symlink() and not _is_output(path):
                yield from self._matches(path, f"{prefix}{name}/", rest)


def _is_output(folder: Path) -> bool:
    """Generated shaders are no sources."""
    return (folder / ".vkgen").exists() or ((folder / "manifest.json").exists() and (folder / "glsl").exists())


def _alternatives(pattern: str) -> list[str]:
    """`*.{vert,frag}` is `*.vert` and `*.frag`. Past a limit, braces stay as they are and match nothing."""
    patterns = [""]
    for index, piece in enumerate(re.split(r"\{([^{}]*)\}", pattern)):
        patterns = [start + end for start in patterns for end in (piece.split(",") if index % 2 else [piece])]
        if len(patterns) > _MOST_ALTERNATIVES:
            return [pattern]
    return patterns
