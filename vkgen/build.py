"""The driver: variant files -> spec -> render -> compiler -> emit -> the output folder."""

import glob
import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from vkgen.caching.edits import family_records, stands_alone
from vkgen.caching.stamp import BuildRecord, Edit, Stamp, Summary
from vkgen.caching.store import make_key
from vkgen.compiler.choice import Setup
from vkgen.compiler.shaders import BuiltVariant, compile_families
from vkgen.emit import manifest
from vkgen.emit.c import c_file_names
from vkgen.emit.edited import edited_files
from vkgen.emit.files import Output, is_committed, output_files
from vkgen.emit.provenance import RECORD, sources_record
from vkgen.emit.writer import Files, OutputFolder, bytes_of
from vkgen.errors import Diagnostic, Location, Report, fault
from vkgen.project.inputs import Inputs, display
from vkgen.project.request import Request
from vkgen.render.native import NativeFrontEnd
from vkgen.spec.outputs import output_plan
from vkgen.spec.parameters import check_parameters
from vkgen.spec.project import Part, Project, load_project

_MOST_FILES_NAMED = 15
_STRAY = "no longer generated, or a copy; vkgen has no record of writing it, so delete it or move it yourself"


class Generated(NamedTuple):
    project: Project
    shaders: list[BuiltVariant]
    output: Output
    record: BuildRecord  # its details are those of the user's own outputs
    compiled: int


def generate(request: Request, setup: Setup, inputs: Inputs | None = None, only: Part | None = None) -> Generated:
    """All of a build, or of these families as if there were no others. Raises with every fault that they have."""
    report, inputs = Report(), inputs or request.inputs()
    project = load_project(request, report, inputs.branch(), only)
    front = NativeFrontEnd(replace(project, inputs=inputs), setup.cache)
    for family in project.families:
        check_parameters(replace(project, families=(family,), inputs=front.inputs_of(family.name)), report)
    shaders, compiled = compile_families(front, project.families, setup, report)
    output = output_files(project, shaders, setup, report, is_whole=only is None)
    families = family_records(
        project.families, shaders, lambda family: front.inputs_of(family.name).fingerprints, output.outlines
    )
    record = BuildRecord(project.inputs.fingerprints, families, report.diagnostics, {}, output.custom)
    return Generated(project, shaders, output, record, compiled)


def build(request: Request, setup: Setup, inputs: Inputs, stamp: Stamp, edit: Edit | None) -> Summary:
    """After an edit that leaves its families' outlines as they were, the other families are not even read."""
    out, written, compiled = stamp.out, None, 0
    folder = OutputFolder(out)
    folder.check_is_ours()
    if edit:
        only = {name: family.variant_files for name, family in edit.families.items()}
        project, shaders, output, part, compiled = generate(request, setup, inputs, only)
        with folder.holding(edit.last.states) as is_untouched:
            if is_untouched and stands_alone(edit, part):
                files, _, custom = edited_files(project, shaders, output, out, edit.last.details, Report())
                record = edit.last.with_part(part)._replace(details=custom)
                written = folder.update(files, edit.last.states, _records(request, out, record, files, is_part=True))
    if not written:
        _, _, (files, _, _), record, more = generate(request, setup, inputs)
        compiled += more
        written = folder.write(files, _records(request, out, record, files))
    inputs.fingerprints = record.all_fingerprints()
    added, changed, orphans, strays = written.changes
    if not strays:  # with them `check` would take a stamp for a pass
        stamp.save(record._replace(states=written.states))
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
    plan = output_plan(generated.project.settings.outputs, generated.project.families)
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
    report = Report()
    project = load_project(request, report)
    report.raise_if_failed()
    outputs = [f"c/{name}" for name in c_file_names(project.families, project.settings)]
    outputs += [each.path for each in output_plan(project.settings.outputs, project.families)]
    read = project.inputs.fingerprints
    listed = {Path(name) for name in read if name.endswith(os.sep)}
    suffixes = {Path(template.text).suffix for family in project.families for template in family.templates}
    globs = [
        f"{glob.escape(folder.as_posix())}/*{suffix}"
        for folder in sorted(listed)
        if folder.parent not in listed and folder.name != "variants"
        for suffix in sorted(suffixes)
    ]
    inputs = [path.as_posix() for path in map(Path, read) if path.is_file()]
    return [(role, name) for role, names in (("output", outputs), ("input", inputs), ("glob", globs)) for name in names]
