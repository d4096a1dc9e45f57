"""Finds the axes of one source's modules: of the ways to cut their names, the one that gives the shortest file."""

import itertools
import math
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from vkgen.importing.cover import Point, Rule, cover
from vkgen.importing.glslc import Compile
from vkgen.importing.slots import Words, slots_of
from vkgen.importing.spelling import Folded, yaml_lines
from vkgen.spec.defines import literal
from vkgen.spec.names import identifier

Keys = dict[str, Any]  # of a family, or of an axis value
Column = Sequence[str | None]  # a macro's or a setting's value in each module

_FOR_NO_WORD = ("base", "plain", "absent")  # the value of an axis that adds nothing to a name
_VALUE = re.compile(r"(?!(true|false)$)[a-z0-9][\w.+-]{0,99}", re.ASCII | re.IGNORECASE)
_RESERVED = "and axes defines dtype else false family file if in is none not or packing self storage template true when"
_MOST_COMBINATIONS = 50_000
_COST_OF_A_LINE = 30  # in characters
_COST_OF_A_VALUE = 150  # so that even a small product is written as one
_COST_OF_AN_EXPRESSION = 100  # it is harder to read than a table


def family_keys(family: str, compiles: Sequence[Compile], defaults: Mapping[str, str]) -> Keys | None:
    """All keys but the template. None if the names cannot be spelled by axis values."""
    names = [each.name for each in compiles]
    suffix = os.path.splitext(names[0])[1]
    suffix = suffix if len(names) > 1 and all(name.endswith(suffix) for name in names) else ""
    separator = max("_-.", key="".join(name.removesuffix(suffix) for name in names).count)
    rows = slots_of(compiles, separator, suffix)

    def attempt(rows: list[tuple[Words, ...]]) -> tuple[float, int, Keys | None, list[tuple[Words, ...]]]:
        layout = _Layout(compiles, [tuple(separator.join(piece) for piece in row) for row in rows])
        keys = layout.keys(family, separator, suffix, defaults)
        return _cost(keys), layout.combinations, keys, rows

    # Neighbouring slots merge, the best pair first, until one is left.
    attempts = [attempt(rows)]
    while len(rows[0]) > 1:
        merged = (
            [(*row[:at], row[at] + row[at + 1], *row[at + 2 :]) for row in rows] for at in range(len(rows[0]) - 1)
        )
        attempts.append(min(map(attempt, merged), key=lambda each: each[:2]))
        rows = attempts[-1][3]
    return min(attempts, key=lambda each: each[0])[2]


def _cost(keys: Keys | None) -> float:
    if keys is None:
        return math.inf
    expressions = sum(isinstance(value, Folded) for value in keys.get("defines", {}).values())
    values = sum(map(len, keys.get("axes", {}).values()))
    text = sum(len(line) + _COST_OF_A_LINE for line in yaml_lines(keys))
    return text + values * _COST_OF_A_VALUE + expressions * _COST_OF_AN_EXPRESSION


class _Layout:
    """One choice of axes. A slot that is the same in every name is no axis."""

    def __init__(self, compiles: Sequence[Compile], rows: Sequence[tuple[str, ...]]) -> None:
        self._compiles, self._rows = compiles, rows
        used = {text for row in rows for text in row}
        self._absent = next((each for each in _FOR_NO_WORD if each not in used), "")
        self._slots = [index for index, column in enumerate(zip(*rows, strict=True)) if len(set(column)) > 1]
        self._points: list[Point] = [tuple(row[slot] or self._absent for slot in self._slots) for row in rows]
        self._axes: list[dict[str, Keys]] = [{point[axis]: {} for point in self._points} for axis in self._each_axis()]
        self.combinations = math.prod(map(len, self._axes))

    def _each_axis(self) -> range:
        return range(len(self._slots))

    def keys(self, family: str, separator: str, suffix: str, defaults: Mapping[str, str]) -> Keys | None:
        if self.combinations > max(_MOST_COMBINATIONS, len(self._points)) or not self._spells_names(separator, suffix):
            return None
        existing = set(self._points)
        holes = [point for point in itertools.product(*self._axes) if point not in existing]
        if (exclusions := cover(holes, self._points, self._axes)) is None:
            return None
        keys: Keys = {}
        for setting in ("stage", "target", "optimize"):
            column = [each.settings[setting] for each in self._compiles]
            if not self._tabulate(column, defaults.get(setting), keys, [setting]):
                return None
        tangled = {}
        for macro in dict.fromkeys(macro for each in self._compiles for macro in each.macros):
            texts = [each.macros.get(macro) for each in self._compiles]
            if not self._tabulate([text and literal(text) for text in texts], None, keys, ["defines", macro]):
                tangled[macro] = texts
        names = self._axis_names()
        for macro, texts in tangled.items():
            if not (expression := self._expression(texts, names)):
                return None
            keys.setdefault("defines", {})[macro] = expression
        if pattern := self._name_pattern(family, separator, suffix, names):
            keys = {"name": pattern, **keys}
        if names:
            pairs = zip(names, self._axes, strict=True)
            keys["axes"] = {name: values if any(values.values()) else list(values) for name, values in pairs}
        if exclusions:
            keys["exclude"] = [
                {names[axis]: values if len(values) > 1 else values[0] for axis, values in rule.items()}
                for rule in exclusions
            ]
        return keys

    def _spells_names(self, separator: str, suffix: str) -> bool:
        spelled = (separator.join(filter(None, row)) + suffix for row in self._rows)
        return (not self._axes or list(spelled) == [each.name for each in self._compiles]) and all(
            all(map(_VALUE.fullmatch, values)) and len(set(map(identifier, values))) == len(values)
            for values in self._axes
        )

    def _tabulate(self, column: Column, inherited: str | None, family: Keys, path: list[str]) -> bool:
        """Writes a column as a value on the family and others on axis values, if it can be."""
        decided: list[dict[str, str | None]] = []  # for each axis, the values whose modules all agree
        if len(counts := Counter(column)) > 1:
            for axis in self._each_axis():
                pairs = {(point[axis], text) for point, text in zip(self._points, column, strict=True)}
                seen = Counter(value for value, _ in pairs)
                decided.append({value: text for value, text in pairs if seen[value] == 1})
        options = []
        for default in dict.fromkeys([inherited, *(text for text, _ in counts.most_common(3))]):
            if (entries := self._overrides(column, default, decided)) is not None:
                # A value that others override, and above all one that they take away, is harder to follow.
                cost = 2 * (default != inherited) + sum(3 if text is None else 1 for *_, text in entries)
                options.append((cost, default, entries))
        if not options:
            return False
        _, default, entries = min(options, key=lambda option: option[0])
        places = [(self._axes[axis][value], text) for axis, value, text in entries]
        for keys, text in [(family, default), *places] if default != inherited else places:
            (keys.setdefault(path[0], {}) if len(path) > 1 else keys)[path[-1]] = text
        return True

    def _overrides(
        self, column: Column, default: str | None, decided: list[dict[str, str | None]]
    ) -> list[tuple[int, str, str | None]] | None:
        left = [point for point, text in zip(self._points, column, strict=True) if text != default]
        entries: list[tuple[int, str, str | None]] = []
        while left:
            reached = [[point[axis] for point in left if point[axis] in values] for axis, values in enumerate(decided)]
            if not any(reached):
                return None
            axis = max(self._each_axis(), key=lambda axis: (len(reached[axis]), -len(set(reached[axis]))))
            entries += [(axis, value, decided[axis][value]) for value in dict.fromkeys(reached[axis])]
            left = [point for point in left if point[axis] not in decided[axis]]
        return entries

    def _expression(self, column: Column, names: list[str]) -> Folded | None:
        """For a macro that several axes decide together. The commonest value comes last, with no condition."""
        *rare, commonest = [text for text, _ in reversed(Counter(column).most_common())]
        if any(not re.fullmatch(r"[ -~]*", text) or re.search(r"[{}\\']|  ", text) for text in column if text):
            return None
        rows = list(zip(self._points, column, strict=True))
        lines: list[str] = []
        for text in rare:
            wanted, rows = [point for point, own in rows if own == text], [row for row in rows if row[1] != text]
            if (rules := cover(wanted, [point for point, _ in rows], self._axes)) is None:
                return None
            first, *others = (" and ".join(self._tests(rule, names)) for rule in rules)
            lines += [f"{'else' if lines else '{{'} {_jinja(text)} if {first}", *(f"or {each}" for each in others)]
        return Folded([*lines, f"else {_jinja(commonest)} }}}}"])

    def _tests(self, rule: Rule, names: list[str]) -> Iterator[str]:
        for axis, values in rule.items():
            others = [value for value in self._axes[axis] if value not in values]
            listed, one, many = (values, "==", "in") if len(values) <= len(others) else (others, "!=", "not in")
            yield f"{names[axis]} {one} '{listed[0]}'" if len(listed) == 1 else f"{names[axis]} {many} {listed}"

    def _axis_names(self) -> list[str]:
        """From the macros that an axis sets: DATA_A_F16 and DATA_A_Q4_0 give `data_a`."""
        names: list[str] = []
        for values in self._axes:
            stems = Counter(
                macro.lower().removesuffix(f"_{value.lower()}")
                for value, keys in values.items()
                for macro in keys.get("defines", ())
            )
            name = max(stems, key=lambda stem: (stems[stem], -len(stem)), default="mode")
            if len(values) == 2 and self._absent in values:
                name = next(value for value in values if value != self._absent)
            elif 2 * stems[name] < len(values) - 1 or not stems:
                name = "mode"
            name = identifier(name.partition("(")[0])[:40].strip("_")
            name = name if name[:1].isalpha() and name not in _RESERVED.split() else f"kind_{name}".rstrip("_")
            names.append(next(each for n in itertools.count(1) if (each := name + str(n) * (n > 1)) not in names))
        return names

    def _name_pattern(self, family: str, separator: str, suffix: str, names: list[str]) -> str | None:
        if not names:
            return self._compiles[0].name if self._compiles[0].name != family else None
        pairs = zip(self._points, self._compiles, strict=True)
        if all("_".join([family, *point]) == each.name for point, each in pairs):
            return None
        axes = dict(zip(self._slots, names, strict=True))
        slots = [(axes.get(slot), text) for slot, text in enumerate(self._rows[0]) if text or slot in axes]
        if not any(self._absent in values for values in self._axes):
            return separator.join(f"{{{{ {axis} }}}}" if axis else text for axis, text in slots) + suffix
        parts = ", ".join(axis or _jinja(text) for axis, text in slots)
        return f"{{{{ [{parts}] | reject('eq', '{self._absent}') | join('{separator}') }}}}{suffix}"


def _jinja(text: str | None) -> str:
    return "none" if text is None else f"'{text}'"
