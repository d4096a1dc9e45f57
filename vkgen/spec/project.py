"""Reads a project: `vkgen.yaml` and every variant file."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from vkgen.errors import Location, Report, fault, suggest
from vkgen.project.folders import LIBRARY
from vkgen.project.inputs import Inputs, display, is_inside
from vkgen.project.request import Request
from vkgen.project.settings import LEVELS, PREFIX_PATTERN, PREFIX_RULE, TARGETS, Overrides, Settings
from vkgen.spec import document
from vkgen.spec.document import Node, as_choice, as_list, as_mapping, as_text
from vkgen.spec.family import read_family
from vkgen.spec.filters import Filter, FilterError, spell_axes
from vkgen.spec.matrix import MOST_VARIANTS
from vkgen.spec.model import Family, Variant
from vkgen.spec.names import collision, identifier

_SUFFIXES = (".yaml", ".yml")
# What editors, file managers and merge tools leave beside a file, with its suffix kept.
_LEFTOVER = re.compile(r"[.#~].*|.*[._](BACKUP|BASE|LOCAL|REMOTE)[._]\d+\.\w+")


@dataclass(frozen=True)
class Project:
    root: Path
    settings: Settings
    families: tuple[Family, ...]  # by name
    inputs: Inputs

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
        return self.keep(
            lambda family, variant: selection.matches(variant.name, family.name, variant.axes, family.axes)
        )


def load_project(request: Request, report: Report, inputs: Inputs | None = None) -> Project:
    """The variants that the request selects, and every family.

    A family with a fault is reported and left out, so that the faults of the others can be found too.
    """
    project = _read_project(request.root, request.overrides, inputs or request.inputs(), report)
    if selection := request.selection:
        report.raise_if_failed()  # the filter may name the family that is missing
        project = project.select(selection)
        if not any(project.variants()):
            raise FilterError(f"no variant matches {selection}")
    return project


def _read_project(root: Path, overrides: Overrides, inputs: Inputs, report: Report) -> Project:
    settings = _read_settings(root, overrides, inputs, report)
    files = [(path, root) for path in _variant_files(root / "variants", inputs)]
    if settings.library:
        files += [
            (path, LIBRARY) for path in _variant_files(LIBRARY / "variants", inputs) if path.stem in settings.library
        ]
    if not files and not report.failed:
        raise fault(
            f"no variant files in {root / 'variants'}",
            None,
            "run `vkgen init` to start a project here, or `vkgen -C DIR ...` to use one elsewhere",
        )
    families: dict[str, Family] = {}
    variant_count = 0
    for path, owner in files:
        with report.collect():
            text, file = inputs.read(path), display(path)
            if text is None:
                raise fault("this is not a file; is it a broken link?", Location(file))
            family = read_family(path.stem, text, file, owner / "templates", settings)
            other = families.setdefault(identifier(family.name), family)
            if other is not family:
                raise fault(collision("the family", family.name, other.name, other.location.file), Location(file))
            variant_count += len(family.variants)
        if variant_count > MOST_VARIANTS:
            raise fault(f"the project has more than the limit of {MOST_VARIANTS:,} variants", Location(display(path)))
    ordered = tuple(sorted(families.values(), key=lambda family: family.name))
    return Project(root, settings, _without_collisions(ordered, report), inputs)


def _variant_files(folder: Path, inputs: Inputs) -> Iterator[Path]:
    for path in (folder / name for name in inputs.listing(folder) if not _LEFTOVER.fullmatch(name)):
        if path.name.lower().endswith(_SUFFIXES):
            yield path
        elif path.is_dir():
            if path.is_symlink():
                raise fault("a link to a folder is not followed here; link each variant file", Location(display(path)))
            yield from _variant_files(path, inputs)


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


def _read_settings(root: Path, overrides: Overrides, inputs: Inputs, report: Report) -> Settings:
    def prefix(node: Node) -> str:
        if not re.fullmatch(PREFIX_PATTERN, text := as_text(node, "prefix")):
            raise fault(f"the prefix '{text}' must be {PREFIX_RULE}", node.location)
        return text

    def include_path(node: Node) -> Path:
        path = Path(os.path.abspath(root / as_text(node, "an include path").replace("\\", "/")))
        if not any(is_inside(path, folder) for folder in inputs.folders):
            raise fault(f"the include path {path} is outside the project; pass it as -I DIR", node.location)
        if not os.path.isdir(path):
            raise fault(f"the include path {display(path)} is not a folder", node.location)
        return path

    def library_family(node: Node) -> str:
        known = [path.stem for path in _variant_files(LIBRARY / "variants", inputs)]
        if (name := as_text(node, "a library family")) not in known:
            raise fault(f"the library has no family '{name}'{suggest(name, known)}", node.location)
        return name

    readers: Mapping[str, Any] = {
        "prefix": prefix,
        "target": lambda node: as_choice(node, "target", TARGETS),
        "optimize": lambda node: as_choice(node, "optimisation level", LEVELS),
        "include_paths": lambda node: tuple(map(include_path, as_list(node))),
        "library": lambda node: tuple(map(library_family, as_list(node))),
    }
    values: dict[str, Any] = {}
    with report.collect():
        top = _settings_document(root, inputs, report)
        document.check_keys(top, readers, report)
        for key in readers.keys() & top.entries.keys():
            with report.collect():
                values[key] = readers[key](top.entries[key])
    values |= {key: value for key, value in overrides._asdict().items() if value and key != "include_paths"}
    values["include_paths"] = values.get("include_paths", ()) + overrides.include_paths
    return Settings(**values)


def _settings_document(root: Path, inputs: Inputs, report: Report) -> document.Mapping:
    texts = {display(path): inputs.read(path) for path in (root / f"vkgen{suffix}" for suffix in _SUFFIXES)}
    found = [(file, text) for file, text in texts.items() if text is not None]
    if len(found) > 1:
        raise fault("vkgen.yaml and vkgen.yml both exist; keep one", Location(found[1][0]))
    file, text = found[0] if found else ("vkgen.yaml", "")
    return as_mapping(document.parse(text, file, report), "the settings")
