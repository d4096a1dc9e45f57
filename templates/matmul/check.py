import numpy as np

from vkgen.device.checks import products, special


def reference(a, b):
    return products.sums_of_products(np.matmul, a, b, a.shape[-1])


def values(call, name, count, random, special):
    is_deep = call.tensors["a"].shape[-1] > products.DEEP and call.tensors["out"].size < 1000
    return random.integers(-3, 4, count) if is_deep else None


def _transposed(tensor):
    """The same shape, with its last two dims swapped in memory."""
    if not tensor.is_buffer:
        return tensor
    *leading, rows, columns = tensor.shape
    *outer, column_stride, row_stride = tensor.shaped((*leading, columns, rows)).element_strides
    return tensor.strided([*outer, row_stride, column_stride])


def cases(draw):
    aligned, odd = draw.dense(a=(2, 72, 64), b=(2, 64, 80)), draw.dense(a=(3, 1, 37, 45), b=(2, 45, 67))
    tiles = [
        aligned,
        special(odd),
        aligned.changed(**{name: _transposed(tensor) for name, tensor in aligned.tensors.items()}),
        odd.changed(**{name: _transposed(tensor) for name, tensor in odd.tensors.items()}),
    ]
    vectors = [((45,), (3, 2, 45, 67)), ((2, 70, 64), (64,)), ((4, 3, 40), (4, 40, 72)), ((33,), (33,))]
    yield from products.in_turn(draw, tiles, 2 if draw.is_buffer else 1)
    yield from (draw.dense(a=a, b=b) for a, b in products.in_turn(draw, vectors))
    yield draw.dense(a=(2, 0), b=(0, 3))
    yield draw.dense(a=(0, 3), b=(3, 2))
    deep = 4099 if draw.is_buffer else min(2003, draw.limits["maxImageDimension3D"])
    if products.is_first_of_packings(draw):
        yield draw.dense(a=(17, deep), b=(deep, 19))
    if draw.is_buffer:
        yield from products.in_turn(
            draw, [draw.views(a=(2, 1, 3, 2, 5, 7), b=(3, 1, 2, 7, 6)), draw.dense(a=(1, 30_011), b=(30_011, 5))]
        )
    if draw.is_buffer and products.is_large_gpu(draw):  # enough tiles for the largest to be chosen
        yield draw.dense(a=(1400, 96), b=(96, 1500))


def random_case(draw):
    if products.skips_random_case(draw):
        return None
    rows, columns, depth = (draw.one_of(1, 2, 4, 7, 16, 33, 64, draw.integer(1, 150)) for _ in range(3))
    batches = [draw.integer(1, 3) for _ in range(draw.integer(0, 4 if draw.is_buffer else 2))]

    def leading():
        return [size if draw.chance(0.7) else 1 for size in batches[draw.one_of(0, 0, 1) :]]

    a = (depth,) if draw.chance(0.1) else (*leading(), rows, depth)
    return draw.mixed(a=a, b=(depth,) if draw.chance(0.1) else (*leading(), depth, columns))


def workload(draw, a, b=None):
    return draw.dense(a=a, b=b or (*a[:-2], *a[:-3:-1]))


def untuned(draw, count):
    side = min(int(count**0.5) // 2, 2000)
    rows, columns, depth = (draw.integer(side // 8 + 1, side + 1) for _ in range(3))
    batches = draw.one_of((), (), (draw.integer(2, 4),))
    return draw.dense(a=draw.at_times_sliced("a", (*batches, rows, depth)), b=(*batches, depth, columns))


def flops(call):
    return 2 * call.tensors["out"].size * call.tensors["a"].shape[-1]


def sliceable(call):
    a, b, out = (len(tensor.shape) for tensor in call.tensors.values())
    rows, columns = ["row"] * (a > 1), ["column"] * (b > 1)
    return {
        "a": [*range(2 - a, 0), *rows, None],
        "b": [*range(2 - b, 0), None, *columns],
        "out": [*range(len(rows + columns) - out, 0), *rows, *columns],
    }
