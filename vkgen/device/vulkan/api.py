"""The `vulkan` binding, imported once there is a loader for it to open.

Its structs keep alive what they point to, but not what structs nested in them point to: hold those in variables.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from vkgen.device import drivers
from vkgen.device.errors import DeviceError

drivers.load()

import vulkan as vk  # noqa: E402

__all__ = ["vk", "vulkan_errors"]


@contextmanager
def vulkan_errors() -> Iterator[None]:
    try:
        yield
    except (vk.VkError, vk.VkException) as error:
        raise DeviceError(f"Vulkan failed with {type(error).__name__}") from error
