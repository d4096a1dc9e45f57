"""The Runner against plain NumPy, over seeded shapes, dims, strides and layouts. Small whole numbers make it exact."""

import math

import ml_dtypes
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_array_equal

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
packings = st.sampled_from(["width", "height", "channels"])
layouts = st.one_of(
    st.just({"storage": "buffer"}),
    st.fixed_dictionaries({"storage": st.sampled_from(["texture3d", "buffer"]), "packing": packings}),
)
dtypes = st.sampled_from([np.float32, np.float16, ml_dtypes.bfloat16, np.int32])
sides = st.sampled_from([3, 5, 1, 2, 4, 8, 9, 33, 0])


def shapes(layout):
    most = 6 if layout["storage"] == "buffer" else 4
    ranks = st.sampled_from(range(most, -1, -1))
    return ranks.flatmap(lambda rank: st.tuples(*[sides] * rank)).filter(lambda shape: math.prod(shape) <= 20_000)


@st.composite
def views(draw, shape, dtype):
    """An array of this shape: a stepped, reversed and transposed view of a larger one."""
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, -1, 2])) for _ in shape]
    random = np.random.default_rng(draw(st.integers(0, 99)))
    whole = np.array(random.integers(-3, 4, [shape[dim] * abs(steps[dim]) for dim in order])).astype(dtype)
    return whole.transpose(np.argsort(order))[(*(slice(None, None, step) for step in steps), ...)]


def assert_same(result, expected, dtype):
    assert (result.dtype, result.shape) == (dtype, np.shape(expected))
    assert_array_equal(result.astype(float), np.asarray(expected).astype(dtype).astype(float))


@seeded
@given(st.data(), layouts, dtypes)
def test_binary_broadcasts(gpu, data, layout, dtype):
    shape = data.draw(shapes(layout))
    other = data.draw(arrays.broadcastable_shapes(shape, max_dims=len(shape), min_side=0, max_side=4))
    a, b = data.draw(st.permutations([data.draw(views(shape, dtype)), data.draw(views(other, dtype))]))
    assert_same(gpu.binary("sub", a, b, alpha=3, **layout), a.astype(float) - 3 * b.astype(float), dtype)


@seeded
@given(st.data(), layouts, dtypes, st.booleans(), st.booleans())
def test_reduce_over_any_dims(gpu, data, layout, dtype, keepdim, in_place):
    a = data.draw(views(data.draw(shapes(layout)), dtype))
    dims = data.draw(arrays.valid_tuple_axes(a.ndim))
    total = np.asarray(a.astype(float).sum(dims, keepdims=keepdim))
    order = data.draw(st.permutations(range(total.ndim)))
    c = data.draw(views(total.transpose(order).shape, dtype))
    result = gpu.reduce(
        "sum", a, dims, keepdim=keepdim, order=order, alpha=2, beta=-3, c=c, in_place=in_place, **layout
    )
    assert_same(result, 2 * total.transpose(order) - 3 * c.astype(float), dtype)


@seeded
@given(st.data(), layouts, st.sampled_from([np.float32, np.float16, np.int8]), packings)
def test_permute_in_any_order(gpu, data, layout, dtype, out_packing):
    a = data.draw(views(data.draw(shapes(layout)), dtype))
    dims = [dim - data.draw(st.sampled_from([0, a.ndim])) for dim in data.draw(st.permutations(range(a.ndim)))]
    assert_same(gpu.permute(a, dims, out_packing=out_packing, **layout), a.transpose(dims), dtype)


@seeded
@given(st.data(), layouts, st.sampled_from([np.float32, ml_dtypes.bfloat16, np.int8]))
def test_copy_changes_the_box_alone(gpu, data, layout, dtype):
    extent = data.draw(shapes(layout))
    margins = st.tuples(*[st.sampled_from([0, 1, 3] if len(extent) > 4 else [0, 1, 2, 3, 5])] * len(extent))
    src_offset, dst_offset = data.draw(margins), data.draw(margins)
    src = data.draw(views(np.add(extent, src_offset).astype(int), dtype))
    dst = data.draw(views(np.add(extent, dst_offset).astype(int) + 1, dtype))
    expected = dst.copy()
    box = tuple(slice(at, at + size) for at, size in zip(dst_offset, extent, strict=True))
    expected[box] = src[tuple(slice(at, None) for at in src_offset)]
    assert_same(gpu.copy(src, dst, src_offset=src_offset, dst_offset=dst_offset, **layout), expected, dtype)


@seeded
@given(st.data(), layouts, st.booleans(), st.permutations([np.float32, np.float16]))
def test_convert_in_both_directions(gpu, data, layout, to_buffer, types):
    a = data.draw(views(data.draw(shapes(layout)), types[0]))
    assert_same(gpu.convert(a, types[1], to_buffer=to_buffer, **layout), a, types[1])
