"""The files that change when some families' code does, and their outlines do not."""

import json
from collections.abc import Sequence
from pathlib import Path

from vkgen.caching.spool import file_blob
from vkgen.compiler.shaders import BuiltVariant
from vkgen.emit import manifest
from vkgen.emit.c_family import table_file
from vkgen.emit.c_modules import module_files
from vkgen.emit.files import CustomRecord, Output, custom_output
from vkgen.emit.writer import Content
from vkgen.errors import Report
from vkgen.spec.outputs import OutputFile
from vkgen.spec.project import Project


def edited_files(
    part: Project, shaders: Sequence[BuiltVariant], output: Output, out: Path, custom: CustomRecord, report: Report
) -> Output:
    """`output` is that of the edited families alone. `out` holds the last build, whose own outputs were `custom`."""
    prefix = part.settings.prefix
    own_c = {f"c/{table_file(family, prefix)}" for family in part.families}
    own_c |= {f"c/{name}" for family in part.families for name, _ in module_files(family, part.settings)}
    files: dict[str, Content] = {
        name: content for name, content in output.files.items() if name in own_c or name.startswith(("glsl/", "spirv/"))
    }
    index = files[manifest.NAME] = manifest.with_modules((out / manifest.NAME).read_bytes(), shaders)
    if not custom:
        return Output(files, output.outlines, {})

    document = json.loads(index)
    modules = {
        each["name"]: file_blob(f"{out}/{each['spirv']}", each["sha256"], each["size"]) for each in document["variants"]
    }
    modules |= {shader.variant.name: shader.module.spirv for shader in shaders}
    outputs = {each.name: each for each in part.settings.outputs}
    plan = [OutputFile(path, outputs[name], piece, variants) for path, (name, piece, variants, _) in custom.items()]
    contents, record = custom_output(part, plan, document, modules, report)
    files |= {path: content for path, content in contents.items() if record[path] != custom[path]}
    return Output(files, output.outlines, record)
