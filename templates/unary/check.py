import math

import numpy as np

from vkgen.device.checks import FLUSHED, NoReference, ordinary_values, special, within


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return x / 2 * np.vectorize(math.erfc, otypes=[float])(-x / math.sqrt(2))


# Each op, and the error that the manual allows it, in epsilons, given the input and r, the size of the exact result.
OPS = {
    "rsqrt": (lambda x: 1 / np.sqrt(x), lambda x, r: 2 * r),
    "sqrt": (np.sqrt, lambda x, r: 4.5 * r),
    "exp": (np.exp, lambda x, r: (3 + 2 * abs(x)) * r),
    "abs": (np.abs, lambda x, r: 0),
    "neg": (np.negative, lambda x, r: 0),
    "relu": (lambda x: np.maximum(x, 0), lambda x, r: 0),
    "sigmoid": (sigmoid, lambda x, r: (6 - 2 * np.minimum(x, 0)) * r),
    "tanh": (np.tanh, lambda x, r: 10 * r),
    "gelu": (gelu, lambda x, r: (16 + 2.5 * np.minimum(x, 0) ** 2) * r + np.clip(-x, 0, 128) * FLUSHED),
    "silu": (lambda x: x * sigmoid(x), lambda x, r: (7 - 2 * np.minimum(x, 0)) * r + np.clip(-x, 0, 128) * FLUSHED),
}


def reference(op, a):
    if op not in OPS:
        raise NoReference(op)
    function, epsilons = OPS[op]
    exact = function(a)
    return within(exact, epsilons(a, abs(exact)), of=1)


def values(call, name, count, random, special):
    drawn = ordinary_values(call.tensors[name], count, random, special)
    return abs(drawn) if call.axes["op"] in ("sqrt", "rsqrt") and not special else drawn


def cases(draw):
    for shape in draw.ALIGNED, draw.ODD, (), draw.EMPTY:
        yield special(draw.dense(a=shape), shape == draw.ODD)
    yield draw.dense(a=(3, 37, 41)).in_place(out="a")
    if draw.is_buffer:
        yield draw.views(a=draw.RANK_6)


def random_case(draw):
    return draw.mixed(a=draw.shape())


def sliceable(call):
    return {name: range(len(tensor.shape)) for name, tensor in call.tensors.items()}
