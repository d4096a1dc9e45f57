"""`vkgen list`."""

import json
import shutil
import sys
from dataclasses import replace

import click

from vkgen.cli.options import filters
from vkgen.cli.sources import Sources, source_options
from vkgen.errors import Report, plural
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
def command(selection: Filter, sources: Sources, form: str | None) -> None:
    """Show which variants exist, and which rule excluded the other combinations.

    Each family gets a few lines; with a filter, a grid of its combinations.
    """
    report = Report()
    project, _ = sources.load(report)
    report.raise_if_failed()
    project = project.select(selection)
    variants = list(project.variants())
    if form == "json":
        rows = [json.dumps({"name": each.name, "family": each.family, "axes": each.axes}) for each in variants]
        click.echo("[\n  " + ",\n  ".join(rows) + "\n]" if rows else "[]")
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


def _with_matching_holes(family: Family, selection: Filter) -> Family:
    holes = (
        hole
        for hole in family.holes
        if selection.matches("_".join([family.name, *hole.axes.values()]), family.name, hole.axes, family.axes)
    )
    return replace(family, holes=tuple(holes))
