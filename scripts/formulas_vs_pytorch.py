"""Compares the library's formulas with PyTorch itself, special values included. It needs torch, and a built out/.

`vkgen verify` cannot do this: its reference is made from the same formula as the kernel.
"""

import argparse
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import ml_dtypes
import numpy as np
import torch
from torch.nn import functional

from vkgen.device import Runner

FLOATS = {np.float32: torch.float32, np.float16: torch.float16, ml_dtypes.bfloat16: torch.bfloat16}
DTYPES = FLOATS | {np.int32: torch.int32, np.int8: torch.int8, np.uint8: torch.uint8, np.bool_: torch.bool}
SPECIAL = [0, -0.0, 1, -1, 3, -3, 6, 0.5, 1e-4, 100, -100, 60000, np.inf, -np.inf, np.nan]
SHAPE = 3, 40, 26

Comparison = tuple[str, dict[str, Any], Callable[..., Any]]  # a family, its arguments, and the same in PyTorch

random = np.random.default_rng(0)


def data(dtype: Any, shape: tuple[int, ...] = SHAPE, special_share: float = 0.5) -> Any:
    if dtype not in FLOATS:
        return random.integers(-(2**31), 2**31, shape).astype(dtype) >> random.integers(0, 31, shape).astype(dtype)
    values = np.where(random.random(shape) < special_share, random.choice(SPECIAL, shape), random.normal(0, 2, shape))
    return values.astype(dtype)


def rotated(x: Any, cos: Any, sin: Any, dim: int) -> Any:
    first, second = x.split(1, dim)
    return torch.cat([first * cos - second * sin, second * cos + first * sin], dim)


def on_floats(dtype: Any) -> Iterator[Comparison]:
    a, b, x, residual = data(dtype), data(dtype), data(dtype, special_share=0.05), data(dtype, special_share=0)
    weight, bias, mask = data(dtype, SHAPE[-1:], 0), data(dtype, SHAPE[-1:], 0), random.random(SHAPE) < 0.1
    causal = torch.ones(SHAPE[1:], dtype=torch.bool).tril(-3)
    for op in "softmax", "log_softmax":
        own = getattr(torch, op)
        yield op, {"x": x}, lambda x, own=own: own(x, -1)
        yield op, {"x": x, "dims": 0}, lambda x, own=own: own(x, 0)
        masked = {"op": op, "x": x, "mask": mask, "scale": 0.125}
        yield "masked_softmax", masked, lambda x, mask, own=own: own((x / 8).masked_fill(~mask, -np.inf), -1)
        shifted = {"op": op, "x": x, "offset": -3}
        yield "causal_softmax", shifted, lambda x, own=own: own(x.masked_fill(~causal, -np.inf), -1)

    row = SHAPE[-1:]
    tiny = (x.astype(float) / 4096).astype(dtype)  # so that eps matters
    for rows in x, tiny:
        yield "rms_norm", {"x": rows}, lambda x: functional.rms_norm(x, row)
        yield "layer_norm", {"x": rows}, lambda x: functional.layer_norm(x, row)
    yield "rms_norm", {"x": x, "weight": weight, "eps": 0.5}, lambda x, w: functional.rms_norm(x, row, w, 0.5)
    yield "layer_norm", {"x": x, "weight": weight, "bias": bias}, lambda x, w, b: functional.layer_norm(x, row, w, b)
    added = {"x": x, "residual": residual, "weight": weight}
    yield "add_rms_norm", added, lambda x, r, w: (functional.rms_norm(x + r, row, w), x + r)
    yield "var", {"x": x}, lambda x: x.var(-1)
    for correction in 0, 200:
        yield (
            "var",
            {"x": x, "dims": (0, 2), "correction": correction},
            lambda x, n=correction: x.var((0, 2), correction=n),
        )

    yield "swiglu", {"a": a, "b": b}, lambda a, b: functional.silu(a) * b
    # PyTorch's f32 gelu gives NaN for infinity, and loses the tail; its f64 one does not.
    yield "geglu", {"a": a, "b": residual}, lambda a, b: (functional.gelu(a.double()) * b).float()
    channels = {"x": a, "scale": data(dtype, (40, 1), 0), "shift": data(dtype, (40, 1), 0)}
    for op in "identity", "relu", "relu6", "silu", "hardswish":
        own = getattr(functional, op, torch.clone)
        yield "affine", {"op": op, **channels}, lambda x, scale, shift, own=own: own(x * scale + shift)
    for family, dim, shape in ("rope", -1, (5, 7, 13, 2)), ("rope_halves", -2, (5, 7, 2, 13)):
        angles = np.take(random.uniform(0, 7, shape[1:]), [0], dim)
        tables = {"cos": np.cos(angles).astype(dtype), "sin": np.sin(angles).astype(dtype)}
        yield family, {"x": data(dtype, shape, 0.1), **tables}, lambda x, cos, sin, dim=dim: rotated(x, cos, sin, dim)

    for op in "log", "sin", "cos", "hardswish":
        yield "unary", {"op": op, "a": a}, getattr(torch, op, functional.hardswish)
    yield "leaky_relu", {"x": a}, functional.leaky_relu
    for limits in {"min": -1}, {"max": 2}, {"min": 3, "max": 1}, {"min": np.nan}:
        yield "clamp", {"x": a, **limits}, lambda x, limits=limits: x.clamp(**limits)
    yield "binary_scalar", {"op": "div", "a": a, "b": 3.5}, lambda a: a / 3.5
    yield "binary_scalar", {"op": "rdiv", "a": a, "b": 3.5}, lambda a: 3.5 / a


def on_numbers(dtype: Any) -> Iterator[Comparison]:
    a, b = data(dtype), data(dtype)
    for op in "eq", "ne", "lt", "le", "gt", "ge":
        yield "compare", {"op": op, "a": a, "b": b}, getattr(torch, op)
    for op in "add", "sub", "rsub", "mul", "pow":
        yield "binary_scalar", {"op": op, "a": a, "b": 3}, lambda a, op=op: getattr(torch, op)(a, 3)
    yield "where", {"condition": random.random(SHAPE) < 0.5, "a": a, "b": b}, torch.where
    for op in "argmax", "argmin":
        yield op, {"x": a, "dims": 1}, lambda x, op=op: getattr(x, op)(1)
        yield op, {"x": a[..., :2], "dims": (0, 2)}, lambda x, op=op: getattr(x.transpose(0, 1).flatten(1), op)(1)


def casts(dtype: Any) -> Iterator[Comparison]:
    for to in DTYPES.keys() - {dtype}:
        x = random.random(SHAPE) < 0.5 if dtype is np.bool_ else data(dtype)
        if dtype in FLOATS and to not in (*FLOATS, np.bool_):  # PyTorch leaves the rest undefined
            x = np.where(np.isfinite(x), x, 0).astype(dtype)
        yield "cast", {"x": x, "out_dtype": np.dtype(to).name}, lambda x, to=to: x.to(DTYPES[to])


def fills(dtype: Any) -> Iterator[Comparison]:
    values = [*SPECIAL, 0.1] if dtype in FLOATS else [0, 1, 127, *[-128] * (dtype is not np.uint8)]
    for value in values:
        yield "fill", {"out": data(np.int32).astype(dtype), "value": value}, lambda out, value=value: out.fill_(value)


def as_tensor(array: Any) -> Any:
    """Narrow floats are widened, as the kernels compute in f32 and round once."""
    return torch.from_numpy(array.astype(np.float32 if array.dtype.type in FLOATS else array.dtype))


def wrong_count(got: Any, expected: Any) -> int:
    if got.dtype.type not in FLOATS:
        return int(np.count_nonzero(got != expected.numpy()))
    rounded = expected.to(FLOATS[got.dtype.type]).double().numpy()
    room = 1e-5 if got.dtype == np.float32 else float(ml_dtypes.finfo(got.dtype).eps)
    return int(np.count_nonzero(~np.isclose(got.astype(float), rounded, room, 2e-6, equal_nan=True)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", default="out")
    parser.add_argument("--device")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    groups = [(on_floats, FLOATS), (on_numbers, [*FLOATS, np.int32]), (casts, DTYPES), (fills, DTYPES)]
    calls = faults = 0
    with Runner(options.out, device=options.device) as gpu:
        for family, given, own in (each for group, dtypes in groups for dtype in dtypes for each in group(dtype)):
            arrays = [value for value in given.values() if isinstance(value, np.ndarray)]
            results = [
                each if isinstance(each, tuple) else (each,)
                for each in (gpu.run(family, **given), own(*map(as_tensor, arrays)))
            ]
            calls += 1
            if wrong := sum(wrong_count(got, expected) for got, expected in zip(*results, strict=True)):
                faults += 1
                others = {name: value for name, value in given.items() if not isinstance(value, np.ndarray)}
                print(f"{family} {arrays[0].dtype} {others}: {wrong} elements differ")
    print(f"{calls} calls, {faults} differ from PyTorch {torch.__version__}")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
