"""The runs of lines that differ between two texts, whatever their indentation."""

import difflib
import functools
import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_CONTEXT_LINES = 2
_Span = tuple[int, int, int, int]  # start and end among the old lines, then among the new


class Edit(NamedTuple):
    before: tuple[str, ...]
    removed: tuple[str, ...]
    added: tuple[str, ...]
    after: tuple[str, ...]


def common_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """How many items are the same at the start, and how many of the rest at the end."""
    most = min(len(old), len(new))
    head = next(itertools.compress(itertools.count(), map(operator.ne, old, new)), most)
    tail = next(itertools.compress(itertools.count(), map(operator.ne, reversed(old), reversed(new))), most)
    return head, min(tail, most - head)


def differences(old: Sequence[str], new: Sequence[str]) -> list[_Span]:
    head, tail = common_ends(old, new)
    # Numbered in order of appearance, the items of most of a family's variants make the same problem.
    numbers: dict[str, int] = {}
    middles = [
        tuple([numbers.setdefault(item, len(numbers)) for item in items[head : len(items) - tail]])
        for items in (old, new)
    ]
    return [(head + a, head + b, head + c, head + d) for a, b, c, d in _numbered_differences(*middles)]


def find_edits(old_text: str, new_text: str) -> Iterator[tuple[Edit, int, int]]:
    """Each with the index of its first line in the old text, and in the new."""
    old, new = old_text.split("\n"), new_text.split("\n")
    old_code, new_code = list(map(str.strip, old)), list(map(str.strip, new))
    spans: list[_Span] = []
    for old_start, old_end, new_start, new_end in differences(old_code, new_code):
        if spans and not "".join(new_code[spans[-1][3] : new_start]).strip("{}"):  # only blanks and braces between
            old_start, _, new_start, _ = spans.pop()
        spans.append((old_start, old_end, new_start, new_end))
    for number, (old_start, old_end, new_start, new_end) in enumerate(spans):
        if any(old_code[old_start:old_end]) or any(new_code[new_start:new_end]):
            first = max(new_start - _CONTEXT_LINES, spans[number - 1][3] if number else 0)
            last = min([new_end + _CONTEXT_LINES, *(span[2] for span in spans[number + 1 : number + 2])])
            parts = new[first:new_start], old[old_start:old_end], new[new_start:new_end], new[new_end:last]
            yield Edit(*map(tuple, parts)), old_start, new_start


@functools.lru_cache(maxsize=1024)
def _numbered_differences(old: tuple[int, ...], new: tuple[int, ...]) -> list[_Span]:
    return [each[1:] for each in difflib.SequenceMatcher(None, old, new).get_opcodes() if each[0] != "equal"]
