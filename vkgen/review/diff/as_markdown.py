"""A review for a pull request comment or a job summary. The user's text stands only inside code marks."""

import html
import re
from collections.abc import Iterator

from vkgen.errors import plural
from vkgen.review.diff.outline import Bounds, Section, headline, hunk_lines, hunk_reach, sections
from vkgen.review.diff.review import Hunk, Review
from vkgen.text import one_line

MOST_BYTES = 60_000  # GitHub takes a comment of 65,536 characters; this leaves room for a bot's own words
_MOST_COLUMNS = 300
_MOST_OPEN_HUNKS = 3
_BOUNDS = Bounds(entries=30, details=12, hunks=None, forms=8, lines=40)


def render(review: Review) -> str:
    kept, room = [], MOST_BYTES - 200
    for block in _blocks(review):
        room -= len(block.encode()) + 1
        if room < 0:
            kept.append("\nThe rest does not fit here; `vkgen diff --full` shows it all.")
            break
        kept.append(block)
    return "\n".join(kept)


def _blocks(review: Review) -> Iterator[str]:
    """Each is whole, so that the text can end after any."""
    yield f"### Shaders: {headline(review)}\n\nFrom {_span(review.old)} to {_span(review.new)}."
    yield from (f"\nNote: {_span(note)}" for note in review.notes)
    for section in sections(review, _BOUNDS):
        yield from _section(section)
    if review.hunks:
        yield f"\n#### {plural(len(review.hunks), 'change')} to the GLSL"
    for hunk in review.hunks:
        yield _hunk(hunk, is_open=len(review.hunks) <= _MOST_OPEN_HUNKS)


def _section(section: Section) -> Iterator[str]:
    yield f"\n#### {':warning: ' * section.is_breaking}{section.title}\n"
    for title, details, reach in section.entries:
        items = [*map(_span, details), *(f"in {_span(line)}" if details else _span(line) for line in reach)]
        yield "\n".join(
            [f"- **{title}**", *(f"  - {item}" for item in items)] if title else [f"- {item}" for item in items]
        )


def _hunk(hunk: Hunk, is_open: bool) -> str:
    # In HTML a backtick means nothing, and GitHub links no mention inside <code>.
    place = f"<code>{html.escape(_clipped(str(hunk.location)))}</code>"
    effect = f", {len(hunk.rebuilt):,} with a changed binary" if hunk.rebuilt else ", no effect on the binaries"
    code = "\n".join(
        f"@@ {_clipped(text)} @@" if mark == "@" else f"{mark} {_clipped(text)}"
        for mark, text in hunk_lines(hunk, _BOUNDS)
    )
    fence = _backticks(code, 3)
    return "\n".join(
        [
            f"\n<details{' open' * is_open}><summary>{place}: {plural(len(hunk.reach), 'variant')}{effect}</summary>\n",
            *(f"- {_span(line)}" for line in hunk_reach(hunk, _BOUNDS)),
            f"\n{fence}diff\n{code}\n{fence}\n\n</details>",
        ]
    )


def _clipped(text: str) -> str:
    text = one_line(text)
    return text if len(text) <= _MOST_COLUMNS else f"{text[:_MOST_COLUMNS]}..."


def _backticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _span(text: str) -> str:
    text = _clipped(text)
    mark, pad = _backticks(text, 1), " " * ("`" in text or not text)
    return f"{mark}{pad}{text}{pad}{mark}"
