"""The `outputs` of `vkgen.yaml`: files of the user's own, and which variants each is about."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from vkgen.errors import Location, Report, fault, suggest
from vkgen.spec import document
from vkgen.spec.document import Node, as_mapping, as_text
from vkgen.spec.model import Located

FOLDER = "custom"
_VARIANTS_PER_PART = 16
_SPLITS = ("family", "part", "variant")
_FIELD = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_PATH = re.compile(r"\w[\w.+-]*(?<!\.)(/\w[\w.+-]*(?<!\.))*", re.ASCII)


class Output(NamedTuple):
    name: str  # as typed
    split: str  # one of _SPLITS, or "" for a single file
    template: Located
    is_committed: bool
    location: Location


class OutputFile(NamedTuple):
    path: str  # in the output folder
    output: Output
    piece: str  # what the name's field stands for
    variants: Sequence[str]


def read_outputs(node: Node, report: Report) -> Iterator[Output]:
    mapping = as_mapping(node, "outputs")
    for name, entry in mapping.entries.items():
        with report.collect():
            yield _read_output(name, entry, mapping.key_locations[name], report)


def _read_output(name: str, entry: Node, location: Location, report: Report) -> Output:
    fields = set(_FIELD.findall(name))
    for field in sorted(fields.difference(_SPLITS)):
        raise fault(f"an output's name cannot use '{field}'{suggest(field, _SPLITS)}", location)
    if len(fields) > 1:
        raise fault(f"an output's name takes only one of {', '.join(_SPLITS)}", location)
    if not _PATH.fullmatch(_FIELD.sub("x", name)):
        raise fault(f"'{name}' must be a path under {FOLDER}/, of ASCII letters, digits and _ . + -", location)
    commit: object = True
    if isinstance(entry, document.Mapping):
        document.check_keys(entry, ("template", "commit"), report)
        if "template" not in entry.entries:
            raise fault(f"the output '{name}' has no template", location)
        if "commit" in entry.entries and not isinstance(commit := document.as_data(entry.entries["commit"]), bool):
            raise fault("commit must be true or false", entry.entries["commit"].location)
        entry = entry.entries["template"]
    return Output(name, "".join(fields), Located(as_text(entry, "a template"), entry.location), bool(commit), location)


def output_plan(outputs: Sequence[Output], families: Mapping[str, Sequence[str]]) -> list[OutputFile]:
    """Known before anything is compiled. `families` has the names of each one's variants."""
    files: dict[str, OutputFile] = {}
    for output in outputs:
        for piece, variants in _pieces(output.split, families):
            file = OutputFile(f"{FOLDER}/{_FIELD.sub(piece, output.name)}", output, piece, variants)
            if (other := files.setdefault(file.path.lower(), file)) is not file:
                raise fault(f"the output '{other.output.name}' is also written as {other.path}", output.location)
    for path, file in files.items():
        while path := path.rpartition("/")[0]:
            if path in files:
                raise fault(f"{files[path].path} cannot be both a file and a folder", file.output.location)
    return list(files.values())


def _pieces(split: str, families: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, Sequence[str]]]:
    if not split:
        yield "", [variant for variants in families.values() for variant in variants]
    for name, variants in families.items():
        if split == "family" and variants:
            yield name, variants
        elif split == "part":
            for number, start in enumerate(range(0, len(variants), _VARIANTS_PER_PART)):
                yield f"{name}_{number}", variants[start : start + _VARIANTS_PER_PART]
        elif split == "variant":
            yield from ((variant, [variant]) for variant in variants)
