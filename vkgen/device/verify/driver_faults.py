"""A fault of a driver's own: shown by a shader apart from the library, and excused no further than it reaches."""

import functools
from pathlib import Path

import numpy as np

from vkgen.device.checks.expected import Expected
from vkgen.device.errors import DeviceError
from vkgen.device.tensors import Bytes, Tensor
from vkgen.device.vulkan.gpu import Gpu
from vkgen.device.vulkan.job import Job
from vkgen.device.vulkan.shaders import Descriptor, Dispatch, Shader, Slot
from vkgen.spirv.formats import IMAGE_FORMATS


class DriverFault(DeviceError):
    """A result is wrong in nothing but what the driver is known to spoil."""


def is_half_image(tensor: Tensor) -> bool:
    return tensor.dtype == "f16" and not tensor.is_buffer


def half_store_fault(gpu: Gpu) -> str | None:
    """What the driver does wrong to an f16 texel that has an infinity in it, if anything."""
    texel = np.array([np.inf, 1, 2, 3], np.float32)
    with Job.on(gpu) as job:
        stored = job.add_image("image", 8, IMAGE_FORMATS["rgba16f"], (1, 1, 1)).view(np.float16)
        job.run([Dispatch(_half_store(), ("image",), texel.tobytes(), (), (1, 1, 1))], download=["image"])
        if (stored == texel).all():
            return None
        given, got = (", ".join(f"{lane:g}" for lane in lanes) for lanes in (texel, stored))
    return f"storing ({given}) to an rgba16f image gives ({got})"


def mend_half_stores(tensor: Tensor, expected: Expected, before: Bytes, after: Bytes) -> None:
    """Puts right each texel that was stored with an infinity or a NaN in it, where the reference has one too."""
    got = tensor.read(after)
    if np.shape(expected.values) != got.shape:
        return
    with np.errstate(over="ignore"):
        right = np.asarray(expected.values).astype(got.dtype)
    may_be_special = ~np.isfinite(right) | expected.admits(np.copysign(np.full_like(got, np.inf), right))
    marks, mended = np.zeros_like(after), np.zeros_like(after)
    tensor.write(marks, may_be_special & ~np.isfinite(got))
    tensor.write(mended, right)
    was_stored = (tensor.texels(before).view(np.uint16) != tensor.texels(after).view(np.uint16)).any(axis=-1)
    spoiled = tensor.texels(marks).any(axis=-1) & was_stored
    tensor.texels(after)[spoiled] = tensor.texels(mended)[spoiled]


@functools.cache
def _half_store() -> Shader:
    spirv = Path(__file__).with_name("half_store.spv").read_bytes()
    image = Slot("image", 0, 0, Descriptor.STORAGE_IMAGE, written=True)
    return Shader("half_store", spirv, "main", (image,), 16, (1, 1, 1), (-1, -1, -1))
