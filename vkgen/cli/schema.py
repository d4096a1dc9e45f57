"""`vkgen schema`."""

import click

from vkgen.project.schemas import NAMES, schema_text


@click.command()
@click.argument("name", type=click.Choice(NAMES), default=NAMES[0])
def command(name: str) -> None:
    """Print the JSON Schema of a variant file (the default), vkgen.yaml, a strategy.yaml or the manifest."""
    click.echo(schema_text(name), nl=False)
