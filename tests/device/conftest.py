import pytest


@pytest.fixture(params=["buffer", "width", "height", "channels"])
def layout(request):
    return {"storage": "buffer"} if request.param == "buffer" else {"storage": "texture3d", "packing": request.param}
