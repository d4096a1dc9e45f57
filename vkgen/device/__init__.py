"""Runs a built `out/` on a Vulkan device. Needs the `device` extra and a C compiler."""

from typing import TYPE_CHECKING

from vkgen.device.errors import DeviceError, PlanError

if TYPE_CHECKING:
    from vkgen.device.runner import Runner

__all__ = ["DeviceError", "PlanError", "Runner"]


def __getattr__(name: str) -> object:
    # Lazy, so that the validation layer can be loaded before NumPy: see drivers.load.
    if name == "Runner":
        from vkgen.device.runner import Runner

        return Runner
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
