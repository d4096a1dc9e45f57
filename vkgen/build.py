"""The driver: variant files -> spec -> render -> compiler -> emit -> the output folder."""

import glob
import os
from pathlib import Path
from typing import NamedTuple

from vkgen.caching.stamp import Stamp, Summary
from vkgen.caching.store import make_key
from vkgen.compiler.choice import Setup
from vkgen.compiler.shaders import Shader, compile_families
from vkgen.emit.c import c_file_names
from vkgen.emit.files import is_committed, output_files
from vkgen.emit.provenance import RECORD, sources_record
from vkgen.emit.writer import Files, OutputFolder, bytes_of
from vkgen.errors import Diagnostic, Location, Report, fault
from vkgen.project.inputs import Inputs, display
from vkgen.project.request import Request
from vkgen.render.native import NativeFrontEnd
from vkgen.spec.outputs import output_plan
from vkgen.spec.parameters import check_parameters
from vkgen.spec.project import Project, load_project

_MOST_FILES_NAMED = 15
_STRAY = "no longer generated, or a copy; vkgen has no record of writing it, so delete it or move it yourself"


class Generated(NamedTuple):
    project: Project
    front: NativeFrontEnd
    shaders: list[Shader]
    files: Files
    summary: Summary


def generate(request: Request, setup: Setup, inputs: Inputs | None = None) -> Generated:
    """All of a build, in memory. Raises with every fault that the project has."""
    report = Report()
    project = load_project(request, report, inputs)
    check_parameters(project, report)
    front = NativeFrontEnd(project, setup.cache)
    shaders, compiled = compile_families(front, project.families, setup, report)
    files = output_files(project, shaders, setup, report)
    return Generated(project, front, shaders, files, Summary(len(shaders), report.diagnostics, compiled))


def build(request: Request, setup: Setup, inputs: Inputs, out: Path, stamp: Stamp) -> Summary:
    folder = OutputFolder(out)
    folder.check_is_ours()
    generated = generate(request, setup, inputs)
    run_by_devices = {
        name: bytes(bytes_of(content))
        for name, content in generated.files.items()
        if is_committed(name) and name.startswith(("c/", "checks/", folder.index))
    }
    records = {RECORD: sources_record(request.root, out, inputs.fingerprints, run_by_devices)}
    (added, changed, orphans, strays), states = folder.write(generated.files, records)
    summary = generated.summary._replace(written=len(added) + len(changed), removed=len(orphans))
    if strays:  # no stamp, since `check` would take it for a pass
        warnings = [Diagnostic(_STRAY, Location(display(out / name)), "warning") for name in strays]
        return summary._replace(warnings=summary.warnings + warnings)
    stamp.save(inputs, states, summary)
    return summary


def check(request: Request, setup: Setup, inputs: Inputs, out: Path) -> Summary:
    """Raises unless the folder's committed files are what a build would write. Writes nothing there."""
    generated = generate(request, setup, inputs)
    plan = output_plan(generated.project.settings.outputs, generated.project.families)
    ignored = {each.path for each in plan if not each.output.is_committed}
    files = {name: content for name, content in generated.files.items() if is_committed(name) and name not in ignored}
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
    return generated.summary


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
    outputs = [f"c/{name}" for name in c_file_names(project.families, project.settings.prefix)]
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
