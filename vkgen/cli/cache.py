"""`vkgen cache`."""

import time

import click

from vkgen.caching import pruning
from vkgen.cli.terminal import say
from vkgen.errors import plural
from vkgen.project.folders import cache_folder
from vkgen.text import printable

_SECONDS_PER_DAY = 24 * 60 * 60


@click.group(invoke_without_command=True)
@click.pass_context
def command(ctx: click.Context) -> None:
    """Show the size of the compile cache, or prune it.

    VKGEN_CACHE_DIR moves the cache. A run that compiles keeps it within VKGEN_CACHE_SIZE (default 2G).
    """
    if not ctx.invoked_subcommand:
        folder = str(cache_folder())
        rows = {"folder": folder, "size": _amount(pruning.files(folder)), "bound": pruning.spell_size(pruning.bound())}
        for title, text in rows.items():
            click.echo(click.style(title.ljust(8), dim=True) + printable(text))


def _parse_size(_ctx: click.Context, _param: click.Parameter, text: str | None) -> int | None:
    try:
        return None if text is None else pruning.parse_size(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@command.command()
@click.option("--max-size", metavar="SIZE", callback=_parse_size, help="Such as 500M.  [default: the bound]")
@click.option("--older-than", metavar="DAYS", type=click.IntRange(0, 100_000), help="Also all not used for this long.")
def prune(max_size: int | None, older_than: int | None) -> None:
    """Remove the entries that were used longest ago."""
    unused_since = 0 if older_than is None else time.time() - older_than * _SECONDS_PER_DAY
    _remove(pruning.bound() if max_size is None else max_size, unused_since)


@command.command()
def clear() -> None:
    """Remove every entry."""
    _remove(0, 0)


def _remove(most_bytes: int, unused_since: float) -> None:
    folder = str(cache_folder())
    removed = pruning.prune(folder, most_bytes, unused_since)
    say(f"removed {_amount(removed)}; {_amount(pruning.files(folder))} left")


def _amount(files: list[pruning.File]) -> str:
    return f"{pruning.spell_size(sum(file.size for file in files))} in {plural(len(files), 'file')}"
