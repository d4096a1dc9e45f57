"""Which variables a family's Jinja reads. A scan of the text: importing Jinja and parsing would slow every build."""

import functools
import re
from collections.abc import Iterable
from typing import NamedTuple

from vkgen.spec.search import File, Search

_STRING = r"""(?:"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')"""
_TAG = re.compile(
    rf"\{{#.*?(?:#\}}|\Z)|\{{\{{((?:{_STRING}|.)*?)(?:\}}\}}|\Z)|\{{%((?:{_STRING}|.)*?)(?:%\}}|\Z)", re.DOTALL
)
# Strings, attributes and filters are matched too, to pass over them. A name before `=` is being set.
_VARIABLE = re.compile(rf"{_STRING}|[.|]\s*+\w+|\w++\s*+=(?!=)|(\w+)", re.DOTALL)
_LOAD = re.compile(rf"[-+]?\s*(?:include|import|from|extends)\b\s*(?:({_STRING})\s*(?=[a-z]|[-+]?\Z)(?!if\b))?")


class Reads(NamedTuple):
    names: frozenset[str]
    is_whole: bool  # false if a file is missing, or its name is computed


@functools.lru_cache(maxsize=256)  # families share their macro files
def _scan(text: str) -> tuple[frozenset[str], tuple[str | None, ...]]:
    """The variables, and the files that the text loads. None stands for a computed name."""
    tags = _TAG.findall(text)
    names = frozenset(name for expression, statement in tags for name in _VARIABLE.findall(expression or statement))
    loads = (_LOAD.match(statement) for _, statement in tags)
    return names, tuple(load[1] and load[1][1:-1] for load in loads if load)


def variables_read(snippets: Iterable[str], templates: Iterable[File | None], search: Search) -> Reads:
    """`templates` are Jinja files, with None for one that is missing."""
    names = {name for text in snippets for name in _scan(text)[0]}
    files = list(dict.fromkeys(templates))
    for file in filter(None, files):  # the list grows meanwhile
        own_names, loads = _scan(file.text)
        names |= own_names
        loaded = dict.fromkeys(search.find(name, file.path, None) if name else None for name in loads)
        files += [each for each in loaded if each not in files]
    return Reads(frozenset(names), None not in files)
