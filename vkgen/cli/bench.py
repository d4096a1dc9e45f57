"""`vkgen bench`."""

import json
import re
from pathlib import Path
from typing import Any

import click

from vkgen.cli.device_options import device_options
from vkgen.cli.options import filters
from vkgen.cli.terminal import progress
from vkgen.spec.filters import Filter
from vkgen.text import printable


class _Numbers(click.ParamType):  # type: ignore[type-arg]  # generic only in the latest releases
    name = "N,N"

    def __init__(self, number: str, example: str) -> None:
        self._pattern, self._example = rf"{number}([,x]{number})*", example

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> tuple[int, ...]:
        text = value.strip("[]()").replace(" ", "")
        if not re.fullmatch(self._pattern, text):
            self.fail(f"'{value}' should read like {self._example}", param, ctx)
        return tuple(map(int, re.split("[,x]", text)))


_SHAPE = _Numbers("[1-9][0-9]{0,17}", "8,3,224,224")


@click.command()
@filters
@device_options
@click.option("--shape", "shapes", type=_SHAPE, multiple=True, help="Time the selected ops on this shape. Repeatable.")
@click.option("--with", "other", type=_SHAPE, help="With --shape: the second input's shape.")
@click.option(
    "--dims", type=_Numbers("-?[0-9]", "0,2,3"), help="With --shape: the argument `dims`, of the families that have it."
)
@click.option("--untuned", metavar="N", type=click.IntRange(min=1), help="Time N random awkward shapes; see --seed.")
@click.option(
    "--size",
    metavar="MiB",
    type=click.IntRange(1, 2048),
    help="The most in one tensor.  [default: as each row has it, else 256; 16 on a CPU]",
)
def command(selection: Filter, out: Path, device: str | None, as_json: bool, size: int | None, **options: Any) -> None:
    """Time kernels on a Vulkan device, against the copy rate measured in the same run.

    This compiles and runs the C code in out/c/ and the Python in out/checks/.
    Each result is checked, on a sample, before it is timed.
    """
    if not options["shapes"] and (options["other"] or options["dims"]):
        raise click.UsageError("--with and --dims need --shape")
    if options["shapes"] and options["untuned"]:
        raise click.UsageError("--shape and --untuned exclude each other")
    from vkgen.device import Runner
    from vkgen.device.bench.request import BenchRequest
    from vkgen.device.bench.run import bench

    with Runner(out, device=device) as runner, progress("Timing") as update:
        timings = bench(runner, BenchRequest(selection, size and size << 20, **options), update)
    click.echo(json.dumps(timings.as_json(), indent=1) if as_json else printable("\n".join(timings.as_lines())))
    if any(timing.fault for timing in timings.rows):
        raise click.exceptions.Exit(1)
