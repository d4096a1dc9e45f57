"""`vkgen bench` on the project in benchmarks/formulas, with PyTorch, eager and compiled, on the same buffer rows.

Usage: (cd benchmarks/formulas && vkgen build); python benchmarks/formulas_vs_pytorch.py
Needs PyTorch with CUDA. Its time is the lowest of three medians of replays of a CUDA graph of 16 launches.
"""

import argparse
import statistics
from collections.abc import Callable
from pathlib import Path

import torch
from kernels_vs_pytorch import allocate
from torch.nn import functional

from vkgen.device import Runner
from vkgen.device.bench.request import BenchRequest
from vkgen.device.bench.run import LAUNCHES, ROUNDS, SAMPLES, bench
from vkgen.device.calls import Call
from vkgen.spec.filters import Filter

PEERS = {
    "argmax": lambda dim, x: x.argmax(dim),
    "layer_norm": lambda dim, x, weight, bias: functional.layer_norm(x, weight.shape, weight, bias),
    "residual_block": lambda dim, x, s, b, y: functional.relu(x * s + b + y),
    "rms_norm": lambda dim, x, weight: functional.rms_norm(x, weight.shape, weight),
    "softmax": lambda dim, x: x.softmax(dim),
    "squared_distance": lambda dim, a, b: ((a - b) ** 2).sum(dim),
    "swiglu": lambda dim, a, b: functional.silu(a) * b,
}


def microseconds(launch: Callable[[], object]) -> float:
    for _ in range(3):
        launch()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        for _ in range(LAUNCHES):
            launch()

    def replay() -> float:
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        return start.elapsed_time(end) * 1e3 / LAUNCHES

    return min(statistics.median(replay() for _ in range(SAMPLES)) for _ in range(ROUNDS))


def peer_times(call: Call) -> tuple[float, float]:
    """Eager, and compiled."""
    torch.compiler.reset()
    arguments = call.args.get("dims", [-1])[0], *(allocate(call.tensors[name], "cuda") for name in call.given)
    eager = PEERS[call.op.name]
    compiled = torch.compile(eager, dynamic=False)
    return microseconds(lambda: eager(*arguments)), microseconds(lambda: compiled(*arguments))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", default=Path(__file__).parent / "formulas/out")
    with Runner(parser.parse_args().out) as runner:
        report = bench(runner, BenchRequest(Filter.parse([])), lambda done, total: None)
    print("\n".join(report.as_lines()), f"\nPyTorch {torch.__version__}: microseconds of vkgen, eager and compiled")
    for timing in report.rows:
        if timing.timed and timing.workload.suite.layout == "buffer":
            eager, compiled = peer_times(timing.workload.call)
            print(f"{timing.workload.name:70} {timing.seconds * 1e6:8.1f} {eager:8.1f} {compiled:8.1f}", flush=True)
    if any(timing.fault for timing in report.rows):
        raise SystemExit("some results were wrong")


if __name__ == "__main__":
    main()
