"""`vkgen schema`."""

import click

from vkgen.project.schemas import NAMES, schema_text


@click.command()
@click.argument("name", type=click.Choice(NAMES), default=NAMES[0])
def command(name: str) -> None:
    """Print the JSON Schema of a variant file (family, the default), of vkgen.yaml or of the manifest."""
    click.echo(schema_text(name), nl=False)
