"""The `vulkan` binding, imported once there is a loader for it to open.

Its structs keep alive what they point to, but not what structs nested in them point to: hold those in variables.
"""

import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, nullcontext

from vkgen.device import drivers
from vkgen.device.errors import DeviceError

_loader = drivers.load()
# The binding opens the loader by its bare name. macOS does not match that with a loaded library, but looks in ".".
with chdir(_loader.parent) if sys.platform == "darwin" else nullcontext():
    import vulkan as vk

__all__ = ["vk", "vulkan_errors"]


@contextmanager
def vulkan_errors() -> Iterator[None]:
    try:
        yield
    except (vk.VkError, vk.VkException) as error:
        raise DeviceError(f"Vulkan failed with {type(error).__name__}") from error
