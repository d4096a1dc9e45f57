import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vkgen.device.checks import NOT_FINITE, Expected, NoReference, special, within


def reference(op, x, kernel_size, stride, padding):
    if op not in ("max", "avg"):
        raise NoReference(op)
    margins = [(0, 0)] * (x.ndim - 2) + [(each, each) for each in padding]
    padded = np.pad(x, margins, constant_values=-np.inf if op == "max" else 0)
    down, across = (step or size for step, size in zip(stride, kernel_size, strict=True))
    windows = sliding_window_view(padded, kernel_size, (-2, -1))[..., ::down, ::across, :, :]
    if op == "max":
        return Expected(windows.max((-2, -1)), 0.0)
    return within(windows.mean((-2, -1)), (math.prod(kernel_size) - 1) / 2 + 2.5, of=abs(windows).mean((-2, -1)))


def values(call, name, count, random, special):
    """Negative, so that padding which counts as zero would win."""
    drawn = random.uniform(-4, -0.25, count)
    return np.where(random.random(count) < 0.05 * special, random.choice([1, *NOT_FINITE], count), drawn)


def cases(draw):
    usual = {"kernel_size": 3, "stride": 2, "padding": 1}
    yield draw.dense(x=draw.ALIGNED, **usual)
    yield special(draw.dense(x=(2, 5, 17, 19), **usual))
    yield draw.dense(x=(5, 9, 7), kernel_size=2)
    yield draw.dense(x=(2, 3, 23, 29), kernel_size=(7, 10), stride=(1, 3), padding=(2, 5))
    yield draw.dense(x=(0, 3, 4, 4), **usual)
    if draw.is_buffer:
        yield draw.views(x=(2, 5, 17, 19), **usual)
        yield draw.dense(x=draw.tensor("x", (2, 5, 17, 19)).strided((1615, 1, 95, 5)), **usual)


def random_case(draw):
    sides = [draw.integer(1, 20) for _ in "HW"]
    kernel = [draw.integer(1, min(side, 6)) for side in sides]
    stride, padding = [draw.integer(0, 5) for _ in "HW"], [draw.integer(0, size // 2) for size in kernel]
    shape = (*[draw.integer(1, 6) for _ in range(draw.integer(1, 2))], *sides)
    return draw.mixed(x=shape, kernel_size=kernel, stride=stride, padding=padding)


def workload(draw, kernel_size=2, **given):
    return draw.dense(kernel_size=kernel_size, **given)


def untuned(draw, count):
    side, channels = draw.one_of(14, 27, 56, 111), draw.one_of(3, 24, 64)
    kernel, stride = draw.one_of((2, 2), (3, 2), (3, 1))
    shape = (max(1, count // (channels * side * side)), channels, side, side)
    return draw.dense(x=shape, kernel_size=kernel, stride=stride, padding=draw.integer(0, 1))


def sliceable(call):
    return {name: [*range(len(tensor.shape) - 2), None, None] for name, tensor in call.tensors.items()}
