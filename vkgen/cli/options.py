"""Arguments that several commands share."""

import functools
from collections.abc import Callable
from typing import Any

import click

from vkgen.spec.filters import OR, Filter, FilterError

Handler = Callable[..., None]

_FILTER_HELP = f"""
    A FILTER is a name glob, or axis=value,value (family= too). All of them must hold; {OR} starts another group.
    """


class _Words(click.Argument):
    """Keeps `--or` in its place among the words: as an option, click would lose its position."""

    def add_to_parser(self, parser: Any, ctx: click.Context) -> None:
        super().add_to_parser(parser, ctx)
        parse = parser.parse_args
        parser.parse_args = lambda args: parse([f"\0{OR}" if word == OR else word for word in args])


def filters(handler: Handler) -> Handler:
    """Adds the FILTER arguments, and passes them on as `selection`."""

    @click.argument("words", nargs=-1, metavar="[FILTER]...", cls=_Words)
    @functools.wraps(handler)
    def select(*args: Any, words: tuple[str, ...], **options: Any) -> None:
        try:
            handler(*args, selection=Filter.parse(word.lstrip("\0") for word in words), **options)
        except FilterError as error:
            raise click.UsageError(str(error), click.get_current_context()) from None

    select.__doc__ = f"{(handler.__doc__ or '').rstrip()}\n{_FILTER_HELP}"
    return select
