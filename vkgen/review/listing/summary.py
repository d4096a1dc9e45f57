"""A family in a few lines: its count, its axes, and its holes in words."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator

import click

from vkgen.errors import plural
from vkgen.spec.model import Axis, Family, Located
from vkgen.text import printable

_MOST_VALUES = 24
_MOST_RULES = 5
_MOST_RULE_CHARACTERS = 200
_HOLES = "left out"
_EXCLUSION = re.compile(r"\w+=[^\s=]+( \w+=[^\s=]+)*")  # any other rule is a condition that does not hold


def heading(family: Family) -> str:
    count = len(family.variants)
    example = f"{', such as' if count > 1 else ':'} {family.variants[0].name}" if count else ""
    return click.style(family.name, bold=True) + f"  {plural(count, 'variant')}{example}"


def family_summary(family: Family, width: int | None) -> Iterator[str]:
    """Without a width, no line is folded."""
    yield heading(family)
    rows = [(axis.name, _values(axis)) for axis in family.axes.values()]
    rows += [("" if number else _HOLES, text) for number, text in enumerate(_holes(family))]
    indent = 4 + max((len(title) for title, _ in rows), default=0)
    for title, text in rows:
        lines = [printable(text)]
        if width:
            lines = textwrap.wrap(lines[0], max(width - indent, 30), subsequent_indent="  ", break_on_hyphens=False)
        label = click.style(f"  {title}".ljust(indent), fg="yellow" if title == _HOLES else None, dim=title != _HOLES)
        yield label + f"\n{' ' * indent}".join(lines)


def _values(axis: Axis) -> str:
    texts = [
        f"{value.text} (no {' or '.join(value.without)})" if value.without else value.text
        for value in axis.values.values()
    ]
    if len(texts) > _MOST_VALUES:
        return f"{', '.join(texts[: _MOST_VALUES // 2])}, ..., {texts[-1]} ({len(texts):,} values)"
    return ", ".join(texts)


def _holes(family: Family) -> Iterator[str]:
    counts = Counter(hole.rule for hole in family.holes).most_common()
    shown = counts if len(counts) <= _MOST_RULES else counts[: _MOST_RULES - 1]
    for rule, count in sorted(shown, key=lambda each: each[0].location):
        yield f"{count:,} {_in_words(rule)} ({rule.location})"
    if rest := counts[len(shown) :]:
        yield f"{sum(count for _, count in rest):,} by {len(rest):,} more rules"


def _in_words(rule: Located) -> str:
    text = textwrap.shorten(rule.text, _MOST_RULE_CHARACTERS, placeholder=" ...")
    if _EXCLUSION.fullmatch(text.removesuffix(" ...")):
        return f"with {text}"
    return f"as the project takes {text}" if text.startswith("only ") else f"that fail: {text}"
