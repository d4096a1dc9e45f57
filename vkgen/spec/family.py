"""Reads one family."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from vkgen.errors import Location, Report, fault, suggest
from vkgen.project.settings import Settings
from vkgen.spec import document
from vkgen.spec.axes import CHOICE_KEYS, check_axes, read_axes, read_choices, read_conditions, read_single_value
from vkgen.spec.defines import read_defines
from vkgen.spec.document import Node, as_data, as_list, as_mapping, as_text, texts_in
from vkgen.spec.dtypes import TERMS, canonical
from vkgen.spec.expressions import Switches
from vkgen.spec.filters import spell_axes
from vkgen.spec.lint_settings import read_lint_settings
from vkgen.spec.matrix import Exclusion, Inclusion, Rules, expand
from vkgen.spec.model import Axis, AxisValue, Choices, Family, Located
from vkgen.spec.names import check_file_name
from vkgen.spec.reads import variables_read
from vkgen.spec.search import Search
from vkgen.spec.signature import read as signature
from vkgen.spec.templates import FILE_AXIS, Globbed, glob_templates

KEYS = (
    "extends",
    "formula",
    "families",
    "axes",
    "params",
    "exclude",
    "include",
    "when",
    "name",
    "defines",
    "prelude",
    "include_paths",
    "c",
    "lint",
    "program",
    *CHOICE_KEYS,
    *signature.KEYS,
)
_INCLUDE_KEYS = (*CHOICE_KEYS, "defines")


class Declaration(NamedTuple):
    """A family's YAML, with all that it inherits."""

    name: str
    location: Location
    node: document.Mapping
    root: Path
    inherited_roots: Mapping[str, Path]


class Context(NamedTuple):
    """What a project gives each of its families."""

    settings: Settings
    search: Search
    switches: Switches
    strategies: signature.Strategies


def read_family(declaration: Declaration, context: Context) -> Family:
    """Raises with every fault that the family has."""
    report, name = Report(), declaration.name
    location = declaration.location if declaration.location.line > 1 else Location(declaration.location.file)

    def read(node: document.Mapping) -> Family:
        return _Reader(declaration._replace(node=node), context, report).family()

    with report.collect():
        check_file_name(name, "the family name", location, "a family is named after its file or its key")
        if name.lower() == "include":
            raise fault("a family cannot be named 'include', the folder of included files", location)
    with report.collect():
        if _is_formula(declaration.node):
            from vkgen.spec.fusion.read import read_formula_family  # most projects need no formula's parser

            family = read_formula_family(declaration.node, read, context.strategies, report)
        else:
            family = read(declaration.node)
    report.raise_if_failed()
    return family


def _is_formula(top: document.Mapping) -> bool:
    """Beside a template, an axis value's `formula` or `expr` is a parameter like any other."""
    if "formula" in top.entries:
        return True
    has_signature = bool(top.entries.keys() & {"inputs", "outputs"})
    texts = set(texts_in(top))
    return "template" not in texts and ("formula" in texts or (has_signature and "expr" in texts))


class _Reader:
    def __init__(self, declaration: Declaration, context: Context, report: Report) -> None:
        name, location, self._top, root, inherited_roots = declaration
        self._context, self._report = context, report
        self._bare = Family(name, location, root, {}, inherited_roots=inherited_roots, node=self._top)
        self._axes: dict[str, Axis] = {}

    def _get(self, key: str) -> Node:
        return self._top.entries.get(key, document.Scalar("", True, self._top.location))

    def _located(self, key: str) -> Located | None:
        if key in self._top.entries:
            with self._report.collect():
                return Located(as_text(self._get(key), f"'{key}'"), self._get(key).location)
        return None

    def _files(self, key: str) -> tuple[Located, ...]:
        return tuple(Located(as_text(node, f"a file in '{key}'"), node.location) for node in as_list(self._get(key)))

    def family(self) -> Family:
        report, settings = self._report, self._context.settings
        for key in self._top.entries.keys() & {*TERMS, "op"}:
            report.error(f"unknown key '{key}'; an axis goes under 'axes'", self._top.key_locations[key])
        document.check_keys(document.without(self._top, *TERMS, "op"), KEYS, report)
        params, choices = document.EMPTY, read_choices(self._top, report)
        with report.collect():
            params = as_mapping(self._get("params"), "params")
        family = replace(
            self._bare,
            location=self._location(),
            params=as_data(params),
            defines=settings.defines + read_defines(self._get("defines"), report),
            prelude=self._files("prelude") if "prelude" in self._top.entries else settings.prelude,
            include_paths=tuple(self._context.search.include_path(*each) for each in self._files("include_paths")),
            c_files=self._files("c"),
        )
        with report.collect():
            read_lint_settings(self._get("lint"), report)  # only `lint` uses them, but any command finds their faults
        pattern = self._located("name")

        self._axes = read_axes(self._get("axes"), self._is_read, report)
        globbed = self._globbed(choices)
        listed = {axis.name: list(axis.values) for axis in self._axes.values()}
        when = read_conditions(self._get("when"))
        rules = Rules(listed, self._exclusions(), self._inclusions(), when, pattern, choices, globbed.files)
        check_axes(self._axes, params.key_locations, report)
        if "template" not in texts_in(self._top):
            problem = "'template' is missing" if self._top.entries else "the file is empty"
            report.error(
                f"{problem}; a family needs at least 'template: NAME.comp.j2', or a 'formula'", self._bare.location
            )
        report.raise_if_failed()

        family = signature.declare(replace(family, axes=self._axes), self._context.strategies, report)
        return expand(family, rules, settings, self._context.switches, report)

    def _location(self) -> Location:
        """In the family's own file, and not in one that it extends."""
        declared = self._bare.location
        places = (self._top.key_locations.get(key) for key in ("axes", "template"))
        return next((each for each in places if each and each.file == declared.file and each >= declared), declared)

    def _is_read(self, variable: str) -> bool:
        return variable in self._variables_read

    @functools.cached_property
    def _variables_read(self) -> frozenset[str]:
        """By the family's rules and its own template."""
        search, template = self._context.search, self._get("template")
        snippets = [*texts_in(self._top), *(f"{{{{ {text} }}}}" for text in texts_in(self._get("when")))]
        beside = self._bare.root_of(template.location) / "_"
        files = [search.find(name, beside, template.location) for name in texts_in(template) if name.endswith(".j2")]
        return variables_read(snippets, files, search).names

    def _globbed(self, choices: Choices) -> Globbed:
        """Also adds the axis of the files that globs match."""
        setters = [choices, *(value.choices for axis in self._axes.values() for value in axis.values.values())]
        templates = [each.template for each in setters if each.template]
        has_stage = any(each.stage for each in setters)
        globbed = glob_templates(templates, has_stage, self._context.search, self._bare.root_of)
        if globbed.axis:
            if FILE_AXIS in self._axes:
                message = f"a glob makes the axis '{FILE_AXIS}'; give this one another name"
                raise fault(message, self._axes[FILE_AXIS].location)
            self._axes = {FILE_AXIS: globbed.axis, **self._axes}
        return globbed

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
                entry = as_mapping(node, "an include entry")
                settings = document.without(entry, *self._axes)
                of_axes = document.without(entry, *(key for key in settings.entries if key in _INCLUDE_KEYS))
                for axis, given in self._axis_entries(of_axes, "an include entry").items():
                    value = read_single_value(axis, given, self._is_read, self._report)
                    known = values[axis].setdefault(value.text, value)
                    if known is not value and value != AxisValue(value.text, value.location):
                        raise fault(f"{axis}={value.text} has its parameters at {known.location}", value.location)
                    axes[axis] = value.text
                defines = read_defines(settings.entries.get("defines"), self._report)
                inclusions.append(Inclusion(axes, node.location, read_choices(settings, self._report), defines))
        self._axes = {name: replace(axis, values=values[name]) for name, axis in self._axes.items()}
        return tuple(inclusions)
