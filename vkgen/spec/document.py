"""YAML as nodes that keep their spelling and their line."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from vkgen.errors import Location, ProjectError, Report, fault, suggest

MOST_NODES = 500_000  # with every alias written out
MOST_DEPTH = 50

# YAML 1.2's core schema. PyYAML knows only 1.1, in which `no` is false and `1e-5` is text.
_WORDS = (
    dict.fromkeys(("", "~", "null", "Null", "NULL"))
    | dict.fromkeys(("true", "True", "TRUE"), True)
    | dict.fromkeys(("false", "False", "FALSE"), False)
)
_INTEGER = re.compile(r"[-+]?[0-9]{1,100}|0o[0-7]{1,100}|0x[0-9a-fA-F]{1,100}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_ODD_SPACE = re.compile("^[^#'\"\n]*[\u00a0\u2007\u202f]", re.MULTILINE)  # outside comments and quotes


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


def parse(text: str, file: str, report: Report) -> Node:
    """Faults that leave the rest readable go to the report; others are raised."""
    if pasted := _ODD_SPACE.search(text):
        location = Location(file, text.count("\n", 0, pasted.end()) + 1)
        raise fault("a no-break space, as pasted text can have, is no space to YAML; type a plain one", location)
    try:
        return _Composer(yaml.parse(text, Loader=yaml.CSafeLoader), file, report).document()
    except yaml.MarkedYAMLError as error:
        lines = text.split("\n")
        assert error.problem_mark
        line = min(error.problem_mark.line + 1, len(text.rstrip().split("\n")))
        if "\t" in lines[line - 1][: len(lines[line - 1]) - len(lines[line - 1].lstrip())]:
            raise fault("YAML does not allow a tab as indentation; use spaces", Location(file, line)) from None
        context = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
        hint = [_QUOTE_JINJA] if "{{" in lines[line - 1] else []
        hint += ["a value that holds ': ' needs quotes"] * bool(re.search(r": .*\?.*: ", lines[line - 1][:1000]))
        raise fault(f"invalid YAML: {error.problem}{context}", Location(file, line), *hint) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise fault(f"invalid YAML: {error.reason}", Location(file, line)) from None


_QUOTE_JINJA = 'a value that starts with {{ needs quotes: "{{ name }}"'


class _Composer:
    """Builds nodes from the parser's events: PyYAML's own composer bounds neither depth nor aliases."""

    def __init__(self, events: Iterator[Any], file: str, report: Report) -> None:
        self._events, self._file, self._report = events, file, report
        self._anchors: dict[str, tuple[Node, int, int]] = {}  # with its count of nodes and its height
        self._nodes = self._deepest = 0

    def document(self) -> Node:
        documents = [
            self._node(next(self._events), 0) for event in self._events if isinstance(event, yaml.DocumentStartEvent)
        ]
        filled = [document for document in documents if not is_null(document)]
        if len(filled) > 1:
            raise fault("a second YAML document starts here; a file holds one", filled[1].location)
        return filled[0] if filled else Scalar("", True, Location(self._file, 1))

    def _count(self, nodes: int, depth: int, location: Location) -> None:
        self._nodes += nodes
        self._deepest = max(self._deepest, depth)
        if self._nodes > MOST_NODES:
            raise fault(f"with its aliases written out, the file passes the limit of {MOST_NODES:,} values", location)
        if depth > MOST_DEPTH:
            raise fault(f"values nest deeper than the limit of {MOST_DEPTH}", location)

    def _node(self, event: Any, depth: int) -> Node:
        location = Location(self._file, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise fault(f"no anchor &{event.anchor} is complete before this alias", location)
            node, size, height = self._anchors[event.anchor]
            self._count(size, depth + height, location)
            return node
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise fault(
                f"YAML tags such as '{event.tag}' are not supported; quote a value that starts with !", location
            )
        nodes_before, deepest_before, self._deepest = self._nodes, self._deepest, depth
        self._count(1, depth, location)
        if isinstance(event, yaml.ScalarEvent):
            self._nodes += len(event.value) // 100  # long text, often aliased, also blows up
            node = Scalar(event.value, not event.style and not event.tag, location)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Sequence(tuple(self._children(depth)), location)
        else:
            children = list(self._children(depth))
            node = self._mapping(list(zip(children[::2], children[1::2], strict=True)), location)
        if event.anchor:
            self._anchors[event.anchor] = node, self._nodes - nodes_before, self._deepest - depth
        self._deepest = max(self._deepest, deepest_before)
        return node

    def _children(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield self._node(event, depth + 1)

    def _mapping(self, pairs: list[tuple[Node, Node]], location: Location) -> Mapping:
        mapping = Mapping({}, {}, location)
        typed: dict[str, Location] = {}
        for key, value in pairs:
            if not isinstance(key, Scalar):
                raise fault("a key must be plain text", key.location, _QUOTE_JINJA)
            if key.plain and is_null(value) and key.text.count(")") > key.text.count("("):
                raise fault("inside { }, a value with a comma needs quotes", key.location)
            if key.text == "<<" and key.plain:
                for merged in (as_mapping(item, "what << merges") for item in as_list(value)):
                    for name, node in merged.entries.items():
                        mapping.entries.setdefault(name, node)
                        mapping.key_locations.setdefault(name, merged.key_locations[name])
            elif key.text in typed:
                first = typed[key.text].line
                self._report.error(
                    f"duplicate key '{key.text}', first given on line {first}; remove or rename one", key.location
                )
            else:
                mapping.entries[key.text] = value
                mapping.key_locations[key.text] = typed[key.text] = key.location
        return mapping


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
