"""The files of `out/c/`: first each family's own, then those that join a section of every family."""

import functools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from vkgen.emit.c_family import CFamily, table_file
from vkgen.emit.c_layouts import CLayouts, program_push
from vkgen.emit.c_modules import module_file, module_files
from vkgen.emit.c_names import Symbols, with_prefix
from vkgen.emit.c_render import FIRST_LINE, render_file, render_macro, render_text, template_source
from vkgen.emit.c_vulkan import Demands, family_demands, program_demands, vulkan_header
from vkgen.emit.catalog import BuiltFamily
from vkgen.emit.plan.files import plan_file_names, plan_files
from vkgen.emit.programs import LinkedProgram
from vkgen.emit.writer import Content
from vkgen.errors import fault
from vkgen.project.settings import Settings
from vkgen.render import glsl
from vkgen.render.banner import banner
from vkgen.render.finder import Finder
from vkgen.spec.model import Family, Located
from vkgen.spec.names import identifier
from vkgen.spec.project import Project

_TYPES_HEADER = "vkgen_types.h"
_TYPES_SOURCE = "vkgen_types.c"
_JOINED_FILES = ("vkgen.h", "vkgen_blocks.h", "vkgen_index.c", "vkgen_vulkan.h")
_DECODER = "vkgen_unpack.c"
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


class CSections(NamedTuple):
    """What a family gives to the joined files."""

    declarations: str
    other_names: str
    blocks: str
    other_block_names: str
    table: str  # the C name of its array of variants
    variants: list[str]
    demands: Demands


class CCommon(NamedTuple):
    """What the programs and the planner give to them."""

    program_structs: str
    program_tables: str
    demands: Demands
    has_planner: bool
    has_signatures: bool


class CFiles(NamedTuple):
    files: dict[str, Content]  # by name; all but the joined ones
    sections: dict[str, CSections]  # by family
    common: CCommon
    grid_functions: dict[str, str]  # by variant
    symbols: Symbols
    plan_outlines: dict[str, str]


def c_files(project: Project, built: Sequence[BuiltFamily], programs: Sequence[LinkedProgram]) -> CFiles:
    settings = project.settings
    prefix, render = settings.prefix, functools.partial(render_file, settings)
    if prefix.lower() in _STANDARD_HEADERS:
        raise fault(
            f"the prefix '{prefix}' would make a header that hides C's own <{prefix.lower()}.h>; choose another"
        )
    fixed = render(_TYPES_HEADER)
    headers = "vkgen.h", "family.h", "vkgen_blocks.h", "vulkan_pipelines", "vkgen_vulkan.h", "vulkan_record"
    texts = fixed.decode(), *(template_source(name, prefix) for name in headers)
    symbols = Symbols(prefix, re.findall(rf"\b{prefix}_\w+", " ".join(texts), re.IGNORECASE))
    families = [CFamily(each, symbols.of(each.family), settings.is_packed) for each in built]
    planner, plan_outlines = plan_files(families, symbols, render, Finder(project, project.inputs).shown_name)
    stems = {identifier(each.family.name) for each in built}
    layouts = [CLayouts(each.built, symbols.of(each.family), each.reserved, stems) for each in families]
    pushes = [program_push(program, symbols) for program in programs if program.push_stages]

    files: dict[str, Content] = {with_prefix(_TYPES_HEADER, prefix): fixed}
    sections: dict[str, CSections] = {}
    grid_functions: dict[str, str] = {}
    for family, layout in zip(families, layouts, strict=True):
        sections[family.family.name] = _sections(family, layout, settings)
        grid_functions |= layout.grid_functions()
        files |= _own_files(family, layout, settings)
    files |= {with_prefix(name, prefix): render(name) for name in _fixed_sources(settings)}
    files |= planner
    files |= _hand_written(project, [*files, *joined_file_names(prefix)])
    common = CCommon(
        render_macro(settings, "typedefs", pushes),
        render_text(settings, "programs.c", programs=programs, entries=programs and _entries(sections.values())),
        program_demands(programs),
        has_planner=f"{prefix}_plan.h" in files,
        has_signatures=bool(planner),
    )
    return CFiles(files, sections, common, grid_functions, symbols, plan_outlines)


def _fixed_sources(settings: Settings) -> list[str]:
    return [_TYPES_SOURCE, *[_DECODER] * settings.is_packed]


def _sections(family: CFamily, layouts: CLayouts, settings: Settings) -> CSections:
    return CSections(
        render_text(settings, "family.h", f=family, layouts=layouts, is_for_table=False),
        render_macro(settings, "other_names", layouts, ("push", "grid", "spec")),
        render_macro(settings, "typedefs", layouts.typedefs("block", "element")),
        render_macro(settings, "other_names", layouts, ("block", "element")),
        family.variants,
        [shader.variant.name for shader in family.shaders],
        family_demands(family.built),
    )


def _own_files(family: CFamily, layouts: CLayouts, settings: Settings) -> dict[str, Content]:
    """Each is made only if it is read."""
    rows, row_of = family.interfaces(layouts.grid_functions())
    push_types = {grid.function: grid.push_type for grid in layouts.grids}
    variables = {"f": family, "layouts": layouts, "rows": rows, "row_of": row_of, "push_types": push_types}
    tables = functools.cache(lambda: render_file(settings, "vkgen_variants.c", **variables))
    files: dict[str, Content] = {table_file(family.family, settings.prefix): tables}
    for name, numbers in module_files(family.family, settings):
        stored = (
            each for each in family.shaders[numbers.start : numbers.stop] if each.variant.name in family.first_users
        )
        modules = {family.arrays[each.module.spirv]: each.module.spirv for each in stored}
        files[name] = functools.partial(module_file, FIRST_LINE, modules, settings)
    return files


def joined_file_names(prefix: str) -> list[str]:
    return [with_prefix(name, prefix) for name in _JOINED_FILES]


def joined_c_files(settings: Settings, sections: Sequence[CSections], common: CCommon) -> dict[str, bytes]:
    variables = {
        "families": sections,
        "entries": sorted(_entries(sections).items()),
        **common._asdict(),
        **vulkan_header([common.demands, *(each.demands for each in sections)])._asdict(),
    }
    return {with_prefix(name, settings.prefix): render_file(settings, name, **variables) for name in _JOINED_FILES}


def _entries(sections: Iterable[CSections]) -> dict[str, str]:
    """Each variant, in C."""
    return {name: f"{each.table}[{at}]" for each in sections for at, name in enumerate(each.variants)}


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
    """Known before anything is compiled."""
    prefix = settings.prefix
    names = [with_prefix(name, prefix) for name in (_TYPES_HEADER, *_JOINED_FILES, *_fixed_sources(settings))]
    names += plan_file_names(families, prefix)
    for family in families:
        names += [table_file(family, prefix), *(name for name, _ in module_files(family, settings))]
        names += [_copy_name(listed, prefix) for listed in family.c_files]
    return list(dict.fromkeys(names))
