"""One state of a project's generated shaders, from a build in memory or from an output folder's files."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from vkgen.compiler.choice import Setup
from vkgen.compiler.shaders import compile_families
from vkgen.emit.c import c_files, joined_c_files
from vkgen.emit.catalog import catalog
from vkgen.emit.programs import link
from vkgen.emit.writer import Content, bytes_of
from vkgen.errors import Report
from vkgen.project.request import Request
from vkgen.project.settings import TARGETS
from vkgen.render.glsl import decode
from vkgen.render.native import NativeFrontEnd
from vkgen.review.diff.templates import Templates
from vkgen.spec.project import load_project
from vkgen.spec.signature.model import Signature
from vkgen.spirv.interface import Interface
from vkgen.spirv.requirements import Requirements

INCLUDE_FOLDER = "glsl/include/"
_FORMAT = 1
_C_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
T = TypeVar("T")


class Built(NamedTuple):
    name: str
    family: str
    axes: Mapping[str, str]
    glsl: str  # its path
    sha256: str
    size: int
    stage: str
    target: str
    optimize: str
    interface: Interface
    grid: tuple[str, ...]
    needs: Requirements


@dataclass(frozen=True)
class Snapshot:
    label: str
    settings: Mapping[str, str] = field(default_factory=dict)  # that hold for all variants
    families: Mapping[str, Mapping[str, list[str]]] = field(default_factory=dict)  # each axis's values
    variants: Mapping[str, Built] = field(default_factory=dict)
    texts: Mapping[str, str] = field(default_factory=dict)  # the GLSL, by path
    templates: Callable[[], Templates | None] = lambda: None
    source_text: Callable[[str], str | None] = lambda _file: None
    programs: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the variants of each
    c_names: Collection[str] = ()  # of the headers that callers include
    prototypes: Mapping[str, str] = field(default_factory=dict)  # the parameters of the planner's functions
    signatures: Mapping[str, Signature] = field(default_factory=dict)


class ManifestError(ValueError):
    """Files that are not an output folder's."""


def _settings(prefix: str, compiler: Mapping[str, str], debug: bool) -> dict[str, str]:
    tools = ", ".join(f"{tool} {version}" for tool, version in compiler.items())
    return {"prefix": prefix, "compiler": tools, "debug": "on" if debug else "off"}


def build_snapshot(label: str, request: Request, setup: Setup) -> Snapshot:
    """The first stages of a build: writing the manifest would only cost time."""
    report = Report()
    project = load_project(request, report)
    front = NativeFrontEnd(project, setup.cache)
    shaders, _ = compile_families(front, project.families, setup, report)
    built, programs = catalog(project.families, shaders, report), link(project.programs, shaders, report)
    report.raise_if_failed()
    variants, texts = {}, {}
    for variant, source, module in shaders:
        variants[variant.name] = Built(
            variant.name,
            variant.family,
            variant.axes,
            source.path,
            module.spirv.sha256,
            len(module.spirv),
            variant.stage,
            variant.target,
            variant.optimize,
            module.interface,
            variant.grid.texts if variant.grid else (),
            module.requirements,
        )
        texts[source.path] = source.text
        texts |= {INCLUDE_FOLDER + name: include.text for name, include in source.includes.items()}
    settings = _settings(project.settings.prefix, setup.compiler.record, setup.debug)
    families = {family.name: family.axis_values() for family in project.families}
    templates = Templates(project, front)
    stages = {program.name: tuple(shader.variant.name for shader in program.shaders) for program in programs}
    separate = c_files(project, built, programs)
    joined = joined_c_files(project.settings, [*separate.sections.values()], separate.common)
    c = {f"c/{name}": content for name, content in (separate.files | joined).items()}
    return Snapshot(
        label,
        settings,
        families,
        variants,
        texts,
        lambda: templates,
        templates.source_text,
        stages,
        _c_names(project.settings.prefix, c),
        _prototypes(project.settings.prefix, c),
        {family.name: family.operation.signature for family in project.families if family.operation},
    )


def _header(name: str, files: Mapping[str, Content]) -> str:
    return _C_COMMENT.sub(" ", bytes(bytes_of(files.get(f"c/{name}.h", b""))).decode(errors="replace"))


def _c_names(prefix: str, files: Mapping[str, Content]) -> Collection[str]:
    code = "\n".join(_header(prefix + end, files) for end in ("", "_blocks", "_plan"))
    return dict.fromkeys(re.findall(rf"\b{re.escape(prefix)}_\w+", code, re.IGNORECASE))


def _prototypes(prefix: str, files: Mapping[str, Content]) -> dict[str, str]:
    found = re.findall(r"_status (\w+)\(([^()]*)\);", _header(f"{prefix}_plan", files))
    return {function: " ".join(parameters.split()) for function, parameters in found}


def read_snapshot(label: str, manifest: bytes, files: Mapping[str, bytes]) -> Snapshot:
    """The manifest is not trusted: its paths only choose among the files given."""
    glsl = {path: content for path, content in files.items() if path.startswith("glsl/")}
    texts = {path: decode(content).replace("\r\n", "\n") for path, content in glsl.items()}
    try:
        top = json.loads(manifest)
        if top["format"] != _FORMAT:
            raise ManifestError(f"its format is not {_FORMAT}")
        families = {
            name: {axis: list(_texts(values)) for axis, values in family["axes"].items()}
            for name, family in top["families"].items()
        }
        interfaces = {
            name: (Interface.from_json(each), _texts(each["grid"] or [])) for name, each in top["interfaces"].items()
        }
        hash(tuple(interfaces.values()))  # fails if a list stands where a number or a name should
        variants = [_variant(each, *interfaces[each["interface"]]) for each in top["variants"]]
        if not all(values for axes in families.values() for values in axes.values()):
            raise ManifestError("an axis has no values")
        for variant in variants:
            axes = families[variant.family]
            if variant.glsl not in texts:
                raise ManifestError(f"{variant.glsl} is missing")
            if any(value not in axes[axis] for axis, value in variant.axes.items()):
                raise ManifestError(f"{variant.name} has a value that its family lacks")
        settings = _settings(_checked(top["prefix"], str), top["compiler"], top["debug"])
        programs = {name: _texts(each["variants"]) for name, each in top.get("programs", {}).items()}
        signatures = {
            name: Signature.from_json(each["signature"])
            for name, each in top["families"].items()
            if "signature" in each
        }
        hash(tuple(signatures.values()))
    except ManifestError:
        raise
    except json.JSONDecodeError as error:
        raise ManifestError(f"invalid JSON on line {error.lineno}: {error.msg}") from None
    except KeyError as error:
        raise ManifestError(f"it lacks {error}") from None
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise ManifestError("it is not laid out as vkgen writes it") from None
    by_name = {variant.name: variant for variant in variants}
    return Snapshot(
        label,
        settings,
        families,
        by_name,
        texts,
        programs=programs,
        c_names=_c_names(top["prefix"], files),
        prototypes=_prototypes(top["prefix"], files),
        signatures=signatures,
    )


def _variant(entry: Mapping[str, Any], interface: Interface, grid: tuple[str, ...]) -> Built:
    name, family, glsl, sha256, stage, target, optimize = _texts(
        [entry[key] for key in ("name", "family", "glsl", "sha256", "stage", "target", "optimize")]
    )
    axes, size = _checked(entry["axes"], dict), _checked(entry["size"], int)
    if target not in TARGETS or not 0 < size < 1 << 32:
        raise ValueError
    needs = Requirements.from_json(entry)
    _texts(
        [*needs.features, *needs.extensions, *needs.subgroup_operations, *needs.properties, needs.vulkan_version or ""]
    )
    return Built(name, family, axes, glsl, sha256, size, stage, target, optimize, interface, grid, needs)


def _checked(value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise TypeError
    return value


def _texts(value: object) -> tuple[str, ...]:
    return tuple([_checked(item, str) for item in _checked(value, list)])
