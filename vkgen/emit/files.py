"""Everything that a build puts in the output folder."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from vkgen.caching.spool import Blob
from vkgen.caching.store import make_key
from vkgen.compiler.choice import Setup
from vkgen.compiler.shaders import BuiltVariant
from vkgen.emit import manifest
from vkgen.emit.c import c_files
from vkgen.emit.catalog import BuiltFamily, catalog
from vkgen.emit.programs import link
from vkgen.emit.signatures import check_files
from vkgen.emit.writer import WORK_FOLDER, Content, Files
from vkgen.errors import Report, fault
from vkgen.render import glsl
from vkgen.render.banner import MARK
from vkgen.spec.outputs import OutputFile, output_plan
from vkgen.spec.project import Project

INCLUDE_FOLDER = "glsl/include"

_GITIGNORE = f"""\
# {MARK}. Binaries are rebuilt, not reviewed.
/{WORK_FOLDER}/
/spirv/
/c/*_spirv_[0-9]*.c
"""
_GITATTRIBUTES = f"""\
# {MARK}. The same bytes on every platform; the GLSL is there to be reviewed.
* text=auto eol=lf
*.spv binary
c/** linguist-generated
checks/** linguist-generated
glsl/** -linguist-generated
"""


# For each output of the user's own, by its path: its name as typed, its piece, its variants, and a digest of it.
CustomRecord = dict[str, tuple[str, str, Sequence[str], str]]


class Output(NamedTuple):
    files: Files  # by their paths in the output folder
    outlines: dict[str, str]  # by family; see `FamilyRecord`
    custom: CustomRecord


def is_committed(name: str) -> bool:
    """Whether git keeps this file of an output folder. An output of the user's own may say otherwise."""
    return not re.fullmatch(r"spirv/.*|c/.*_spirv_[0-9][^/]*\.c", name)


def output_files(
    project: Project, shaders: Sequence[BuiltVariant], setup: Setup, report: Report, is_whole: bool = True
) -> Output:
    """Raises if the report holds, or comes to hold, an error. The user's own outputs need the whole project."""
    built = catalog(project.families, shaders, report)
    programs = link(project.programs, shaders, report)
    report.raise_if_failed()
    c = c_files(project, built, programs)
    plan = output_plan(project.settings.outputs, project.families) if is_whole else []
    ignore_rules = _GITIGNORE + "".join(f"/{each.path}\n" for each in plan if not each.output.is_committed)
    files: dict[str, Content] = {".gitignore": ignore_rules.encode(), ".gitattributes": _GITATTRIBUTES.encode()}
    files |= {f"c/{name}": content for name, content in c.files.items()}
    files |= check_files(project)
    includes: dict[str, tuple[str, str]] = {}
    for shader in shaders:
        files[shader.source.path] = shader.source.glsl.read
        files[manifest.spirv_path(shader)] = shader.module.spirv.read
        for name, (text, _) in shader.source.includes.items():
            if includes.setdefault(name.lower(), (name, text)) != (name, text):
                raise fault(f"two different files would both be written as {INCLUDE_FOLDER}/{name}; rename one")
    files |= {f"{INCLUDE_FOLDER}/{name}": glsl.encode(text) for name, text in includes.values()}
    record = setup.compiler.record
    others = sorted(
        name for name in files if name.startswith(("c/", "checks/", f"{INCLUDE_FOLDER}/")) and is_committed(name)
    )
    others += [each.path for each in plan]
    prefix = project.settings.prefix
    index = manifest.manifest(built, prefix, record, setup.debug, c.grid_functions, others, programs)
    files[manifest.NAME] = index
    modules = {each.variant.name: each.module.spirv for each in shaders}
    contents, custom = custom_output(project, plan, json.loads(index), modules, report) if plan else ({}, {})
    outlines = {each.family.name: _outline(each, c.borrowed_names[each.family.name]) for each in built}
    return Output(files | contents, outlines, custom)


def custom_output(
    project: Project, plan: Sequence[OutputFile], document: Any, modules: Mapping[str, Blob], report: Report
) -> tuple[dict[str, Content], CustomRecord]:
    from vkgen.emit.custom import custom_files

    files = custom_files(project, plan, document, modules, report)
    report.raise_if_failed()
    record = {path: (output.name, piece, variants, files[path].digest) for path, output, piece, variants in plan}
    return {path: file.content for path, file in files.items()}, record


def _outline(built: BuiltFamily, borrowed_names: object) -> str:
    """All that compiling tells of a family, but for the modules themselves."""
    groups = [(group.value[0], [each.variant.name for each in group.shaders]) for group in built.interfaces]
    needs = [(each.variant.name, each.module.requirements) for each in built.shaders]
    includes = sorted({name for each in built.shaders for name in each.source.includes})
    return make_key(repr((groups, needs, includes, borrowed_names)))
