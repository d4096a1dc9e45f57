"""Expands a family's axes and rules into its variants."""

import graphlib
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from vkgen.errors import Location, Report, fault
from vkgen.project.settings import Settings
from vkgen.spec.expressions import Axes, Expressions, Switches
from vkgen.spec.filters import spell_axes
from vkgen.spec.model import Axis, Choices, Define, Family, Hole, Located, Variant
from vkgen.spec.names import check_file_name
from vkgen.spec.templates import FILE_AXIS, Template, stage_of

MOST_COMBINATIONS = 250_000  # in a family, before rules remove any
MOST_VARIANTS = 100_000  # in a project

_Key = tuple[tuple[str, str], ...]  # a combination's axes and values


class Exclusion(NamedTuple):
    values: Mapping[str, tuple[str, ...]]
    rule: Located

    def matches(self, axes: Axes) -> bool:
        return all(axes.get(axis) in values for axis, values in self.values.items())


class Inclusion(NamedTuple):
    axes: Axes
    location: Location
    choices: Choices
    defines: tuple[Define, ...]


@dataclass(frozen=True)
class Rules:
    listed: Mapping[str, list[str]]  # each axis's values, without those that only `include` brings
    exclusions: tuple[Exclusion, ...]
    inclusions: tuple[Inclusion, ...]
    when: tuple[Located, ...]
    name: Located | None
    choices: Choices
    globs: Mapping[Template, Mapping[str, Located]]  # the files of each, by their values on the file axis


def dropping_order(axes: Mapping[str, Axis]) -> list[Axis]:
    """The axes that drop others, each after any that can drop it: a dropped axis has no say."""
    droppers = [axis for axis in axes.values() if any(value.without for value in axis.values.values())]
    graph = {
        axis.name: [
            other.name for other in droppers if any(axis.name in each.without for each in other.values.values())
        ]
        for axis in droppers
    }
    try:
        return [axes[name] for name in graphlib.TopologicalSorter(graph).static_order()]
    except graphlib.CycleError as error:
        cycle = error.args[1]
        raise fault(f"axes drop each other in a circle: {' -> '.join(cycle)}", axes[cycle[0]].location) from None


def drop_axes(combination: Axes, droppers: list[Axis]) -> dict[str, str]:
    kept = dict(combination)
    for axis in droppers:
        if value := axis.values.get(kept.get(axis.name, "")):
            for dropped in value.without:
                kept.pop(dropped, None)
    return kept


def expand(family: Family, rules: Rules, settings: Settings, switches: Switches, report: Report) -> Family:
    combinations = math.prod(len(axis.values) for axis in family.axes.values())
    if combinations > MOST_COMBINATIONS:
        sizes = " x ".join(str(len(axis.values)) for axis in family.axes.values())
        message = f"the axes make {combinations:,} combinations ({sizes}); the limit is {MOST_COMBINATIONS:,}"
        raise fault(message, family.location)
    matrix = _Matrix(family, rules, settings, Expressions(family, switches))
    droppers = dropping_order(family.axes)
    for axes in _combinations(rules.listed, droppers):
        matrix.consider(axes)
    for inclusion in rules.inclusions:
        with report.collect():
            matrix.include(_included_axes(family, inclusion, droppers), inclusion)
    variants, holes = tuple(matrix.variants.values()), tuple(matrix.holes.values())
    if not variants and not rules.inclusions and not matrix.is_switched:
        raise fault("the family's rules leave no variant", holes[0].rule.location)
    templates = tuple(dict.fromkeys(variant.template for variant in variants))
    return replace(family, variants=variants, unfiltered=variants, holes=holes, templates=templates)


class _Matrix:
    def __init__(self, family: Family, rules: Rules, settings: Settings, expressions: Expressions) -> None:
        self._family, self._rules, self._expressions = family, rules, expressions
        self._defaults = {"target": settings.target, "optimize": settings.optimize} | _given(rules.choices)
        self._choices = {
            axis.name: given
            for axis in family.axes.values()
            if (given := {text: each for text, value in axis.values.items() if (each := _given(value.choices))})
        }
        self._conditional = [axis for axis in family.axes.values() if any(each.when for each in axis.values.values())]
        self._excluded = _excluded(rules.exclusions, family.axes)
        self.variants: dict[_Key, Variant] = {}
        self.holes: dict[_Key, Hole] = {}
        self._included: set[_Key] = set()
        self.is_switched = False  # whether another build could have more variants

    def consider(self, axes: Axes) -> None:
        """A combination of the listed values becomes a variant or a hole."""
        chosen = self._chosen(axes)
        if (files := self._rules.globs.get(chosen.get("template", ()))) is not None:
            if axes.get(FILE_AXIS) not in files:
                return
        elif self._rules.globs:
            axes = {axis: text for axis, text in axes.items() if axis != FILE_AXIS}
        key = tuple(axes.items())
        if rule := self._excluded(axes) or self._unmet(axes, self._rules.when):
            self.holes[key] = Hole(axes, rule)
        else:
            pattern = self._rules.name
            self.variants[key] = self._variant(axes, pattern.location if pattern else self._family.location)
        if len(self.variants) > MOST_VARIANTS:
            raise fault(f"the family has more than the limit of {MOST_VARIANTS:,} variants", self._family.location)

    def include(self, axes: Axes, inclusion: Inclusion) -> None:
        key, own_file = tuple(axes.items()), self._family.location.file
        has_settings = inclusion.defines or inclusion.choices != Choices()
        if key in self.variants and inclusion.location.file == own_file and (key in self._included or not has_settings):
            raise fault(f"the variant {self.variants[key].name} exists already; remove this entry", inclusion.location)
        # The rules of a family hold for the entries that it inherits.
        own_rules = (each for each in self._rules.exclusions if each.rule.location.file == own_file)
        matching = (each.rule for each in own_rules if each.matches(axes))
        if rule := (next(matching, None) if inclusion.location.file != own_file else None) or self._unmet(axes, ()):
            self.holes[key] = Hole(axes, rule)
            return
        self._included.add(key)
        variant = self._variant(axes, inclusion.location, _given(inclusion.choices))
        self.variants[key] = variant._replace(defines=inclusion.defines)
        self.holes.pop(key, None)

    def _unmet(self, axes: Axes, conditions: Iterable[Located]) -> Located | None:
        """The first of these conditions, and of the values' own, that does not hold."""
        of_values = [
            each for axis in self._conditional if axis.name in axes for each in axis.values[axes[axis.name]].when
        ]
        for condition in (*conditions, *of_values):
            if not self._expressions.holds(condition, axes):
                if off := self._expressions.found_off:
                    self.is_switched = True
                    return condition._replace(text=f"{condition.text.strip()}; false here: {', '.join(off)}")
                return condition
        return None

    def _chosen(self, axes: Axes) -> dict[str, Any]:
        chosen: dict[str, Any] = {}
        for axis, by_value in self._choices.items():
            for key, choice in by_value.get(axes.get(axis, ""), {}).items():
                chosen.setdefault(key, choice)
        return self._defaults | chosen

    def _check_choices(self, axes: Axes) -> None:
        chosen: dict[str, Any] = {}
        for axis, by_value in self._choices.items():
            for key, choice in by_value.get(axes.get(axis, ""), {}).items():
                if chosen.setdefault(key, choice) != choice:
                    value = self._family.axes[axis].values[axes[axis]]
                    raise fault(f"{axis}={value.text} sets '{key}', and so does another axis's value", value.location)

    def _variant(self, axes: Axes, location: Location, own_choices: Mapping[str, Any] | None = None) -> Variant:
        family, pattern = self._family, self._rules.name
        name = self._expressions.text("name", pattern, axes) if pattern else "_".join([family.name, *axes.values()])
        hints = ['write an axis in the pattern as "{{ op }}"'] if "{" in name else []
        check_file_name(name, "the variant name", pattern.location if pattern else location, *hints)
        self._check_choices(axes)
        chosen = {**self._chosen(axes), **(own_choices or {})}
        template = self._template(chosen.get("template"), axes, location)
        if not (stage := chosen.get("stage") or stage_of(template.text)):
            advice = "add 'stage: comp', or name the file NAME.comp"
            raise fault(f"cannot tell the shader stage of '{template.text}'; {advice}", template.location)
        target, optimize = chosen["target"], chosen["optimize"]
        return Variant(name, family.name, axes, target, optimize, chosen.get("grid"), location, template, stage)

    def _template(self, template: Template | None, axes: Axes, location: Location) -> Located:
        if template is None:
            place = spell_axes({axis: [text] for axis, text in axes.items()})
            raise fault(f"'template' is missing for {place}; give it on the family, or on one of these", location)
        if file := self._rules.globs.get(template, {}).get(axes.get(FILE_AXIS, "")):
            return file
        name, *others = template
        if others:
            raise fault("an include entry is one variant, so it takes one template", name.location)
        return name._replace(text=self._expressions.text("template", name, axes)) if "{" in name.text else name


def _given(choices: Choices) -> dict[str, Any]:
    return {key: choice for key, choice in vars(choices).items() if choice}


def _combinations(listed: Mapping[str, list[str]], droppers: list[Axis]) -> Iterator[Axes]:
    firsts = [(axis, values[0]) for axis, values in listed.items()]
    for values in itertools.product(*listed.values()):
        whole = dict(zip(listed, values, strict=True))
        axes = drop_axes(whole, droppers)
        # Combinations that differ only in dropped axes are one.
        if len(axes) == len(whole) or all(axis in axes or whole[axis] == first for axis, first in firsts):
            yield axes


def _excluded(exclusions: tuple[Exclusion, ...], axes: Mapping[str, Axis]) -> Callable[[Axes], Located | None]:
    """Finds the first rule that matches. Trying each in turn is 10 times slower with 20 rules, 300 with 2,000."""
    admitting = {
        (axis.name, value): {
            index for index, each in enumerate(exclusions) if value in each.values.get(axis.name, [value])
        }
        for axis in axes.values()
        for value in [*axis.values, None]
    }

    def first_match(values: Axes) -> Located | None:
        rules = set.intersection(*(admitting[axis, values.get(axis)] for axis in axes)) if exclusions else ()
        return exclusions[min(rules)].rule if rules else None

    return first_match


def _included_axes(family: Family, inclusion: Inclusion, droppers: list[Axis]) -> Axes:
    axes = drop_axes({axis: inclusion.axes.get(axis, "") for axis in family.axes}, droppers)
    if missing := [axis for axis, text in axes.items() if not text]:
        raise fault(f"this include entry needs a value for {', '.join(missing)}", inclusion.location)
    if dropped := [axis for axis in inclusion.axes if axis not in axes]:
        raise fault(f"{', '.join(dropped)} does not apply to this variant; leave it out", inclusion.location)
    return axes
