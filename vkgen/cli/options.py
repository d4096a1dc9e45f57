"""Arguments that several commands share."""

import functools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from vkgen.caching.store import Cache
from vkgen.compiler.choice import Setup, choose_compiler
from vkgen.project.folders import cache_folder
from vkgen.project.settings import LEVELS, MACRO_PATTERN, PREFIX_PATTERN, PREFIX_RULE, TARGETS, Overrides
from vkgen.spec.filters import OR, Filter, FilterError

Handler = Callable[..., None]

_FILTER_HELP = f"""
    A FILTER is a name glob, axis=value,value or axis!=value (family too). All must hold; {OR} starts another group.
    """

jobs_option = click.option(
    "-j",
    "--jobs",
    metavar="N",
    type=click.IntRange(1, 1024),
    envvar="VKGEN_JOBS",
    help="Processes.  [default: by the cores]",
)


def filters(handler: Handler) -> Handler:
    """Adds the FILTER arguments, and passes them on as `selection`."""

    @click.argument("words", nargs=-1, metavar="[FILTER]...")
    @functools.wraps(handler)
    def select(*args: Any, words: tuple[str, ...], **options: Any) -> None:
        try:
            handler(*args, selection=Filter.parse(word.lstrip("\0") for word in words), **options)
        except FilterError as error:
            raise click.UsageError(str(error), click.get_current_context()) from None

    select.__doc__ = f"{(handler.__doc__ or '').rstrip()}\n{_FILTER_HELP}"
    return select


def _check_prefix(_ctx: click.Context, _param: click.Parameter, prefix: str | None) -> str | None:
    if prefix is not None and not re.fullmatch(PREFIX_PATTERN, prefix):
        raise click.BadParameter(f"it must be {PREFIX_RULE}")
    return prefix


def _parse_defines(_ctx: click.Context, _param: click.Parameter, words: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    defines = tuple(word.partition("=")[::2] for word in words)
    for name, _ in defines:
        if not re.fullmatch(MACRO_PATTERN, name):
            raise click.BadParameter(f"{name!r} is not a name for a macro")
    return defines


include_option = click.option(
    "-I",
    "include_paths",
    metavar="DIR",
    multiple=True,
    type=click.Path(exists=True, file_okay=False),
    callback=lambda _ctx, _param, paths: tuple(Path(os.path.abspath(path)) for path in paths),
    help="Also look for included files in DIR.",
)


def project_options(handler: Handler) -> Handler:
    """Adds the options that override `vkgen.yaml`, and passes them on as `overrides`."""

    @click.option("--prefix", metavar="P", callback=_check_prefix, help="Start C names with P.  [default: vkgen]")
    @click.option("--target", type=click.Choice(TARGETS), metavar="vulkan1.N", help="[default: vulkan1.1]")
    @click.option("--optimize", type=click.Choice(LEVELS), help="[default: performance]")
    @include_option
    @click.option(
        "-D",
        "defines",
        metavar="NAME[=VALUE]",
        multiple=True,
        callback=_parse_defines,
        help="Define a macro everywhere.",
    )
    @functools.wraps(handler)
    def override(*args: Any, **options: Any) -> None:
        settings = {name: options.pop(name) for name in ("prefix", "target", "optimize", "include_paths", "defines")}
        compiler = click.get_current_context().params.get("compiler") or os.environ.get("VKGEN_COMPILER")
        handler(*args, overrides=Overrides(**settings, compiler=compiler), **options)

    return override


compiler_option = click.option(
    "--compiler",
    metavar="PATH",
    envvar="VKGEN_COMPILER",
    type=click.Path(),
    help="Use this libshaderc or glslc instead of the pinned compiler.",
)


def compile_options(handler: Handler) -> Handler:
    """Adds the options that say how to compile, and passes them on as `setup`."""

    @compiler_option
    @jobs_option
    @click.option("--debug", is_flag=True, help="Keep names and source in the SPIR-V, for RenderDoc.")
    @click.option("--werror", is_flag=True, help="Treat the compiler's warnings as errors.")
    @functools.wraps(handler)
    def set_up(*args: Any, compiler: str | None, jobs: int | None, debug: bool, werror: bool, **options: Any) -> None:
        cache = Cache(cache_folder())
        handler(*args, setup=Setup(choose_compiler(compiler, cache), cache, jobs, debug, werror), **options)

    return set_up
