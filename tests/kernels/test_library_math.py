"""The library's own arithmetic, on the values where it could go wrong."""

import itertools
from math import erfc, sqrt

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
def test_narrowing_at_and_beside_every_tie(gpu, dtype, layout):
    values = every_value(dtype).astype(np.float32)
    gaps = np.diff(values, append=values[:1])
    ties = values + np.where(np.isinf(gaps), np.roll(gaps, 1), gaps) / 2
    wide = np.stack([values, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)]).reshape(4, 256, 256)
    assert_same_with_signs(gpu.convert(wide, dtype, **layout), wide.astype(dtype))


@pytest.mark.parametrize("dtype", NARROW)
def test_widening_every_value(gpu, dtype):
    assert_same_with_signs(gpu.convert(every_value(dtype), np.float32), every_value(dtype))


def test_floor_divide_is_exact_beside_whole_quotients(gpu):
    random = np.random.default_rng(0)
    b = (random.uniform(-2, 2, 20_000) * 2.0 ** random.integers(-30, 30, 20_000)).astype(np.float32)
    product = b * np.round(2 ** random.uniform(-1, 20.9, b.shape)).astype(np.float32)
    a = np.stack([product, -product, np.nextafter(product, np.inf), np.nextafter(product, -np.inf)])
    assert_array_equal(gpu.binary("floor_divide", a, b), np.floor_divide(a.astype(float), b.astype(float)))


def test_floor_divide_of_special_values(gpu):
    a, b = np.meshgrid(SPECIAL, SPECIAL)
    small = ~np.isfinite(a / b) | (abs(a / b) < 2**21)
    assert_same_with_signs(gpu.binary("floor_divide", a, b)[small], np.floor_divide(a.astype(float), b)[small])


def test_division_by_the_largest_values(gpu):
    a, b = np.meshgrid(np.float32([3e38, -1e38, 1e10]), np.float32([3.4e38, -9e37, 8e37]))
    assert_allclose(gpu.binary("div", a, b), a / b, rtol=1e-6)


def test_pow_of_special_values(gpu):
    a, b = np.meshgrid(SPECIAL, SPECIAL)
    result, expected = gpu.binary("pow", a, b), np.power(a.astype(float), b).astype(np.float32)
    assert_allclose(result, expected, rtol=2e-5)
    assert_array_equal(np.signbit(result[~np.isnan(expected)]), np.signbit(expected[~np.isnan(expected)]))


@pytest.mark.parametrize("op", ["amax", "amin"])
@pytest.mark.parametrize("dtype", [np.float32, *NARROW])
def test_nan_survives_from_every_place_in_a_row(gpu, op, dtype):
    for length, layout in (3, {}), (64, {}), (67, {}), (67, TEXTURE), (4099, {}):
        places = np.arange(0, length, 1 + length // 100 * 2)  # in the long row, every lane of a word
        rows = np.ones((len(places), length), dtype)
        rows[np.arange(len(places)), places] = np.nan
        for values, dim in (rows, 1), (rows.T.copy(), 0):
            assert places[~np.isnan(gpu.reduce(op, values, dim, **layout))].tolist() == [], (length, layout, dim)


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
