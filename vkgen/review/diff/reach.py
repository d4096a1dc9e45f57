"""A set of variants, described by their axes."""

import functools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from vkgen.review.diff.snapshot import Built, Snapshot
from vkgen.spec.filters import narrowed_axes, spell_axes

_MOST_VALUES = 12


class Census:
    """The variants among which a reach is described."""

    def __init__(self, snapshot: Snapshot, variants: Iterable[Built]) -> None:
        self._snapshot = snapshot
        self._members: dict[str, list[Built]] = {}
        for variant in variants:
            self._members.setdefault(variant.family, []).append(variant)
        self._order = {name: number for number, name in enumerate(snapshot.variants)}
        self.describe = functools.cache(self._describe)

    def reach(self, names: Iterable[str]) -> "Reach":
        return Reach(tuple(sorted(set(names), key=self._order.__getitem__)), self)

    def _describe(self, names: tuple[str, ...]) -> list[str]:
        if len(names) == 1:
            return [names[0]]
        chosen: dict[str, list[Built]] = {}
        for variant in map(self._snapshot.variants.__getitem__, names):
            chosen.setdefault(variant.family, []).append(variant)
        alike: dict[tuple[str, str], list[str]] = {}  # families, by the filter that picks out their part
        for family, variants in chosen.items():
            scope, is_exact = self._scope(family, variants)
            alike.setdefault((scope, "" if is_exact else family), []).append(family)
        return [
            self._line(families, [each for family in families for each in chosen[family]], scope, not inexact)
            for (scope, inexact), families in alike.items()
        ]

    def _scope(self, family: str, variants: list[Built]) -> tuple[str, bool]:
        """The narrowest filter that admits them, and whether it admits no others."""
        among = [variant.axes for variant in self._members[family]]
        if len(variants) == len(among) or len(variants) == 1:
            return "", len(variants) == len(among)
        chosen = [variant.axes for variant in variants]
        scope = narrowed_axes(chosen, among)
        if sum(all(each.get(axis) in values for axis, values in scope.items()) for each in among) == len(chosen):
            return _spelled(scope), True
        if either := _covering_values(chosen, among):
            return " or ".join(_spelled({axis: values}) for axis, values in either.items()), True
        return _spelled(scope), False

    def _line(self, families: list[str], variants: list[Built], scope: str, is_exact: bool) -> str:
        start = f"{len(variants):,} variants of {_listed(families)}"
        if len(variants) == 1 or (len(variants) == 2 and not is_exact):
            return _listed([variant.name for variant in variants])
        if not is_exact:
            return f"{start}{f': some with {scope}' if scope else ''}, such as {variants[0].name}"
        if not scope:
            return f"all {start}"
        axes = self._snapshot.families[families[0]] if len(families) == 1 and " or " not in scope else {}
        every = [
            axis
            for axis, values in axes.items()
            if len(values) > 1 and {variant.axes.get(axis) for variant in variants} == set(values)
        ]
        return f"{start}: {scope}" + (f", every {_listed(every)}" if every else "")


class Reach:
    def __init__(self, names: tuple[str, ...], census: Census) -> None:
        self.names, self._census = names, census

    def __len__(self) -> int:
        return len(self.names)

    def describe(self) -> list[str]:
        """A line for each family; those of which it has the same part share one."""
        return self._census.describe(self.names)


def _covering_values(chosen: list[Mapping[str, str]], among: list[Mapping[str, str]]) -> dict[str, list[str]]:
    """Axis values such that the chosen variants are those with any of them, if there are such."""
    totals = Counter(item for axes in among for item in axes.items())
    counts = Counter(item for axes in chosen for item in axes.items())
    whole = [item for item, count in counts.items() if count == totals[item]]
    values: dict[str, list[str]] = {}
    while chosen:
        left = Counter(item for axes in chosen for item in axes.items())
        axis, value = max(whole, key=left.__getitem__, default=("", ""))
        if not left[axis, value] or sum(map(len, values.values())) == _MOST_VALUES:
            return {}
        values.setdefault(axis, []).append(value)
        chosen = [axes for axes in chosen if axes.get(axis) != value]
    return values


def _spelled(scope: Mapping[str, Sequence[str]]) -> str:
    return spell_axes({axis: _capped(values) for axis, values in scope.items()})


def _capped(words: Sequence[str]) -> Sequence[str]:
    return (
        words
        if len(words) <= _MOST_VALUES
        else [*words[: _MOST_VALUES - 1], f"({len(words) - _MOST_VALUES + 1:,} more)"]
    )


def _listed(words: Sequence[str]) -> str:
    *others, last = _capped(words)
    return f"{', '.join(others)} and {last}" if others else last
