import pytest

from vkgen.device import Runner


@pytest.fixture(scope="module")
def gpu(library_out):
    with Runner(library_out, device="lavapipe") as runner:
        yield runner


@pytest.fixture(scope="module")
def minimal_gpu(library_out):
    with Runner(library_out, device="lavapipe", minimal=True) as runner:
        yield runner
