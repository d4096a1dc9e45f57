import re
import shutil

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from vkgen.device import DeviceError, PlanError, Runner
from vkgen.project.folders import LIBRARY

A = np.arange(12, dtype=np.float32).reshape(2, 3, 2)


def test_a_scaled_and_permuted_reduction(gpu, layout):
    c = np.ones((2, 3), np.float32)
    for in_place in False, True:
        result = gpu.reduce("sum", A, dims=(0,), order=(1, 0), alpha=2, beta=0.5, c=c, in_place=in_place, **layout)
        assert result.tolist() == [[12.5, 20.5, 28.5], [16.5, 24.5, 32.5]]
    assert (c == 1).all()


def test_c_is_not_read_when_beta_is_zero(gpu, layout):
    c = np.full((3, 2), np.nan, np.float32)
    assert_array_equal(gpu.reduce("sum", A, 0, c=c, in_place=True, **layout), A.sum(0))


@pytest.mark.parametrize("out_dtype", ["f32", "float", np.float32])
def test_narrow_floats_reduce_to_f32(gpu, out_dtype):
    result = gpu.reduce("sum", np.ones(4097, ml_dtypes.bfloat16), out_dtype=out_dtype)
    assert (result.dtype, result) == (np.float32, 4097)


@pytest.mark.parametrize("packing", ["width", "height"])
def test_copy_offset_flags_cat_and_split_along_channels(gpu, packing):
    part = np.arange(1, 97, dtype=np.float32).reshape(2, 3, 4, 4)
    texels = (1, 4, 6) if packing == "width" else (4, 1, 6)
    joined = gpu.copy_offset(
        part,
        np.zeros((2, 5, 4, 4), np.float32),
        texels,
        (0, 0, 0, 3),
        (0, 0, 2, 5),
        calc_out_pos_using_src_chnl=True,
        packing=packing,
    )
    assert_array_equal(joined, np.concatenate([np.zeros((2, 2, 4, 4)), part], 1))
    split = gpu.copy_offset(
        joined,
        np.zeros_like(part),
        texels,
        (0, 0, 2, 5),
        (0, 0, 0, 3),
        calc_in_pos_using_dst_chnl=True,
        packing=packing,
    )
    assert_array_equal(split, part)


def test_arrays_are_left_as_they_were_and_results_outlive_the_runner(library_out):
    destination = np.zeros_like(A)
    with Runner(library_out, device="lavapipe") as runner:
        first, second = runner.copy(A, destination), runner.unary("rsqrt", A + 1)
    assert not destination.any()
    assert_array_equal(first, A)
    assert_allclose(second, (A + 1) ** -0.5, rtol=1e-6)
    with pytest.raises(DeviceError, match="closed"):
        runner.unary("neg", A)


def test_a_broadcast_array_serves_as_input_and_as_destination(gpu):
    rows = np.broadcast_to(np.float32([1, 2, 3]), (2, 3))
    assert gpu.copy(rows[:1] * 2, rows).tolist() == [[2, 4, 6], [1, 2, 3]]
    assert gpu.unary("neg", rows).tolist() == [[-1, -2, -3]] * 2


@pytest.mark.parametrize(
    ("call", "code", "message"),
    [
        (lambda gpu: gpu.binary("plus", A, A), "variant", "binary has no op 'plus'"),
        (lambda gpu: gpu.binary("add", A, A[:, :2]), "argument", "broadcast"),
        (lambda gpu: gpu.binary("add", A, A.astype(np.float16)), "argument", "dtypes"),
        (lambda gpu: gpu.unary("exp", A.astype(np.int32)), "variant", "no kernel"),
        (lambda gpu: gpu.unary("exp", A.astype(np.complex64)), "argument", "unknown dtype 'complex64'"),
        (lambda gpu: gpu.unary("exp", A, packing="chanels"), "argument", "did you mean 'channels'?"),
        (lambda gpu: gpu.unary("exp", np.ones((1,) * 7, np.float32)), "argument", "at most 6"),
        (lambda gpu: gpu.unary("exp", np.ones((4097, 1), np.float32), storage="texture3d"), "limit", ""),
        (lambda gpu: gpu.reduce("sum", A, (0, 0)), "argument", ""),
        (lambda gpu: gpu.reduce("sum", A, 2**40), "argument", "does not fit"),
        (lambda gpu: gpu.reduce("sum", A, 0, beta=1), "argument", "beta"),
        (lambda gpu: gpu.reduce("sum", A, 0, beta=1, c=A), "argument", "c must have the output's dtype and shape"),
        (lambda gpu: gpu.permute(A, (1, 0)), "argument", "dims has 2 entries, but the tensor has 3 dims"),
        (lambda gpu: gpu.copy(A, A, dst_offset=(0, 0, 1)), "argument", "outside"),
    ],
)
def test_bad_calls_are_refused(gpu, call, code, message):
    with pytest.raises(PlanError, match=re.escape(message) or None) as refusal:
        call(gpu)
    assert refusal.value.code == code


def test_a_missing_build_is_named(tmp_path):
    with pytest.raises(DeviceError, match="run `vkgen build`"):
        Runner(tmp_path)


def test_a_fresh_clone_without_its_spirv_files_is_named(library_out, tmp_path):
    shutil.copytree(library_out / "c", tmp_path / "c", ignore=shutil.ignore_patterns("*_unary_spirv*"))
    shutil.copy(library_out / "manifest.json", tmp_path)
    with pytest.raises(DeviceError, match="run `vkgen build`"):
        Runner(tmp_path)


def test_an_unknown_device_is_refused_with_the_choices(library_out):
    with pytest.raises(DeviceError, match=r"no Vulkan 1\.1 device matches 'abacus'; choose from: .*lavapipe"):
        Runner(library_out, device="abacus")


def test_a_missing_c_compiler_is_named(library_out, monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    with pytest.raises(DeviceError, match="cannot run the C compiler 'no-such-compiler'"):
        Runner(library_out)


def test_the_manuals_example(library_out, monkeypatch):
    manual = (LIBRARY / "docs/device.md").read_text(encoding="utf-8")
    monkeypatch.chdir(library_out.parent)
    names = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    assert_allclose(names["roots"], np.sqrt(names["a"][:, ::-1, 1::2]), rtol=1e-6)


@pytest.mark.parametrize(
    ("family", "given", "message"),
    [
        ("exp", {}, "that is an `op` of unary"),
        ("argmax", {"keepdim": "false"}, "'keepdim' is of type bool"),
        ("softmax", {"in_place": True}, "in_place names an input"),
    ],
)
def test_habits_from_other_libraries_get_a_message(gpu, family, given, message):
    with pytest.raises(PlanError, match=message):
        gpu.run(family, x=np.float32([1]), **given)
