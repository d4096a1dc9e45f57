"""Everything that a build puts in the output folder."""

import re
from collections.abc import Callable, Mapping, Sequence, Set
from types import MappingProxyType
from typing import NamedTuple

from vkgen.caching.spool import Blob
from vkgen.caching.store import make_key
from vkgen.compiler.choice import Setup
from vkgen.compiler.shaders import BuiltVariant
from vkgen.emit import manifest
from vkgen.emit.c import CFiles, c_files, joined_c_files, joined_file_names
from vkgen.emit.c_modules import module_files
from vkgen.emit.catalog import BuiltFamily, catalog
from vkgen.emit.custom import CustomRecord, custom_files
from vkgen.emit.programs import link
from vkgen.emit.shares import Common, Share, Shares
from vkgen.emit.signatures import check_files
from vkgen.emit.writer import WORK_FOLDER, Content
from vkgen.errors import Report, fault
from vkgen.project.settings import Settings
from vkgen.render import glsl
from vkgen.render.banner import MARK
from vkgen.render.model import Include
from vkgen.spec.names import identifier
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


class Output(NamedTuple):
    files: dict[str, Content]  # by their paths in the output folder
    shares: Shares
    module: Callable[[str], Blob]  # by the variant's name
    custom: Mapping[str, CustomRecord] = MappingProxyType({})  # the user's own outputs, by their paths
    removed: Set[str] = frozenset()  # after an edit, when `files` are only those that may differ


def is_committed(name: str) -> bool:
    """Whether git keeps this file of an output folder. An output of the user's own may say otherwise."""
    return not re.fullmatch(r"spirv/.*|c/.*_spirv_[0-9][^/]*\.c", name)


def separate_output(project: Project, shaders: Sequence[BuiltVariant], report: Report) -> Output:
    """The files that need no share of another family. Raises if the report holds, or comes to hold, an error."""
    built = catalog(project.families, shaders, report)
    programs = link(project.programs, shaders, report)
    report.raise_if_failed()
    c = c_files(project, built, programs)
    files: dict[str, Content] = {f"c/{name}": content for name, content in c.files.items()} | check_files(project)
    interface_names: set[str] = set()
    shares = {each.family.name: _share(each, c, interface_names, project.settings) for each in built}
    own = {name for each in shares.values() for name in each.files}
    fixed = [name for name in files if name not in own] + [
        f"c/{name}" for name in joined_file_names(project.settings.prefix)
    ]
    names = c.symbols.asked.union(map(str.lower, fixed))
    common = Common(c.common, manifest.program_rows(programs), [*filter(is_committed, fixed)], names)
    includes: dict[str, Include] = {}
    for shader in shaders:
        files[shader.source.path] = shader.source.glsl.read
        files[manifest.spirv_path(shader)] = shader.module.spirv.read
        includes |= shader.source.includes
    files |= {f"{INCLUDE_FOLDER}/{name}": glsl.encode(include.text) for name, include in includes.items()}
    modules = {each.variant.name: each.module.spirv for each in shaders}
    return Output(files, Shares(shares, common), modules.__getitem__)


def _share(built: BuiltFamily, c: CFiles, interface_names: set[str], settings: Settings) -> Share:
    family, shaders = built.family, built.shaders
    rows, tried = manifest.family_rows(built, c.grid_functions, interface_names)
    module_c = [f"c/{name}" for name, _ in module_files(family, settings)]
    values = (f"{family.name}_{value}" for axis in family.axes.values() for value in axis.values)
    stems = map(identifier, [family.name, *values, *rows.variants])
    return Share(
        c.sections[family.name],
        rows,
        sorted({(name, include.digest) for each in shaders for name, include in each.source.includes.items()}),
        [*module_c, *(each.source.path for each in shaders), *map(manifest.spirv_path, shaders)],
        sum(len(each.module.spirv) for each in shaders),
        " ".join(sorted({*c.symbols.of(family).asked, *stems, *tried, *map(str.lower, module_c)})),
        make_key(c.plan_outlines.get(family.name, ""), _outline(built)),
    )


def _outline(built: BuiltFamily) -> str:
    """What the programs and the list of copied files take from a family."""
    family = built.family
    outline: list[object] = [(each.text, family.root_of(each.location)) for each in family.c_files]
    outline.append(bool(family.operation and family.operation.check))
    if "program" in family.node.entries or any(variant.stage != "comp" for variant in family.variants):
        outline += [family.node, [(each.name, each.stage) for each in family.variants]]
        outline += [(group.value[0], [each.variant.name for each in group.shaders]) for group in built.interfaces]
    return repr(outline)


def with_joined_files(
    output: Output,
    project: Project,
    setup: Setup,
    report: Report,
    still_holds: Callable[[OutputFile], CustomRecord | None] = lambda _file: None,
) -> Output:
    """Adds the files that take something from every share, and those of the user's own that do not still hold."""
    settings, shares = project.settings, output.shares
    families, common = [*shares.families.values()], shares.common
    plan = output_plan(settings.outputs, shares.variants())
    ignore_rules = _GITIGNORE + "".join(f"/{each.path}\n" for each in plan if not each.output.is_committed)
    files = {".gitignore": ignore_rules.encode(), ".gitattributes": _GITATTRIBUTES.encode()} | output.files
    joined = joined_c_files(settings, [each.c for each in families], common.c)
    files |= {f"c/{name}": content for name, content in joined.items()}
    listed = sorted([*common.files, *include_files(shares)]) + [each.path for each in plan]
    rows = [each.rows for each in families]
    index = manifest.manifest(rows, common.programs, settings.prefix, setup.compiler.record, setup.debug, listed)
    contents, custom = custom_files(project, plan, shares, index, output.module, still_holds, report)
    report.raise_if_failed()
    return output._replace(files=files | {manifest.NAME: index} | contents, custom=custom)


def include_files(shares: Shares) -> list[str]:
    includes: dict[str, tuple[str, str]] = {}
    for name, digest in (each for share in shares.families.values() for each in share.includes):
        if includes.setdefault(name.lower(), (name, digest)) != (name, digest):
            raise fault(f"two different files would both be written as {INCLUDE_FOLDER}/{name}; rename one")
    return [f"{INCLUDE_FOLDER}/{name}" for name, _ in includes.values()]
