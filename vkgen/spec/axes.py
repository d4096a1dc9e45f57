"""Reads a family's axes, and the settings that a family and an axis value share."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from vkgen.errors import Location, Report, fault, suggest
from vkgen.project.settings import LEVELS, TARGETS
from vkgen.spec import document, grid
from vkgen.spec.defines import read_defines
from vkgen.spec.document import Node, as_choice, as_data, as_list, as_mapping, as_text
from vkgen.spec.dtypes import TERMS, canonical, is_slip
from vkgen.spec.model import Axis, AxisValue, Choices, Located
from vkgen.spec.names import collision, identifier
from vkgen.spec.templates import STAGE_NAMES, read_template

MOST_AXES = 32
CHOICE_KEYS = ("target", "optimize", "grid", "template", "stage")
VALUE_KEYS = (*CHOICE_KEYS, "defines", "when", "without")
_ALSO_VARIABLES = ("template", "defines", "when")  # on an axis value, parameters where the family's Jinja reads them
_AXIS_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]{0,63}")
_VALUE = re.compile(r"[A-Za-z0-9_.+-]{1,100}")


def read_choices(mapping: document.Mapping, report: Report) -> Choices:
    readers: dict[str, Callable[[Node], object]] = {
        "target": lambda node: as_choice(node, "target", TARGETS),
        "optimize": lambda node: as_choice(node, "optimisation level", LEVELS),
        "grid": _read_grid,
        "template": read_template,
        "stage": lambda node: STAGE_NAMES[as_choice(node, "stage", STAGE_NAMES)],
    }
    choices: dict[str, Any] = {}
    for key in readers.keys() & mapping.entries.keys():
        with report.collect():
            choices[key] = readers[key](mapping.entries[key])
    return Choices(**choices)


def read_conditions(node: Node | None) -> tuple[Located, ...]:
    return tuple(Located(as_text(item, "'when'"), item.location) for item in as_list(node))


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


def read_axes(node: Node, is_read: Callable[[str], bool], report: Report) -> dict[str, Axis]:
    """`is_read` says whether the family's Jinja reads a variable."""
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
        variables = _plain_parameters([settings for _, settings in entries], is_read)
        for spelled, settings in entries:
            with report.collect():
                value = read_value(name, spelled, settings, variables, report)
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


def _plain_parameters(settings: Iterable[Node | None], is_read: Callable[[str], bool]) -> set[str]:
    """The keys that are no settings on these values, as `stage` is none in `{stage: 2}`."""
    entries = [entry for each in settings if isinstance(each, document.Mapping) for entry in each.entries.items()]
    plain = {key for key in _ALSO_VARIABLES if any(key == other for other, _ in entries) and is_read(key)}
    stages = [str(as_data(node)).lower() for key, node in entries if key == "stage"]
    return plain | {"stage"} if any(each not in STAGE_NAMES for each in stages) and is_read("stage") else plain


def read_single_value(axis: str, node: Node, is_read: Callable[[str], bool], report: Report) -> AxisValue:
    entries = [entry for item in as_list(node) for entry in _entries(item)]
    if len(entries) != 1:
        raise fault(f"an include entry is one variant, so {axis} takes one value", node.location)
    return read_value(axis, *entries[0], _plain_parameters([entries[0][1]], is_read), report)


def read_value(axis: str, spelled: Node, settings: Node | None, plain: set[str], report: Report) -> AxisValue:
    text = canonical(axis, as_text(spelled, f"a value of {axis}"))
    if not _VALUE.fullmatch(text):
        hint = "a list is written [a, b]" if "," in text else "give it a short name, and this text as a parameter"
        raise fault(
            f"the {axis} value '{text[:100]}' must be made of at most 100 ASCII letters, digits and _ . + -",
            spelled.location,
            hint,
        )
    if axis in TERMS and text not in TERMS[axis] and (axis != "dtype" or is_slip(text)):
        note = f"if the name is right, give the axis another one than '{axis}'"
        raise fault(f"unknown {axis} '{text}'{suggest(text, TERMS[axis])}", spelled.location, note)
    if settings is None or document.is_null(settings):
        return AxisValue(text, spelled.location)
    mapping = as_mapping(settings, f"the parameters of {axis}={text}")
    if "optimise" in mapping.entries:  # as a parameter it would do nothing, in silence
        report.error("unknown key 'optimise'; did you mean 'optimize'?", mapping.key_locations["optimise"])
    params = {
        key: as_data(node) for key, node in mapping.entries.items() if key not in VALUE_KEYS or key in {*plain, "stage"}
    }
    given = document.without(mapping, *plain)
    return AxisValue(
        text,
        spelled.location,
        params,
        tuple(as_text(item, "an axis in 'without'") for item in as_list(given.entries.get("without"))),
        read_choices(given, report),
        read_defines(given.entries.get("defines"), report, axis),
        read_conditions(given.entries.get("when")),
        mapping,
    )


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
