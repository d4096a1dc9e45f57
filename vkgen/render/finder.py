"""The search for a project's files, with its messages and the names that generated files use."""

from itertools import takewhile
from pathlib import Path

from vkgen.errors import Location, ProjectError, fault, suggest
from vkgen.project.folders import LIBRARY
from vkgen.project.inputs import Inputs, display
from vkgen.spec.model import Family, Located
from vkgen.spec.project import Project
from vkgen.spec.search import LIBRARY_NAME, LIBRARY_TEMPLATES, Search
from vkgen.spec.search import File as File


class Finder(Search):
    def __init__(self, project: Project, inputs: Inputs) -> None:
        super().__init__(project.root, project.settings.include_paths, inputs)

    def family_file(self, family: Family, name: Located) -> File:
        """A file that the variant file names, or one that it extends."""
        beside = family.root_of(name.location) / "_"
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
        """A name that is the same on every machine, and no other file's: the one by which the search finds it."""
        name = self._name_in_folder(path)
        # Hidden by another of its name, it can still be found beside its includer.
        for folder in takewhile(lambda folder: not path.is_relative_to(folder), self._folders):
            if self._inputs.read(folder / name) is not None:
                top = self._root if path.is_relative_to(self._root) else path.parents[name.count("/")].parent
                return path.relative_to(top).as_posix()
        return name

    def _name_in_folder(self, path: Path) -> str:
        prefixes = dict.fromkeys(self._folders, "")
        prefixes.setdefault(LIBRARY_TEMPLATES, LIBRARY_NAME)
        for folder, prefix in [*prefixes.items(), (self._root, "")]:
            if path.is_relative_to(folder):
                return prefix + path.relative_to(folder).as_posix()
        return path.name

    def shown_name(self, path: Path) -> str:
        """How generated files speak of the file."""
        is_library = path.is_relative_to(LIBRARY_TEMPLATES) and self._root != LIBRARY
        if path.is_relative_to(self._root) and not is_library:
            return path.relative_to(self._root).as_posix()
        return self._name_in_folder(path)
