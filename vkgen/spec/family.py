"""Reads one variant file."""

import re
from dataclasses import replace
from pathlib import Path

from vkgen.errors import Location, Report, fault, suggest
from vkgen.project.settings import STAGES, Settings
from vkgen.spec import document
from vkgen.spec.axes import CHOICE_KEYS, check_axes, read_axes, read_choices, read_single_value
from vkgen.spec.document import Node, as_choice, as_data, as_list, as_mapping, as_text
from vkgen.spec.dtypes import canonical
from vkgen.spec.filters import spell_axes
from vkgen.spec.matrix import Exclusion, Inclusion, Rules, expand
from vkgen.spec.model import LINT_RULES, Axis, AxisValue, Family, Located
from vkgen.spec.names import check_file_name

KEYS = (
    "template",
    "stage",
    "axes",
    "params",
    "exclude",
    "include",
    "when",
    "name",
    "defines",
    "c",
    "lint",
    *CHOICE_KEYS,
)
_MACRO = re.compile(r"[A-Za-z_]\w*(\([\w, ]*\))?", re.ASCII)


def read_family(name: str, text: str, file: str, root: Path, settings: Settings) -> Family:
    """Raises with every fault that the file has."""
    report, location = Report(), Location(file, 1)
    with report.collect():
        check_file_name(name, "the family name", Location(file), "a family is named after its file")
        if name.lower() == "include":
            raise fault("a family cannot be named 'include', the folder of included files", Location(file))
    with report.collect():
        top = as_mapping(document.parse(text, file, report), "a variant file")
        family = _Reader(top, report).family(name, location, root, settings)
    report.raise_if_failed()
    return family


class _Reader:
    def __init__(self, top: document.Mapping, report: Report) -> None:
        self._top, self._report = top, report
        self._axes: dict[str, Axis] = {}

    def _get(self, key: str) -> Node:
        return self._top.entries.get(key, document.Scalar("", True, self._top.location))

    def _located(self, key: str) -> Located | None:
        if key in self._top.entries:
            with self._report.collect():
                return Located(as_text(self._get(key), f"'{key}'"), self._get(key).location)
        return None

    def family(self, name: str, location: Location, root: Path, settings: Settings) -> Family:
        report = self._report
        document.check_keys(self._top, KEYS, report)
        if "template" not in self._top.entries:
            problem = "'template' is missing" if self._top.entries else "the file is empty"
            report.error(f"{problem}; a family needs at least 'template: NAME.comp.j2'", location)
        template, stage = self._located("template"), ""
        with report.collect():
            stage = self._stage(template)
        params, defines = document.Mapping({}, {}, location), self._defines()
        with report.collect():
            params = as_mapping(self._get("params"), "params")
        c_files = [Located(as_text(node, "a file in 'c'"), node.location) for node in as_list(self._get("c"))]
        when, pattern, choices = self._located("when"), self._located("name"), read_choices(self._top, report)
        ignored_rules = self._ignored_rules()

        self._axes = read_axes(self._get("axes"), report)
        listed = {axis.name: list(axis.values) for axis in self._axes.values()}
        rules = Rules(listed, self._exclusions(), self._inclusions(), when, pattern, choices)
        check_axes(self._axes, params.key_locations, report)
        report.raise_if_failed()

        assert template
        location = self._top.key_locations.get("axes", template.location)
        family = Family(name, location, root, template, stage, self._axes, as_data(params), defines, tuple(c_files))
        return expand(replace(family, ignored_rules=ignored_rules), rules, settings, report)

    def _stage(self, template: Located | None) -> str:
        if "stage" in self._top.entries:
            names = {"compute": "comp", "vertex": "vert", "fragment": "frag", "geometry": "geom"}
            stage = as_choice(self._get("stage"), "stage", [*STAGES, *names])
            return names.get(stage, stage)
        if template is None:
            return ""
        for suffix in reversed(Path(template.text).name.split(".")[1:]):
            if suffix in STAGES:
                return suffix
        raise fault(
            f"cannot tell the shader stage of '{template.text}'; add 'stage: comp', or name the file NAME.comp",
            template.location,
        )

    def _defines(self) -> dict[str, Located]:
        defines = {}
        with self._report.collect():
            mapping = as_mapping(self._get("defines"), "defines")
            for macro, node in mapping.entries.items():
                with self._report.collect():
                    if not _MACRO.fullmatch(macro):
                        raise fault(f"'{macro}' is not a name for a macro", mapping.key_locations[macro])
                    is_empty = isinstance(node, document.Scalar) and (node.value is None or not node.text.strip())
                    text = "" if is_empty else as_text(node, f"the value of {macro}")
                    defines[macro] = Located(text.lower() if isinstance(as_data(node), bool) else text, node.location)
        return defines

    def _ignored_rules(self) -> tuple[str, ...]:
        with self._report.collect():
            lint = as_mapping(self._get("lint"), "lint")
            document.check_keys(lint, ["ignore"], self._report)
            return tuple(as_choice(node, "lint rule", LINT_RULES) for node in as_list(lint.entries.get("ignore")))
        return ()

    def _axis_entries(self, node: Node, what: str) -> dict[str, Node]:
        mapping = as_mapping(node, what)
        if not mapping.entries:
            raise fault(f"{what} must name at least one axis", node.location)
        for axis, location in mapping.key_locations.items():
            if axis not in self._axes:
                raise fault(f"unknown axis '{axis}'{suggest(axis, self._axes)}", location)
        return mapping.entries

    def _exclusions(self) -> tuple[Exclusion, ...]:
        exclusions = []
        for node in as_list(self._get("exclude")):
            with self._report.collect():
                entries = self._axis_entries(node, "an exclude rule")
                values = {axis: self._known_values(self._axes[axis], listed) for axis, listed in entries.items()}
                exclusions.append(Exclusion(values, Located(spell_axes(values), node.location)))
        return tuple(exclusions)

    def _known_values(self, axis: Axis, listed: Node) -> tuple[str, ...]:
        texts = []
        for node in as_list(listed) or [listed]:
            texts.append(canonical(axis.name, as_text(node, f"a value of {axis.name}")))
            if texts[-1] not in axis.values:
                message = f"the axis '{axis.name}' has no value '{texts[-1]}'{suggest(texts[-1], axis.values)}"
                self._report.error(message, node.location)
        return tuple(texts)

    def _inclusions(self) -> tuple[Inclusion, ...]:
        """Also adds the values that they bring to the axes."""
        inclusions = []
        values = {name: dict(axis.values) for name, axis in self._axes.items()}
        for node in as_list(self._get("include")):
            with self._report.collect():
                axes = {}
                for axis, given in self._axis_entries(node, "an include entry").items():
                    value = read_single_value(axis, given, self._report)
                    known = values[axis].setdefault(value.text, value)
                    if known is not value and value != AxisValue(value.text, value.location):
                        raise fault(f"{axis}={value.text} has its parameters at {known.location}", value.location)
                    axes[axis] = value.text
                inclusions.append(Inclusion(axes, node.location))
        self._axes = {name: replace(axis, values=values[name]) for name, axis in self._axes.items()}
        return tuple(inclusions)
