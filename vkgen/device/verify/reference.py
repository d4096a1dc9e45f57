"""What each op should give, worked out by NumPy in float64, and how far float32 arithmetic may stray from it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from vkgen.device.operations import Binary, Copy, CopyOffset, Operation, Permute, Reduce, Unary
from vkgen.device.tensors import FLOATS, Array, Picks, Tensor, pick

Read = Callable[[str, Picks | None], Array]  # a tensor's values before the op ran

_EPSILON = 2.0**-23
_SMALLEST_NORMAL = 2.0**-126  # devices may flush anything below to zero
_FLUSHED = _SMALLEST_NORMAL / _EPSILON


@dataclass(frozen=True)
class Expected:
    values: Array
    error: Array | float | None = None  # allowed before rounding to the output's dtype; None: the very same bits


def _sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def _gelu(x: Array) -> Array:
    return np.asarray(x / 2 * np.vectorize(math.erfc, otypes=[float])(-x / math.sqrt(2)))


def _integer_power(base: Array, exponent: Array) -> Array:
    inverse = np.where(abs(base) == 1, base ** (exponent & 1), 0)
    return np.where(exponent < 0, inverse, base ** np.maximum(exponent, 0))


# Each op, and the error that the manual allows it, in epsilons, given the inputs and r, the size of the exact result.
UNARY: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "rsqrt": (lambda x: 1 / np.sqrt(x), lambda x, r: 2 * r),
    "sqrt": (np.sqrt, lambda x, r: 4.5 * r),
    "exp": (np.exp, lambda x, r: (3 + 2 * abs(x)) * r),
    "abs": (np.abs, lambda x, r: 0),
    "neg": (np.negative, lambda x, r: 0),
    "relu": (lambda x: np.maximum(x, 0), lambda x, r: 0),
    "sigmoid": (_sigmoid, lambda x, r: (6 - 2 * np.minimum(x, 0)) * r),
    "tanh": (np.tanh, lambda x, r: 10 * r),
    "gelu": (_gelu, lambda x, r: (16 + 2.5 * np.minimum(x, 0) ** 2) * r + np.clip(-x, 0, 128) * _FLUSHED),
    "silu": (lambda x: x * _sigmoid(x), lambda x, r: (7 - 2 * np.minimum(x, 0)) * r + np.clip(-x, 0, 128) * _FLUSHED),
}
BINARY: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "add": (np.add, lambda a, b, r: r / 2),
    "sub": (np.subtract, lambda a, b, r: r / 2),
    "mul": (np.multiply, lambda a, b, r: r / 2),
    "div": (np.divide, lambda a, b, r: 2.5 * r),
    "pow": (np.power, lambda a, b, r: 2 * r),
    "floor_divide": (np.floor_divide, lambda a, b, r: np.where(r < 2**21, 0, 2.5 * r + 2 / _EPSILON)),
    "minimum": (np.minimum, lambda a, b, r: 0),
    "maximum": (np.maximum, lambda a, b, r: 0),
}
REDUCE: dict[str, Callable[..., Any]] = {"sum": np.sum, "mean": np.sum, "amax": np.max, "amin": np.min, "prod": np.prod}
KNOWN_OPS = {"unary": UNARY.keys(), "binary": BINARY.keys(), "reduce": REDUCE.keys()}


def expected(operation: Operation, read: Read, picks: Picks | None = None) -> Expected:
    """The whole output, or its elements at every combination of the picked indices."""
    picks = picks or [None] * len(operation.out.shape)
    with np.errstate(all="ignore"):
        match operation:
            case Binary():
                return _binary(operation, read, picks)
            case Unary():
                return _elementwise(*UNARY[operation.op], _widened(read("a", picks)))
            case Reduce():
                return _reduce(operation, read, picks)
            case Permute():
                dims = _positive(operation.dims, len(picks))
                return Expected(read("a", [picks[dims.index(dim)] for dim in range(len(dims))]).transpose(dims))
            case Copy():
                return _copy(operation, read, picks)
            case CopyOffset():
                return _copy_offset(operation, read, picks)
        values = read("a", picks)
        return Expected(values) if operation.a.dtype == operation.out.dtype else Expected(_widened(values), 0.0)


def _widened(values: Array) -> Array:
    """Integers wrap in 64 bits as they do in 32, so narrowing the result gives what a device should."""
    return values.astype(np.int64 if values.dtype.kind in "iu" else np.float64)


def _positive(dims: tuple[int, ...], rank: int) -> list[int]:
    return [dim % rank for dim in dims]


def _error(exact: Array, epsilons: Array, epsilon: float = _EPSILON) -> Array:
    """An infinite result or input leaves no room, and a subnormal result may be zero."""
    error = epsilon * np.nan_to_num(epsilons, posinf=0)
    return np.asarray(error + np.where(abs(exact) - error < _SMALLEST_NORMAL, abs(exact), 0))


def _elementwise(
    function: Callable[..., Any], epsilons: Callable[..., Any], *inputs: Array, more: Array | float = 0
) -> Expected:
    exact = np.asarray(function(*inputs))
    return Expected(exact, _error(exact, epsilons(*inputs, abs(exact)) + more))


def _scaling_epsilons(factor: float, product: Array) -> Array | float:
    """The factor is rounded to the type that computes, and so is the product."""
    return 0 if abs(factor) == 1 else abs(product)


def _reduction_epsilons(op: str, count: int, total: Array, magnitudes: Array) -> Array:
    """For `total`, the exact fold of `count` values whose magnitudes add up to `magnitudes`."""
    roundings = max(count - 1, 0) / 2
    if op == "prod":
        return np.asarray(roundings * abs(total))
    if op in ("amax", "amin"):
        return np.zeros_like(total)
    # Rounding errors add up like a random walk. The worst-case bound would let a long row lose an element unseen.
    summed = np.minimum(roundings * magnitudes, 8 * magnitudes + math.sqrt(count) * abs(total))
    return np.asarray(summed + 3 * abs(total) if op == "mean" else summed)


def _binary(operation: Binary, read: Read, picks: Picks) -> Expected:
    def operand(name: str) -> Array:
        shape = operation.tensors[name].shape
        own = picks[len(picks) - len(shape) :]
        return _widened(read(name, [None if size == 1 else indices for size, indices in zip(shape, own, strict=True)]))

    a, b = operand("a"), operand("b")
    is_float = operation.a.dtype in FLOATS
    alpha = operation.alpha if operation.op in ("add", "sub") else 1
    b = b * (alpha if is_float else int(alpha))
    function, epsilons = BINARY[operation.op]
    if is_float:
        return _elementwise(function, epsilons, a, b, more=_scaling_epsilons(alpha, b))
    return Expected(np.asarray((_integer_power if operation.op == "pow" else function)(a, b)).astype(np.int32))


def _reduce(operation: Reduce, read: Read, picks: Picks) -> Expected:
    shape = operation.a.shape
    dims = tuple(_positive(operation.dims, len(shape))) if shape else ()
    result_dims = [dim for dim in range(len(shape)) if operation.keepdim or dim not in dims]
    order = _positive(operation.order, len(result_dims)) or list(range(len(result_dims)))
    picked = {result_dims[source]: indices for source, indices in zip(order, picks, strict=True)}
    values = _widened(read("a", [None if dim in dims else picked[dim] for dim in range(len(shape))]))
    count = math.prod(shape[dim] for dim in dims)

    def fold(function: Callable[..., Any], values: Array) -> Array:
        return np.asarray(function(values, axis=dims, keepdims=operation.keepdim)).transpose(order)

    exact = fold(REDUCE[operation.op], values)
    addend = _widened(read("c", picks)) if operation.beta else np.zeros((), values.dtype)
    if operation.a.dtype not in FLOATS:
        return Expected(np.asarray(int(operation.alpha) * exact + int(operation.beta) * addend).astype(np.int32))

    scale = operation.alpha / np.float64(count if operation.op == "mean" else 1)
    scaled, addend = scale * exact, operation.beta * addend
    epsilons = abs(scale) * _reduction_epsilons(operation.op, count, exact, fold(np.sum, np.abs(values)))
    epsilons += _scaling_epsilons(operation.alpha, scaled)
    if operation.beta:
        epsilons += _scaling_epsilons(operation.beta, addend) + abs(scaled + addend) / 2
    result = np.asarray(scaled + addend)
    # In f64 the reference rounds as much as the device does.
    return Expected(result, _error(result, epsilons, 2 * 2.0**-52 if operation.a.dtype == "f64" else _EPSILON))


def _copy(operation: Copy, read: Read, picks: Picks) -> Expected:
    values = np.array(read("out", picks))
    places, sources = [], []
    for dim, indices in enumerate(picks):
        in_box = (np.arange(operation.out.shape[dim]) if indices is None else indices) - operation.dst_offset[dim]
        places.append(np.flatnonzero((in_box >= 0) & (in_box < operation.extent[dim])))
        sources.append(in_box[places[-1]] + operation.src_offset[dim])
    values[np.ix_(*places)] = read("a", sources)
    return Expected(values)


def _copy_offset(operation: CopyOffset, read: Read, picks: Picks) -> Expected:
    def packed(name: str, tensor: Tensor) -> Array:
        memory = np.zeros(tensor.nbytes, np.uint8)
        tensor.write(memory, read(name, None))
        return memory

    source, memory = operation.a.texels(packed("a", operation.a)), packed("out", operation.out)
    (width, height, depth), (sx, sy, sz, s_planes), (dx, dy, dz, d_planes) = (
        operation.range,
        operation.src_offset,
        operation.dst_offset,
    )
    from_z = to_z = np.arange(depth)
    if s_planes > 0 and operation.calc_out_pos_using_src_chnl:
        to_z = to_z % s_planes + to_z // s_planes * d_planes
    elif s_planes > 0 and operation.calc_in_pos_using_dst_chnl:
        from_z = from_z % d_planes + from_z // d_planes * s_planes
    box = source[sz + from_z, sy : sy + height, sx : sx + width]
    operation.out.texels(memory)[dz + to_z, dy : dy + height, dx : dx + width] = box
    return Expected(pick(operation.out.read(memory), picks))
