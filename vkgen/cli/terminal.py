"""Messages and progress, on stderr."""

import functools
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from vkgen.errors import Diagnostic, Location
from vkgen.project.inputs import relative
from vkgen.text import one_line, printable

MOST_DIAGNOSTICS = 50
_SECONDS_BETWEEN_LINES = 5


def say(message: str) -> None:
    click.echo(printable(message), err=True)


def print_diagnostics(diagnostics: Iterable[Diagnostic], most: int | None = MOST_DIAGNOSTICS) -> None:
    ordered = sorted(diagnostics, key=lambda each: (each.severity != "error", not each.location, each.location))
    for diagnostic in ordered[:most]:
        _print_diagnostic(diagnostic)
        if os.environ.get("GITHUB_ACTIONS") == "true":
            say(_annotation(diagnostic))
    if most and len(ordered) > most:
        say(f"... and {len(ordered) - most:,} more")


def _print_diagnostic(diagnostic: Diagnostic) -> None:
    place, severity = one_line(f"{diagnostic.location or 'vkgen'}:"), f"{diagnostic.severity}:"
    message = _folded(one_line(diagnostic.message), f"{place} {severity} ")
    colour = "red" if diagnostic.severity == "error" else "yellow"
    lines = [f"{click.style(place, bold=True)} {click.style(severity, fg=colour)} {message}"]
    if diagnostic.location and (excerpt := _excerpt(diagnostic.location)):
        lines.append(click.style(f"  {diagnostic.location.line} | ", dim=True) + printable(excerpt))
    lines += [click.style(f"  {_folded(one_line(note), '  ')}", dim=True) for note in diagnostic.notes]
    click.echo("\n".join(lines), err=True)


def _folded(text: str, after: str) -> str:
    """A terminal gets lines that break between words. A tool that reads a pipe gets one line."""
    if not sys.stderr.isatty():
        return text
    import shutil
    import textwrap

    width = shutil.get_terminal_size().columns
    wrapper = textwrap.TextWrapper(width, after, "    ", break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(text).removeprefix(after)


def _excerpt(location: Location) -> str:
    if not location.line or not os.path.isfile(location.file):
        return ""
    lines = Path(location.file).read_text(encoding="utf-8-sig", errors="replace").split("\n")
    return "".join(lines[location.line - 1 : location.line]).rstrip()[:200]


def _annotation(diagnostic: Diagnostic) -> str:
    """The diagnostic as a GitHub Actions workflow command."""
    from urllib.parse import quote

    def escape(text: str, special: str) -> str:
        return re.sub(f"[%\r\n{special}]", lambda match: quote(match[0], safe=""), text)

    place = ""
    if location := diagnostic.location:
        file = relative(location.file, os.environ.get("GITHUB_WORKSPACE", "."))
        place = f" file={escape(file, ':,')}" + (f",line={location.line}" if location.line else "")
    return f"::{diagnostic.severity}{place}::" + escape("\n".join([diagnostic.message, *diagnostic.notes]), "")


@contextmanager
def progress(activity: str) -> Iterator[Callable[[int, int], None]]:
    """Gives `update(done, total)`: a bar on a terminal, a plain line now and then in a pipe."""
    with ExitStack() as stack:
        # Started by the first update, so that a run with nothing to wait for does not import rich.
        start = functools.cache(lambda: stack.enter_context((_bar if sys.stderr.isatty() else _plain_lines)(activity)))
        yield lambda done, total: start()(done, total)


@contextmanager
def _bar(activity: str) -> Iterator[Callable[[int, int], None]]:
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn(activity), bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeElapsedColumn()
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(activity, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def _plain_lines(activity: str) -> Iterator[Callable[[int, int], None]]:
    last_line = time.monotonic()

    def update(done: int, total: int) -> None:
        nonlocal last_line
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            say(f"{activity}: {done:,} of {total:,}")

    yield update
