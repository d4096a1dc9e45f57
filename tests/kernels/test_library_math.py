"""The library's own arithmetic, on the values where it could go wrong."""

import itertools
from math import erfc, inf, nan, sqrt

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

NARROW = [np.float16, ml_dtypes.bfloat16]
TEXTURE = {"storage": "texture3d", "packing": "width"}
SPECIAL = np.array(
    [0, -0.0, 0.5, -0.5, 1, -1, 2, -2, 3, -3, 7.25, 2**24, -(2**31), np.inf, -np.inf, np.nan], np.float32
)
EXTREME = np.array([0, 1, -1, 2, -2, 7, -7, 31, 2**24 + 1, 2**31 - 1, -(2**31), 1 - 2**31], np.int32)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def every_value(dtype):
    return np.arange(1 << 16, dtype=np.uint16).view(dtype)


def assert_same_with_signs(result, expected):
    result, expected = result.astype(np.float64), expected.astype(np.float64)
    assert_array_equal(result, expected)
    assert_array_equal(np.signbit(result[expected == 0]), np.signbit(expected[expected == 0]))


@pytest.mark.parametrize("layout", [{}, TEXTURE])
@pytest.mark.parametrize("dtype", NARROW)
def test_narrowing_at_and_beside_every_tie(any_gpu, dtype, layout):
    values = every_value(dtype).astype(np.float32)
    gaps = np.diff(values, append=values[:1])
    ties = values + np.where(np.isinf(gaps), np.roll(gaps, 1), gaps) / 2
    wide = np.stack([values, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)]).reshape(4, 256, 256)
    assert_same_with_signs(any_gpu.convert(wide, dtype, **layout), wide.astype(dtype))


@pytest.mark.parametrize("dtype", NARROW)
def test_widening_every_value(gpu, dtype):
    assert_same_with_signs(gpu.convert(every_value(dtype), np.float32), every_value(dtype))


def test_floor_divide_is_exact_beside_whole_quotients(gpu):
    random = np.random.default_rng(0)
    b = (random.uniform(-2, 2, 20_000) * 2.0 ** random.integers(-110, 106, 20_000)).astype(np.float32)
    product = b * np.round(2 ** random.uniform(-1, 20.9, b.shape)).astype(np.float32)
    a = np.stack([product, -product, np.nextafter(product, np.inf), np.nextafter(product, -np.inf)])
    assert_array_equal(gpu.binary("floor_divide", a, b), np.floor_divide(a.astype(float), b.astype(float)))


def test_floor_divide_of_special_values(any_gpu):
    a, b = np.meshgrid(SPECIAL, SPECIAL)
    small = ~np.isfinite(a / b) | (abs(a / b) < 2**21)
    assert_same_with_signs(any_gpu.binary("floor_divide", a, b)[small], np.floor_divide(a.astype(float), b)[small])


def test_division_by_the_largest_values(gpu):
    a, b = np.meshgrid(np.float32([3e38, -1e38, 1e10]), np.float32([3.4e38, -9e37, 8e37]))
    assert_allclose(gpu.binary("div", a, b), a / b, rtol=1e-6)


def test_pow_of_special_values(any_gpu):
    a, b = np.meshgrid(SPECIAL, SPECIAL)
    result, expected = any_gpu.binary("pow", a, b), np.power(a.astype(float), b).astype(np.float32)
    assert_allclose(result, expected, rtol=2.5e-7)
    assert_array_equal(np.signbit(result[~np.isnan(expected)]), np.signbit(expected[~np.isnan(expected)]))


def test_pow_is_within_its_bound_whatever_the_exponent(gpu):
    random, count = np.random.default_rng(0), 100_000
    near_one = 1 + random.choice([-1, 1], count) * 2 ** random.uniform(-23, -2, count)
    a = np.float32([2 ** random.uniform(-126, 127, count), random.uniform(0.5, 2, count), near_one])
    b = np.float32(random.uniform(-125, 127, a.shape) / np.log2(a.astype(float)))
    assert_allclose(gpu.binary("pow", a, b), a.astype(float) ** b, rtol=2 * 2**-23)


@pytest.mark.parametrize(
    ("a", "b"), [(0.99999, 1e5), (0.99999994, 1e7), (0.99999994, 3e38), (-2, 2e-38), (1e-40, 0.5), (2, 127.99999)]
)
def test_pow_at_the_edges(any_gpu, a, b):
    a, b = np.float32([a]), np.float32([b])
    assert_allclose(any_gpu.binary("pow", a, b), a.astype(float) ** b, rtol=2 * 2**-23)


def test_whole_powers_that_fit_are_exact(gpu):
    whole = np.arange(-4096, 4097.0)
    a, b = np.meshgrid(np.concatenate([whole, whole / 32, 2**24 - abs(whole)]), np.arange(-30, 128.0))
    fits = (np.float32(a**b) == a**b) & (abs(a**b) >= 2**-126) & (abs(b * np.log2(abs(a))) < 128)
    assert_array_equal(gpu.binary("pow", np.float32(a[fits]), np.float32(b[fits])), a[fits] ** b[fits])


UNARY_AT_SPECIAL_VALUES = {  # at NaN, infinity, -infinity, 0 and -0
    "rsqrt": [nan, 0, nan, inf, -inf],
    "sqrt": [nan, inf, nan, 0, -0.0],
    "exp": [nan, inf, 0, 1, 1],
    "relu": [nan, inf, 0, 0, 0],
    "sigmoid": [nan, 1, 0, 0.5, 0.5],
    "tanh": [nan, 1, -1, 0, -0.0],
    "gelu": [nan, inf, nan, 0, -0.0],
    "silu": [nan, inf, nan, 0, -0.0],
}


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_unary_ops_at_special_values(any_gpu, dtype):
    for op, expected in UNARY_AT_SPECIAL_VALUES.items():
        result = any_gpu.unary(op, dtype([-nan, nan, inf, -inf, 0, -0.0]))
        assert_same_with_signs(result, dtype([nan, *expected]))


@pytest.mark.parametrize("op", ["maximum", "minimum"])
def test_extremes_of_special_values(any_gpu, op):
    a, b = np.meshgrid(*[np.concatenate([SPECIAL, -SPECIAL])] * 2)
    assert_array_equal(any_gpu.binary(op, a, b), getattr(np, op)(a, b))


@pytest.mark.parametrize(("op", "identity"), [("amax", -inf), ("amin", inf)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_nothing_but_the_row_decides_its_extreme(any_gpu, op, identity, dtype):
    for length in 3, 4099:
        rows = np.full((2, length), identity, dtype)
        rows[1, 1] = np.sign(identity) * np.finfo(dtype).max
        assert_array_equal(any_gpu.reduce(op, rows, 1), rows[:, 1])


@pytest.mark.parametrize("op", ["amax", "amin"])
@pytest.mark.parametrize("dtype", [np.float32, *NARROW])
def test_nan_survives_from_every_place_in_a_row(any_gpu, op, dtype):
    for length, layout in (3, {}), (64, {}), (67, {}), (67, TEXTURE), (4099, {}):
        places = np.arange(0, length, 1 + length // 100 * 2)  # in the long row, every lane of a word
        rows = np.ones((len(places), length), dtype)
        rows[np.arange(len(places)), places] = np.nan
        for values, dim in (rows, 1), (rows.T.copy(), 0):
            result = any_gpu.reduce(op, values, dim, **layout)
            assert places[~np.isnan(result)].tolist() == [], (length, layout, dim)


def test_integer_ops_at_the_extremes(gpu):
    def power(a, b):
        return pow(a, b, 2**32) if b >= 0 else a ** (b % 2) * (abs(a) == 1)

    a, b = np.array(list(itertools.product(EXTREME, EXTREME))).T
    for op, function in ("floor_divide", lambda a, b: b and a // b), ("pow", power):
        expected = np.array(list(map(function, a.tolist(), b.tolist()))).astype(np.int32)
        assert_array_equal(gpu.binary(op, a, b), expected)


def test_gelu_and_tanh_keep_their_relative_precision_where_they_are_small(gpu):
    tail = np.linspace(-12, 0, 5000, dtype=np.float32)
    assert_allclose(gpu.unary("gelu", tail), [x / 2 * erfc(-x / sqrt(2)) for x in tail.tolist()], rtol=3e-5)
    near_zero = np.geomspace(1e-30, 3, 5000, dtype=np.float32)
    assert_allclose(gpu.unary("tanh", -near_zero), np.tanh(-near_zero.astype(float)), rtol=1e-6)


@pytest.mark.parametrize("layout", [{}, TEXTURE])
def test_a_value_over_itself(any_gpu, layout):
    x = SPECIAL.reshape(-1, 1)
    assert_allclose(any_gpu.binary("div", x, x, **layout), x / x, rtol=3e-7)
    assert_allclose(any_gpu.run("softmax", x=x, **layout), np.exp(x - x), rtol=3e-7)
