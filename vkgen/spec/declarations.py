"""Finds a project's families in its variant files, and gives each all that it inherits."""

import re
from collections.abc import Iterator
from pathlib import Path

from vkgen.errors import Location, Report, fault, suggest
from vkgen.project.folders import LIBRARY
from vkgen.project.inputs import Inputs, display
from vkgen.spec import document, parser
from vkgen.spec.document import as_mapping, as_text
from vkgen.spec.family import Declaration
from vkgen.spec.inherit import inherit
from vkgen.spec.migration import migrated, old_base
from vkgen.spec.search import LIBRARY_NAME, LIBRARY_TEMPLATES

SUFFIXES = (".yaml", ".yml")
MOST_BASES = 16
# What editors, file managers and merge tools leave beside a file, with its suffix kept.
_LEFTOVER = re.compile(r"[.#~].*|.*[._](BACKUP|BASE|LOCAL|REMOTE)[._]\d+\.\w+")


def variant_files(folder: Path, inputs: Inputs) -> Iterator[Path]:
    for path in (folder / name for name in inputs.listing(folder) if not _LEFTOVER.fullmatch(name)):
        if path.name.lower().endswith(SUFFIXES):
            yield path
        elif path.is_dir():
            if path.is_symlink():
                raise fault("a link to a folder is not followed here; link each variant file", Location(display(path)))
            yield from variant_files(path, inputs)


def library_files(inputs: Inputs) -> dict[str, Path]:
    return {path.stem: path for path in variant_files(LIBRARY / "variants", inputs)}


def read_declarations(path: Path, root: Path, inputs: Inputs, report: Report) -> list[Declaration]:
    """A file is one family, or lists `families` that share its other keys. `root` is its folder of templates."""
    text, file = inputs.read(path), display(path)
    if text is None:
        raise fault("this is not a file; is it a broken link?", Location(file))
    top = as_mapping(parser.parse(text, file, report), "a variant file")
    if "families" not in top.entries:
        return [Declaration(path.stem, Location(file, 1), top, root, {})]
    families, shared = as_mapping(top.entries["families"], "families"), document.without(top, "families")
    declarations = []
    for name, node in families.entries.items():
        with report.collect():
            own = as_mapping(node, f"the family {name}")
            if nested := own.key_locations.get("families"):
                raise fault("'families' stands only at the top of a file", nested)
            declarations.append(Declaration(name, families.key_locations[name], inherit(shared, own), root, {}))
    if not families.entries:
        raise fault("'families' lists none", top.key_locations["families"])
    return declarations


class Bases:
    """The families that others can extend: the project's own by name, and the library's as `vkgen/NAME`."""

    def __init__(self, own: list[Declaration], inputs: Inputs, report: Report) -> None:
        self._own, self._inputs, self._report = {each.name: each for each in own}, inputs, report

    def shipped(self, name: str) -> Declaration:
        path = library_files(self._inputs)[name]
        return read_declarations(path, LIBRARY_TEMPLATES, self._inputs, self._report)[0]

    def whole(self, declaration: Declaration, chain: tuple[str, ...] = ()) -> Declaration:
        if (old := old_base(declaration.node)) and old in library_files(self._inputs):
            base = self.shipped(old)
            merged = inherit(*migrated(declaration.node, base.node))
            return declaration._replace(node=merged, inherited_roots={base.location.file: base.root})
        if not (node := declaration.node.entries.get("extends")):
            return declaration
        name = as_text(node, "'extends'")
        if name in chain:
            raise fault(f"families extend each other in a circle: {' -> '.join([*chain, name])}", node.location)
        if len(chain) == MOST_BASES:
            raise fault(f"families extend each other deeper than the limit of {MOST_BASES}", node.location)
        base = self.whole(self._named(name, declaration, node.location), (*chain, name))
        roots = {**base.inherited_roots, base.location.file: base.root}
        return declaration._replace(node=inherit(base.node, declaration.node), inherited_roots=roots)

    def _named(self, name: str, heir: Declaration, location: Location) -> Declaration:
        if name in self._own and name != heir.name:
            return self._own[name]
        shipped = [LIBRARY_NAME + each for each in library_files(self._inputs)]
        if name not in shipped:
            known = [*shipped, *(each for each in self._own if each != heir.name)]
            meant = LIBRARY_NAME + name if LIBRARY_NAME + name in shipped else name
            raise fault(f"there is no family '{name}' to extend{suggest(meant, known)}", location)
        return self.shipped(name.removeprefix(LIBRARY_NAME))
