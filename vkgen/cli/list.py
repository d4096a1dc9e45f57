"""`vkgen list`."""

import json
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace

import click

from vkgen.caching.store import Cache
from vkgen.cli.options import compiler_option, filters
from vkgen.cli.sources import Sources, source_options
from vkgen.cli.terminal import progress
from vkgen.compiler.choice import Setup, choose_compiler
from vkgen.errors import Report, plural
from vkgen.project.folders import cache_folder
from vkgen.render.model import FrontEnd
from vkgen.review.listing.summary import family_summary
from vkgen.review.listing.table import family_table
from vkgen.spec.filters import Filter
from vkgen.spec.model import Family


@click.command()
@filters
@source_options
@click.option("--json", "form", flag_value="json", help='Print a list of {"name", "family", "axes"}.')
@click.option("--names", "form", flag_value="names", help="Print one name per line.")
@click.option("--grid", "form", flag_value="grid", help="Print each family's grid, as a filter does.")
@click.option("--sizes", "form", flag_value="sizes", help="Compile, and show where the bytes of SPIR-V go.")
@compiler_option
def command(selection: Filter, sources: Sources, form: str | None, compiler: str | None) -> None:
    """Show which variants exist, and which rule excluded the other combinations.

    Each family gets a few lines; with a filter, a grid of its combinations.
    """
    report = Report()
    project, front = sources.load(report)
    report.raise_if_failed()
    project = project.select(selection)
    variants = list(project.variants())
    if form == "json":
        rows = [json.dumps({"name": each.name, "family": each.family, "axes": each.axes}) for each in variants]
        click.echo("[\n  " + ",\n  ".join(rows) + "\n]" if rows else "[]")
    elif form == "sizes":
        _print_sizes(
            front, project.families, compiler, is_executorch=bool(sources.executorch), by_value=bool(selection)
        )
    elif form == "names":
        click.echo("".join(f"{variant.name}\n" for variant in variants), nl=False)
    else:
        shown = [_with_matching_holes(family, selection) if selection else family for family in project.families]
        width = shutil.get_terminal_size((120, 0)).columns
        for family in (family for family in shown if family.variants or family.holes):
            if selection or form == "grid":
                lines = family_table(family, width)
            else:
                lines = family_summary(family, width if sys.stdout.isatty() else None)
            click.echo("\n".join(lines) + "\n")
        families = len({variant.family for variant in variants})
        click.echo(f"{plural(len(variants), 'variant')} in {plural(families, 'family', 'families')}")
        if selection and not variants:
            click.echo(selection.why_empty(family.name for family in project.families), err=True)


def _print_sizes(
    front: FrontEnd, families: Sequence[Family], compiler: str | None, is_executorch: bool, by_value: bool
) -> None:
    from vkgen.compiler.shaders import compile_families
    from vkgen.review.listing.sizes import size_table

    report, cache = Report(), Cache(cache_folder())
    with progress("Compiling") as update:
        setup = Setup(choose_compiler(compiler, cache), cache, progress=update, lenient=is_executorch)
        shaders = compile_families(front, families, setup, report).shaders
    report.raise_if_failed()
    click.echo("\n".join(size_table(families, shaders, by_value)))


def _with_matching_holes(family: Family, selection: Filter) -> Family:
    holes = (
        hole
        for hole in family.holes
        if selection.matches("_".join([family.name, *hole.axes.values()]), family.name, hole.axes, family.axes)
    )
    return replace(family, holes=tuple(holes))
