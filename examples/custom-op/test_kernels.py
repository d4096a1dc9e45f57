from pathlib import Path

import numpy as np
import pytest

from vkgen.device import Runner


@pytest.fixture(scope="module")
def gpu():
    with Runner(Path(__file__).parent / "out") as runner:
        yield runner


def test_leaky_relu(gpu):
    a = np.float16([-4, 0, 3])
    assert gpu.run("activation", op="leaky_relu", a=a, slope=0.5).tolist() == [-2, 0, 3]


def test_summary(gpu):
    total, peak = gpu.run("summary", x=np.arange(-1000, 500, dtype=np.float32), gain=2)
    assert (total, peak) == (-751_500, 1000)


def test_arange(gpu):
    y = np.empty(100, np.int32)
    gpu.launch("arange_i32", bindings={"t_out": y}, push={"count": y.size, "start": 7, "delta": -3})
    np.testing.assert_array_equal(y, 7 - 3 * np.arange(100))
