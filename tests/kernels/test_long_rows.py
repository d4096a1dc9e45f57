"""Rows too long to stay in registers, whose second stage is summed along with the first."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

# Many rows are each read by one workgroup, and a single one is cut into parts.
SHAPES = {"buffer": [(2, 8000), (1, 70_001)], "texture3d": [(2, 90, 90), (1, 250, 251)]}
LAYOUTS = [(storage, shape) for storage, shapes in SHAPES.items() for shape in shapes]


def rows(shape):
    """Rising, so that the largest element and the mean move with every round."""
    length = np.prod(shape[1:])
    noise = np.random.default_rng(0).normal(size=(shape[0], length))
    return (noise + np.linspace(100, 130, length)).astype(np.float32)


def run(gpu, family, x, storage, shape, **args):
    return gpu.run(family, x=x.reshape(shape), dims=range(1, len(shape)), storage=storage, **args).reshape(len(x), -1)


@pytest.mark.parametrize(("storage", "shape"), LAYOUTS)
def test_softmax_outlasts_a_start_of_minus_infinity(gpu, storage, shape):
    x = rows(shape)
    x[:, : x.shape[1] * 2 // 3] = x[:, -5:] = -np.inf
    exponentials = np.exp(x.astype(float) - x.max(1, keepdims=True))
    assert_allclose(
        run(gpu, "softmax", x, storage, shape), exponentials / exponentials.sum(1, keepdims=True), rtol=2e-5
    )

    x[0] = -np.inf
    assert np.isnan(run(gpu, "softmax", x, storage, shape)[0]).all()
    for special in (np.nan, np.inf):
        x[0], x[0, 77] = 1, special
        assert np.isnan(run(gpu, "softmax", x, storage, shape)[0]).all()


@pytest.mark.parametrize(("storage", "shape"), LAYOUTS)
def test_a_variance_far_from_zero_does_not_cancel(gpu, storage, shape):
    x = rows(shape) + np.float32(10_000)
    assert_allclose(run(gpu, "var", x, storage, shape)[:, 0], x.astype(float).var(1, ddof=1), rtol=2e-4)


@pytest.mark.parametrize("family", ["softmax", "layer_norm", "var"])
def test_the_two_stages_take_one_pass(gpu, draw, family):
    assert len(gpu.planner.plan(draw(family).dense(x=(70_001,))).dispatches) == 2
