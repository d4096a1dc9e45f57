"""What `vkgen bench` measured, as values, as text and as JSON."""

import math
import statistics
from dataclasses import asdict, dataclass
from typing import Any

from vkgen.device.bench.workloads import Workload
from vkgen.device.checks.suites import describe_unchecked
from vkgen.device.vulkan.instance import Description

_BAR_WIDTH = 20


@dataclass(frozen=True)
class Timing:
    workload: Workload
    variants: list[str]
    seconds: float = math.nan
    skipped: str | None = None  # why it was not run
    fault: str | None = None  # what it got wrong; a wrong result is not timed

    @property
    def rate(self) -> float:
        """Bytes a second."""
        return self.workload.bytes / self.seconds

    @property
    def timed(self) -> bool:
        return not (self.skipped or self.fault)


@dataclass(frozen=True)
class Timings:
    device: Description
    copy_rate: float  # bytes a second
    rows: list[Timing]
    unchecked: dict[str, str]  # selected families that were not timed, each with the reason

    def share(self, timing: Timing) -> float:
        return timing.rate / self.copy_rate

    def summary(self) -> dict[str, dict[str, float]]:
        """Of the rows that memory limits."""
        by_layout: dict[str, list[float]] = {}
        for timing in self.rows:
            if timing.timed and not timing.workload.flops:
                by_layout.setdefault(timing.workload.suite.layout, []).append(self.share(timing))
        return {
            layout: {"geometric_mean": statistics.geometric_mean(shares), "minimum": min(shares)}
            for layout, shares in by_layout.items()
        }

    def as_json(self) -> dict[str, Any]:
        return {
            "device": asdict(self.device),
            "copy_gb_per_second": self.copy_rate / 1e9,
            "rows": [self._json_row(timing) for timing in self.rows],
            "summary": self.summary(),
            "unchecked_families": self.unchecked,
        }

    def _json_row(self, timing: Timing) -> dict[str, Any]:
        workload = timing.workload
        row: dict[str, Any] = {"name": workload.name, "family": workload.suite.family, "layout": workload.suite.layout}
        row |= {"bytes": workload.bytes, "variants": timing.variants}
        if not timing.timed:
            return row | ({"skipped": timing.skipped} if timing.skipped else {"wrong": timing.fault})
        row |= {"microseconds": timing.seconds * 1e6, "gb_per_second": timing.rate / 1e9, "share": self.share(timing)}
        return row | ({"gflop_per_second": workload.flops / timing.seconds / 1e9} if workload.flops else {})

    def as_lines(self) -> list[str]:
        width = max(len(timing.workload.name) for timing in self.rows)
        lines = [f"{'workload':{width}}  {'layout':8}  {'us':>10}  {'GB/s':>8}  share of the copy rate"]
        lines += [
            f"{each.workload.name:{width}}  {each.workload.suite.layout:8}  {self._result(each)}" for each in self.rows
        ]
        lines += ["", *(f"Not timed: {line}" for line in describe_unchecked(self.unchecked))]
        lines += [f"Device: {self.device}", f"Copy rate: {self.copy_rate / 1e9:,.1f} GB/s"]
        for layout, shares in self.summary().items():
            lines.append(f"{layout}: geometric mean {shares['geometric_mean']:.0%}, minimum {shares['minimum']:.0%}")
        return lines

    def _result(self, timing: Timing) -> str:
        if not timing.timed:
            return f"skipped: {timing.skipped}" if timing.skipped else f"WRONG: {timing.fault}"
        share, flops = self.share(timing), timing.workload.flops
        bar = "#" * round(min(share, 1) * _BAR_WIDTH)
        result = f"{timing.seconds * 1e6:10,.1f}  {timing.rate / 1e9:8,.1f}  {share:4.0%} |{bar:{_BAR_WIDTH}}|"
        return result + (f" {flops / timing.seconds / 1e9:,.1f} GFLOP/s" if flops else "")
