"""Reads a project: `vkgen.yaml` and every variant file."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from vkgen.errors import Location, Report, fault
from vkgen.project.inputs import Inputs
from vkgen.project.request import Request
from vkgen.project.settings import Settings
from vkgen.spec.declarations import Bases, read_declarations, variant_files
from vkgen.spec.family import Context, Declaration, read_family
from vkgen.spec.filters import OR, Filter, FilterError, spell_axes
from vkgen.spec.matrix import MOST_VARIANTS
from vkgen.spec.model import Family, Hole, Located, Variant
from vkgen.spec.names import collision, identifier
from vkgen.spec.programs import Program, read_programs
from vkgen.spec.search import LIBRARY_TEMPLATES, Search
from vkgen.spec.settings_file import read_settings
from vkgen.spec.signature.read import Strategies
from vkgen.spec.switches import switches


class Part(NamedTuple):
    """Some families of a project."""

    variant_files: Iterable[str]  # theirs, and those that they extend
    others: Mapping[str, str]  # the families to pass over, each with the file that declares it


@dataclass(frozen=True)
class Project:
    root: Path
    settings: Settings
    families: tuple[Family, ...]  # by name
    inputs: Inputs  # for what any family may depend on
    inputs_of: Callable[[str], Inputs]  # for what only the family of this name does
    programs: tuple[Program, ...] = ()  # whatever a filter has left of their variants

    def variants(self) -> Iterator[Variant]:
        return (variant for family in self.families for variant in family.variants)

    def keep(self, wanted: Callable[[Family, Variant], bool]) -> "Project":
        """The same families, with some of their variants."""
        families = [
            replace(family, variants=tuple(variant for variant in family.variants if wanted(family, variant)))
            for family in self.families
        ]
        return replace(self, families=tuple(families))

    def select(self, selection: Filter) -> "Project":
        selection.check({family.name: family.axis_values() for family in self.families})
        return self._matching(selection)

    def _matching(self, selection: Filter) -> "Project":
        return self.keep(
            lambda family, variant: selection.matches(variant.name, family.name, variant.axes, family.axes)
        )


def load_project(request: Request, report: Report, inputs: Inputs | None = None, only: Part | None = None) -> Project:
    """The variants that the request selects, and every family, or `only` some as if there were no others.

    A family with a fault is reported and left out, so that the faults of the others can be found too.
    """
    project = _read_project(request, inputs or request.inputs(), report, only)
    if only is not None:
        return project._matching(request.selection)
    if selection := request.selection:
        report.raise_if_failed()  # the filter may name the family that is missing
        project = project.select(selection)
        if not any(project.variants()):
            raise FilterError(selection.why_empty(family.name for family in project.families))
    return project


def _read_project(request: Request, all_inputs: Inputs, report: Report, only: Part | None) -> Project:
    root, inputs, inputs_of = request.root, all_inputs.branch(), functools.cache(lambda _name: all_inputs.branch())
    settings = read_settings(root, request.overrides, inputs, report)
    declarations: list[Declaration] = []
    paths: Iterable[Path] = variant_files(root / "variants", inputs)
    if only is not None:
        needed = {Path(os.path.abspath(file)) for file in only.variant_files}
        paths = sorted(path for path in needed if path.is_relative_to(root / "variants"))
    for path in paths:
        with report.collect():
            declarations += read_declarations(path, root / "templates", all_inputs, report)
    bases = Bases(declarations, inputs, report)
    library: dict[str, list[Located | None]] = {}
    for name, words in settings.library:
        library.setdefault(name, []).append(words)
    # A family that extends its shipped namesake stands in for it.
    extended = {each.name for each in declarations if "extends" in each.node.entries}
    others = only.others if only else {}
    declarations = [each for each in declarations if others.get(each.name) != each.location.file]
    declarations += [bases.shipped(name) for name in library if name not in extended and name not in others]
    if not declarations and not report.failed:
        raise fault(
            f"no variant files in {root / 'variants'}",
            None,
            "run `vkgen init` to start a project here, or `vkgen -C DIR ...` to use one elsewhere",
        )
    search = functools.partial(Search, root, settings.include_paths)
    build_switches, strategies = switches(settings), Strategies(search(inputs))
    families: dict[str, Family] = {}
    variant_count = 0
    for declaration in declarations:
        with report.collect():
            # Whether a filter is valid depends on the axes of all families.
            whole, own_inputs = bases.whole(declaration), inputs if request.selection else inputs_of(declaration.name)
            for file in (whole.location.file, *whole.inherited_roots):
                own_inputs.read(Path(os.path.abspath(file)))
            family = read_family(whole, Context(settings, search(own_inputs), build_switches, strategies))
            filters = [words for words in library.get(family.name, ()) if words]
            if filters and len(filters) == len(library[family.name]):
                family = _narrowed(family, filters)
            other = families.setdefault(identifier(family.name), family)
            if other is not family:
                raise _family_collision(declaration, other)
            variant_count += len(family.variants)
        if variant_count > MOST_VARIANTS:
            message = f"the project has more than the limit of {MOST_VARIANTS:,} variants"
            raise fault(message, Location(declaration.location.file))
    ordered = tuple(sorted(families.values(), key=lambda family: family.name))
    sound = _without_collisions(ordered, report)
    programs = () if only else read_programs(sound, build_switches, report)
    return Project(root, settings, sound, inputs, inputs_of, programs)


def _family_collision(declaration: Declaration, other: Family) -> Exception:
    if declaration.root == LIBRARY_TEMPLATES != other.root:
        advice = f"take it off 'library' in vkgen.yaml, or start this file with 'extends: vkgen/{declaration.name}'"
        return fault(f"the library also has a family '{declaration.name}'; {advice}", Location(other.location.file))
    return fault(collision("the family", declaration.name, other.name, other.location.file), declaration.location)


def _narrowed(family: Family, filters: Sequence[Located]) -> Family:
    """By its filter under `library`. The axes keep their values, so that no C name or number depends on a filter."""
    rule = Located(f" {OR} ".join(each.text for each in filters), filters[0].location)
    added = {
        (axis.name, text)
        for axis in family.axes.values()
        for text, value in axis.values.items()
        if family.inherited_roots and value.location.file == family.location.file
    }
    try:
        selection = Filter.parse(rule.text.split())
        selection.check({family.name: family.axis_values()})
    except FilterError as error:
        raise fault(f"in the filter of {family.name}: {error}", rule.location) from None
    variants, holes = [], list(family.holes)
    for variant in family.variants:
        # A value that the project itself adds passes, as an axis that a variant lacks does.
        shipped = {axis: text for axis, text in variant.axes.items() if (axis, text) not in added}
        if selection.matches(variant.name, family.name, shipped, family.axes):
            variants.append(variant)
        else:
            holes.append(Hole(variant.axes, rule._replace(text=f"only {rule.text}")))
    if not variants:
        raise fault(f"no variant of {family.name} matches {selection}", rule.location)
    return replace(family, variants=tuple(variants), holes=tuple(holes))


def _without_collisions(families: tuple[Family, ...], report: Report) -> tuple[Family, ...]:
    def axes_of(variant: Variant) -> str:
        return spell_axes({axis: [text] for axis, text in variant.axes.items()}) or "no axes"

    seen: dict[str, Variant] = {}
    sound = []
    for family in families:
        reported: set[tuple[Location, Location]] = set()
        for variant in family.variants:
            other = seen.setdefault(identifier(variant.name), variant)
            if other is not variant and (variant.location, other.location) not in reported:
                reported.add((variant.location, other.location))
                message = collision("the variant", variant.name, other.name, f"{other.location} ({axes_of(other)})")
                report.error(message, variant.location, f"here it is {axes_of(variant)}")
        if not reported:
            sound.append(family)
    return tuple(sound)
