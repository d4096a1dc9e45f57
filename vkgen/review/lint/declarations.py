"""Finds the line that declares something. SPIR-V has lines only for code."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vkgen.review.lint.finding import Place
from vkgen.review.lint.preprocessor import Preprocessor, tokens_of

_BEST = (False, 0)  # it has its qualifier, and stands in no braces
_BRACES = {"{": 1, "}": -1}
_FUNCTION = re.compile(r"\w+ +\w+ *\([^;]*$")
_AFTER_A_NAME = (";", "[", "{", ",", "=")


class Declared(NamedTuple):
    """How to tell a declaration: by one of its qualifiers, and by its name."""

    qualifiers: tuple[str, ...]
    name: str = ""


LOCAL_SIZE = Declared(tuple(f"local_size_{side}{suffix}" for side in "xyz" for suffix in ("", "_id")))


def find_declaration(preprocessor: Preprocessor, declared: Declared) -> Place | None:
    """The best match: a macro may stand for the qualifier, and a block without a name goes by its member."""
    words = (declared.name,) if declared.name else declared.qualifiers
    matches: list[tuple[tuple[bool, int], Place]] = []
    for statement in _statements(preprocessor.live_lines(words)):
        if any(word in line for word in words for _, line in statement):
            matches += _matches(statement, declared)
            if any(rank == _BEST for rank, _ in matches):
                break
    return min(matches, key=lambda match: match[0])[1] if matches else None


def _statements(lines: Iterable[tuple[Place, str]]) -> Iterator[list[tuple[Place, str]]]:
    """Those at the top level, as whole lines. A function is one."""
    statement, depth = [], 0
    for place, line in lines:
        if line := line.rstrip():
            statement.append((place, line))
            depth += line.count("{") - line.count("}")
            if depth <= 0 and line[-1] in ";}":
                yield statement
                statement = []
    yield statement


def _matches(statement: list[tuple[Place, str]], declared: Declared) -> Iterator[tuple[tuple[bool, int], Place]]:
    """Each with its rank, of which the lowest is best."""
    depth, qualified, is_other = 0, None, False
    if _FUNCTION.match(statement[0][1]) and statement[-1][1] == "}":  # it only uses the name, and is long
        return
    tokens = [(place, token) for place, line in statement for token in tokens_of(line)]
    for (place, token), (_, following) in itertools.pairwise(tokens):
        depth += _BRACES.get(token, 0)
        if depth == 0 and token in declared.qualifiers:
            qualified = qualified or place
            if not declared.name:
                yield _BEST, place
        elif token == declared.name and following in _AFTER_A_NAME and depth <= bool(qualified) and not is_other:
            # A member stands for its block only where the block has no name: `};` ends it.
            if depth == 0 or [token for _, token in tokens[-2:]] == ["}", ";"]:
                yield (not qualified, depth), qualified or place
        elif depth == 0 and token in ("struct", ";"):
            qualified, is_other = None, token == "struct"
