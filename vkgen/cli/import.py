"""`vkgen import`."""

from pathlib import Path

import click

from vkgen.cli.options import include_option
from vkgen.cli.terminal import print_diagnostics, say
from vkgen.errors import Location, Report, fault, plural
from vkgen.importing.glslc import read_compiles
from vkgen.importing.log import read_commands
from vkgen.importing.project import import_compiles
from vkgen.importing.recording import PLACEHOLDER, record
from vkgen.project.request import Request
from vkgen.project.settings import Overrides

MOST_CHARACTERS = 256 << 20


@click.command()
@click.argument("words", metavar="FILE | --record -- COMMAND...", nargs=-1, required=True)
@click.option("--record", "is_command", is_flag=True, help="Run COMMAND with a stand-in for glslc that only listens.")
@click.option("--drop", metavar="FLAG", multiple=True, help="Do without a glslc flag that cannot be carried over.")
@include_option
def command(words: tuple[str, ...], is_command: bool, drop: tuple[str, ...], include_paths: tuple[Path, ...]) -> None:
    """Write variant files for an existing build. Nothing is overwritten.

    FILE holds glslc command lines, as a build log does, or is a compile_commands.json. With --record, the stand-in is
    first on PATH, is $GLSLC, and replaces {glslc} in COMMAND.
    """
    if len(words) > 1 and not is_command:
        raise click.UsageError("give one FILE, or --record before a command")
    report, request = Report(), Request(Path.cwd(), overrides=Overrides(include_paths=include_paths))
    commands = record(words) if is_command else read_commands(_read(words[0]), words[0], request.root, report)
    compiles = read_compiles(commands, report, drop)
    if not compiles and not report.failed:
        if is_command:
            report.error(f"{words[0]} compiled nothing; start from a clean folder, and name glslc as {PLACEHOLDER}")
        else:
            advice = "if a generator starts glslc itself, use `vkgen import --record -- COMMAND`"
            report.error("no glslc command here writes a module", Location(words[0]), advice)
    report.raise_if_failed()
    families, files, lines = import_compiles(request, compiles, report)
    print_diagnostics(report.diagnostics)
    found = f"{plural(len(compiles), 'variant')} in {plural(families, 'family', 'families')}"
    say(f"{found}: {plural(lines, 'line')} in {plural(files, 'file')}; next: vkgen build")


def _read(name: str) -> str:
    with click.open_file(name, encoding="utf-8-sig", errors="replace") as file:
        text: str = file.read(MOST_CHARACTERS + 1)
    if len(text) > MOST_CHARACTERS:
        raise fault(f"the file is larger than the limit of {MOST_CHARACTERS >> 20} MiB", Location(name))
    return text
