"""YAML as nodes that keep their spelling and their line."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from vkgen.errors import Location, ProjectError, Report, fault, suggest

# YAML 1.2's core schema. PyYAML knows only 1.1, in which `no` is false and `1e-5` is text.
_WORDS = (
    dict.fromkeys(("", "~", "null", "Null", "NULL"))
    | dict.fromkeys(("true", "True", "TRUE"), True)
    | dict.fromkeys(("false", "False", "FALSE"), False)
)
_INTEGER = re.compile(r"[-+]?[0-9]{1,100}|0o[0-7]{1,100}|0x[0-9a-fA-F]{1,100}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


@dataclass(frozen=True)
class Scalar:
    text: str
    plain: bool  # typed without quotes
    location: Location

    @property
    def value(self) -> str | int | float | bool | None:
        text = self.text
        if not self.plain:
            return text
        if _INTEGER.fullmatch(text):
            return int(text, 0 if text[1:2] in ("o", "x") else 10)
        return float(text) if _FLOAT.fullmatch(text) else _WORDS.get(text, text)


@dataclass(frozen=True)
class Sequence:
    items: tuple["Node", ...]
    location: Location


@dataclass(frozen=True)
class Mapping:
    entries: dict[str, "Node"]
    key_locations: dict[str, Location]
    location: Location


Node = Scalar | Sequence | Mapping
EMPTY = Mapping({}, {}, Location(""))


def is_null(node: Node) -> bool:
    return isinstance(node, Scalar) and node.value is None


def _wrong_kind(node: Node, what: str, wanted: str) -> ProjectError:
    found = {Sequence: "a list", Mapping: "a mapping"}.get(type(node))
    if isinstance(node, Scalar):
        found = f"'{node.text[:60]}'" if node.text else "nothing"
    return fault(f"{what} must be {wanted}, not {found}", node.location)


def as_text(node: Node, what: str) -> str:
    if not isinstance(node, Scalar) or not node.text.strip():
        raise _wrong_kind(node, what, "a single value")
    if "\0" in node.text:
        raise fault(f"{what} holds a NUL character", node.location)
    return node.text


def as_choice(node: Node, what: str, choices: Collection[str]) -> str:
    text = as_text(node, what)
    if text.lower() not in choices:
        raise fault(f"unknown {what} '{text}'{suggest(text, choices)}", node.location)
    return text.lower()


def as_list(node: Node | None) -> tuple[Node, ...]:
    """A single value stands for a list of one."""
    if isinstance(node, Sequence):
        return node.items
    return () if node is None or (isinstance(node, Scalar) and node.plain and not node.text) else (node,)


def as_mapping(node: Node, what: str) -> Mapping:
    if is_null(node):
        return Mapping({}, {}, node.location)
    if not isinstance(node, Mapping):
        raise _wrong_kind(node, what, "a mapping (key: value)")
    return node


def spelling_hints(text: str) -> list[str]:
    """For a name that YAML has read as one word where several were meant."""
    hints = {",": "a list is written [a, b]", ":": "a colon needs a space after it"}
    return [hint for mark, hint in hints.items() if mark in text]


def check_keys(mapping: Mapping, known: Collection[str], report: Report) -> None:
    """Keys that start with `x-` are free, as a place for anchors."""
    for key, location in mapping.key_locations.items():
        if key not in known and not key.startswith("x-"):
            report.error(f"unknown key '{key}'{suggest(key, known)}", location, *spelling_hints(key))


def texts_in(node: Node) -> Iterator[str]:
    """Every key and value, at any depth."""
    if isinstance(node, Scalar):
        yield node.text
        return
    yield from node.entries if isinstance(node, Mapping) else ()
    for child in node.items if isinstance(node, Sequence) else node.entries.values():
        yield from texts_in(child)


def without(mapping: Mapping, *keys: str) -> Mapping:
    entries = {key: node for key, node in mapping.entries.items() if key not in keys}
    return Mapping(entries, {key: mapping.key_locations[key] for key in entries}, mapping.location)


def as_data(node: Node) -> Any:
    if isinstance(node, Scalar):
        return node.value
    if isinstance(node, Sequence):
        return [as_data(item) for item in node.items]
    return {key: as_data(value) for key, value in node.entries.items()}
