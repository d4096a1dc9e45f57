"""`vkgen show`."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from vkgen.cli.options import compile_options
from vkgen.cli.sources import Sources, source_options
from vkgen.cli.terminal import print_diagnostics, printable
from vkgen.compiler.choice import Setup
from vkgen.compiler.model import Module, Tools
from vkgen.compiler.shaders import compile_families
from vkgen.compiler.spirv_tools import SpirvTools
from vkgen.errors import ProjectError, Report, fault, plural, suggest
from vkgen.project.request import Request
from vkgen.spec.model import Family, Variant
from vkgen.spec.project import load_project
from vkgen.spirv.interface import Member

Row = tuple[str, str]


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
        _print_rows(_parameters(family, variant))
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
        _print_rows(_interface(module, variant))
    if section("SPIR-V", "spirv"):
        _print_code(_disassemble(module.spirv, variant.target, setup.compiler.tools), "text")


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


def _parameters(family: Family, variant: Variant) -> Iterator[Row]:
    yield "family", f"{family.name} ({family.location.file})"
    yield "template", variant.template.text
    yield "compiled", f"{variant.stage}, {variant.target}, optimize {variant.optimize}"
    yield from variant.axes.items()
    for param, value in family.params_of(variant.axes).items():
        yield param, value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _interface(module: Module, variant: Variant) -> Iterator[Row]:
    interface = module.interface
    for each in interface.bindings:
        name = each.name + ("" if each.count == 1 else f"[{each.count or ''}]")
        facts = ", ".join(filter(None, [each.type, each.dim, each.format, each.access]))
        members = _members(each.block.members if each.block else ())
        yield f"binding {each.set}.{each.binding}", "\n".join([f"{name}: {facts}", *members])
    if (push := interface.push_constants).members:
        yield "push constants", "\n".join([plural(push.size, "byte"), *_members(push.members)])
    for constant in interface.spec_constants:
        yield f"constant {constant.id}", f"{constant.type} {constant.name} = {str(constant.default).lower()}"
    if interface.local_size:
        ids = ", ".join("-" if each is None else str(each) for each in interface.local_size_ids)
        suffix = f" (constants {ids})" if set(interface.local_size_ids) != {None} else ""
        yield "local size", " x ".join(map(str, interface.local_size)) + suffix
    if variant.grid:
        yield "grid", "\n".join(variant.grid.texts)
    if interface.shared_memory:
        yield "shared memory", plural(interface.shared_memory, "byte")
    for title, needs in module.requirements._asdict().items():
        yield title.replace("_", " "), ", ".join(needs) or "none"
    yield "module size", plural(len(module.spirv), "byte")


def _members(members: tuple[Member, ...], base: int = 0, path: str = "") -> Iterator[str]:
    for member in members:
        name = path + member.name + "".join(f"[{length}]" for length in member.array)
        yield f"{base + member.offset:5}  {member.type} {name}"
        yield from _members(member.members, base + member.offset, f"{name}.")


def _print_rows(rows: Iterator[Row]) -> None:
    listed = [(printable(title), printable(text)) for title, text in rows]
    width = max(len(title) for title, _ in listed) + 4
    for title, text in listed:
        click.echo(click.style(f"  {title}".ljust(width), dim=True) + text.replace("\n", "\n" + " " * width))


def _print_code(code: str, language: str) -> None:
    if not sys.stdout.isatty():
        click.echo(code.encode(), nl=False)
        return
    from rich.console import Console
    from rich.syntax import Syntax

    syntax = Syntax(code, language, theme="ansi_dark", background_color="default")
    Console().print(syntax.highlight(printable(code)), soft_wrap=True, end="")
