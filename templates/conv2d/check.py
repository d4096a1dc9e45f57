import itertools
import math
from dataclasses import replace

import numpy as np

from vkgen.device.checks import products, special


def reference(x, weight, bias, residual, stride, padding, dilation, groups, formula):
    def convolve(x, weight):
        spans = [(size - 1) * step + 1 for size, step in zip(weight.shape[2:], dilation, strict=True)]
        is_same = padding[0] < 0
        margins = [((span - 1) // 2, span // 2) for span in spans] if is_same else [(each, each) for each in padding]
        padded = np.pad(x, [(0, 0)] * (x.ndim - 2) + margins)
        height, width = (
            (size - span) // step + 1 for size, span, step in zip(padded.shape[-2:], spans, stride, strict=True)
        )
        grouped = weight.reshape(groups, len(weight) // groups, *weight.shape[1:])
        total = 0
        for row, column in itertools.product(*map(range, weight.shape[2:])):
            taps = padded[..., row * dilation[0] :: stride[0], column * dilation[1] :: stride[1]][..., :height, :width]
            total = total + grouped[..., row, column] @ taps.reshape(
                *x.shape[:-3], groups, weight.shape[1], height * width
            )
        return total.reshape(*x.shape[:-3], len(weight), height, width)

    y = products.sums_of_products(
        convolve, x, weight, math.prod(weight.shape[1:]), None if bias is None else bias[:, None, None]
    )
    return products.through_formula(formula, y=y, residual=residual)


def values(call, name, count, random, special):
    is_deep = math.prod(call.tensors["weight"].shape[1:]) > products.DEEP and call.tensors["out"].size < 1000
    return random.integers(-3, 4, count) if is_deep else None


def _call(draw, x, weight, bias=True, make=None, **given):
    make = make or draw.tensor
    call = draw.dense(x=make("x", x), weight=make("weight", weight), bias=weight[:1] if bias else None, **given)
    shape = call.tensors["out"].shape
    has_residual = "residual" in products.formula_reads(draw.params["formula"], ["y", "residual"])
    return call.changed(out=make("out", shape), residual=make("residual", shape) if has_residual else None)


def _channels_last(draw):
    def make(name, shape):
        tensor = draw.tensor(name, shape)
        return replace(tensor, packing="channels") if tensor.is_buffer else tensor

    return make


def _is_plain(draw):
    return draw.params["formula"] == "y"


def cases(draw):
    """Every suite has a case for each of its variants. The edges are shared out."""
    if not (draw.is_buffer or _is_plain(draw) or draw.axes["packing"] == "channels"):
        return  # the other packings have the same variants
    last = _channels_last(draw)
    windows = [
        _call(draw, (2, 8, 5, 7), (12, 8, 3, 3), make=last, padding=(1, 1)),
        _call(draw, (2, 3, 9, 8), (7, 3, 3, 2), stride=(2, 1), padding=(1, 2), dilation=(1, 2)),
        _call(draw, (2, 16, 4, 6), (8, 16, 1, 1)),
        _call(draw, (10, 5, 5), (16, 5, 1, 1), make=last, groups=2),
    ]
    depthwise = [
        _call(draw, (2, 8, 9, 12), (8, 1, 3, 3), make=last, padding=(1, 1), groups=8),
        _call(draw, (2, 3, 9, 7), (6, 1, 2, 3), stride=(2, 1), dilation=(2, 1), padding=(0, 1), groups=3),
        _call(draw, (2, 5, 30, 16), (5, 1, 3, 3), padding=(1, 1), groups=5),
    ]
    for call in *products.in_turn(draw, windows), *products.in_turn(draw, depthwise):
        yield special(
            call.in_place(out="residual") if "residual" in call.tensors else call, products.suite_number(draw) % 2 == 1
        )
    if "residual" in call.tensors and draw.dtype != "f32":
        yield _call(draw, (2, 16, 1, 1), (8, 16, 1, 1))
    yield _call(draw, (2, 0, 3, 3), (5, 0, 1, 1))
    if not _is_plain(draw):
        return
    yield _call(draw, (0, 3, 4, 4), (2, 3, 1, 1))
    if products.is_first_of_packings(draw):
        yield _call(draw, (1, 240, 4, 4), (19, 240, 3, 3), bias=False, make=last, padding=(1, 1))
    if products.is_large_gpu(draw):  # enough outputs for the largest tiles to be chosen
        [make] = products.in_turn(draw, [last, None])
        yield _call(draw, (4, 16, 64, 64), (128, 16, 3, 3), make=make, padding=(1, 1))
        yield _call(draw, (2, 96, 58, 60), (96, 1, 3, 3), make=make, padding=(1, 1), groups=96)


def random_case(draw):
    if products.skips_random_case(draw, _is_plain(draw)):
        return None
    groups = draw.one_of(1, 1, 2, 3, 8)
    inputs, outputs = draw.one_of(1, 1, 3, 8, 16), draw.one_of(1, 2, 4, 7, 24)
    window = draw.one_of((1, 1), (3, 3), (draw.integer(1, 5), draw.integer(1, 9)))
    stride, dilation = ([draw.one_of(1, 1, 1, 2, 3) for _ in range(2)] for _ in range(2))
    padding = [draw.integer(0, size // 2 + draw.chance(0.2)) for size in window]
    sides = [
        (size - 1) * step + draw.one_of(1, 4, 8, draw.integer(1, 20))
        for size, step in zip(window, dilation, strict=True)
    ]
    x = (*draw.one_of((), (1,), (2,), (3,)), groups * inputs, *sides)
    make = draw.one_of(draw.any_layout, _channels_last(draw))
    given = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
    given |= {"stride": 1, "padding": "same"} if draw.chance(0.2) else {}
    return _call(draw, x, (groups * outputs, inputs, *window), draw.chance(0.5), make, **given)


def workload(draw, x, weight=None, **given):
    """Channels come last in the memory of 16-bit buffers, and of a weight for a channels-packed texture."""
    is_last = draw.dtype != "f32" if draw.is_buffer else draw.axes["packing"] == "channels"
    if given.get("groups", 1) > 1:  # `bench` may have halved the channels
        given["groups"] = x[-3] // weight[1]
    return _call(draw, x, weight or (x[-3], x[-3], 3, 3), False, _channels_last(draw) if is_last else None, **given)


def untuned(draw, count):
    channels, side, window = 8 * draw.integer(2, 40), draw.integer(7, 80), draw.one_of(1, 3, 3, 5)
    groups = channels if window > 1 and draw.chance(0.3) else 1
    outputs = channels if groups > 1 else 8 * draw.integer(2, channels // 8)
    x = (min(count // (channels * side * side) + 1, 32), channels, side, side)
    given = {"stride": draw.one_of(1, 1, 2), "padding": window // 2, "groups": groups}
    return workload(draw, x, (outputs, channels // groups, window, window), **given)


def flops(call):
    return 2 * call.tensors["out"].size * math.prod(call.tensors["weight"].shape[1:])


def sliceable(call):
    images = ["image"] * (len(call.tensors["x"].shape) - 3)
    channel = "channel" if call.args["groups"] == 1 else None
    out = [*images, channel, None, None]
    return {
        "x": [*images, None, None, None],
        "weight": [channel, None, None, None],
        "bias": [channel],
        "residual": out,
        "out": out,
    }
