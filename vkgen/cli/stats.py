"""`vkgen stats`."""

import json
from pathlib import Path

import click

from vkgen.cli.device_options import chip_option, defaults_option, device_options, more_option
from vkgen.cli.options import filters, jobs_option
from vkgen.cli.terminal import progress
from vkgen.spec.filters import Filter
from vkgen.text import printable


@click.command()
@filters
@device_options
@chip_option
@defaults_option
@more_option
@click.option("--full", is_flag=True, help="Show every row.")
@click.option("--fail-on", type=click.Choice(["spills"]), help="Exit with 1 if a variant spills.")
@jobs_option
def command(
    selection: Filter,
    out: Path,
    device: str | None,
    chip: str | None,
    seed: int,
    as_json: bool,
    defaults: bool,
    more: int,
    full: bool,
    fail_on: str | None,
    jobs: int | None,
) -> None:
    """Show what a GPU's own compiler makes of each variant: registers, spills and occupancy, worst first.

    Without --defaults, this runs the project's planner and its checks' cases, to see how variants are specialized.
    """
    from vkgen.device.stats import report
    from vkgen.device.stats.driver import Target

    with progress("Building pipelines") as update:
        costs = report.survey(
            out, selection, Target.chosen(device, chip), None if defaults else seed, more, jobs, update
        )
    if as_json:
        click.echo(json.dumps(report.as_json(costs), indent=1))
    else:
        click.echo(printable("\n".join(report.as_lines(costs, None if full else report.MOST_ROWS))))
    if costs.failed or (fail_on and costs.spilling):
        raise click.exceptions.Exit(1)
