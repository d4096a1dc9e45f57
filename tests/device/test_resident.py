"""Tensors that stay on the device, and recordings."""

import gc
import re
import subprocess
import sys

import numpy as np
import pytest

from vkgen.device import DeviceError, PlanError, Runner
from vkgen.project.folders import LIBRARY

LAYOUTS = [{}, {"storage": "texture3d", "packing": "channels"}, {"storage": "texture3d", "packing": "height"}]


def numbers(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_results_stay_on_the_device_in_their_inputs_layout(gpu, layout):
    a = numbers(2, 3, 5)
    on_device = gpu.upload(a, **layout)
    total = gpu.reduce("sum", gpu.binary("add", on_device, a[0, 0]), dims=-1)
    assert (total.layout.storage, total.layout.packing) == (on_device.layout.storage, on_device.layout.packing)
    assert np.array_equal(total.read(), (a + a[0, 0]).sum(-1))
    with pytest.raises(TypeError, match=r"read\(\)"):
        np.asarray(total)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_recording_runs_only_when_replayed_and_again_on_new_values(gpu, layout):
    x, count = gpu.upload(numbers(3, 7), **layout), gpu.upload(np.zeros(1, np.float32), **layout)
    with gpu.record() as step:
        y = gpu.reduce("sum", gpu.binary("mul", x, x), dims=0)
        gpu.run("binary", op="add", a=count, b=np.ones(1, np.float32), out=count)
    with pytest.raises(DeviceError, match="replayed"):
        y.read()
    assert count.read() == 0
    for scale in 1, 2:
        (got,) = step.replay({x: scale * numbers(3, 7)}, [y])
        assert np.array_equal(got, ((scale * numbers(3, 7)) ** 2).sum(0))
    x.write(np.ones((3, 7), np.float32))
    step.replay()
    assert y.read().tolist() == [3] * 7 and count.read() == 3


@pytest.mark.parametrize(
    "view",
    [
        lambda t: t[1],
        lambda t: t[1, 2, 3],
        lambda t: t[:, ::-1, 1::2],
        lambda t: t[1:, None, 1:].transpose(),
        lambda t: t.reshape(-1, 4)[3:],
        lambda t: t[:, 4:],
    ],
)
def test_views_are_numpys(gpu, view):
    array = numbers(3, 4, 16)
    tensor = gpu.upload(array)
    assert np.array_equal(gpu.unary("neg", view(tensor)).read(), -view(array))
    gpu.run("unary", op="neg", a=np.array(view(array), order="C"), out=view(tensor))
    chosen = np.isin(array, view(array))
    assert np.array_equal(tensor.read(), np.where(chosen, -array, array))
    view(tensor).write(np.array(2 * view(array)))
    assert np.array_equal(tensor.read(), np.where(chosen, 2 * array, array))


def test_barriers_stand_only_between_calls_that_depend_on_each_other(gpu):
    x = gpu.upload(numbers(8))
    with gpu.record() as step:
        left, right = gpu.unary("neg", x), gpu.unary("abs", x)
        gpu.binary("add", left, right)
        gpu.run("unary", op="neg", a=x, out=left)  # writes what the last one read
    assert [dispatch.barrier for dispatch in step.dispatches] == [False, False, True, True]


def test_what_would_go_wrong_is_refused(gpu, minimal_gpu):
    x, image = gpu.upload(numbers(4, 4)), gpu.upload(numbers(4, 4), storage="texture3d")
    with gpu.record() as step:
        y = gpu.unary("neg", x)
    with gpu.record() as after:
        gpu.unary("neg", y)
    for action, message in [
        (lambda: gpu.run("unary", op="neg", a=x, out=x.transpose()), "out overlaps a"),
        (lambda: gpu.run("permute", a=x, dims=(1, 0), out=x), "out overlaps a"),
        (lambda: gpu.run("unary", op="neg", a=x, out=x[:0, :2]), "shape"),
        (lambda: x.transpose().reshape(-1), "copy"),
        (lambda: image[0], "no views"),
        (lambda: x.write(np.zeros((4, 4))), "cannot take float64"),
        (lambda: step.replay({x[0]: numbers(4)}), "part of a tensor"),
        (lambda: minimal_gpu.unary("neg", x), "another Runner"),
        (after.replay, "no values"),
        (lambda: gpu.unary("neg", y), "no values"),
    ]:
        with pytest.raises((PlanError, DeviceError), match=message):
            action()
    gpu.run("unary", op="neg", a=x[:, :2], out=x[:, 2:])  # side by side
    assert np.array_equal(x.read()[:, 2:], -numbers(4, 4)[:, :2])


def test_memory_is_used_again_and_a_closed_runner_says_so(library_out):
    with Runner(library_out, device="lavapipe") as gpu:
        x, handles = gpu.upload(numbers(8)), set()
        gc.disable()
        try:
            for _ in range(20):
                x = gpu.unary("neg", x)
                handles.add(x.memory.resource.descriptor()["pBufferInfo"][0].buffer)
        finally:
            gc.enable()
        assert len(handles) <= 3
    with pytest.raises(DeviceError, match="closed"):
        x.read()


def test_it_is_clean_under_the_validation_layer(library_out):
    script = """if True:
        from vkgen.device import drivers
        drivers.load(validate=True)
        import sys, numpy as np
        from vkgen.device import Runner
        with Runner(sys.argv[1], device="lavapipe", validate=True) as gpu:
            x = gpu.upload(np.ones((2, 1 << 16), np.float32))
            with gpu.record() as step:
                total = gpu.reduce("sum", x[1])
                image = gpu.convert(x.reshape(-1)[:8], storage="texture3d")
                image = gpu.binary("add", image, image)
            for _ in range(2):
                print(*(each.max() for each in step.replay({x: np.ones(x.shape, x.dtype)}, [total, image])))
    """
    done = subprocess.run([sys.executable, "-c", script, library_out], capture_output=True, text=True)
    assert done.stdout == "65536.0 2.0\n" * 2, done.stderr


def test_the_manuals_example(library_out, monkeypatch):
    manual = (LIBRARY / "docs/device.md").read_text(encoding="utf-8")
    monkeypatch.chdir(library_out.parent)
    exec(re.search(r"and replays\n\n```python\n(.*?)```", manual, re.DOTALL)[1], names := {})
    assert names["got"].tolist() == [4] * 4
