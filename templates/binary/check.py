import numpy as np

from vkgen.device.checks import EPSILON, NoReference, ordinary_values, special, within

# Each op, and the error that the manual allows it, in epsilons, given r, the size of the exact result.
OPS = {
    "add": (np.add, lambda r: r / 2),
    "sub": (np.subtract, lambda r: r / 2),
    "mul": (np.multiply, lambda r: r / 2),
    "div": (np.divide, lambda r: 2.5 * r),
    "pow": (np.power, lambda r: 2 * r),
    "floor_divide": (np.floor_divide, lambda r: np.where(r < 2**21, 0, 2.5 * r + 2 / EPSILON)),
    "minimum": (np.minimum, lambda r: 0),
    "maximum": (np.maximum, lambda r: 0),
}
HARD_POWERS = (0.99999, 0.99999994, 1.0000001, 0.7071, 1.414, 10, 5, 1e5, 1e7, 241.5, 2e-38)


def integer_power(base, exponent):
    inverse = np.where(abs(base) == 1, base ** (exponent & 1), 0)
    return np.where(exponent < 0, inverse, base ** np.maximum(exponent, 0))


def reference(op, a, b, alpha):
    if op not in OPS:
        raise NoReference(op)
    function, epsilons = OPS[op]
    alpha = alpha if op in ("add", "sub") else 1
    if a.dtype.kind == "i":
        return (integer_power if op == "pow" else function)(a, b * int(alpha))
    exact = function(a, b * alpha)
    scaling = 0 if abs(alpha) == 1 else abs(b * alpha)  # alpha is rounded, and so is the product
    return within(exact, epsilons(abs(exact)) + scaling, of=1)


def values(call, name, count, random, special):
    is_power = call.axes["op"] == "pow"
    drawn = ordinary_values(call.tensors[name], count, random, special, HARD_POWERS if is_power else ())
    return abs(drawn) if is_power and name == "a" and not special else drawn


def cases(draw):
    yield draw.dense(a=draw.ALIGNED)
    yield special(draw.dense(a=(3, 7, 13, 19)))
    yield draw.dense(a=draw.ALIGNED, b=(8, 1, 1), alpha=draw.scale())
    yield draw.dense(a=(16,), b=draw.ALIGNED).in_place(out="b")
    yield draw.dense(a=draw.ODD, b=(2, 1, 7, 1), alpha=draw.scale()).in_place(out="a")
    yield draw.dense(a=(5, 1, 3), b=(2, 1, 2, 1))
    yield draw.dense(a=())
    yield draw.dense(a=draw.EMPTY, b=(3,))
    if draw.is_buffer:
        yield draw.views(a=draw.RANK_6, b=(3, 1, 5, 1, 7))
        plain = draw.tensor("a", (37, 70))
        yield draw.dense(a=plain.strided((73, 1), 1), b=plain.strided((1, 0), 2))  # rows out of step
        yield draw.dense(a=plain.strided((1, 37)), b=plain.strided((1, 40), 3))  # both transposed


def random_case(draw):
    shape = draw.shape()
    a, b = (tuple(1 if draw.chance(0.2) else size for size in shape)[draw.one_of(0, 0, 0, 1) :] for _ in range(2))
    return draw.mixed(a=a, b=b, alpha=draw.one_of(1.0, draw.scale()))


def untuned(draw, count):
    shape = draw.awkward_shape(count)
    other = tuple(1 if draw.chance(0.4) else side for side in shape) if draw.chance(0.6) else shape
    return draw.dense(a=draw.at_times_sliced("a", shape), b=other)


def sliceable(call):
    return {name: range(-len(tensor.shape), 0) for name, tensor in call.tensors.items()}
