"""Describes some combinations of axis values by a few rules, each of which lists values for some axes."""

import functools
import operator
from collections.abc import Iterable, Sequence

Point = tuple[str, ...]  # a value on each axis
Rule = dict[int, list[str]]  # by the axis's position
MOST_RULES = 48  # more would not be read


class _Points:
    """Sets of them are bits of an integer: a family is tried with dozens of choices of axes."""

    def __init__(self, points: Sequence[Point]) -> None:
        self.all = (1 << len(points)) - 1
        self._having: dict[tuple[int, str], int] = {}
        for index, point in enumerate(points):
            for key in enumerate(point):
                self._having[key] = self._having.get(key, 0) | 1 << index

    def matching(self, rule: Rule) -> int:
        sets = (sum(self._having.get((axis, value), 0) for value in values) for axis, values in rule.items())
        return functools.reduce(operator.and_, sets, self.all)


def cover(wanted: Sequence[Point], forbidden: Sequence[Point], axes: Sequence[Iterable[str]]) -> list[Rule] | None:
    """Rules that match every wanted point and no forbidden one; None if that takes too many."""
    inside, outside = _Points(wanted), _Points(forbidden)
    rules: list[Rule] = []
    left = inside.all
    while left:
        if len(rules) == 2 * MOST_RULES:
            return None
        point = wanted[(left & -left).bit_length() - 1]
        orders = (range(len(axes)), reversed(range(len(axes))))
        grown = (_grown(point, order, axes, inside, left, outside) for order in orders)
        rules.append(max(grown, key=lambda rule: (inside.matching(rule) & left).bit_count()))
        left &= ~inside.matching(rules[-1])
    for rule in list(rules):  # a later rule may have taken over all of an earlier one's points
        others = [each for each in rules if each is not rule]
        if functools.reduce(operator.or_, map(inside.matching, others), 0) == inside.all:
            rules = others
    return rules if len(rules) <= MOST_RULES else None


def _grown(
    point: Point, order: Iterable[int], axes: Sequence[Iterable[str]], inside: _Points, left: int, outside: _Points
) -> Rule:
    """Starts from the point, drops the axes that it can, then admits values for the points that are left."""
    rule = {axis: [value] for axis, value in enumerate(point)}
    for axis in order:
        fewer = {other: values for other, values in rule.items() if other != axis}
        if not outside.matching(fewer):
            rule = fewer
    for axis in rule:
        others = {other: values for other, values in rule.items() if other != axis}
        near, far = inside.matching(others) & left, outside.matching(others)
        rule[axis] = [
            value
            for value in axes[axis]
            if inside.matching({axis: [value]}) & near and not outside.matching({axis: [value]}) & far
        ]
    return rule
