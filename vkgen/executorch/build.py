"""The driver: ExecuTorch's YAML and templates -> render -> compiler -> the folder that its build reads."""

from typing import NamedTuple

from vkgen.caching.edits import family_records, has_same_warnings
from vkgen.caching.stamp import BuildRecord, Edit, FamilyRecord, Stamp, Summary
from vkgen.compiler.choice import Setup
from vkgen.compiler.processes import Dialect
from vkgen.compiler.shaders import compile_families
from vkgen.emit.writer import Content, OutputFolder
from vkgen.errors import Location, Report, fault
from vkgen.executorch import registry
from vkgen.executorch.front import ExecuTorchFrontEnd
from vkgen.executorch.request import TreeRequest
from vkgen.executorch.tree import SHADER_SUFFIX, load_tree
from vkgen.project.inputs import Inputs, display, is_inside
from vkgen.render import glsl

_HEADERS = ""  # they are recorded as a family without variants


class _Generated(NamedTuple):
    files: dict[str, Content]  # all but the registry
    sections: dict[str, registry.Section]
    record: BuildRecord  # its details are the sizes of the sections
    compiled: int


def build(request: TreeRequest, setup: Setup, inputs: Inputs, stamp: Stamp, edit: Edit | None) -> Summary:
    for source_folder in request.folders:
        if is_inside(source_folder, stamp.out):
            message = f"the output folder holds {display(source_folder)}, whose templates could be overwritten"
            raise fault(f"{message}; choose another", Location(display(stamp.out)))
    folder, written, compiled = OutputFolder(stamp.out, registry.NAME, folders=()), None, 0
    if edit:
        files, sections, part, compiled = _generate(request, setup, inputs, edit)
        record = edit.last.with_part(part)
        with folder.holding(edit.last.states) as is_untouched:
            if is_untouched and part.families.keys() == edit.families.keys() and has_same_warnings(edit, part):
                stored = registry.stored_sections(stamp.out / registry.NAME, edit.last.details)
                if any(name not in stored or each.text() != stored[name].text() for name, each in sections.items()):
                    files[registry.NAME] = registry.joined((stored | sections).values())
                written = folder.update(files, edit.last.states, differing={registry.NAME})
    if not written:
        files, sections, record, more = _generate(request, setup, inputs, None)
        compiled += more
        written = folder.write(files | {registry.NAME: registry.joined(sections.values())})
    stamp.save(record._replace(states=written.states))
    added, changed, orphans, _ = written.changes
    return record.summary()._replace(compiled=compiled, written=len(added) + len(changed), removed=len(orphans))


def _generate(request: TreeRequest, setup: Setup, inputs: Inputs, edit: Edit | None) -> _Generated:
    """The whole tree, or its headers and the edited families."""
    report, shared = Report(), inputs.branch()
    wanted = {_HEADERS: edit.last.families[_HEADERS], **edit.families} if edit else {}
    only = {name: family.variant_files for name, family in wanted.items()} or None
    tree = load_tree(request, shared, setup.cache, report, only)
    front = ExecuTorchFrontEnd(request, tree, inputs, setup.cache)
    shaders, compiled = compile_families(front, tree.families, setup, report)
    sections = registry.sections(shaders, tree.families, front, report)
    report.raise_if_failed()

    files: dict[str, Content] = {path: glsl.encode(header.text) for path, header in front.headers.items()}
    for _, source, module in shaders:
        files[source.path] = source.glsl.read
        files[f"{source.path.removesuffix(SHADER_SUFFIX)}.spv"] = module.spirv.read
    families = family_records(tree.families, shaders, front.fingerprints)
    if not edit or _HEADERS in edit.families:
        variant_files = tuple(unit.variant_file for unit in tree.headers)
        families[_HEADERS] = FamilyRecord(front.header_fingerprints(front.headers), 0, Dialect(), variant_files)
    sizes = {name: section.sizes for name, section in sections.items()}
    return _Generated(
        files, sections, BuildRecord(shared.fingerprints, families, report.diagnostics, {}, sizes), compiled
    )
