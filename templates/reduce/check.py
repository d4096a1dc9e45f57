import functools
import math

import numpy as np

from vkgen import formula
from vkgen.device.checks import EPSILON, FLOATS, NOT_FINITE, BrokenRule, NoReference, special, within
from vkgen.errors import Location, ProjectError
from vkgen.formula.reference import evaluate
from vkgen.spec.document import Scalar
from vkgen.spec.dtypes import DTYPES

FOLDS = {"sum": np.add, "mean": np.add, "amax": np.maximum, "amin": np.minimum, "prod": np.multiply}


def meaning(op, text, **values):
    """The span of a parameter's GLSL, where that is a formula too."""
    types = dict.fromkeys(values, DTYPES["f32"])
    try:
        parsed = formula.parse(Scalar(str(text), True, Location(op)), types, {"out": DTYPES["f32"]}, {})
    except ProjectError:
        raise NoReference(op) from None
    return evaluate(parsed, values)["out"]


@functools.cache
def fold_of(op, start, combine):
    """The shipped op that combines as this one does."""
    if op in FOLDS:
        return op
    x, y, z = np.random.default_rng(0).integers(-9, 10, (3, 64)).astype(float)

    def combined(a, b):
        return meaning(op, combine, a=a, b=b).exact

    def same(a, b):
        return np.allclose(a, b, rtol=1e-5, equal_nan=True)

    if not same(combined(x, y), combined(y, x)) or not same(combined(combined(x, y), z), combined(x, combined(y, z))):
        raise BrokenRule(f"`combine: {combine}` depends on the order, but threads combine their results in any")
    known = next((name for name, fold in FOLDS.items() if same(combined(x, y), fold(x, y))), None)
    if known is None:
        raise NoReference(op)
    first = meaning(op, {"lowest": "-inf", "highest": "inf"}.get(start, start), a=x).exact
    if not same(combined(first, x), x):
        raise BrokenRule(f"`start: {start}` changes what it is combined with, but every thread starts from it")
    return known


def finished(op, finish, total, count):
    """For an op of the user's: `finish` of anything that the fold may give."""
    ends = (total.values + sign * total.error for sign in (-1, 0, 1))
    low, exact, high = (meaning(op, finish, a=end, count=np.float64(count)) for end in ends)
    bounds = [low.low, low.high, high.low, high.high, exact.low, exact.high]
    return exact.exact, np.max([abs(each - exact.exact) for each in bounds], 0) / EPSILON


def fold_epsilons(op, count, total, magnitudes):
    """For `total`, the exact fold of `count` values whose magnitudes add up to `magnitudes`."""
    roundings = max(count - 1, 0) / 2
    if op == "prod":
        return roundings * abs(total)
    if op in ("amax", "amin"):
        return np.zeros_like(total)
    # Rounding errors add up like a random walk. The worst-case bound would let a long row lose an element unseen.
    summed = np.minimum(roundings * magnitudes, 8 * magnitudes + math.sqrt(count) * abs(total))
    return summed + 3 * abs(total) if op == "mean" else summed


def scaling_epsilons(factor, product):
    """The factor is rounded to the type that computes, and so is the product."""
    return 0 if abs(factor) == 1 else abs(product)


def reference(op, start, combine, finish, dtype, a, c, dims, keepdim, order, alpha, beta):
    like = fold_of(op, start, combine)
    has_own_finish = op != like and finish != "a"
    if has_own_finish and dtype in ("i32", "f64"):
        raise NoReference(op)
    dims = dims if a.ndim else ()
    count = math.prod(a.shape[dim] for dim in dims)

    def fold(function, values):
        result = np.asarray(function.reduce(values, axis=dims, keepdims=keepdim))
        return result.transpose(order) if order else result

    exact, addend = fold(FOLDS[like], a), c if beta else 0
    if dtype not in FLOATS:
        return int(alpha) * exact + int(beta) * addend

    epsilons = fold_epsilons(like, count, exact, fold(np.add, abs(a)))
    if has_own_finish:
        exact, epsilons = finished(op, finish, within(exact, epsilons, of=1), count)
    scale = alpha / np.float64(count if op == "mean" else 1)
    scaled, addend = scale * exact, beta * addend
    epsilons = abs(scale) * epsilons + scaling_epsilons(alpha, scaled)
    if beta:
        epsilons += scaling_epsilons(beta, addend) + abs(scaled + addend) / 2
    # In f64 the reference rounds as much as the device does.
    return within(scaled + addend, epsilons, of=1, epsilon=2 * 2.0**-52 if dtype == "f64" else EPSILON)


def values(call, name, count, random, special):
    if name != "a":
        return None
    op, a = fold_of(call.axes["op"], call.params["start"], call.params["combine"]), call.tensors["a"]
    length, is_float = max(1, a.size // max(1, call.tensors["out"].size)), a.dtype in FLOATS
    signs = random.choice([-1, 1], count)
    if op == "prod":  # products that stay in range, or for integers never wrap to zero
        exponents = random.uniform(-1, 1, count) / math.sqrt(length)
        sizes = np.exp2(exponents) if is_float else random.choice([1, 3, 5], count)
    else:
        sizes = random.uniform(0.25, 2, count) if is_float else random.integers(2, 2**31 if special else 10**6, count)
    if op in ("amax", "amin") and not special:  # a zero that leaks in then wins
        signs[:] = -1 if op == "amax" else 1
    if special and is_float:
        return np.where(random.random(count) < 0.7 / length, random.choice((0.0, *NOT_FINITE), count), signs * sizes)
    return signs * sizes


def added(call, beta):
    return call.changed(c=call.tensors["out"], beta=beta)


def cases(draw):
    def over(shape, dims, **args):
        return draw.dense(a=shape, dims=dims, **args)

    yield over((2, 6, 20, 52), (2, 3), keepdim=True)
    yield over((47, 61), (0, 1))
    yield special(over((5, 251), 1))
    yield added(over((3, 60, 16, 12), (0, 1), keepdim=True), draw.scale())
    yield added(over((3, 21, 37, 61), (0, 1, 2, 3), alpha=draw.scale()), draw.scale())
    if draw.axes.get("out_dtype", draw.dtype) != draw.dtype:  # only the store differs
        return
    for dim in range(4):
        yield special(over(draw.ODD, dim, keepdim=True), dim % 2 == 1)
    yield added(over(draw.ODD, (-1, 1), order=(1, 0), alpha=draw.scale()), draw.scale())
    yield added(over(draw.ALIGNED, 2), draw.scale()).in_place(out="c")
    yield over((), ())
    yield over(draw.EMPTY, 2 if draw.params["start"] in ("lowest", "highest") else 1)
    if draw.is_buffer:
        yield added(draw.views(a=draw.RANK_6, dims=(0, 2, 5), order=(2, 0, 1)), draw.scale())
        yield over((20_011, 5), 0)
        yield special(added(over((7, 4099), 1), draw.scale()))  # a whole workgroup for each row
        yield over((300, 3), 1)
        yield over((9, 40, 3), (0, 2))
        yield special(over((3, 45, 24), 1))  # whole words of columns
        yield over((2, 37, 41), 0, order=(1, 0))  # outputs in patches


def random_case(draw):
    shape, keepdim = draw.shape(), draw.chance(0.5)
    dims = tuple(dim - draw.one_of(0, len(shape)) for dim in draw.order(len(shape)) if draw.chance(0.5))
    order = draw.order(len(shape) - (0 if keepdim else len(dims))) if draw.chance(0.3) else ()
    call = draw.mixed(a=shape, dims=dims, keepdim=keepdim, order=order)
    if draw.chance(0.7):
        return call
    call = added(call.changed(alpha=draw.scale()), draw.scale())
    return call.in_place(out="c") if draw.chance(0.5) else call


def workload(draw, dims=(-1,), keepdim=True, **given):
    call = draw.dense(dims=dims, keepdim=keepdim, **given)
    return added(call, call.args["beta"]) if call.args["beta"] else call


def untuned(draw, count):
    shape = draw.awkward_shape(count)
    dims = draw.order(len(shape))[: draw.one_of(1, 1, draw.integer(1, len(shape)))]
    return workload(draw, a=draw.at_times_sliced("a", shape), dims=sorted(dims))


def sliceable(call):
    rank = len(call.tensors["a"].shape)
    reduced = [dim % rank for dim in call.args["dims"]]
    labels = [None if dim in reduced else dim for dim in range(rank)]
    kept = [label for label in labels if label is not None or call.args["keepdim"]]
    result = [kept[dim] for dim in call.args["order"]] or kept
    return {"a": labels, "c": result, "out": result}
