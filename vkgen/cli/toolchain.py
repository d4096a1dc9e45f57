"""`vkgen toolchain`."""

import os
import shlex

import click

from vkgen.caching.store import Cache
from vkgen.cli.options import compiler_option
from vkgen.compiler import toolchain
from vkgen.compiler.choice import choose_compiler
from vkgen.device import drivers
from vkgen.project.folders import cache_folder
from vkgen.text import printable


@click.command()
@compiler_option
@click.option("--fetch", is_flag=True, help="Install or repair the compiler now, so that later runs need no network.")
@click.option("--lavapipe", is_flag=True, help="Also install the software Vulkan driver, for `verify` without a GPU.")
@click.option("--env", is_flag=True, help="Print the shell lines that have your own program run on that driver.")
def command(compiler: str | None, fetch: bool, lavapipe: bool, env: bool) -> None:
    """Show the compiler in use, or fetch it ahead of time."""
    if env:
        for name, value in drivers.program_environment().items():
            click.echo(_assignment(name, value))
        return
    chosen = choose_compiler(compiler, Cache(cache_folder()))
    if fetch and not compiler:
        toolchain.install("compiler", repair=True)
    rows = {"compiler": chosen.description}
    if compiler or fetch or lavapipe or toolchain.installed("compiler"):
        tools = chosen.tools
        rows["loaded from"] = str(tools.libshaderc or tools.glslc)
        rows["validator"] = str(tools.libspirv_tools or tools.spirv_val)
    else:
        rows["loaded from"] = "not installed yet; the first build or `vkgen toolchain --fetch` installs it"
    driver = toolchain.install("lavapipe", repair=True) if lavapipe else toolchain.installed("lavapipe")
    rows["lavapipe"] = (
        f"{toolchain.BUNDLES['lavapipe']['mesa-lavapipe']}, {f'in {driver}' if driver else 'not installed'}"
    )
    for title, text in rows.items():
        click.echo(click.style(title.ljust(13), dim=True) + printable(text))


def _assignment(name: str, value: str) -> str:
    if os.name == "nt":  # for PowerShell
        return "$env:{} = '{}'".format(name, value.replace("'", "''"))
    return f"export {name}={shlex.quote(value)}"
