"""Finds the files that templates name."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vkgen.errors import Location, ProjectError, fault, suggest
from vkgen.project.folders import LIBRARY
from vkgen.project.inputs import Inputs, display
from vkgen.spec.model import Family, Located
from vkgen.spec.project import Project

_LIBRARY_NAME = "vkgen/"
_LIBRARY_TEMPLATES = LIBRARY / "templates"


class File(NamedTuple):
    path: Path
    text: str


class Finder:
    def __init__(self, project: Project, inputs: Inputs) -> None:
        self._inputs, self._root = inputs, project.root
        self._folders = [project.root / "templates", *project.settings.include_paths]

    def find(self, name: str, beside: Path | None, wanted_at: Location | None) -> File | None:
        return next(self._read(self._candidates(name.replace("\\", "/"), beside), wanted_at), None)

    def _candidates(self, name: str, beside: Path | None) -> Iterator[Path]:
        if beside:
            yield beside.parent / name
        yield from (folder / name for folder in self._folders)
        if name.startswith(_LIBRARY_NAME):
            yield _LIBRARY_TEMPLATES / name.removeprefix(_LIBRARY_NAME)

    def _read(self, paths: Iterator[Path], wanted_at: Location | None) -> Iterator[File]:
        for path in (Path(os.path.normpath(path)) for path in paths):
            if (text := self._inputs.read(path, wanted_at)) is not None:
                yield File(path, text)

    def family_file(self, family: Family, name: Located) -> File:
        """A file that the variant file names."""
        beside = family.root / "_"
        if file := self.find(name.text, beside, name.location):
            return file
        raise self.missing(name.text, beside, name.location)

    def missing(self, name: str, beside: Path, wanted_at: Location | None) -> ProjectError:
        folder = beside.parent
        nearby = [path.relative_to(folder).as_posix() for path in sorted(folder.glob("**/*.*"))[:2000]]
        hint = suggest(name, nearby)
        places = ", ".join(dict.fromkeys(f"{display(each)}/" for each in [folder, *self._folders]))
        return fault(f"cannot find '{name}'{hint if 'did you' in hint else ''}", wanted_at, f"looked in {places}")

    def portable_name(self, path: Path) -> str:
        """The name by which the search finds the file. It is the same on every machine."""
        prefixes = dict.fromkeys(self._folders, "")
        prefixes.setdefault(_LIBRARY_TEMPLATES, _LIBRARY_NAME)
        for folder, prefix in [*prefixes.items(), (self._root, "")]:
            if path.is_relative_to(folder):
                return prefix + path.relative_to(folder).as_posix()
        return path.name

    def shown_name(self, path: Path) -> str:
        """How generated files speak of the file."""
        is_library = path.is_relative_to(_LIBRARY_TEMPLATES) and self._root != LIBRARY
        if path.is_relative_to(self._root) and not is_library:
            return path.relative_to(self._root).as_posix()
        return self.portable_name(path)
