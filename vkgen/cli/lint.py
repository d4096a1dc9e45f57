"""`vkgen lint`."""

import time
from pathlib import Path

import click

from vkgen.caching.store import Cache
from vkgen.cli.options import compiler_option, filters, jobs_option
from vkgen.cli.sources import Sources, source_options
from vkgen.cli.terminal import print_diagnostics, progress, say
from vkgen.compiler.choice import Setup, choose_compiler
from vkgen.errors import Report, plural
from vkgen.project.folders import cache_folder
from vkgen.review.lint.plan import Plan
from vkgen.review.lint.run import lint
from vkgen.review.lint.targets import device_limits
from vkgen.spec.filters import Filter, FilterError
from vkgen.spec.model import LINT_RULES


@click.command(epilog=f"Rules: {', '.join(LINT_RULES)}.")
@filters
@click.option(
    "--device",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Take limits from this output of `vulkaninfo --json`.  [default: those of vkgen.yaml, else of the target]",
)
@click.option("--ignore", metavar="RULE", multiple=True, type=click.Choice(LINT_RULES), help="Skip this rule.")
@source_options
@compiler_option
@jobs_option
def command(
    selection: Filter,
    device: Path | None,
    ignore: tuple[str, ...],
    sources: Sources,
    compiler: str | None,
    jobs: int | None,
) -> None:
    """Find what compiles, but fails on some devices. Findings give exit status 1.

    The comment `// lint: ignore RULE` silences a line, and `lint: {ignore: [RULE]}` a family.
    """
    started, report, cache = time.monotonic(), Report(), Cache(cache_folder())
    limits = device_limits(device, device.read_bytes()) if device else {}
    project, front = sources.load(report)
    report.raise_if_failed()
    project = project.select(selection)
    count = len(list(project.variants()))
    if selection and not count:
        raise FilterError(selection.why_empty(family.name for family in project.families))
    plans = [Plan(project, family, limits, ignore) for family in project.families if family.variants]
    with progress("Checking") as update:
        setup = Setup(choose_compiler(compiler, cache), cache, jobs, progress=update)
        findings, constants = lint(front, plans, setup, report)
    if not selection and not report.failed:
        unknown = {each for plan in plans for way in plan.ways for each in way if each.name not in constants}
        for name, _, location in unknown:
            report.error(f"no shader has the specialization constant '{name}'", location)
    print_diagnostics([*report.diagnostics, *findings], most=None)
    outcome = plural(len(findings), "finding") if findings else "no findings"
    unchecked = "; those with errors were not checked" if report.failed else ""
    say(f"{plural(count, 'variant')}; {outcome}{unchecked} ({time.monotonic() - started:.2f} s)")
    if findings or report.failed:
        raise click.exceptions.Exit(1)
