"""A family's combinations as a table. Plain strings, since rich lays out too slowly for thousands of rows."""

from collections.abc import Iterator, Mapping, Sequence

import click

from vkgen.cli.terminal import printable
from vkgen.errors import plural
from vkgen.spec.model import Family, Located

_EXISTS, _DROPPED, _GAP = "x", "-", 2
Labels = tuple[str, ...]


def family_table(family: Family, width: int) -> Iterator[str]:
    example = f", such as {family.variants[0].name}" if len(family.variants) > 1 else ""
    example = f": {family.variants[0].name}" if len(family.variants) == 1 else example
    yield click.style(family.name, bold=True) + f"  {plural(len(family.variants), 'variant')}{example}"
    if not family.axes:
        return
    rules: dict[Located, int] = {}
    for rule in sorted({hole.rule for hole in family.holes}, key=lambda rule: rule.location):
        rules[rule] = len(rules) + 1
    marks = [(variant.axes, _EXISTS) for variant in family.variants]
    marks += [(hole.axes, str(rules[hole.rule])) for hole in family.holes]

    # As many of the last axes as fit go across; the first always goes down.
    axes = list(family.axes)
    table = _Table(family, marks, len(axes))
    for split in range(len(axes) - 1, 0, -1):
        wider = _Table(family, marks, split)
        if wider.width > width:
            break
        table = wider
    yield from table.lines()
    for (text, location), number in rules.items():
        rule_text = printable(f"{location}: {' '.join(text.split())}")
        yield f"  {click.style(str(number), fg='yellow')}  excluded by {rule_text}"


class _Table:
    def __init__(self, family: Family, marks: list[tuple[Mapping[str, str], str]], split: int) -> None:
        self._family = family
        self._down, self._across = list(family.axes)[:split], list(family.axes)[split:]
        self._cells = {(_labels(axes, self._down), _labels(axes, self._across)): mark for axes, mark in marks}
        self._rows = self._ordered({row for row, _ in self._cells}, self._down)
        self._columns = self._ordered({column for _, column in self._cells}, self._across)
        self._headings = list(_without_repeats(self._columns))
        self._row_widths = [
            max(map(len, [axis, *labels])) for axis, *labels in zip(self._down, *self._rows, strict=True)
        ]
        self._column_widths = [max(map(len, [*heading, "00"])) for heading in self._headings]
        self._margin = max(map(len, self._across), default=0)
        widths = [*self._row_widths, self._margin, *self._column_widths]
        self.width = sum(widths) + _GAP * len(widths)

    def _ordered(self, combinations: set[Labels], axes: Sequence[str]) -> list[Labels]:
        places = [{value: place for place, value in enumerate(self._family.axes[axis].values)} for axis in axes]
        return sorted(
            combinations,
            key=lambda labels: [each.get(label, len(each)) for each, label in zip(places, labels, strict=True)],
        )

    def lines(self) -> Iterator[str]:
        for level, axis in enumerate(self._across or [""]):
            is_last = level >= len(self._across) - 1
            names = [name if is_last else "" for name in self._down]
            left = _row(names, self._row_widths) + axis.rjust(self._margin + _GAP)
            right = _row([heading[level] for heading in self._headings], self._column_widths) if axis else ""
            yield click.style(left, dim=True) + right.rstrip()
        styled = {mark: click.style(mark, fg="green" if mark == _EXISTS else "yellow") for mark in self._cells.values()}
        for row, labels in zip(self._rows, _without_repeats(self._rows), strict=True):
            marks = [self._cells.get((row, column), "") for column in self._columns]
            cells = (
                " " * _GAP + styled.get(mark, "") + " " * (width - len(mark))
                for mark, width in zip(marks, self._column_widths, strict=True)
            )
            yield (_row(labels, self._row_widths) + " " * (self._margin + _GAP) + "".join(cells)).rstrip()


def _labels(axes: Mapping[str, str], names: Sequence[str]) -> Labels:
    return tuple([axes.get(name, _DROPPED) for name in names])


def _row(labels: Sequence[str], widths: Sequence[int]) -> str:
    return "".join(" " * _GAP + label.ljust(width) for label, width in zip(labels, widths, strict=True))


def _without_repeats(combinations: Sequence[Labels]) -> Iterator[Labels]:
    """Blanks the labels that a combination starts with in common with the one before."""
    previous: Labels = ()
    for labels in combinations:
        yield tuple("" if labels[: at + 1] == previous[: at + 1] else label for at, label in enumerate(labels))
        previous = labels
