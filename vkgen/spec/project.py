"""Reads a project: `vkgen.yaml` and every variant file."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vkgen.errors import Location, Report, fault
from vkgen.project.inputs import Inputs
from vkgen.project.request import Request
from vkgen.project.settings import Overrides, Settings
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

Part = Mapping[str, Iterable[str]]  # families, each with the variant files that it is read from


@dataclass(frozen=True)
class Project:
    root: Path
    settings: Settings
    families: tuple[Family, ...]  # by name
    inputs: Inputs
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
    """The variants that the request selects, and every family, or `only` some of a project that is known to be sound.

    A family with a fault is reported and left out, so that the faults of the others can be found too.
    """
    project = _read_project(request.root, request.overrides, inputs or request.inputs(), report, only)
    if only is not None:
        return project._matching(request.selection)
    if selection := request.selection:
        report.raise_if_failed()  # the filter may name the family that is missing
        project = project.select(selection)
        if not any(project.variants()):
            raise FilterError(f"no variant matches {selection}")
    return project


def _read_project(root: Path, overrides: Overrides, inputs: Inputs, report: Report, only: Part | None) -> Project:
    settings = read_settings(root, overrides, inputs, report)
    declarations: list[Declaration] = []
    paths: Iterable[Path] = variant_files(root / "variants", inputs)
    if only is not None:
        needed = {Path(os.path.abspath(file)) for files in only.values() for file in files}
        paths = sorted(path for path in needed if path.is_relative_to(root / "variants"))
    for path in paths:
        with report.collect():
            declarations += read_declarations(path, root / "templates", inputs, report)
    bases = Bases(declarations, inputs, report)
    library: dict[str, list[Located | None]] = {}
    for name, words in settings.library:
        library.setdefault(name, []).append(words)
    # A family that extends its shipped namesake stands in for it.
    extended = {each.name for each in declarations if "extends" in each.node.entries}
    shipped = [name for name in library if name not in extended and (only is None or name in only)]
    declarations = [each for each in declarations if only is None or each.name in only] + [*map(bases.shipped, shipped)]
    if not declarations and not report.failed:
        raise fault(
            f"no variant files in {root / 'variants'}",
            None,
            "run `vkgen init` to start a project here, or `vkgen -C DIR ...` to use one elsewhere",
        )
    search = Search(root, settings.include_paths, inputs)
    context = Context(settings, search, switches(settings), Strategies(search))
    families: dict[str, Family] = {}
    variant_count = 0
    for declaration in declarations:
        with report.collect():
            family = read_family(bases.whole(declaration), context)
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
    return Project(
        root, settings, sound, inputs, read_programs(sound, context.switches, report) if only is None else ()
    )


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
