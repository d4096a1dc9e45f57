"""`vkgen verify`."""

import json
import os
import shlex
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from vkgen.cli.device_options import device_options
from vkgen.cli.options import filters
from vkgen.cli.terminal import progress
from vkgen.errors import plural
from vkgen.spec.filters import Filter
from vkgen.text import printable

if TYPE_CHECKING:
    from vkgen.device.verify.run import Failure, Report, Settings

_MOST_LISTED = 20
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
@click.option("-j", "--jobs", metavar="N", type=click.IntRange(min=1), help="Processes.  [default: the CPUs, up to 8]")
def command(selection: Filter, as_json: bool, jobs: int | None, **options: Any) -> None:
    """Run the library's kernels on a Vulkan device, and compare their results with NumPy's.

    This compiles and runs the C code in out/c/. A selected variant that no case dispatches is a failure.
    """
    from vkgen.device import drivers

    drivers.load(options["validate"])  # before NumPy
    from vkgen.device.verify.run import Settings, verify

    settings = Settings(**options)
    with progress("Verifying") as update:
        report = verify(settings, selection, jobs or min(os.cpu_count() or 1, _MOST_JOBS), update)
    if as_json:
        click.echo(json.dumps(_as_json(report, settings), indent=1))
    else:
        click.echo(printable("\n".join(_as_lines(report, settings))))
    if not report.passed:
        raise click.exceptions.Exit(1)


def _repeat(failure: "Failure", settings: "Settings") -> str:
    words = ["vkgen", "verify", "--case", failure.case]
    if folder := click.get_current_context().find_root().params["folder"]:
        words[1:1] = ["-C", folder]
    for option, value in ("--out", str(settings.out)), ("--device", settings.device), ("--seed", settings.seed):
        if value and (option, value) != ("--out", "out"):
            words += [option, str(value)]
    return shlex.join(words + ["--minimal"] * failure.minimal + ["--validate"] * settings.validate)


def _as_json(report: "Report", settings: "Settings") -> dict[str, Any]:
    return {
        "passed": report.passed,
        "device": asdict(report.device),
        "validated": settings.validate,
        "minimal": settings.minimal,
        "seed": settings.seed,
        "cases": report.tally.cases,
        "variants": len(report.variants),
        "dispatched": len(report.tally.dispatched),
        "not_dispatched": report.missed,
        "ops_without_reference": report.unknown_ops,
        "unsupported": report.unsupported,
        "cases_without_variant": report.tally.unbuilt,
        "failures": [{**asdict(failure), "command": _repeat(failure, settings)} for failure in report.tally.failures],
    }


def _as_lines(report: "Report", settings: "Settings") -> list[str]:
    tally, lines = report.tally, []
    for failure in tally.failures[:_MOST_LISTED]:
        lines.append(f"FAILED {' then '.join(failure.variants) or failure.case}")
        details = [failure.operation, *failure.message.splitlines(), f"repeat: {_repeat(failure, settings)}"]
        lines += [f"  {detail}" for detail in details]
    if len(tally.failures) > _MOST_LISTED:
        lines.append(f"... and {plural(len(tally.failures) - _MOST_LISTED, 'more failure')}; --json lists all")
    for title, names in (
        ("FAILED, as no case dispatched them", report.missed),
        ("Ops that vkgen has no reference for; test them with the Runner, and filter them out", report.unknown_ops),
        ("Not run, as they need a feature that the device lacks", report.unsupported),
        ("Cases not run, as they need a variant that was not built", tally.unbuilt),
    ):
        if names:
            rest = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
            lines.append(f"{title}: {', '.join(names[:5])}{rest}")
    modes = ", minimal limits" * settings.minimal + ", validation layer on" * settings.validate
    lines.append(f"Device: {report.device}{modes}")
    lines.append(
        f"{'Passed' if report.passed else 'Failed'}: {plural(tally.cases, 'case')}, {len(tally.failures):,} wrong; "
        f"{len(tally.dispatched):,} of {plural(len(report.variants), 'variant')} dispatched"
    )
    return lines
