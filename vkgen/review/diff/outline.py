"""The words of a review, for the terminal and for Markdown to lay out."""

import itertools
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vkgen.errors import plural
from vkgen.review.diff.edits import Edit
from vkgen.review.diff.review import Change, Hunk, Review

NO_EFFECT = "no effect on the binaries"


class Bounds(NamedTuple):
    """The most that is shown of each thing. None shows all."""

    entries: int | None = 12  # in a section
    details: int | None = 8  # in an entry
    hunks: int | None = 40
    forms: int | None = 4  # in a hunk
    lines: int | None = 14  # removed, and added, in a form


class Entry(NamedTuple):
    title: str  # vkgen's words; all else may hold the user's
    details: list[str]
    reach: list[str]


class Section(NamedTuple):
    title: str
    entries: list[Entry]
    is_breaking: bool = False


class Line(NamedTuple):
    mark: str  # "-", "+", " " for context, or "@" for a remark
    text: str


def headline(review: Review) -> str:
    counts = [
        (len(review.breaking), plural(len(review.breaking), "breaking change")),
        (len(review.removed), f"{plural(len(review.removed), 'variant')} removed"),
        (len(review.added), plural(len(review.added), "new variant")),
        (
            len(review.rebuilt),
            f"{len(review.rebuilt):,} of {plural(review.variant_count, 'binary', 'binaries')} changed",
        ),
        (review.has_changes and not any([review.breaking, review.added, review.rebuilt]), NO_EFFECT),
    ]
    return (
        ", ".join(text for count, text in counts if count) or f"no changes in {plural(review.variant_count, 'variant')}"
    )


def sections(review: Review, bounds: Bounds) -> Iterator[Section]:
    def changes(listed: list[Change]) -> list[Entry]:
        entries = [
            Entry(kind, shortened(details, bounds.details), shortened(reach.describe(), bounds.details))
            for kind, details, reach in listed[: bounds.entries]
        ]
        left = len(listed) - len(entries)
        return entries + [Entry(f"... and {left:,} more", [], [])] * bool(left)

    if review.breaking:
        yield Section("Breaking", changes(review.breaking), is_breaking=True)
    for title, reach in ("New variants", review.added), ("Binaries changed", review.rebuilt):
        if reach:
            sizes = list(_size_lines(review.sizes)) if reach is review.rebuilt else []
            yield Section(title, [Entry("", [*shortened(reach.describe(), bounds.details), *sizes], [])])
    if costs := review.costs:
        entries = changes(costs.changes) or [Entry("", ["no change"], [])]
        yield Section(f"Cost on {costs.device}", entries, is_breaking=costs.spills_more)
    if review.other:
        yield Section("Other changes", changes(review.other))
    if review.unaffected:
        yield Section(
            f"GLSL changed, {NO_EFFECT}", [Entry("", shortened(review.unaffected.describe(), bounds.details), [])]
        )


def shortened(lines: Sequence[str], most: int | None) -> list[str]:
    if most is None or len(lines) <= most:
        return list(lines)
    return [*lines[: most - 1], f"... and {len(lines) - most + 1:,} more"]


def _size_lines(sizes: list[tuple[str, int, int]]) -> Iterator[str]:
    def growth(old: int, new: int) -> str:
        return f"{old:,} -> {new:,} bytes ({new / old - 1:+.1%})"

    if all(old == new for _, old, new in sizes):
        yield "size unchanged"
        return
    yield f"size {growth(sum(old for _, old, _ in sizes), sum(new for *_, new in sizes))}"
    if len(sizes) > 1:
        name, old, new = max(sizes, key=lambda each: abs(each[2] / each[1] - 1))
        yield f"largest change: {name}, {growth(old, new)}"


def hunk_reach(hunk: Hunk, bounds: Bounds) -> list[str]:
    lines = [f"in {line}" for line in shortened(hunk.reach.describe(), bounds.details)]
    if not hunk.rebuilt:
        return [*lines, NO_EFFECT]
    if len(hunk.rebuilt) == len(hunk.reach):
        return lines
    return lines + [f"binaries changed in {line}" for line in shortened(hunk.rebuilt.describe(), bounds.details)]


def hunk_lines(hunk: Hunk, bounds: Bounds) -> Iterator[Line]:
    shown = hunk.forms[: bounds.forms]
    for number, (edit, _, reach) in enumerate(shown):
        if len(reach) == len(hunk.reach):
            yield from [Line("@", "and")] if number else []
        else:
            yield Line("@", f"in {'; '.join(shortened(reach.describe(), bounds.forms))}")
        yield from _edit_lines(edit._replace(before=(), after=()) if number else edit, bounds.lines)
    if left := len(hunk.forms) - len(shown):
        yield Line("@", f"... and {plural(left, 'more form')}")


def _edit_lines(edit: Edit, most: int | None) -> Iterator[Line]:
    before = [*itertools.takewhile(str.strip, reversed(edit.before))][::-1]
    parts = before, edit.removed, edit.added, [*itertools.takewhile(str.strip, edit.after)]
    dedented = iter(textwrap.dedent("\n".join(line.expandtabs(4) for part in parts for line in part)).split("\n"))
    for mark, part in zip(" -+ ", parts, strict=True):
        texts = [next(dedented) for _ in part]
        yield from (Line(mark, text) for text in texts[:most])
        if most and len(texts) > most:
            yield Line("@", f"... and {plural(len(texts) - most, 'more line')}")
