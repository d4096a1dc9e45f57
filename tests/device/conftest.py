import pytest

from vkgen.device import Runner


@pytest.fixture(scope="session")
def gpu(library_out):
    with Runner(library_out, device="lavapipe") as runner:
        yield runner


@pytest.fixture(scope="session")
def minimal_gpu(library_out):
    with Runner(library_out, device="lavapipe", minimal=True) as runner:
        yield runner


@pytest.fixture(params=["buffer", "width", "height", "channels"])
def layout(request):
    return {"storage": "buffer"} if request.param == "buffer" else {"storage": "texture3d", "packing": request.param}
