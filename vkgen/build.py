"""The driver: variant files -> spec -> render -> compiler -> emit -> the output folder."""

import glob
import os
from pathlib import Path
from typing import NamedTuple

from vkgen.caching.edits import family_records, has_same_warnings
from vkgen.caching.stamp import BuildRecord, Edit, Stamp, Summary
from vkgen.caching.store import make_key
from vkgen.compiler.choice import Setup
from vkgen.compiler.shaders import compile_families
from vkgen.emit import manifest
from vkgen.emit.c import c_file_names
from vkgen.emit.edited import LastOutput, edited_output, keep_output
from vkgen.emit.files import Output, is_committed, separate_output, with_joined_files
from vkgen.emit.provenance import RECORD, sources_record
from vkgen.emit.writer import Files, OutputFolder, bytes_of
from vkgen.errors import Diagnostic, Location, ProjectError, Report, fault
from vkgen.project.inputs import Inputs, display
from vkgen.project.request import Request
from vkgen.render.native import NativeFrontEnd
from vkgen.spec.matrix import MOST_VARIANTS
from vkgen.spec.outputs import output_plan
from vkgen.spec.parameters import check_parameters
from vkgen.spec.project import Part, Project, load_project

_MOST_FILES_NAMED = 15
_STRAY = "no longer generated, or a copy; vkgen has no record of writing it, so delete it or move it yourself"


class Generated(NamedTuple):
    project: Project
    output: Output
    record: BuildRecord
    compiled: int


def generate(request: Request, setup: Setup, inputs: Inputs | None = None) -> Generated:
    """All of a build. Raises with every fault that the project has."""
    report = Report()
    generated = _generate_families(load_project(request, report, inputs), setup, report)
    return generated._replace(output=with_joined_files(generated.output, generated.project, setup, report))


def generate_edited(request: Request, setup: Setup, inputs: Inputs, edit: Edit, out: Path) -> Generated | int:
    """What differs from the last build in `out`, made without reading the families that the edit does not reach.

    If those could differ too, gives only how many variants it has compiled.
    """
    report, last = Report(), LastOutput.load(setup.cache, edit.last.details)
    if not last:
        return 0
    edit = edit._replace(families={name: edit.last.families[name] for name in last.shares.with_rivals(edit.families)})
    if not (project := _load_part(request, report, inputs, edit)):
        return 0
    _, separate, part, compiled = _generate_families(project, setup, report)
    record = edit.last.with_part(part)
    if not has_same_warnings(edit, part) or record.summary().variants > MOST_VARIANTS:
        return compiled
    output = edited_output(separate, project, setup, last, out, report)
    return Generated(project, output, record, compiled) if output else compiled


def _load_part(request: Request, report: Report, inputs: Inputs, edit: Edit) -> Project | None:
    """None if their files now declare other families, or have a fault: it may be only that they need another file."""
    files = {file for each in edit.families.values() for file in each.variant_files}
    others = {name: each.variant_files[0] for name, each in edit.last.families.items() if name not in edit.families}
    try:
        project = load_project(request, report, inputs, Part(files, others))
    except ProjectError:
        return None
    return project if {each.name for each in project.families} == edit.families.keys() and not report.failed else None


def _generate_families(project: Project, setup: Setup, report: Report) -> Generated:
    check_parameters(project, report)
    shaders, compiled = compile_families(NativeFrontEnd(project, setup.cache), project.families, setup, report)
    output = separate_output(project, shaders, report)
    families = family_records(project.families, shaders, lambda family: project.inputs_of(family.name).fingerprints)
    record = BuildRecord(project.inputs.fingerprints, families, report.diagnostics, {}, {})
    return Generated(project, output, record, compiled)


def build(request: Request, setup: Setup, inputs: Inputs, stamp: Stamp, edit: Edit | None) -> Summary:
    out, folder, written = stamp.out, OutputFolder(stamp.out), None
    folder.check_is_ours()
    edited = generate_edited(request, setup, inputs, edit, out) if edit else 0
    if isinstance(edited, int):
        compiled = edited
    else:
        project, output, record, compiled = edited
        with folder.holding(record.states) as is_untouched:
            if is_untouched:
                records = _records(request, out, record, output.files, is_part=True)
                written = folder.update(output.files, record.states, records, output.removed)
    if not written:
        project, output, record, more = generate(request, setup, inputs)
        compiled += more
        written = folder.write(output.files, _records(request, out, record, output.files))
    inputs.fingerprints = record.all_fingerprints()
    added, changed, orphans, strays = written.changes
    if not strays:  # with them `check` would take a stamp for a pass
        details = record.details | keep_output(setup.cache, output, project)
        stamp.save(record._replace(states=written.states, details=details))
    warnings = record.warnings + [Diagnostic(_STRAY, Location(display(out / name)), "warning") for name in strays]
    return Summary(record.summary().variants, warnings, compiled, len(added) + len(changed), len(orphans))


def _records(request: Request, out: Path, record: BuildRecord, files: Files, is_part: bool = False) -> dict[str, bytes]:
    run_by_devices = {
        name: bytes_of(content)
        for name, content in files.items()
        if name.startswith(("c/", "checks/", manifest.NAME)) and is_committed(name)
    }
    return {RECORD: sources_record(request.root, out, record.all_fingerprints(), run_by_devices, is_part)}


def check(request: Request, setup: Setup, inputs: Inputs, out: Path) -> Summary:
    """Raises unless the folder's committed files are what a build would write. Writes nothing there."""
    generated = generate(request, setup, inputs)
    plan = output_plan(generated.project.settings.outputs, generated.output.shares.variants())
    ignored = {each.path for each in plan if not each.output.is_committed}
    files = {
        name: content for name, content in generated.output.files.items() if is_committed(name) and name not in ignored
    }
    changes = OutputFolder(out).compare(files)
    problems = "missing", "differs from what the project generates (stale, or edited by hand)", "no longer generated"
    report = Report()
    if len(changes.added) == len(files):
        raise fault("the output is missing; run `vkgen build` and commit the result", Location(display(out)))
    for names, problem in zip(changes, (*problems, _STRAY), strict=True):
        committed = [display(out / name) for name in names if is_committed(name) and name not in ignored]
        for name in committed[:_MOST_FILES_NAMED]:
            report.error(problem, Location(name))
        if len(committed) > _MOST_FILES_NAMED:
            report.error(f"and {len(committed) - _MOST_FILES_NAMED:,} more files: {problem}")
    if report.failed:
        report.add(Diagnostic(f"{display(out)} is out of date; run `vkgen build` and commit the result"))
    report.raise_if_failed()
    return generated.record.summary()._replace(compiled=generated.compiled)


def compile_shard(request: Request, setup: Setup, inputs: Inputs, number: int, count: int) -> Summary:
    """Compiles one of `count` shares, counted from 1, into the cache."""
    report = Report()
    project = load_project(request, report, inputs)
    # Dealt in the order of a hash, so that each share has some of every family and of every axis value.
    share = set(sorted((variant.name for variant in project.variants()), key=make_key)[number - 1 :: count])
    project = project.keep(lambda _, variant: variant.name in share)
    shaders, compiled = compile_families(NativeFrontEnd(project, setup.cache), project.families, setup, report)
    report.raise_if_failed()
    return Summary(len(shaders), report.diagnostics, compiled)


def files_for_cmake(request: Request) -> list[tuple[str, str]]:
    """The C and custom files of a build, as "output"; what decides their names, as "input" or "glob"."""
    report, inputs = Report(), request.inputs()
    project = load_project(request, report, inputs)
    report.raise_if_failed()
    outputs = [f"c/{name}" for name in c_file_names(project.families, project.settings)]
    variants = {family.name: [variant.name for variant in family.variants] for family in project.families}
    outputs += [each.path for each in output_plan(project.settings.outputs, variants)]
    read = inputs.fingerprints
    listed = {Path(name) for name in read if name.endswith(os.sep)}
    suffixes = {Path(template.text).suffix for family in project.families for template in family.templates}
    globs = [
        f"{glob.escape(folder.as_posix())}/*{suffix}"
        for folder in sorted(listed)
        if folder.parent not in listed and folder.name != "variants"
        for suffix in sorted(suffixes)
    ]
    files = [path.as_posix() for path in map(Path, read) if path.is_file()]
    return [(role, name) for role, names in (("output", outputs), ("input", files), ("glob", globs)) for name in names]
