"""Which variables a family's Jinja reads. A scan of the text: importing Jinja and parsing would slow every build."""

import functools
import re
from collections.abc import Iterable
from typing import NamedTuple

from vkgen.spec.search import File, Search

_STRING = r"""(?:"(?>(?:\\.|[^"\\])*)"|'(?>(?:\\.|[^'\\])*)')"""
_TAG = re.compile(
    rf"\{{#.*?(?:#\}}|\Z)|\{{\{{((?:{_STRING}|.)*?)(?:\}}\}}|\Z)|\{{%((?:{_STRING}|.)*?)(?:%\}}|\Z)", re.DOTALL
)
# Strings, attributes and filters are matched too, to pass over them. A name before `=` is being set.
_VARIABLE = re.compile(rf"{_STRING}|[.|]\s*+\w+|\w++\s*+=(?!=)|(\w+)", re.DOTALL)
_OPTIONAL = re.compile(r"\b(\w++)\s*+(?:\|\s*+d(?:efault)?\b|is\s++(?:not\s++)?(?:un)?defined)")
_LOAD = re.compile(rf"[-+]?\s*(?:include|import|from|extends)\b\s*(?:({_STRING})\s*(?=[a-z]|[-+]?\Z)(?!if\b))?")


class Reads(NamedTuple):
    names: frozenset[str]
    optional: frozenset[str]  # those that it can do without, as in `x | default(0)`
    is_whole: bool  # false if a file is missing, or its name is computed


@functools.lru_cache(maxsize=256)  # families share their macro files
def _scan(text: str) -> tuple[frozenset[str], frozenset[str], tuple[str | None, ...]]:
    """The variables, the optional ones, and the files that the text loads. None stands for a computed name."""
    tags = _TAG.findall(text)
    code = [expression or statement for expression, statement in tags]
    names, optional = (
        frozenset(name for each in code for name in kind.findall(each)) for kind in (_VARIABLE, _OPTIONAL)
    )
    loads = (_LOAD.match(statement) for _, statement in tags)
    return names, optional, tuple(load[1] and load[1][1:-1] for load in loads if load)


def variables_read(snippets: Iterable[str], templates: Iterable[File | None], search: Search) -> Reads:
    """`templates` are Jinja files, with None for one that is missing."""
    scans = [_scan(text) for text in snippets if "{" in text]
    files = list(dict.fromkeys(templates))
    for file in filter(None, files):  # the list grows meanwhile
        scans.append(_scan(file.text))
        loaded = dict.fromkeys(search.find(name, file.path, None) if name else None for name in scans[-1][2])
        files += [each for each in loaded if each not in files]
    names = frozenset(name for names, _, _ in scans for name in names)
    return Reads(names, frozenset(name for _, optional, _ in scans for name in optional), None not in files)
