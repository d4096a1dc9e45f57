"""`vkgen build`."""

import os
import re
import time
from pathlib import Path

import click

from vkgen.caching.stamp import Stamp, Summary
from vkgen.cli.options import compile_options, filters, project_options
from vkgen.cli.rebuild import find_edit, warm_up
from vkgen.cli.terminal import print_diagnostics, progress, say
from vkgen.compiler.choice import Setup
from vkgen.compiler.processes import Workers
from vkgen.errors import Location, fault
from vkgen.project.inputs import Inputs, display, is_inside
from vkgen.project.request import Request
from vkgen.project.settings import Overrides
from vkgen.spec.filters import Filter


def _parse_shard(_ctx: click.Context, _param: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter("it must be K/N with K from 1 to N, such as 2/4")
    return int(match[1]), int(match[2])


@click.command()
@filters
@click.option("--out", metavar="DIR", type=click.Path(file_okay=False, path_type=Path), help="[default: out]")
@project_options
@compile_options
@click.option("--check", is_flag=True, help="Write nothing; fail if the committed output is not up to date.")
@click.option("--watch", is_flag=True, help="Build again whenever a file is saved.")
@click.option("--depfile", metavar="F", type=click.Path(dir_okay=False, path_type=Path), help="List the inputs in F.")
@click.option("--shard", metavar="K/N", callback=_parse_shard, help="Only compile share K of N into the cache.")
@click.option("--for-cmake", is_flag=True, hidden=True)
def command(
    selection: Filter,
    out: Path | None,
    overrides: Overrides,
    setup: Setup,
    check: bool,
    watch: bool,
    depfile: Path | None,
    shard: tuple[int, int] | None,
    for_cmake: bool,
) -> None:
    """Generate GLSL, SPIR-V, the manifest and the C tables."""
    if check + watch + bool(shard) > 1:
        raise click.UsageError("--check, --watch and --shard exclude each other")
    if depfile and (check or shard):
        raise click.UsageError("--depfile needs a build that writes its output")
    if selection and not out and not shard:
        raise click.UsageError("a filtered build needs --out DIR, so that it cannot gut the committed output")
    request = Request(Path.cwd(), selection, overrides)
    folder = _output_folder(request.root, out)

    def run(inputs: Inputs) -> None:
        started = time.monotonic()
        with progress("Compiling") as update:
            summary, outcome = _run(
                request, setup._replace(progress=update, workers=workers), inputs, folder, check, shard
            )
        if depfile:
            from vkgen.emit.depfile import write_depfile

            write_depfile(depfile, (out or Path("out")) / "manifest.json", inputs.fingerprints)
        print_diagnostics(summary.warnings)
        say(summary.line(outcome, time.monotonic() - started))

    with Workers(setup.compiler, setup.cache, are_kept=watch) as workers:
        if for_cmake:
            from vkgen.build import files_for_cmake

            click.echo(os.fsencode("".join(f"{role} {path}\n" for role, path in files_for_cmake(request))), nl=False)
        elif watch:
            from vkgen.cli.watch import keep_running

            keep_running(run, request, folder, lambda: warm_up(setup._replace(workers=workers)))
        else:
            run(request.inputs())


def _output_folder(root: Path, out: Path | None) -> Path:
    folder = Path(os.path.abspath(out or "out"))
    if not out and not is_inside(folder, root):
        raise fault("this link leads outside the project; to write there, pass --out", Location("out"))
    for sources in ("templates", "variants"):
        if is_inside(folder, root / sources):
            raise fault(
                f"the output folder {display(folder)} would lie among the sources in {sources}/; choose another"
            )
    return folder


def _run(
    request: Request, setup: Setup, inputs: Inputs, out: Path, check: bool, shard: tuple[int, int] | None
) -> tuple[Summary, str]:
    stamp = Stamp(setup, request, out)
    up_to_date = f"{display(out)} is up to date"
    edit = None if shard else find_edit(stamp, inputs, setup)
    if edit and not edit.families:
        return edit.last.summary(), up_to_date
    from vkgen import build

    if shard:
        return build.compile_shard(request, setup, inputs, *shard), "shard {}/{} is in the cache".format(*shard)
    if check:
        return build.check(request, setup, inputs, out), up_to_date
    summary = build.build(request, setup, inputs, stamp, edit)
    return summary, summary.effect_on(display(out))
