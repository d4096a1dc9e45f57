"""The `vulkan` binding, imported once there is a loader for it to open.

Its structs keep alive what they point to, but not what structs nested in them point to: hold those in variables.
"""

from vkgen.device import drivers

drivers.load()

import vulkan as vk  # noqa: E402

__all__ = ["vk"]
