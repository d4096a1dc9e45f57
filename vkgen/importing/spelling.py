"""Writes YAML as a person would: on one line where it fits."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

WIDTH = 120
# What variant files read back as the same text, inside { } too.
_PLAIN = re.compile(r"(?!(null|Null|NULL|True|TRUE|False|FALSE)$)-?[\w][\w./()+-]*", re.ASCII)


class Folded(tuple[str, ...]):
    """The lines of one long text."""


def _flow(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    text = " ".join(value) if isinstance(value, Folded) else value
    return "null" if text is None else text if _PLAIN.fullmatch(text) else json.dumps(text, ensure_ascii=False)


def yaml_lines(mapping: Mapping[str, Any], indent: str = "", open_levels: int = 0) -> Iterator[str]:
    """`axes` and `families` always get a line for each entry, and an axis one for each value with settings."""
    for key, value in mapping.items():
        start = f"{indent}{_flow(key)}:"
        levels = open_levels or ({"axes": 2, "families": 1}.get(key, 0) if not indent else 0)
        line = f"{start} {_flow(value)}"
        if isinstance(value, Mapping) and value and (levels > 0 or (len(line) > WIDTH and not _is_flat(value))):
            yield start
            yield from yaml_lines(value, indent + "  ", levels - 1 or -1)
        elif isinstance(value, list) and isinstance(value[0], Mapping):
            yield start
            for item in value:
                yield from _wrapped(f"{indent}  - {_flow(item)}", indent + "     ")
        elif isinstance(value, Folded) and len(line) > WIDTH:
            yield f"{start} >-"
            yield from (f"{indent}  {each}" for each in value)
        else:
            yield from _wrapped(line, indent + "  ") if isinstance(value, Mapping | list) else [line]


def _is_flat(mapping: Mapping[str, Any]) -> bool:
    return all(isinstance(value, str | None) for value in mapping.values())


def _wrapped(line: str, indent: str) -> Iterator[str]:
    """Breaks after commas that are outside quotes."""
    current, *items = re.findall(r'(?:"(?:\\.|[^"\\])*"|[^",])+,?', line)
    for item in items:
        if len(current + item) > WIDTH:
            yield current
            current, item = indent, item.lstrip()
        current += item
    yield current
