from dataclasses import replace

import numpy as np

from vkgen.device.checks import any_bits, special


def reference(x, index, dim):
    size, index = x.shape[dim], np.atleast_1d(index)
    zeros = np.zeros_like(x, shape=(*x.shape[:dim], 1, *x.shape[dim:][1:]))
    return np.concatenate([x, zeros], dim).take(np.where((index >= 0) & (index < size), index, size), dim)


def values(call, name, count, random, special):
    if name == "x":
        return any_bits(call.tensors[name], count, random, special)
    size = call.tensors["x"].shape[call.args["dim"]]
    inside = random.permutation(np.resize(np.arange(max(1, size)), max(size, count)))[:count]
    outside = random.choice([-1, size, 2**31 - 1, -(2**31), 2**32 + 1], count)
    return np.where(random.random(count) < 0.3 * special, outside, inside)


def selection(draw, make, x, index, dim=0, index_dtype="i32"):
    return make(x=x, index=replace(draw.tensor("index", index), dtype=index_dtype), dim=dim)


def cases(draw):
    for dim in range(4):
        yield special(selection(draw, draw.dense, draw.ODD, (11,), dim - 4, ("i32", "i64")[dim % 2]))
    yield special(selection(draw, draw.dense, (37, 64), (300,), 0, "i64"))
    yield selection(draw, draw.dense, draw.ALIGNED, (), 1)
    yield selection(draw, draw.dense, draw.ODD, (0,))
    yield selection(draw, draw.dense, draw.EMPTY, (2,), 1)
    if draw.is_buffer:
        yield selection(draw, draw.views, draw.RANK_6, (4,), 3)


def random_case(draw):
    shape = draw.shape(1)
    return selection(draw, draw.mixed, shape, (draw.integer(1, 9),), draw.integer(0, len(shape) - 1))


def workload(draw, x, index=None, dim=0):
    return selection(draw, draw.dense, x, index or (x[dim],), dim)


def untuned(draw, count):
    shape = draw.awkward_shape(count)
    return workload(draw, shape, dim=draw.integer(0, max(0, len(shape) - 2)))


def moved_bytes(call):
    out = call.tensors["out"]
    return 2 * out.size * out.numpy_type.itemsize


def sliceable(call):
    labels = list(range(len(call.tensors["x"].shape)))
    labels[call.args["dim"]] = None
    return {"x": labels, "out": labels}
