from pathlib import Path

import numpy as np
import pytest

from vkgen.device import Runner


@pytest.fixture(scope="module")
def gpu():
    with Runner(Path(__file__).parent / "out") as runner:
        yield runner


@pytest.mark.parametrize(("dtype", "numpy_type"), [("f32", np.float32), ("f16", np.float16)])
def test_leaky_relu(gpu, dtype, numpy_type):
    x = np.linspace(-4, 4, 1000, dtype=numpy_type)
    y = np.empty_like(x)
    gpu.launch(
        f"activation_leaky_relu_{dtype}", bindings={"t_out": y, "t_in": x}, push={"count": x.size, "slope": 0.25}
    )
    np.testing.assert_array_equal(y, np.where(x < 0, x / 4, x))


def test_arange(gpu):
    y = np.empty(100, np.int32)
    gpu.launch("arange_i32", bindings={"t_out": y}, push={"count": y.size, "start": 7, "delta": -3})
    np.testing.assert_array_equal(y, 7 - 3 * np.arange(100))
