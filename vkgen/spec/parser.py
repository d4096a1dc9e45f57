"""Reads YAML text into nodes. Apart from them, so that a build which parses none does not import PyYAML."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from vkgen.errors import Location, Report, fault
from vkgen.spec.document import Mapping, Node, Scalar, Sequence, as_list, as_mapping, is_null

MOST_NODES = 500_000  # with every alias written out
MOST_DEPTH = 50
_ODD_SPACE = re.compile("^[^#'\"\n]*[\u00a0\u2007\u202f]", re.MULTILINE)  # outside comments and quotes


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
