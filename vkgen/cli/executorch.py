"""`vkgen executorch`."""

import argparse
import contextlib
import os
import time
from pathlib import Path

import click

from vkgen.caching.stamp import Stamp
from vkgen.caching.store import Cache
from vkgen.cli.rebuild import find_edit, warm_up
from vkgen.cli.terminal import print_diagnostics, progress, say
from vkgen.compiler.choice import Setup, choose_compiler, fastest_of_installation
from vkgen.compiler.processes import Workers
from vkgen.executorch.request import TreeInputs, TreeRequest
from vkgen.project.folders import cache_folder
from vkgen.project.inputs import display


def _absolute(text: str) -> Path:
    return Path(os.path.abspath(text))


def _folder(text: str) -> Path:
    if not os.path.isdir(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a folder")
    return _absolute(text)


def _variable(text: str) -> tuple[str, str]:
    name, has_value, value = text.partition("=")
    if not has_value:
        raise argparse.ArgumentTypeError(f"{text!r} must read KEY=VALUE")
    return name.strip(), value.strip()


def _workers(text: str) -> int | None:
    if text != "-1" and not (text.isdecimal() and 1 <= int(text) <= 1024):
        raise argparse.ArgumentTypeError("it must be from 1 to 1024, or -1 for all cores")
    return None if text == "-1" else int(text)


def _parser() -> argparse.ArgumentParser:
    """argparse, not click: ExecuTorch's CMake abbreviates a flag, and gives others any number of values."""
    parser = argparse.ArgumentParser(
        prog="vkgen executorch",
        description="Stand in for ExecuTorch's gen_vulkan_spv.py. The templates are Python programs, and are run.",
    )
    add = parser.add_argument
    add("-i", "--glsl-paths", metavar="DIR", nargs="+", type=_folder, help="templates and YAML files (default: .)")
    add("-o", "--output-path", metavar="DIR", type=_absolute, required=True, help="for GLSL, SPIR-V and spv.cpp")
    add("-c", "--glslc-path", metavar="PATH", help="use this glslc's installation instead of the pinned compiler")
    add("-t", "--tmp-dir-path", metavar="DIR", type=_absolute, help="not used: VKGEN_CACHE_DIR moves the cache")
    add("-f", "--force-rebuild", action="store_true", help="use nothing from the cache")
    add("--optimize", action="store_true", help="for speed, as glslc -O")
    add("--optimize_size", action="store_true", help="for size, as glslc -Os; wins over --optimize")
    add("--spv_debug", action="store_true", help="keep names and source in the SPIR-V")
    add("--replace-u16vecn", action="store_true", help="use 32-bit integers for 16-bit ones, for SwiftShader")
    add("--auto-use-mediump", action="store_true", help="set PRECISION to mediump where every dtype is half")
    add("--env", metavar="KEY=VALUE", nargs="*", type=_variable, default=[], help="variables for every template")
    add("--nthreads", metavar="N", type=_workers, help="workers (default: -1, all cores)")
    return parser


@click.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, type=click.UNPROCESSED)
def command(words: tuple[str, ...]) -> None:
    """Stand in for ExecuTorch's gen_vulkan_spv.py."""
    started = time.monotonic()
    flags = _parser().parse_args(words)
    out: Path = flags.output_path
    request = TreeRequest(
        folders=tuple(flags.glsl_paths or [Path.cwd()]),
        optimize="size" if flags.optimize_size else "performance" if flags.optimize else "none",
        env=tuple(flags.env),
        replace_u16vecn=flags.replace_u16vecn,
        auto_use_mediump=flags.auto_use_mediump,
        skipped=tuple(filter(None, [out, flags.tmp_dir_path])),
    )
    with contextlib.ExitStack() as stack:
        cache = Cache(cache_folder())
        if flags.glslc_path:
            compiler = fastest_of_installation(flags.glslc_path, cache)
        else:
            compiler = choose_compiler(os.environ.get("VKGEN_COMPILER"), cache)
        say(f"Compiler: {compiler.description}")
        if flags.force_rebuild:
            import tempfile

            cache = Cache(stack.enter_context(tempfile.TemporaryDirectory(prefix="vkgen-")))
        update = stack.enter_context(progress("Compiling"))
        setup = Setup(compiler, cache, flags.nthreads, flags.spv_debug, werror=True, lenient=True, progress=update)
        setup = setup._replace(workers=stack.enter_context(Workers(compiler, cache)))
        inputs, stamp = TreeInputs(), Stamp(setup, request, out)
        if (edit := find_edit(stamp, inputs, setup)) and not edit.families:
            summary = edit.last.summary()
        else:
            if not edit:  # one can start on another core while the tree is read
                warm_up(setup, 1)
            from vkgen.executorch.build import build

            summary = build(request, setup, inputs, stamp, edit)
    print_diagnostics(summary.warnings)
    say(summary.line(summary.effect_on(display(out)), time.monotonic() - started))
