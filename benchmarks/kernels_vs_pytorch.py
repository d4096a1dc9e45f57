"""`vkgen bench`, with eager PyTorch timed on the same buffer workloads in the same run.

Usage: python benchmarks/kernels_vs_pytorch.py [FILTER...] [--untuned N] [--seed N] [--json FILE]
Needs PyTorch and a built out/. PyTorch writes into a preallocated output wherever its API allows, and is timed as
vkgen is: the lowest of three medians, each of 21 samples of 16 launches between two device timestamps.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

from vkgen.device import Runner
from vkgen.device.bench.request import BenchRequest
from vkgen.device.bench.run import LAUNCHES, ROUNDS, SAMPLES, WARMING_SECONDS, bench
from vkgen.device.calls import Call
from vkgen.device.tensors import Tensor
from vkgen.spec.filters import Filter

FAMILIES = ("binary", "convert", "copy", "permute", "reduce", "unary")
UNARY_OPS = {
    "relu": partial(torch.clamp, min=0),
    "gelu": torch.ops.aten.gelu.out,
    "silu": torch.ops.aten.silu.out,
    "hardswish": torch.ops.aten.hardswish.out,
}


def allocate(tensor: Tensor, device: str) -> torch.Tensor:
    count = tensor.nbytes // tensor.numpy_type.itemsize
    memory = torch.empty(count, dtype=getattr(torch, tensor.numpy_type.name), device=device)
    memory = memory.uniform_(0.5, 1.5) if memory.is_floating_point() else memory.random_(1, 10)
    return memory.as_strided(tensor.shape, tensor.element_strides, tensor.offset)


def as_pytorch(call: Call, device: str) -> Callable[[], object]:
    tensors = {name: allocate(tensor, device) for name, tensor in call.tensors.items()}
    a, out, op, args = tensors["a"], tensors["out"], call.axes.get("op", ""), call.args
    match call.op.name, op:
        case "binary", _:
            return partial(getattr(torch, op), a, tensors["b"], out=out)
        case "unary", _:
            return partial(UNARY_OPS.get(op) or getattr(torch, op), a, out=out)
        case "reduce", "prod":
            return partial(product, a, args["dims"])
        case "reduce", _:
            return partial(getattr(torch, op), a, args["dims"], args["keepdim"], out=out)
        case "permute", _:
            a = a.permute(args["dims"])
        case "copy", _:
            for dim, extent in enumerate(args["extent"]):
                a = a.narrow(dim, args["a_offset"][dim], extent)
                out = out.narrow(dim, args["out_offset"][dim], extent)
    return partial(out.copy_, a)


def product(values: torch.Tensor, dims: tuple[int, ...]) -> torch.Tensor:
    """PyTorch's prod takes one dim at a time."""
    for dim in dims:
        values = values.prod(dim, keepdim=True, dtype=values.dtype)
    return values


def sample_seconds(call: Callable[[], object], device: str) -> float:
    if device == "cpu":
        began = time.perf_counter()
        call()
        return time.perf_counter() - began
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    for _ in range(LAUNCHES):
        call()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / 1e3 / LAUNCHES


def pytorch_seconds(operation: Call, device: str, warming_seconds: float) -> float:
    call = as_pytorch(operation, device)
    call()
    warm_at = time.monotonic() + warming_seconds
    while time.monotonic() < warm_at:
        sample_seconds(call, device)
    samples = SAMPLES if sample_seconds(call, device) < 1e-3 else 3
    return min(statistics.median(sample_seconds(call, device) for _ in range(samples)) for _ in range(ROUNDS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("filters", nargs="*", metavar="FILTER")
    parser.add_argument("--out", default=Path(__file__).parent.parent / "out")
    parser.add_argument("--untuned", type=int, metavar="N")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    options = parser.parse_args()

    with Runner(options.out) as runner:
        request = BenchRequest(Filter.parse(options.filters), untuned=options.untuned, seed=options.seed)
        report = bench(runner, request, lambda done, total: None)
    print("\n".join(report.as_lines()), flush=True)

    device = "cpu" if report.device.kind == "cpu" else "cuda"
    name = "the CPU" if device == "cpu" else torch.cuda.get_device_name()
    results = report.as_json() | {"pytorch": f"{torch.__version__} on {name}"}
    width = max(len(row["name"]) for row in results["rows"])
    print(f"\nPyTorch {results['pytorch']}\n{'workload':{width}}  {'vkgen us':>10}  {'PyTorch us':>10}  speed-up")
    warming_seconds = WARMING_SECONDS
    for timing, row in zip(report.rows, results["rows"], strict=True):
        if timing.timed and timing.workload.suite.layout == "buffer" and timing.workload.suite.family in FAMILIES:
            operation, ours = timing.workload.call, row["microseconds"]
            theirs = row["pytorch_microseconds"] = 1e6 * pytorch_seconds(operation, device, warming_seconds)
            warming_seconds = WARMING_SECONDS / 10  # from here on the device is idle only while a kernel loads
            print(f"{row['name']:{width}}  {ours:10,.1f}  {theirs:10,.1f}  {theirs / ours:7.2f}x", flush=True)
    if options.json:
        options.json.write_text(json.dumps(results, indent=1), encoding="utf-8")
    if any(timing.fault for timing in report.rows):
        raise SystemExit("some results were wrong")


if __name__ == "__main__":
    main()
