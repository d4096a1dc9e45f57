"""A family's combinations as a table. Plain strings, since rich lays out too slowly for thousands of rows."""

import itertools
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence

import click

from vkgen.review.listing.summary import heading
from vkgen.spec.model import Axis, Family
from vkgen.text import printable

_EXISTS, _DROPPED = "x", "-"
_MOST_ROWS_UNFOLDED = 40

Labels = tuple[str, ...]
Row = tuple[Labels, Labels]  # its labels, and its marks


def family_table(family: Family, width: int) -> Iterator[str]:
    yield heading(family)
    if not family.axes:
        return
    rules = sorted({hole.rule for hole in family.holes}, key=lambda rule: rule.location)
    numbers = {rule: str(number) for number, rule in enumerate(rules, 1)}
    marks = [(variant.axes, _EXISTS) for variant in family.variants]
    marks += [(hole.axes, numbers[hole.rule]) for hole in family.holes]

    # As many of the last axes as fit go across; the first always goes down.
    table = _Table(family, marks, len(family.axes))
    for split in range(len(family.axes) - 1, 0, -1):
        if (wider := _Table(family, marks, split)).width > width:
            break
        table = wider
    if table.width > width:
        table = _Table(family, marks, len(family.axes), gap=1)
    yield from table.lines()
    for axis in table.folded_axes:
        yield click.style(_legend(f"{axis.name}: {', '.join(axis.values)}", width), dim=True)
    for (text, location), number in numbers.items():
        rule = _legend(printable(f"{number}  excluded by {location}: {' '.join(text.split())}"), width)
        yield rule.replace(number, click.style(number, fg="yellow"), 1)


def _legend(text: str, width: int) -> str:
    """A terminal gets lines that break between words. A tool that reads a pipe gets one line."""
    if not sys.stdout.isatty():
        return f"  {text}"
    return textwrap.fill(text, max(width, 40), initial_indent="  ", subsequent_indent=" " * 7)


class _Table:
    def __init__(self, family: Family, marks: list[tuple[Mapping[str, str], str]], split: int, gap: int = 2) -> None:
        self._gap = gap
        self._down, self._across = list(family.axes)[:split], list(family.axes)[split:]
        cells = {(_labels(axes, self._down), _labels(axes, self._across)): mark for axes, mark in marks}
        columns = _ordered({column for _, column in cells}, family, self._across)
        rows = [
            (labels, tuple([cells.get((labels, column), "") for column in columns]))
            for labels in _ordered({labels for labels, _ in cells}, family, self._down)
        ]
        self.folded_axes = [family.axes[axis] for axis in self._down if len(rows) > _MOST_ROWS_UNFOLDED]
        rows = _folded(rows, self.folded_axes)
        labels, self._marks = zip(*rows, strict=True)
        self._labels, self._headings = list(_without_repeats(labels)), list(_without_repeats(columns))
        self._label_widths = [max(map(len, each)) for each in zip(self._down, *labels, strict=True)]
        self._column_widths = [max(map(len, [*heading, "00"])) for heading in self._headings]
        self._margin = gap + max(map(len, self._across), default=0)
        widths = [*self._label_widths, *self._column_widths]
        self.width = self._margin + sum(widths) + gap * len(widths)

    def lines(self) -> Iterator[str]:
        for level, axis in enumerate(self._across or [""]):
            is_last = level >= len(self._across) - 1
            left = self._line([name if is_last else "" for name in self._down], self._label_widths)
            right = self._line([heading[level] for heading in self._headings], self._column_widths) if axis else ""
            yield click.style((left + axis.rjust(self._margin)).rstrip(), dim=True) + right.rstrip()
        exists = click.style(_EXISTS, fg="green") + click.style("", fg="yellow", reset=False)
        for labels, marks in zip(self._labels, self._marks, strict=True):
            cells = click.style(self._line(marks, self._column_widths).rstrip().replace(_EXISTS, exists), fg="yellow")
            yield self._line(labels, self._label_widths) + " " * self._margin + cells

    def _line(self, labels: Sequence[str], widths: Sequence[int]) -> str:
        return "".join(" " * self._gap + label.ljust(width) for label, width in zip(labels, widths, strict=True))


def _labels(axes: Mapping[str, str], names: Sequence[str]) -> Labels:
    return tuple([axes.get(name, _DROPPED) for name in names])


def _ordered(combinations: set[Labels], family: Family, axes: Sequence[str]) -> list[Labels]:
    places = [{value: place for place, value in enumerate([*family.axes[axis].values, _DROPPED])} for axis in axes]
    return sorted(combinations, key=lambda labels: [each[label] for each, label in zip(places, labels, strict=True)])


def _folded(rows: list[Row], axes: Sequence[Axis]) -> list[Row]:
    """Values of an axis whose rows are all alike share them."""
    if not axes:
        return rows
    alike: dict[tuple[bool, tuple[Row, ...]], list[str]] = {}
    for value, group in itertools.groupby(rows, key=lambda row: row[0][0]):
        inner = _folded([(labels[1:], marks) for labels, marks in group], axes[1:])
        alike.setdefault((value == _DROPPED, tuple(inner)), []).append(value)
    return [
        ((_shortest_label(values, axes[0]), *labels), marks)
        for (_, shared), values in alike.items()
        for labels, marks in shared
    ]


def _shortest_label(values: list[str], axis: Axis) -> str:
    if len(values) == 1:
        return values[0]
    others = ",".join(itertools.filterfalse(set(values).__contains__, axis.values))
    return min(",".join(values), f"all but {others}" if others else "all", key=len)


def _without_repeats(combinations: Sequence[Labels]) -> Iterator[Labels]:
    """Blanks the labels that a combination starts with in common with the one before."""
    previous: Labels = ()
    for labels in combinations:
        yield tuple("" if labels[: at + 1] == previous[: at + 1] else label for at, label in enumerate(labels))
        previous = labels
