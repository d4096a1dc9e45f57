"""`vkgen diff`."""

import contextlib
import io
import shutil
import sys
from pathlib import Path

import click

from vkgen.cli.device_options import chip_option, defaults_option, device_faults, device_option
from vkgen.cli.options import compile_options, project_options
from vkgen.cli.terminal import progress
from vkgen.compiler.choice import Setup
from vkgen.project.request import Request
from vkgen.project.settings import Overrides
from vkgen.review.diff import as_json, as_markdown, as_text
from vkgen.review.diff.review import compare
from vkgen.review.diff.sides import Sides


@click.command()
@click.argument("old", required=False)
@click.argument("new", required=False)
@click.option("--format", "form", type=click.Choice(["text", "markdown", "json"]), default="text", show_default=True)
@click.option("--full", is_flag=True, help="Shorten no list and no hunk in the text.")
@click.option("--exit-code", is_flag=True, help="Exit with 1 if anything changed.")
@click.option(
    "--fail-on",
    type=click.Choice(["breaking", "spills"]),
    multiple=True,
    help="Exit with 1 if a change can break a runtime, or makes a variant spill. Repeatable.",
)
@click.option("--stats", is_flag=True, help="Also show what the change costs on a GPU. Runs both sides' planners.")
@device_option
@chip_option
@defaults_option
@click.option(
    "--out",
    metavar="DIR",
    default="out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where revisions have their output.  [default: out]",
)
@project_options
@compile_options
def command(
    old: str | None,
    new: str | None,
    form: str,
    full: bool,
    exit_code: bool,
    fail_on: tuple[str, ...],
    stats: bool,
    device: str | None,
    chip: str | None,
    defaults: bool,
    out: Path,
    overrides: Overrides,
    setup: Setup,
) -> None:
    """Show what changed in the generated shaders, each change once.

    OLD and NEW are git revisions or output folders. OLD defaults to HEAD, and NEW to what the working tree would
    generate now. `main...` starts from the commit where this branch left main.
    """
    stats = stats or "spills" in fail_on
    if (device or chip or defaults) and not stats:
        raise click.UsageError("--device, --chip and --defaults need --stats")
    names = [name for name in (old, new) if name is not None]
    with contextlib.ExitStack() as cleanup:
        update = cleanup.enter_context(progress("Compiling"))
        setup = setup._replace(progress=update)
        sides = Sides(Request(Path.cwd(), overrides=overrides), setup, out, cleanup)
        snapshots = sides.load(names)
        review = compare(*snapshots, sides.notes)
        if stats:
            with device_faults():
                from vkgen.device.stats.changes import Side, with_costs
                from vkgen.device.stats.driver import Target

                target = Target.chosen(device, chip)
                review = with_costs(review, [*map(Side, snapshots, sides.folders(names))], target, not defaults, setup)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8" if form == "markdown" else None, errors="backslashreplace")
    if form == "text":
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
        click.echo(as_text.render(review, width, full))
    else:
        click.echo((as_json if form == "json" else as_markdown).render(review))
    found = {"breaking": review.breaking, "spills": review.costs and review.costs.spills_more}
    if (exit_code and review.has_changes) or any(found[kind] for kind in fail_on):
        raise click.exceptions.Exit(1)
