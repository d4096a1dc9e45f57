"""Writes an existing build's modules as variant files, and keeps them only if they give exactly those modules."""

import functools
import itertools
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from vkgen.errors import Location, Report, fault
from vkgen.importing.axes import Keys, family_keys
from vkgen.importing.glslc import Compile
from vkgen.importing.spelling import yaml_lines
from vkgen.project.creating import create_files
from vkgen.project.inputs import Inputs, display, is_inside
from vkgen.project.request import Request
from vkgen.render.finder import Finder
from vkgen.render.jinja import Templates
from vkgen.spec.declarations import SUFFIXES, library_files
from vkgen.spec.defines import literal, resolve
from vkgen.spec.names import identifier
from vkgen.spec.project import load_project
from vkgen.spec.settings_file import read_settings
from vkgen.spec.templates import STAGE_NAMES, stage_of
from vkgen.spec.variables import Variables

_PRAGMA = re.compile(r"^\s*#\s*pragma\s+shader_stage\s*\(\s*(\w+)", re.MULTILINE)


class Imported(NamedTuple):
    families: int
    files: int
    lines: int


def import_compiles(request: Request, compiles: Sequence[Compile], report: Report) -> Imported:
    root, inputs = request.root, request.inputs()
    groups = _by_source(compiles, inputs, report)
    settings = read_settings(root, request.overrides, inputs, report)
    report.raise_if_failed()

    files: dict[Path, Keys] = {}
    defaults = {"target": settings.target, "optimize": settings.optimize}
    if not any(os.path.lexists(root / f"vkgen{suffix}") for suffix in SUFFIXES):
        defaults = {key: Counter(each.settings[key] for each in compiles).most_common(1)[0][0] for key in defaults}
        files[root / "vkgen.yaml"] = defaults
    taken = {"include", *(library_files(inputs) if settings.library else ())}
    families: dict[str, Keys] = {}
    for group in groups:
        families |= _families(group, request, defaults, taken)
    # A family of one variant takes a line or two, so those share a file.
    singles = {name: keys for name, keys in families.items() if "axes" not in keys}
    singles = singles if len(singles) > 1 else {}
    files |= {root / f"variants/{name}.yaml": keys for name, keys in families.items() if name not in singles}
    texts = {path: _text(keys) for path, keys in files.items()}
    if singles:
        text = _text({"families": singles})
        paths = (root / f"variants/{_free_name(['imported'], taken)}.yaml" for _ in itertools.count())
        texts[next(path for path in paths if not path.is_file() or path.read_bytes() == text)] = text

    modules = {each.name: each for group in groups for each in group}
    create_files(root, texts, [], [], lambda: _confirm(request, set(families), modules))
    return Imported(len(families), len(texts), sum(text.count(b"\n") for text in texts.values()))


def _text(keys: Keys) -> bytes:
    return "".join(f"{line}\n" for line in yaml_lines(keys)).encode()


def _by_source(compiles: Sequence[Compile], inputs: Inputs, report: Report) -> list[list[Compile]]:
    """Also gives each its stage."""
    groups: dict[tuple[Path, tuple[Path, ...]], list[Compile]] = {}
    for each in compiles:
        groups.setdefault((each.source, each.include_paths), []).append(each)
    outside: dict[Path, Location] = {}
    for (source, include_paths), group in groups.items():
        where = group[0].location
        if not source.is_file():
            report.error(f"cannot find {display(source)}", where, "paths count from the folder that the command ran in")
            continue
        for folder in filter(Path.is_dir, [source.parent, *include_paths]):
            if not any(is_inside(folder, each) for each in inputs.folders):
                outside.setdefault(folder, where)
        with report.collect():
            if source.parent not in outside:
                group[:] = [_with_stage(each, inputs) for each in group]
    for folder, where in outside.items():
        advice = f"run this in a folder above it, or pass -I {display(folder)} here and to every build"
        report.error(f"{display(folder)} is outside the project; {advice}", where)
    return [groups[key] for key in sorted(groups)]


def _with_stage(module: Compile, inputs: Inputs) -> Compile:
    stage = module.settings.get("stage") or stage_of(module.source.name)
    if not stage and (pragma := _PRAGMA.search(inputs.read(module.source) or "")):
        stage = STAGE_NAMES.get(pragma[1])
    if not stage:
        raise fault(f"cannot tell the shader stage of {display(module.source)}", module.location)
    return replace(module, settings={**module.settings, "stage": stage})


def _families(group: list[Compile], request: Request, defaults: Mapping[str, str], taken: set[str]) -> dict[str, Keys]:
    source = group[0].source
    folder = next(each for each in (request.root, *request.overrides.include_paths) if is_inside(source, each))
    template = _relative(source, folder).removeprefix("templates/" if folder == request.root else "")
    keys: Keys = {"template": literal(template)}
    if inside := [each for each in group[0].include_paths if each.is_dir() and is_inside(each, request.root)]:
        keys["include_paths"] = [_relative(each, request.root) for each in inside]
    defaults = {**defaults, "stage": stage_of(source.name) or ""}

    stem = source.name.partition(".")[0]
    name = _free_name([stem, source.name, f"{source.parent.name}_{source.name}"], taken)
    if own := family_keys(name, group, defaults):
        return {name: keys | own}
    if len(group) == 1:
        return {name: keys}
    names = [_free_name([each.name], taken) for each in group]
    return {name: keys | (family_keys(name, [each], defaults) or {}) for name, each in zip(names, group, strict=True)}


def _relative(path: Path, folder: Path) -> str:
    """A link keeps its own name where it can: glslc looks for includes beside the link."""
    if not path.is_relative_to(folder):
        path, folder = path.resolve(), folder.resolve()
    return path.relative_to(folder).as_posix()


def _free_name(wishes: list[str], taken: set[str]) -> str:
    names = [identifier(wish)[:100].strip("_") or "shader" for wish in wishes]
    numbered = (f"{names[-1]}_{number}" for number in itertools.count(2))
    name = next(each for each in itertools.chain(names, numbered) if each not in taken)
    taken.add(name)
    return name


def _confirm(request: Request, families: set[str], modules: Mapping[str, Compile]) -> None:
    """Reads the project as a build would, and compares."""
    report = Report()
    found = dict(_described(request, families, report))
    for name in sorted(found.keys() | modules.keys()) if not report.failed else ():
        each = modules.get(name)
        wanted = {"source": each.source.resolve(), **each.settings, "macros": each.macros} if each else {}
        got = found.get(name, {})
        if key := next((key for key in wanted or got if wanted.get(key) != got.get(key)), None):
            message = f"in this project, {name} would have the {key} {got.get(key)}, and not {wanted.get(key)}"
            report.error(message, each.location if each else None)
            break
    if report.failed:
        report.error("nothing was written")
    report.raise_if_failed()


def _described(request: Request, families: set[str], report: Report) -> Iterator[tuple[str, dict[str, object]]]:
    project, jinja = load_project(request, report), Templates()
    finder = Finder(project, project.inputs)
    for family in (family for family in project.families if family.name in families):
        variables, own = Variables(family), finder.preferring(family.include_paths)
        sources = {name: own.family_file(family, name).path.resolve() for name in family.templates}
        if family.prelude:
            report.error("the recorded commands have no prelude", family.prelude[0].location)
        for variant in family.variants:
            jinja.start(known := variables.of(variant.axes))
            macros = resolve(family.defines_of(variant), functools.partial(jinja.run_snippet, variables=known))
            yield (
                variant.name,
                {key: getattr(variant, key) for key in ("stage", "target", "optimize")}
                | {"source": sources[variant.template], "macros": {name: each.text for name, each in macros.items()}},
            )
