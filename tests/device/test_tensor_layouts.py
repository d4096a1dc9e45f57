"""The host's idea of each layout, against ExecuTorch's documented positions and the C planner's."""

import numpy as np
import pytest

from vkgen.device.tensors import Tensor

VALUES = np.arange(180, dtype=np.float32).reshape(2, 5, 3, 6)
PAD = -1


def packed(tensor):
    memory = np.full(tensor.nbytes // 4, PAD, np.float32).view(np.uint8)
    tensor.write(memory, VALUES)
    return memory


@pytest.mark.parametrize(
    ("packing", "extents", "position", "texel"),
    [
        ("width", (2, 3, 10), (0, 1, 9), [168, 169, 170, 171]),
        ("height", (6, 1, 10), (2, 0, 9), [164, 170, 176, PAD]),
        ("channels", (6, 3, 4), (2, 1, 3), [170, PAD, PAD, PAD]),
    ],
)
def test_texture_positions(packing, extents, position, texel):
    tensor = Tensor(VALUES.shape, "f32", "texture3d", packing)
    assert tensor.extents == extents
    assert tensor.texels(packed(tensor))[position[::-1]].tolist() == texel


@pytest.mark.parametrize(("packing", "offset"), [("width", 170), ("height", 169), ("channels", 134)])
def test_buffer_positions(packing, offset):
    assert packed(Tensor(VALUES.shape, packing=packing)).view(np.float32)[offset] == 170


@pytest.mark.parametrize("storage", ["buffer", "texture3d"])
@pytest.mark.parametrize("packing", ["width", "height", "channels"])
def test_reading_all_or_some(storage, packing):
    tensor = Tensor(VALUES.shape, "f32", storage, packing)
    np.testing.assert_array_equal(tensor.read(packed(tensor)), VALUES)
    picks = [None, np.array([0, 4]), np.array([2]), np.array([1, 4, 5])]
    np.testing.assert_array_equal(tensor.read(packed(tensor), picks), VALUES[np.ix_([0, 1], *picks[1:])])


@pytest.mark.parametrize("packing", ["width", "height", "channels"])
@pytest.mark.parametrize("shape", [(7,), (2, 3), (2, 3, 5), (2, 3, 5, 7, 4, 6)])
def test_the_planners_dense_strides_agree(gpu, packing, shape):
    constants = map(gpu.library.constant, ("dtype_f32", "storage_buffer", f"packing_{packing}"))
    dense = gpu.library.call("dense_tensor", *constants, len(shape), shape)
    assert tuple(dense.strides)[: len(shape)] == Tensor(shape, packing=packing).element_strides
