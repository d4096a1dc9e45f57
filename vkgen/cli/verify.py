"""`vkgen verify`."""

import json
import os
import shlex
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from vkgen.cli.device_options import device_options
from vkgen.cli.options import filters, jobs_option
from vkgen.cli.terminal import progress
from vkgen.spec.filters import Filter
from vkgen.text import printable

if TYPE_CHECKING:
    from vkgen.device.verify.verdict import Failure, VerifyOptions

_MOST_JOBS = 8  # each opens the device anew


@click.command()
@filters
@device_options
@click.option("--validate", is_flag=True, help="Run under the Vulkan validation layer; any message is a failure.")
@click.option("--minimal", is_flag=True, help="Plan for the least that Vulkan 1.1 guarantees.")
@click.option(
    "--random",
    "random_cases",
    metavar="N",
    type=click.IntRange(min=0),
    default=2,
    help="Random shapes for each op, dtype and layout.  [default: 2]",
)
@click.option("--case", metavar="ID", help="Run one case, as a failure names it.")
@jobs_option
def command(selection: Filter, as_json: bool, jobs: int | None, **options: Any) -> None:
    """Run kernels on a Vulkan device, and compare their results with their families' references.

    This compiles and runs the C code in out/c/ and the Python in out/checks/.
    A selected variant that no case dispatches is a failure.
    """
    from vkgen.device import drivers

    drivers.load(options["validate"])  # before NumPy
    from vkgen.device.verify.run import verify
    from vkgen.device.verify.verdict import VerifyOptions

    settings = VerifyOptions(**options)
    with progress("Verifying") as update:
        verdict = verify(settings, selection, jobs or min(os.cpu_count() or 1, _MOST_JOBS), update)
    if as_json:
        click.echo(json.dumps(verdict.as_json(settings, partial(_repeat, settings)), indent=1))
    else:
        click.echo(printable("\n".join(verdict.as_lines(settings, partial(_repeat, settings)))))
    if not verdict.passed:
        raise click.exceptions.Exit(1)


def _repeat(settings: "VerifyOptions", failure: "Failure") -> str:
    words = ["vkgen", "verify", "--case", failure.case]
    if folder := click.get_current_context().find_root().params["folder"]:
        words[1:1] = ["-C", folder]
    for option, value in ("--out", str(settings.out)), ("--device", settings.device), ("--seed", settings.seed):
        if value and (option, value) != ("--out", "out"):
            words += [option, str(value)]
    return shlex.join(words + ["--minimal"] * failure.minimal + ["--validate"] * settings.validate)
