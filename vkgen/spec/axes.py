"""Reads a family's axes, and the settings that a family and an axis value share."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from vkgen.errors import Location, Report, fault, suggest
from vkgen.project.settings import LEVELS, TARGETS
from vkgen.spec import document, grid
from vkgen.spec.document import Node, as_choice, as_data, as_list, as_mapping, as_text
from vkgen.spec.dtypes import TERMS, canonical
from vkgen.spec.model import Axis, AxisValue, Choices
from vkgen.spec.names import collision, identifier

MOST_AXES = 32
CHOICE_KEYS = ("target", "optimize", "grid")
_AXIS_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]{0,63}")
_VALUE = re.compile(r"[A-Za-z0-9_.+-]{1,100}")


def read_choices(mapping: document.Mapping, report: Report) -> Choices:
    readers = {
        "target": lambda node: as_choice(node, "target", TARGETS),
        "optimize": lambda node: as_choice(node, "optimisation level", LEVELS),
        "grid": _read_grid,
    }
    choices: dict[str, Any] = {}
    for key in readers.keys() & mapping.entries.keys():
        with report.collect():
            choices[key] = readers[key](mapping.entries[key])
    return Choices(**choices)


def _read_grid(node: Node) -> grid.Grid:
    items = as_list(node)
    texts = tuple(" ".join(as_text(item, "a grid expression").split()) for item in items)
    expressions = []
    for item, text in zip(items, texts, strict=True):
        try:
            expressions.append(grid.parse(text))
        except grid.GridError as error:
            split = text.count("(") != text.count(")") and len(items) > 1
            hint = ["inside [ ], an expression with a comma needs quotes"] if split else []
            raise fault(f"in the grid expression '{text[:80]}': {error}", item.location, *hint) from None
    if not 1 <= len(items) <= 3:
        raise fault(f"grid takes one to three expressions, not {len(items)}", node.location)
    return grid.Grid(texts, tuple(expressions), node.location)


def read_axes(node: Node, report: Report) -> dict[str, Axis]:
    mapping = as_mapping(node, "axes")
    if len(mapping.entries) > MOST_AXES:
        raise fault(f"the family has more than the limit of {MOST_AXES} axes", mapping.location)
    axes: dict[str, Axis] = {}
    for name, listed in mapping.entries.items():
        location = mapping.key_locations[name]
        if not _AXIS_NAME.fullmatch(name):
            report.error(f"the axis name '{name}' must be made of ASCII letters, digits and _ . -", location)
        values: dict[str, AxisValue] = {}
        entries = [entry for item in as_list(listed) for entry in _entries(item)]
        for spelled, settings in entries:
            with report.collect():
                value = read_value(name, spelled, settings, report)
                if value.text in values:
                    first = values[value.text].location.line
                    raise fault(f"{name} already has the value '{value.text}', on line {first}", value.location)
                values[value.text] = value
        if not entries:
            report.error(f"the axis '{name}' has no values", location)
        axes[name] = Axis(name, location, values)
    return axes


def _entries(node: Node) -> Iterator[tuple[Node, Node | None]]:
    """Each value's text, with its settings where the mapping form gives some."""
    if isinstance(node, document.Mapping):
        for text, settings in node.entries.items():
            yield document.Scalar(text, False, node.key_locations[text]), settings
    else:
        yield node, None


def read_single_value(axis: str, node: Node, report: Report) -> AxisValue:
    entries = [entry for item in as_list(node) for entry in _entries(item)]
    if len(entries) != 1:
        raise fault(f"an include entry is one variant, so {axis} takes one value", node.location)
    return read_value(axis, *entries[0], report)


def read_value(axis: str, spelled: Node, settings: Node | None, report: Report) -> AxisValue:
    text = canonical(axis, as_text(spelled, f"a value of {axis}"))
    if not _VALUE.fullmatch(text):
        hint = "a list is written [a, b]" if "," in text else "give it a short name, and this text as a parameter"
        raise fault(
            f"the {axis} value '{text[:100]}' must be made of at most 100 ASCII letters, digits and _ . + -",
            spelled.location,
            hint,
        )
    if axis in TERMS and text not in TERMS[axis]:
        raise fault(f"unknown {axis} '{text}'{suggest(text, TERMS[axis])}", spelled.location)
    if settings is None:
        return AxisValue(text, spelled.location)
    mapping = as_mapping(settings, f"the parameters of {axis}={text}")
    if "optimise" in mapping.entries:  # as a parameter it would do nothing, in silence
        report.error("unknown key 'optimise'; did you mean 'optimize'?", mapping.key_locations["optimise"])
    params = {key: as_data(node) for key, node in mapping.entries.items() if key not in (*CHOICE_KEYS, "without")}
    without = tuple(as_text(item, "an axis in 'without'") for item in as_list(mapping.entries.get("without")))
    return AxisValue(text, spelled.location, params, without, read_choices(mapping, report))


def check_axes(axes: Mapping[str, Axis], param_locations: Mapping[str, Location], report: Report) -> None:
    """What must hold between a family's axes, their values and its parameters."""
    _check_distinct("the axis", [(axis.name, axis.location) for axis in axes.values()], report)
    setters: dict[str, str] = {}
    params = list(param_locations.items())
    for axis in axes.values():
        _check_distinct(f"the {axis.name} value", [(each.text, each.location) for each in axis.values.values()], report)
    for axis, value in ((each, value) for each in axes.values() for value in each.values.values()):
        params += zip(value.params, itertools.repeat(value.location))
        for param in value.params:
            if setters.setdefault(param, axis.name) != axis.name:
                report.error(
                    f"the axes '{setters[param]}' and '{axis.name}' both set the parameter '{param}'; rename one",
                    value.location,
                )
        others = [name for name in axes if name != axis.name]
        for dropped in value.without:
            if dropped not in others:
                report.error(f"'without' names no other axis '{dropped}'{suggest(dropped, others)}", value.location)
    for param, location in params:
        if param in axes:
            report.error(f"the parameter '{param}' has the name of an axis; rename it", location)


def _check_distinct(what: str, named: Iterable[tuple[str, Location]], report: Report) -> None:
    seen: dict[str, tuple[str, Location]] = {}
    for name, location in named:
        other, other_location = seen.setdefault(identifier(name), (name, location))
        if other != name:
            report.error(collision(what, name, other, str(other_location)), location)
