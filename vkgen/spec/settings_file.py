"""Reads `vkgen.yaml`."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from vkgen.errors import Location, Report, fault, suggest
from vkgen.project.inputs import Inputs, display
from vkgen.project.settings import EMBEDDINGS, LEVELS, PREFIX_PATTERN, PREFIX_RULE, TARGETS, Overrides, Settings
from vkgen.spec import document, parser
from vkgen.spec.declarations import SUFFIXES, library_files
from vkgen.spec.defines import literal, read_defines
from vkgen.spec.document import Node, as_choice, as_list, as_mapping, as_text, texts_in
from vkgen.spec.filters import spell_axes
from vkgen.spec.lint_settings import read_lint_settings
from vkgen.spec.model import Define, Located
from vkgen.spec.outputs import read_outputs
from vkgen.spec.search import Search


def read_settings(root: Path, overrides: Overrides, inputs: Inputs, report: Report) -> Settings:
    def prefix(node: Node) -> str:
        if not re.fullmatch(PREFIX_PATTERN, text := as_text(node, "prefix")):
            raise fault(f"the prefix '{text}' must be {PREFIX_RULE}", node.location)
        return text

    def include_path(node: Node) -> Path:
        return Search(root, (), inputs).include_path(as_text(node, "an include path"), node.location)

    readers: Mapping[str, Any] = {
        "prefix": prefix,
        "target": lambda node: as_choice(node, "target", TARGETS),
        "optimize": lambda node: as_choice(node, "optimisation level", LEVELS),
        "include_paths": lambda node: tuple(map(include_path, as_list(node))),
        "library": lambda node: tuple(_library(node, inputs)),
        "defines": lambda node: read_defines(node, report),
        "lint": lambda node: read_lint_settings(node, report),
        "embed": lambda node: as_choice(node, "way to embed", EMBEDDINGS),
        "outputs": lambda node: tuple(read_outputs(node, report)),
        "prelude": lambda node: tuple(Located(as_text(each, "a prelude"), each.location) for each in as_list(node)),
    }
    values: dict[str, Any] = {}
    with report.collect():
        top = _settings_document(root, inputs, report)
        document.check_keys(top, readers, report)
        for key in readers.keys() & top.entries.keys():
            with report.collect():
                values[key] = readers[key](top.entries[key])
    macros = tuple(Define(name, literal(text), Location(f"-D {name}")) for name, text in overrides.defines)
    for key, value in (overrides._asdict() | {"defines": macros}).items():
        if value:
            values[key] = values.get(key, ()) + value if isinstance(value, tuple) else value
    return Settings(**values)


def _settings_document(root: Path, inputs: Inputs, report: Report) -> document.Mapping:
    texts = {display(path): inputs.read(path) for path in (root / f"vkgen{suffix}" for suffix in SUFFIXES)}
    found = [(file, text) for file, text in texts.items() if text is not None]
    if len(found) > 1:
        raise fault("vkgen.yaml and vkgen.yml both exist; keep one", Location(found[1][0]))
    file, text = found[0] if found else ("vkgen.yaml", "")
    return as_mapping(parser.parse(text, file, report), "the settings")


def _library(node: Node, inputs: Inputs) -> Iterator[tuple[str, Located | None]]:
    """A family stands alone, or before its filter: `binary`, `binary op=add` or `binary: op=add`."""
    for item in as_list(node):
        if isinstance(item, document.Mapping):
            entries = [(name, _filter_text(each), item.key_locations[name]) for name, each in item.entries.items()]
        else:
            name, _, words = as_text(item, "a library family").strip().partition(" ")
            entries = [(name, words, item.location)]
        for name, words, location in entries:
            if name not in (known := library_files(inputs)):
                hint = ["inside [ ], a filter with a comma needs quotes"] if "=" in "".join(texts_in(node)) else []
                raise fault(f"the library has no family '{name}'{suggest(name, known)}", location, *hint)
            yield name, Located(words, location) if words else None


def _filter_text(node: Node) -> str:
    """A filter as typed on the command line. It may also be a list of words, or a mapping from axes to values."""
    if isinstance(node, document.Mapping):
        values = {axis: [as_text(each, axis) for each in as_list(listed)] for axis, listed in node.entries.items()}
        return spell_axes(values)
    return "" if document.is_null(node) else " ".join(as_text(item, "a filter") for item in as_list(node))
