"""Choosing variants by name and axis values, and describing a choice in the same terms."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple, Self

from vkgen.errors import suggest
from vkgen.spec.dtypes import canonical

OR = "--or"


class FilterError(ValueError):
    """A filter that is malformed, or names what no family has."""


class _Condition(NamedTuple):
    axis: str
    values: tuple[str, ...]
    is_negated: bool

    def holds(self, family: str, axes: Mapping[str, str], family_axes: Collection[str]) -> bool:
        if self.axis == "family" and family in self.values:
            return not self.is_negated
        if self.axis in axes:
            return (axes[self.axis] in self.values) != self.is_negated
        # An axis that the family has and this variant dropped accepts any value.
        return self.is_negated or self.axis in family_axes


@dataclass(frozen=True)
class _Group:
    globs: tuple[str, ...]
    conditions: tuple[_Condition, ...]

    def matches(self, name: str, family: str, axes: Mapping[str, str], family_axes: Collection[str]) -> bool:
        for condition in self.conditions:
            if not condition.holds(family, axes, family_axes):
                return False
        return all(fnmatchcase(name, glob) for glob in self.globs)


@dataclass(frozen=True)
class Filter:
    """Groups of terms: a variant matches when all the terms of any one group hold. Empty, it matches all."""

    words: tuple[str, ...] = ()
    _groups: tuple[_Group, ...] = ()

    @classmethod
    def parse(cls, words: Iterable[str]) -> Self:
        words = tuple(words)
        groups: list[list[str]] = [[]]
        for word in words:
            if word == OR:
                groups.append([])
            else:
                groups[-1].append(word)
        if words and not all(groups):
            raise FilterError(f"{OR} needs a filter on each side")
        return cls(words, tuple(_parse_group(group) for group in groups if group))

    def __bool__(self) -> bool:
        return bool(self.words)

    def __str__(self) -> str:
        return " ".join(self.words)

    def matches(self, name: str, family: str, axes: Mapping[str, str], family_axes: Collection[str] = ()) -> bool:
        return not self._groups or any(group.matches(name, family, axes, family_axes) for group in self._groups)

    def why_empty(self, families: Iterable[str]) -> str:
        """What to say if nothing matches."""
        meant = next((family for family in families if family in self.words), None)
        return f"no variant matches {self}" + f"; for a whole family, write family={meant}" * bool(meant)

    def check(self, families: Mapping[str, Mapping[str, Collection[str]]]) -> None:
        """Refuses an axis or a value that no family has, since it can only be a slip."""
        known = {"family": dict.fromkeys(families)}
        for axes in families.values():
            for axis, values in axes.items():
                known.setdefault(axis, {}).update(dict.fromkeys(values))
        for group in self._groups:
            for axis, wanted, _ in group.conditions:
                if axis not in known:
                    raise FilterError(f"no family has an axis '{axis}'{suggest(axis, known)}")
                for value in wanted:
                    if value not in known[axis]:
                        raise FilterError(f"no variant has {axis}={value}{suggest(value, known[axis])}")


def _parse_group(words: list[str]) -> _Group:
    conditions = []
    for word in words:
        axis, is_condition, listed = word.partition("=")
        if is_condition:
            axis, is_negated = axis.removesuffix("!"), axis.endswith("!")
            values = tuple(canonical(axis, value.strip()) for value in listed.split(","))
            if not axis or not all(values):
                raise FilterError(f"'{word}' should read axis=value, axis=value,value or axis!=value")
            conditions.append(_Condition(axis, values, is_negated))
    return _Group(tuple(word for word in words if "=" not in word), tuple(conditions))


def narrowed_axes(chosen: Sequence[Mapping[str, str]], among: Sequence[Mapping[str, str]]) -> dict[str, list[str]]:
    """The axis values that set some of a family's variants apart from the rest, with no axis that adds nothing."""

    def admitted(conditions: Mapping[str, Collection[str]]) -> int:
        left = among
        for axis, values in conditions.items():
            left = [axes for axes in left if axes.get(axis) in values]
        return len(left)

    shared = [axis for axis in chosen[0] if all(axis in axes for axes in chosen)]
    conditions = {axis: dict.fromkeys(axes[axis] for axes in chosen) for axis in shared}
    tightest = admitted(conditions)
    for axis in sorted(shared, key=lambda axis: -len(conditions[axis])):
        if admitted({other: values for other, values in conditions.items() if other != axis}) == tightest:
            del conditions[axis]
    return {axis: list(values) for axis, values in conditions.items()}


def spell_axes(axes: Mapping[str, Sequence[str]]) -> str:
    """Axis values as a filter would give them: `dtype=f16,bf16 op=add`."""
    return " ".join(f"{axis}={','.join(values)}" for axis, values in axes.items())
