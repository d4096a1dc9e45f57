"""The command line. Each command is a module that is imported only when it runs."""

from vkgen.cli import interrupts  # noqa: F401

# isort: split
import atexit
import errno
import gc
import importlib
import os
from typing import Any

import click

from vkgen import __version__
from vkgen.errors import Diagnostic, Location, ProjectError

# The summaries stand here so that `--help` and completion import no command.
COMMANDS = {
    "init": "Start a project.",
    "import": "Write variant files for an existing glslc build.",
    "build": "Generate GLSL, SPIR-V, the manifest and the C tables.",
    "list": "Show which variants exist.",
    "show": "Show one variant: parameters, GLSL, interface, SPIR-V.",
    "diff": "Show what changed in the generated shaders since a git revision.",
    "lint": "Find what compiles, but fails on some devices.",
    "verify": "Check the library's results on a Vulkan device.",
    "bench": "Time the library on a Vulkan device.",
    "stats": "Show registers, spills and occupancy on a GPU's own compiler.",
    "executorch": "Stand in for ExecuTorch's gen_vulkan_spv.py.",
    "toolchain": "Show the compiler in use, or fetch it.",
    "schema": "Print a JSON Schema, for editors.",
    "cache": "Show the size of the compile cache, or prune it.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS]  # not list(): importing the `list` command rebinds that name here

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"vkgen.cli.{cmd_name}").command
        command.name, command.short_help = cmd_name, COMMANDS[cmd_name]
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, words = super().resolve_command(ctx, args)
        if command and any(param.name == "words" for param in command.params):
            # Disguised, a filter's `--or` keeps its place among the words; as an option it would lose it.
            words = [f"\0{word}" if word == "--or" else word for word in words]
        return name, command, words

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([*COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        from vkgen.cli.terminal import print_diagnostics

        try:
            return super().invoke(ctx)
        except ProjectError as error:
            print_diagnostics(error.diagnostics)
        except MemoryError:
            print_diagnostics([Diagnostic("out of memory")])
        except OSError as error:
            if error.errno == errno.EPIPE:  # click ends quietly
                raise
            where = Location(os.fsdecode(error.filename)) if isinstance(error.filename, str | os.PathLike) else None
            print_diagnostics([Diagnostic(error.strerror or str(error), where)])
        raise click.exceptions.Exit(1)


def _print_cmake_folder(ctx: click.Context, _param: click.Parameter, is_given: bool) -> None:
    if is_given and not ctx.resilient_parsing:
        from vkgen.project.folders import PACKAGE

        click.echo((PACKAGE / "cmake").as_posix())
        ctx.exit()


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option("-C", "folder", metavar="DIR", type=click.Path(exists=True, file_okay=False), help="Run as if in DIR.")
@click.option(
    "--cmake-dir",
    is_flag=True,
    expose_value=False,
    is_eager=True,
    callback=_print_cmake_folder,
    help="Print the folder of the CMake package and exit.",
)
@click.version_option(__version__, prog_name="vkgen")
def main(folder: str | None) -> None:
    """Expand GLSL templates into SPIR-V, a manifest and C dispatch tables."""
    # A run makes many long-lived values and few cycles; the default would search them again and again.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if folder:
        os.chdir(folder)
