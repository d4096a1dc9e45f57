"""Reads folders of ExecuTorch's templates and YAML files into families."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from vkgen.caching.store import Cache, code_key, make_key
from vkgen.errors import Location, Report, fault, suggest
from vkgen.executorch.request import TreeRequest
from vkgen.project.inputs import Inputs, display
from vkgen.project.settings import TARGETS
from vkgen.spec.model import Axis, AxisValue, Family, Located, Variant
from vkgen.spec.names import check_file_name

if TYPE_CHECKING:  # PyYAML is imported only when a file has changed
    from vkgen.executorch.variant_file import Listing, Params

SHADER_SUFFIX = ".glsl"
_TEMPLATE = re.compile(r".*\.([gh]lsl\w*|h)")
_ALWAYS_AXES = ("DTYPE", "STORAGE")


class Output(NamedTuple):
    """A file to render: one variant of a shader, or a header."""

    path: str  # under the output folder
    params: dict[str, Any]


class Unit(NamedTuple):
    """A template, and all that is rendered from it."""

    file: Path
    outputs: dict[str, Output]  # by their variants' names
    variant_file: str  # as messages name it


class Tree(NamedTuple):
    families: tuple[Family, ...]  # of the shaders alone
    shaders: dict[str, Unit]  # by their families' names
    headers: list[Unit]


def load_tree(
    request: TreeRequest, inputs: Inputs, cache: Cache, report: Report, only: Mapping[str, Iterable[str]] | None = None
) -> Tree:
    """A template with a fault is reported and left out.

    `only` narrows a tree that is known to be sound to its headers and these families, which lie in these YAML files.
    """
    templates: dict[str, Path] = {}  # by their names under the output folder
    variant_files = []
    for top in dict.fromkeys(request.folders):
        for folder, path in _walk(top, "", {os.path.realpath(each) for each in request.skipped}, inputs):
            if path.suffix == ".yaml":
                variant_files.append((folder, path))
            elif (other := templates.setdefault(folder + path.name.partition(".")[0] + path.suffix, path)) != path:
                report.error(f"{display(other)} has the same name; rename one", Location(display(path)))
    if not templates:
        raise fault(f"no templates (*.glsl) in {', '.join(map(display, request.folders))}")

    if only is not None:
        needed = {os.path.abspath(file) for files in only.values() for file in files}
        variant_files = [(folder, path) for folder, path in variant_files if str(path) in needed]
    listings = _listings(variant_files, templates, inputs, cache, report)
    tree, families = Tree((), {}, []), []
    written: dict[str, Location] = {}
    for name, path in templates.items():
        if only is not None and name.endswith(SHADER_SUFFIX) and name.removesuffix(SHADER_SUFFIX) not in only:
            continue
        with report.collect():
            family, unit = _family(name, path, listings.get(name), request)
            _claim_names(family, unit, written)
            if name.endswith(SHADER_SUFFIX):
                families.append(family)
                tree.shaders[family.name] = unit
            else:
                tree.headers.append(unit)
    return tree._replace(families=tuple(families))


def _walk(folder: Path, prefix: str, skipped: set[str], inputs: Inputs) -> Iterator[tuple[str, Path]]:
    """Each template and YAML file, after the path of its folder under the top one."""
    skipped = skipped | {os.path.realpath(folder)}  # a link may lead back up
    for name in inputs.listing(folder):
        if name.startswith("."):
            continue
        path = folder / name
        if name.endswith(".yaml") or _TEMPLATE.fullmatch(name):
            yield prefix, path
        elif os.path.realpath(path) not in skipped:  # a file lists as empty
            yield from _walk(path, f"{prefix}{name}/", skipped, inputs)


def read(path: Path, inputs: Inputs) -> str:
    text = inputs.read(path)
    if text is None:
        raise fault("this is not a file; is it a broken link?", Location(display(path)))
    return text


def _listings(
    variant_files: list[tuple[str, Path]], templates: dict[str, Path], inputs: Inputs, cache: Cache, report: Report
) -> dict[str, tuple[Path, "Listing"]]:
    """By their templates' names, each with the file that it stands in."""
    # Where a shader and a header have one stem, the variants are the shader's.
    ordered = sorted(templates, key=lambda name: name.endswith(SHADER_SUFFIX))
    by_stem = {name.rpartition(".")[0]: name for name in ordered}
    found: dict[str, tuple[Path, Listing]] = {}
    for folder, path in variant_files:
        with report.collect():
            for listing in _expanded(read(path, inputs), path, cache):
                stem = posixpath.normpath(folder + listing[0])
                if stem not in by_stem:
                    message = f"there is no template {stem}{SHADER_SUFFIX}{suggest(stem, by_stem)}"
                    raise fault(message, Location(display(path), listing[1]))
                other_path, other = found.setdefault(by_stem[stem], (path, listing))
                if other is not listing:
                    message = f"'{stem}' already has its variants in {display(other_path)}:{other[1]}"
                    raise fault(message, Location(display(path), listing[1]))
    # Without its parameters, a template whose YAML file has a fault would only add misleading errors.
    report.raise_if_failed()
    return found


def _expanded(text: str, path: Path, cache: Cache) -> list["Listing"]:
    key = make_key("executorch variants", code_key(), text)
    listings: list[Listing] | None = cache.load(key)
    if listings is None:
        from vkgen.executorch.variant_file import expand

        listings = expand(text, display(path))
        cache.save(key, listings)
    return listings


def _family(name: str, path: Path, listed: tuple[Path, "Listing"] | None, request: TreeRequest) -> tuple[Family, Unit]:
    stem, folder, suffix = name.rpartition(".")[0], name[: name.rfind("/") + 1], path.suffix
    variant_file, (_, line, defaults, entries) = listed or (path, (stem, 0, {}, [(0, {}, [{}])]))
    location = Location(display(variant_file), line)
    common = dict(request.env) | defaults | ({"YAML_SRC_FULLPATH": str(variant_file)} if listed else {})
    iterated = [key for _, _, variants in entries for each in variants[:1] for key in each if key != "NAME"]
    axes = {key: Axis(key, location, {}) for key in ["NAME", *iterated, *filter(common.__contains__, _ALWAYS_AXES)]}
    values: dict[str, dict[str, AxisValue]] = {key: {} for key in axes}

    template = Located(display(path), location)
    variants, outputs = [], {}
    for entry_line, own, expansions in entries:
        where = Location(location.file, entry_line)
        base = own.get("NAME", stem.removeprefix(folder))
        label = f"{base}@{entry_line}" if base in values["NAME"] else base
        values["NAME"][label] = AxisValue(label, where, {key: own[key] for key in own if key not in axes})
        for expansion in expansions:
            params = _with_precision(common | own | expansion, request)
            variant_name = str(expansion.get("NAME", base))
            point = {key: str(params[key]) for key in axes if key in params} | {"NAME": label}
            for key, text in point.items():
                if text not in values[key]:
                    values[key][text] = AxisValue(text, where)
            target = _target(params, where)
            variants.append(Variant(variant_name, stem, point, target, request.optimize, None, where, template, "comp"))
            outputs[variant_name] = Output(f"{folder}{variant_name}{suffix}", params)

    axes = {key: Axis(key, location, values[key]) for key in axes}
    shown = {key: value for key, value in defaults.items() if key not in axes}
    return Family(stem, location, path.parent, axes, shown, variants=tuple(variants)), Unit(
        path, outputs, location.file
    )


def _with_precision(params: "Params", request: TreeRequest) -> "Params":
    if request.auto_use_mediump and params.get("PRECISION", "highp") == "highp":
        dtypes = {str(value) for key, value in params.items() if key.endswith("DTYPE")}
        if dtypes == {"half"}:
            return params | {"PRECISION": "mediump"}
    return params


def _target(params: "Params", where: Location) -> str:
    version = params.get("VK_VERSION", "1.1")
    if f"vulkan{version}" not in TARGETS:
        raise fault(f"VK_VERSION is {version!r}; it must be from {TARGETS[0][-3:]} to {TARGETS[-1][-3:]}", where)
    return f"vulkan{version}"


def _claim_names(family: Family, unit: Unit, written: dict[str, Location]) -> None:
    """Shaders share one registry whatever their folders; headers need only differ in their paths."""
    for variant in family.variants:
        check_file_name(variant.name, "the name", variant.location)
        path = unit.outputs[variant.name].path
        key = (posixpath.basename(path) if path.endswith(SHADER_SUFFIX) else path).lower()
        if key in written:
            raise fault(f"'{variant.name}' is already defined by {written[key]}; rename one", variant.location)
        written[key] = variant.location
