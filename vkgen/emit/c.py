"""The files of `out/c/`."""

import functools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

import jinja2

from vkgen.emit.bytecode import Bytecode
from vkgen.emit.c_family import CFamily, binding_row, c_step, default_bits, format_and_size, table_file
from vkgen.emit.c_layouts import CLayouts, program_push
from vkgen.emit.c_modules import module_file, module_files
from vkgen.emit.c_names import Symbols, c_string, feature_enumerator, with_prefix
from vkgen.emit.c_vulkan import vulkan_header
from vkgen.emit.catalog import BuiltFamily
from vkgen.emit.plan.files import plan_file_names, plan_files
from vkgen.emit.programs import LinkedProgram, stage_bits
from vkgen.emit.writer import Content
from vkgen.errors import fault
from vkgen.project.settings import STAGES, Settings, api_version
from vkgen.render import glsl
from vkgen.render.banner import MARK, banner, comment_text
from vkgen.render.finder import Finder
from vkgen.spec.dtypes import DTYPES, TERMS
from vkgen.spec.model import Family, Located
from vkgen.spec.names import identifier
from vkgen.spec.project import Project
from vkgen.spirv.formats import PROPERTIES, SUBGROUP_OPERATIONS
from vkgen.spirv.layout import SCALARS
from vkgen.spirv.requirements import all_features, core_version
from vkgen.spirv.varyings import vectors

_TEMPLATES = Path(__file__).parent / "c_templates"
_LIBRARY_FILES = ("vkgen_types.h", "vkgen.h", "vkgen_blocks.h", "vkgen_index.c")
_DECODER = "vkgen_unpack.c"
_VULKAN_HEADER = "vkgen_vulkan.h"
# Those that the generated C includes, and those that they include in turn.
_STANDARD_HEADERS = (
    "alloca",
    "endian",
    "features",
    "math",
    "stdbool",
    "stddef",
    "stdint",
    "stdlib",
    "string",
    "strings",
)
_LINE = f"// {MARK}. Do not edit.\n"


class CFiles(NamedTuple):
    files: dict[str, Content]  # by name
    grid_functions: dict[str, str]  # by variant
    borrowed_names: dict[str, object]  # by family: those in its tables that can depend on the other families


def _source(template: str, prefix: str) -> str:
    return with_prefix((_TEMPLATES / f"{template}.j2").read_text("utf-8"), prefix)


@functools.cache
def _environment(prefix: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: _source(name, prefix)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,
        bytecode_cache=Bytecode(prefix),
    )
    environment.filters |= {
        "string": c_string,
        "comment": comment_text,
        "feature": feature_enumerator,
        "core_version": core_version,
        "api_version": lambda version: f"0x{api_version(version):x}" if version else "0",
        "subgroup_bits": lambda names: f"0x{sum(SUBGROUP_OPERATIONS[name] for name in names):x}",
        "property_bits": lambda names: f"0x{sum(PROPERTIES[name] for name in names):x}",
        "stage_bits": lambda stages: f"0x{stage_bits(stages):x}",
        "binding_row": lambda binding: binding_row(binding, prefix),
        "step": lambda step: c_step(step, prefix),
        "vectors": lambda varyings: list(vectors(varyings or ())),
        "format_and_size": format_and_size,
        "default_bits": lambda constant: f"0x{default_bits(constant):x}",
    }
    environment.globals |= {
        "terms": TERMS,
        "dtypes": DTYPES,
        "all_features": all_features(),
        "properties": PROPERTIES,
        "scalars": SCALARS,
        "stages": STAGES,
    }
    return environment


def c_files(project: Project, built: Sequence[BuiltFamily], programs: Sequence[LinkedProgram]) -> CFiles:
    settings = project.settings
    prefix = settings.prefix

    def render(template: str, **variables: object) -> bytes:
        return (
            _LINE + _environment(prefix).get_template(template).render(variables, is_packed=settings.is_packed)
        ).encode()

    if prefix.lower() in _STANDARD_HEADERS:
        raise fault(
            f"the prefix '{prefix}' would make a header that hides C's own <{prefix.lower()}.h>; choose another"
        )
    fixed = render("vkgen_types.h")
    headers = "vkgen.h", "vkgen_blocks.h", "vulkan_pipelines", _VULKAN_HEADER, "vulkan_record"
    texts = fixed.decode(), *(_source(name, prefix) for name in headers)
    symbols = Symbols(prefix, re.findall(rf"\b{prefix}_\w+", " ".join(texts), re.IGNORECASE))
    families = [CFamily(each, symbols, settings.is_packed) for each in built]
    planner = plan_files(families, symbols, render, Finder(project, project.inputs).shown_name)
    stems = {identifier(each.family.name) for each in built}
    layouts = [CLayouts(family.built, symbols, family.reserved, stems) for family in families]
    pushes = [program_push(program, symbols) for program in programs if program.push_stages]
    entries = {
        shader.variant.name: f"{family.variants}[{at}]"
        for family in families
        for at, shader in enumerate(family.shaders)
    }
    files: dict[str, Content] = {
        f"{prefix}_types.h": fixed,
        f"{prefix}.h": render(
            "vkgen.h", families=list(zip(families, layouts, strict=True)), pushes=pushes, has_signatures=bool(planner)
        ),
        f"{prefix}_blocks.h": render("vkgen_blocks.h", families=layouts),
        f"{prefix}_index.c": render("vkgen_index.c", families=families, entries=entries, programs=programs),
    }
    grid_functions: dict[str, str] = {}
    borrowed_names: dict[str, object] = {}
    for family, layout in zip(families, layouts, strict=True):
        grid_functions |= layout.grid_functions()
        rows, row_of = family.interfaces(grid_functions)
        push_types = {grid.function: grid.push_type for grid in layout.grids}
        members = [axis.member for axis in family.axes]
        borrowed_names[family.family.name] = [function for _, function in rows], row_of, push_types, members
        tables = render("vkgen_variants.c", f=family, rows=rows, row_of=row_of, push_types=push_types)
        files[table_file(family.family, prefix)] = tables
        for name, numbers in module_files(family.family, settings):
            stored = (
                each for each in family.shaders[numbers.start : numbers.stop] if each.variant.name in family.first_users
            )
            modules = {family.arrays[each.module.spirv]: each.module.spirv for each in stored}
            files[name] = functools.partial(module_file, _LINE, modules, settings)
    if settings.is_packed:
        files[with_prefix(_DECODER, prefix)] = render(_DECODER)
    files |= planner
    files |= _hand_written(project, [*files, with_prefix(_VULKAN_HEADER, prefix)])
    files[with_prefix(_VULKAN_HEADER, prefix)] = render(
        _VULKAN_HEADER,
        has_planner=f"{prefix}_plan.h" in files,
        has_signatures=bool(planner),
        **vulkan_header(built, programs)._asdict(),
    )
    return CFiles(files, grid_functions, borrowed_names)


def _copy_name(listed: Located, prefix: str) -> str:
    return with_prefix(PurePath(listed.text.replace("\\", "/")).name, prefix)


def _hand_written(project: Project, generated: Iterable[str]) -> dict[str, bytes]:
    """The C that families list under `c`."""
    prefix, finder = project.settings.prefix, Finder(project, project.inputs)
    sources: dict[str, Path | None] = dict.fromkeys(name.lower() for name in generated)
    files = {}
    for family in project.families:
        for listed in family.c_files:
            name, file = _copy_name(listed, prefix), finder.family_file(family, listed)
            if not re.fullmatch(r"\w[\w.-]*\.[ch]", name, re.ASCII):
                raise fault(
                    f"'{name}' must end in .c or .h, and be made of ASCII letters, digits and _ . -", listed.location
                )
            if sources.setdefault(name.lower(), file.path) != file.path:
                note = "vkgen writes the planner now: in place of a copy of the library, use `library` or `extends`"
                notes = [note] if name.startswith(f"{prefix}_plan") else []
                raise fault(f"another file is already written as c/{name}; rename this one", listed.location, *notes)
            text = f"{banner(finder.shown_name(file.path))}\n{with_prefix(file.text, prefix).rstrip()}\n"
            files[name] = glsl.encode(text)
    return files


def c_file_names(families: Sequence[Family], settings: Settings) -> list[str]:
    """What `c_files` will write, known before anything is compiled."""
    prefix = settings.prefix
    names = [
        with_prefix(name, prefix) for name in (*_LIBRARY_FILES, _VULKAN_HEADER, *[_DECODER] * settings.is_packed)
    ] + plan_file_names(families, prefix)
    for family in families:
        names += [table_file(family, prefix), *(name for name, _ in module_files(family, settings))]
        names += [_copy_name(listed, prefix) for listed in family.c_files]
    return list(dict.fromkeys(names))
