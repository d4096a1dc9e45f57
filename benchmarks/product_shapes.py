"""Times `linear` and `conv2d` in f16 on shapes that their tiles were not tuned on, as `vkgen bench` times its rows.

Usage: python benchmarks/product_shapes.py [--seed N] [--json FILE]
"""

import argparse
import json
import random
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vkgen.device import Runner
from vkgen.device.bench.run import measure
from vkgen.device.bench.workloads import Workload, of_row
from vkgen.device.checks.suites import Suite

BUFFERS = (("storage", "buffer"),)
TEXTURES = (("storage", "texture3d"), ("packing", "channels"))

# Input channels, input side, output channels, window, stride, and whether it is depthwise.
Layer = tuple[int, int, int, int, int, bool]


def resnet50() -> Iterator[Layer]:
    yield 3, 224, 64, 7, 2, False
    channels, side = 64, 56
    for width, stride in (64, 1), (128, 2), (256, 2), (512, 2):
        yield channels, side, 4 * width, 1, stride, False
        for step in stride, 1:
            yield channels, side, width, 1, 1, False
            yield width, side, width, 3, step, False
            channels, side = 4 * width, side // step
            yield width, side, channels, 1, 1, False


def mobilenet_v2() -> Iterator[Layer]:
    yield from [(3, 224, 32, 3, 2, False), (32, 112, 32, 3, 1, True), (32, 112, 16, 1, 1, False)]
    channels, side = 16, 112
    for width, steps in (24, (2, 1)), (32, (2, 1)), (64, (2, 1)), (96, (1, 1)), (160, (2, 1)), (320, (1,)):
        for step in steps:
            yield channels, side, 6 * channels, 1, 1, False
            yield 6 * channels, side, 6 * channels, 3, step, True
            yield 6 * channels, side // step, width, 1, 1, False
            channels, side = width, side // step
    yield 320, 7, 1280, 1, 1, False


def rows(seed: int) -> Iterator[tuple[str, Suite, dict[str, Any]]]:
    """Each with the name of its set."""
    choice = random.Random(seed)

    def linear(format: str, count: int, outputs: int, depth: int) -> tuple[Suite, dict[str, Any]]:
        suite = Suite("linear", (("epilogue", "none"), ("format", format), ("dtype", "f16"), *BUFFERS))
        return suite, {"x": (count, depth), "weight": (outputs, depth)}

    for _ in range(12):
        yield "odd M, N and K", *linear("plain", *(choice.randrange(101, 4000, 2) for _ in range(3)))
    for format in "plain", "q8_0", "q4_0":
        for count in 1, 2, 3, 6, 11, 20, 37, 64:
            sizes = (32 * choice.randrange(48, 400) for _ in range(2))
            yield f"M from 1 to 64, {format}", *linear(format, count, *sizes)
    for model, layers in ("ResNet-50", resnet50), ("MobileNetV2", mobilenet_v2):
        for batch, layout in (1, BUFFERS), (16, BUFFERS), (16, TEXTURES):
            suite = Suite("conv2d", (("epilogue", "none"), ("dtype", "f16"), *layout))
            for channels, side, outputs, window, stride, is_depthwise in dict.fromkeys(layers()):
                groups = channels if is_depthwise else 1
                shapes = {"x": (batch, channels, side, side), "weight": (outputs, channels // groups, window, window)}
                given = {**shapes, "stride": stride, "padding": window // 2, "groups": groups}
                yield f"{model}, batch {batch}, {suite.layout}", suite, given


def time_all(runner: Runner, workloads: list[tuple[str, Workload]]) -> list[dict[str, Any]]:
    results = []
    for group, workload in workloads:
        timing = measure(runner, workload)
        if not timing.timed:
            raise SystemExit(f"{workload.name}: {timing.fault or timing.skipped}")
        results.append({"set": group, "name": workload.name, "microseconds": 1e6 * timing.seconds})
        print(f"{results[-1]['microseconds']:10,.1f} us  {workload.suite.layout:8}  {workload.name}", flush=True)
    for group in dict.fromkeys(each["set"] for each in results):
        times = [each["microseconds"] for each in results if each["set"] == group]
        print(f"{group}: a geometric mean of {statistics.geometric_mean(times):.1f} us over {len(times)} shapes")
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", default=Path(__file__).parent.parent / "out")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    options = parser.parse_args()
    with Runner(options.out) as runner:
        planner = runner.planner
        results = time_all(runner, [(name, of_row(planner, suite, given)) for name, suite, given in rows(options.seed)])
    if options.json:
        options.json.write_text(json.dumps(results, indent=1), encoding="utf-8")


if __name__ == "__main__":
    main()
