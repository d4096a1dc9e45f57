"""`vkgen show`."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from vkgen.cli.options import compile_options
from vkgen.cli.sources import Sources, source_options
from vkgen.cli.terminal import print_diagnostics
from vkgen.compiler.choice import Setup
from vkgen.compiler.model import Tools
from vkgen.compiler.shaders import compile_families
from vkgen.compiler.spirv_tools import SpirvTools
from vkgen.errors import ProjectError, Report, fault, suggest
from vkgen.project.request import Request
from vkgen.render import glsl
from vkgen.review.listing.variant import Row, interface_rows, parameter_rows
from vkgen.spec.project import load_project
from vkgen.text import printable


def _complete(ctx: click.Context, _param: click.Parameter, start: str) -> list[str]:
    try:
        project = load_project(Request(Path(ctx.find_root().params["folder"] or ".").absolute()), Report())
    except ProjectError:
        return []
    return [variant.name for variant in project.variants() if variant.name.startswith(start)]


@click.command()
@click.argument("name", shell_complete=_complete)
@click.option("--glsl", "only", flag_value="glsl", help="Only the GLSL, even if it does not compile.")
@click.option("--interface", "only", flag_value="interface", help="Only the interface and requirements.")
@click.option("--spirv", "only", flag_value="spirv", help="Only the SPIR-V assembly.")
@source_options
@compile_options
def command(name: str, only: str | None, sources: Sources, setup: Setup) -> None:
    """Show one variant: its parameters, GLSL, interface and SPIR-V assembly."""
    report = Report()
    project, front = sources.load(report)
    names = [variant.name for variant in project.variants()]
    if name not in names:
        report.raise_if_failed()  # it may be in the family that failed
        raise click.UsageError(printable(f"no variant is named '{name}'{suggest(name, names)}"))
    family = next(each for each in project.keep(lambda _, variant: variant.name == name).families if each.variants)
    variant = family.variants[0]

    def section(title: str, key: str) -> bool:
        if not only:
            click.secho(title if key == "parameters" else f"\n{title}", bold=True)
        return only in (None, key)

    if section(name, "parameters"):
        _print_rows(parameter_rows(family, variant))
    if section("GLSL", "glsl"):
        _print_code(front.expansion(family, variant), "glsl")
    if only == "glsl":
        return
    report = Report()
    shaders = compile_families(front, [family], setup, report).shaders
    report.raise_if_failed()
    print_diagnostics(report.diagnostics)
    module = shaders[0].module
    if section("Interface", "interface"):
        _print_rows(interface_rows(module, variant))
    if section("SPIR-V", "spirv"):
        _print_code(_disassemble(module.spirv.read(), variant.target, setup.compiler.tools), "text")


def _disassemble(spirv: bytes, target: str, tools: Tools) -> str:
    """With the SPIRV-Tools that validated the module, so that nothing more is installed."""
    if tools.libspirv_tools:
        return SpirvTools(tools.libspirv_tools).disassemble(spirv, target)
    beside = os.path.dirname(tools.spirv_val or "")
    if not (program := shutil.which("spirv-dis", path=beside) or shutil.which("spirv-dis")):
        return f"; no assembly to show: spirv-dis is neither in {beside} nor on PATH\n"
    done = subprocess.run([program, "-"], input=spirv, capture_output=True)
    if done.returncode:
        raise fault(f"{program} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="replace")


def _print_rows(rows: Iterator[Row]) -> None:
    listed = [(printable(title), printable(text)) for title, text in rows]
    width = max(len(title) for title, _ in listed) + 4
    for title, text in listed:
        click.echo(click.style(f"  {title}".ljust(width), dim=True) + text.replace("\n", "\n" + " " * width))


def _print_code(code: str, language: str) -> None:
    if not sys.stdout.isatty():
        click.echo(glsl.encode(code), nl=False)
        return
    from rich.console import Console
    from rich.syntax import Syntax

    syntax = Syntax(code, language, theme="ansi_dark", background_color="default")
    Console().print(syntax.highlight(printable(code)), soft_wrap=True, end="")
