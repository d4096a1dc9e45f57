"""Expands a family's axes and rules into its variants."""

import graphlib
import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from vkgen.errors import Location, Report, fault
from vkgen.project.settings import Settings
from vkgen.spec.filters import spell_axes
from vkgen.spec.model import Axis, Choices, Family, Hole, Located, Variant
from vkgen.spec.names import check_file_name
from vkgen.spec.variables import Variables

MOST_COMBINATIONS = 250_000  # in a family, before rules remove any
MOST_VARIANTS = 100_000  # in a project

Axes = Mapping[str, str]


class Exclusion(NamedTuple):
    values: Mapping[str, tuple[str, ...]]
    rule: Located


class Inclusion(NamedTuple):
    axes: Axes
    location: Location


@dataclass(frozen=True)
class Rules:
    listed: Mapping[str, list[str]]  # each axis's values, without those that only `include` brings
    exclusions: tuple[Exclusion, ...]
    inclusions: tuple[Inclusion, ...]
    when: Located | None
    name: Located | None
    choices: Choices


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


def expand(family: Family, rules: Rules, settings: Settings, report: Report) -> Family:
    combinations = math.prod(len(axis.values) for axis in family.axes.values())
    if combinations > MOST_COMBINATIONS:
        sizes = " x ".join(str(len(axis.values)) for axis in family.axes.values())
        message = f"the axes make {combinations:,} combinations ({sizes}); the limit is {MOST_COMBINATIONS:,}"
        raise fault(message, family.location)
    droppers = dropping_order(family.axes)
    when = rules.when and _evaluator(family, rules.when, is_condition=True)
    namer = rules.name and _evaluator(family, rules.name, is_condition=False)
    setters = [axis for axis in family.axes.values() if any(each.choices != Choices() for each in axis.values.values())]
    defaults = rules.choices

    def variant(axes: Axes, location: Location) -> Variant:
        name = namer(axes).strip() if namer else "_".join([family.name, *axes.values()])
        hints = ['write an axis in the pattern as "{{ op }}"'] if "{" in name else []
        check_file_name(name, "the variant name", rules.name.location if rules.name else location, *hints)
        chosen = _choices(axes, setters)
        target = chosen.get("target") or defaults.target or settings.target
        optimize = chosen.get("optimize") or defaults.optimize or settings.optimize
        return Variant(name, family.name, axes, target, optimize, chosen.get("grid") or defaults.grid, location)

    variants: dict[tuple[tuple[str, str], ...], Variant] = {}
    holes: dict[tuple[tuple[str, str], ...], Hole] = {}
    excluder = _excluder(rules.exclusions)
    for axes in _combinations(rules.listed, droppers):
        key = tuple(axes.items())
        if rule := excluder(axes) or (rules.when if when and not when(axes) else None):
            holes[key] = Hole(axes, rule)
        else:
            variants[key] = variant(axes, rules.name.location if rules.name else family.location)
        if len(variants) > MOST_VARIANTS:
            raise fault(f"the family has more than the limit of {MOST_VARIANTS:,} variants", family.location)
    for inclusion in rules.inclusions:
        with report.collect():
            axes = _included_axes(family, inclusion, droppers)
            key = tuple(axes.items())
            if key in variants:
                raise fault(f"the variant {variants[key].name} exists already; remove this entry", inclusion.location)
            variants[key] = variant(axes, inclusion.location)
            holes.pop(key, None)
    if not variants and not rules.inclusions:
        raise fault("the family's rules leave no variant", next(iter(holes.values())).rule.location)
    return replace(family, variants=tuple(variants.values()), holes=tuple(holes.values()))


def _combinations(listed: Mapping[str, list[str]], droppers: list[Axis]) -> Iterator[Axes]:
    firsts = [(axis, values[0]) for axis, values in listed.items()]
    for values in itertools.product(*listed.values()):
        whole = dict(zip(listed, values, strict=True))
        axes = drop_axes(whole, droppers)
        # Combinations that differ only in dropped axes are one.
        if len(axes) == len(whole) or all(axis in axes or whole[axis] == first for axis, first in firsts):
            yield axes


def _excluder(exclusions: tuple[Exclusion, ...]) -> Callable[[Axes], Located | None]:
    """Finds the first rule that matches. With a bit per rule, the cost hardly grows with their number."""
    named = {axis for exclusion in exclusions for axis in exclusion.values}
    indifferent = dict.fromkeys(named, 0)
    matching: dict[tuple[str, str | None], int] = {}
    for index, exclusion in enumerate(exclusions):
        for axis in named - exclusion.values.keys():
            indifferent[axis] |= 1 << index
        for axis, values in exclusion.values.items():
            for value in values:
                matching[axis, value] = matching.get((axis, value), 0) | 1 << index

    def first_match(axes: Axes) -> Located | None:
        rules = (1 << len(exclusions)) - 1
        for axis, others in indifferent.items():
            rules &= others | matching.get((axis, axes.get(axis)), 0)
        return exclusions[(rules & -rules).bit_length() - 1].rule if rules else None

    return first_match


def _included_axes(family: Family, inclusion: Inclusion, droppers: list[Axis]) -> Axes:
    axes = drop_axes({axis: inclusion.axes.get(axis, "") for axis in family.axes}, droppers)
    if missing := [axis for axis, text in axes.items() if not text]:
        raise fault(f"this include entry needs a value for {', '.join(missing)}", inclusion.location)
    if dropped := [axis for axis in inclusion.axes if axis not in axes]:
        raise fault(f"{', '.join(dropped)} does not apply to this variant; leave it out", inclusion.location)
    return axes


def _choices(axes: Axes, setters: list[Axis]) -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    for axis in setters:
        if axis.name in axes:
            value = axis.values[axes[axis.name]]
            for key, choice in vars(value.choices).items():
                if choice and chosen.setdefault(key, choice) != choice:
                    raise fault(
                        f"{axis.name}={value.text} sets '{key}', and so does another axis's value", value.location
                    )
    return chosen


def _evaluator(family: Family, source: Located, is_condition: bool) -> Callable[[Axes], Any]:
    from vkgen.project.sandbox import Sandbox, explain  # Jinja is slow to import, and most families need none here

    sandbox, variables = Sandbox(), Variables(family)
    text = source.text.strip()
    what = "when" if is_condition else "name"
    try:
        bare = text[2:-2] if text.startswith("{{") and text.endswith("}}") else text
        run = sandbox.compile_expression(bare, False) if is_condition else sandbox.from_string(text).render
    except Exception as error:  # a template's code can raise anything
        raise fault(f"in '{what}': {explain(error, ())}", source.location) from None

    def evaluate(axes: Axes) -> Any:
        sandbox.start_variant()
        known = variables.of(axes)
        try:
            return bool(run(known)) if is_condition else run(known)
        except Exception as error:
            place = spell_axes({axis: [value] for axis, value in axes.items()})
            raise fault(f"in '{what}': {explain(error, known)}", source.location, f"for {place}") from None

    return evaluate
