"""`vkgen bench`."""

import json
import re
import statistics
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vkgen.cli.device_options import device_options
from vkgen.cli.options import filters
from vkgen.cli.terminal import progress
from vkgen.spec.filters import Filter
from vkgen.text import printable

if TYPE_CHECKING:
    from vkgen.device.bench.run import Report, Timing

_BAR_WIDTH = 20


class _Numbers(click.ParamType[tuple[int, ...]]):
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
@click.option("--with", "other", type=_SHAPE, help="With --shape: a binary op's second shape.")
@click.option(
    "--dims", type=_Numbers("-?[0-9]", "0,2,3"), help="With --shape: the dims to reduce, or a permute's order."
)
@click.option("--untuned", metavar="N", type=click.IntRange(min=1), help="Time N random awkward shapes; see --seed.")
@click.option(
    "--size", metavar="MiB", type=click.IntRange(1, 2048), help="Of the largest tensor.  [default: 256; 16 on a CPU]"
)
def command(selection: Filter, out: Path, device: str | None, as_json: bool, size: int | None, **options: Any) -> None:
    """Time the library's kernels on a Vulkan device, against the copy rate measured in the same run.

    This compiles and runs the C code in out/c/. Each result is checked, on a sample, before it is timed.
    """
    if not options["shapes"] and (options["other"] or options["dims"]):
        raise click.UsageError("--with and --dims need --shape")
    if options["shapes"] and options["untuned"]:
        raise click.UsageError("--shape and --untuned exclude each other")
    from vkgen.device import Runner
    from vkgen.device.bench.run import Request, bench

    with Runner(out, device=device) as runner, progress("Timing") as update:
        report = bench(runner, Request(selection, size and size << 20, **options), update)
    click.echo(json.dumps(as_dict(report), indent=1) if as_json else printable("\n".join(as_lines(report))))
    if any(timing.fault for timing in report.timings):
        raise click.exceptions.Exit(1)


def as_dict(report: "Report") -> dict[str, Any]:
    def row(timing: "Timing") -> dict[str, Any]:
        workload = timing.workload
        known = {"name": workload.name, "family": workload.operation.family, "layout": workload.layout}
        known |= {"bytes": workload.bytes, "variants": timing.variants}  # type: ignore[dict-item]
        if not timing.timed:
            return known | ({"skipped": timing.skipped} if timing.skipped else {"wrong": timing.fault})
        share = report.share(timing)
        return known | {"microseconds": timing.seconds * 1e6, "gb_per_second": timing.rate / 1e9, "share": share}

    return {
        "device": asdict(report.device),
        "copy_gb_per_second": report.copy_rate / 1e9,
        "rows": [row(timing) for timing in report.timings],
        "summary": _summary(report),
    }


def as_lines(report: "Report") -> list[str]:
    width = max(len(timing.workload.name) for timing in report.timings)
    lines = [f"{'workload':{width}}  {'layout':8}  {'us':>10}  {'GB/s':>8}  share of the copy rate"]
    for timing in report.timings:
        if timing.timed:
            share = report.share(timing)
            bar = "#" * round(min(share, 1) * _BAR_WIDTH)
            result = f"{timing.seconds * 1e6:10,.1f}  {timing.rate / 1e9:8,.1f}  {share:4.0%} |{bar:{_BAR_WIDTH}}|"
        else:
            result = f"skipped: {timing.skipped}" if timing.skipped else f"WRONG: {timing.fault}"
        lines.append(f"{timing.workload.name:{width}}  {timing.workload.layout:8}  {result}")
    lines += ["", f"Device: {report.device}", f"Copy rate: {report.copy_rate / 1e9:,.1f} GB/s"]
    for layout, shares in _summary(report).items():
        lines.append(f"{layout}: geometric mean {shares['geometric_mean']:.0%}, minimum {shares['minimum']:.0%}")
    return lines


def _summary(report: "Report") -> dict[str, dict[str, float]]:
    by_layout: dict[str, list[float]] = {}
    for timing in report.timings:
        if timing.timed:
            by_layout.setdefault(timing.workload.layout, []).append(report.share(timing))
    return {
        layout: {"geometric_mean": statistics.geometric_mean(shares), "minimum": min(shares)}
        for layout, shares in by_layout.items()
    }
