"""A review for the terminal."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

import click

from vkgen.review.diff.edits import common_ends
from vkgen.review.diff.outline import Bounds, Line, headline, hunk_lines, hunk_reach, sections
from vkgen.review.diff.review import Review
from vkgen.text import one_line

_COLOURS = {"-": "red", "+": "green"}
_GUTTER = 4
_LEAST_WIDTH = 40


def render(review: Review, width: int | None, full: bool) -> str:
    """Without a width, no line is folded."""
    bounds = Bounds(*[None] * len(Bounds._fields)) if full else Bounds()
    return "\n".join(_Page(width and max(width, _LEAST_WIDTH)).lines(review, bounds))


class _Page:
    def __init__(self, width: int | None) -> None:
        self._width = width

    def lines(self, review: Review, bounds: Bounds) -> Iterator[str]:
        yield from self._prose(f"From {review.old} to {review.new}: {headline(review)}", 0, bold=True)
        for note in review.notes:
            yield from self._prose(f"note: {note}", 0, fg="yellow")
        for section in sections(review, bounds):
            yield ""
            yield from self._prose(section.title, 0, bold=True, fg="red" if section.is_breaking else None)
            for title, details, reach in section.entries:
                yield from self._prose(title, 2, fg="red" if section.is_breaking else "yellow") if title else ()
                for detail in details:
                    yield from self._prose(detail, 4 if title else 2)
                for line in reach:
                    yield from self._prose(f"in {line}" if details else line, 4, dim=bool(details))
        for hunk in review.hunks[: bounds.hunks]:
            yield ""
            yield from self._prose(str(hunk.location), 0, bold=True, fg="cyan")
            for line in hunk_reach(hunk, bounds):
                yield from self._prose(line, 2, dim=True)
            yield from self._code([Line(mark, one_line(text)) for mark, text in hunk_lines(hunk, bounds)])
        if bounds.hunks and len(review.hunks) > bounds.hunks:
            yield f"\n... and {len(review.hunks) - bounds.hunks:,} more hunks; --full shows all"

    def _prose(self, text: str, indent: int, **style: Any) -> Iterator[str]:
        lines = [one_line(text)]
        if self._width:
            lines = textwrap.wrap(lines[0], self._width - indent, subsequent_indent="  ", break_on_hyphens=False)
        return (" " * indent + click.style(line, **style) for line in lines)

    def _code(self, lines: list[Line]) -> Iterator[str]:
        room = self._width and self._width - _GUTTER
        for (mark, text), changed in zip(lines, _changed_columns(lines), strict=True):
            if mark == "@":
                yield from self._prose(f"@ {text}", 2, fg="cyan")
            elif mark == " ":
                yield " " * _GUTTER + (text if not room or len(text) <= room else f"{text[: room - 3]}...")
            else:
                for start, end in _folds(text, room):
                    cuts = [start, *(min(max(cut, start), end) for cut in changed), end]
                    pieces = (text[cuts[at] : cuts[at + 1]] for at in range(3))
                    gutter = "  ... " if start else f"  {mark} "
                    yield click.style(gutter, fg=_COLOURS[mark]) + "".join(
                        click.style(piece, fg=_COLOURS[mark], reverse=at == 1 or None)
                        for at, piece in enumerate(pieces)
                        if piece
                    )


def _folds(text: str, room: int | None) -> Iterator[tuple[int, int]]:
    start = 0
    while room and len(text) - start > (fits := room - 2 * bool(start)):
        end = text.rfind(" ", start + fits // 2, start + fits) + 1 or start + fits
        yield start, end
        start = end
    yield start, len(text)


def _changed_columns(lines: list[Line]) -> list[tuple[int, int]]:
    """Where lines are replaced one for one, the part of each that differs from its partner."""
    columns = [(0, 0)] * len(lines)
    for run in re.finditer(r"(-+)(\++)", "".join(line.mark for line in lines)):
        for first in range(*run.span(1)) if len(run[1]) == len(run[2]) else ():
            partners = first, first + len(run[1])
            words = [re.findall(r"\w+|\s+|.", lines[index].text) for index in partners]
            head, tail = common_ends(*words)
            for index, own in zip(partners, words, strict=True) if head or tail else ():
                columns[index] = len("".join(own[:head])), len("".join(own[: len(own) - tail]))
    return columns
