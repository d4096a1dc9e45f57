"""Everything that a build puts in the output folder."""

import re
from collections.abc import Sequence

from vkgen.compiler.choice import Setup
from vkgen.compiler.shaders import Shader
from vkgen.emit import manifest
from vkgen.emit.c import c_files
from vkgen.emit.catalog import catalog
from vkgen.emit.programs import link
from vkgen.emit.signatures import check_files
from vkgen.emit.writer import WORK_FOLDER, Content, Files
from vkgen.errors import Report, fault
from vkgen.render import glsl
from vkgen.render.banner import MARK
from vkgen.spec.outputs import output_plan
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


def is_committed(name: str) -> bool:
    """Whether git keeps this file of an output folder. An output of the user's own may say otherwise."""
    return not re.fullmatch(r"spirv/.*|c/.*_spirv_[0-9][^/]*\.c", name)


def output_files(project: Project, shaders: Sequence[Shader], setup: Setup, report: Report) -> Files:
    """By their paths in the output folder. Raises if the report holds, or comes to hold, an error."""
    built = catalog(project.families, shaders, report)
    programs = link(project.programs, shaders, report)
    report.raise_if_failed()
    c = c_files(project, built, programs)
    plan = output_plan(project.settings.outputs, project.families)
    ignore_rules = _GITIGNORE + "".join(f"/{each.path}\n" for each in plan if not each.output.is_committed)
    files: dict[str, Content] = {".gitignore": ignore_rules.encode(), ".gitattributes": _GITATTRIBUTES.encode()}
    files |= {f"c/{name}": content for name, content in c.files.items()}
    files |= check_files(project)
    includes: dict[str, tuple[str, str]] = {}
    for shader in shaders:
        files[shader.source.path] = glsl.encode(shader.source.text)
        files[manifest.spirv_path(shader)] = shader.module.spirv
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
    if plan:
        from vkgen.emit.custom import custom_files

        files |= custom_files(project, plan, index, {each.variant.name: each.module.spirv for each in shaders}, report)
        report.raise_if_failed()
    return files
