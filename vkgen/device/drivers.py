"""Finds a Vulkan loader, the pinned lavapipe and the pinned validation layer. Imports neither NumPy nor `vulkan`."""

import ctypes
import json
import os
import signal
import sys
from pathlib import Path

from vkgen.compiler import toolchain
from vkgen.device.errors import DeviceError

_LOADER, _LAYER, _LIBRARY_PATH = {
    "win32": ("vulkan-1.dll", "VkLayer_khronos_validation.dll", "PATH"),
    "darwin": ("libvulkan.dylib", "libVkLayer_khronos_validation.dylib", "DYLD_FALLBACK_LIBRARY_PATH"),
}.get(sys.platform, ("libvulkan.so.1", "libVkLayer_khronos_validation.so", "LD_LIBRARY_PATH"))


def load(validate: bool = False) -> Path:
    """Loads the libraries that `import vulkan` and the loader will then find by name. Gives the loader."""
    if "LP_NATIVE_VECTOR_WIDTH" in os.environ:
        # Lavapipe's disk cache ignores this subgroup size, and code cached for another one crashes.
        os.environ["MESA_SHADER_CACHE_DISABLE"] = "true"
    if validate:
        if "vulkan-validation-layers" not in toolchain.BUNDLES["lavapipe"]:
            raise DeviceError("there is no pinned validation layer for this platform")
        try:
            ctypes.CDLL(str(_pinned(_LAYER)))
        except OSError as error:
            raise DeviceError(
                f"cannot load the validation layer: {error}\n"
                "It needs a recent C++ runtime: call vkgen.device.drivers.load(validate=True) before importing NumPy."
            ) from error
    try:
        ctypes.CDLL(str(loader := Path(_LOADER)))
    except OSError:
        ctypes.CDLL(str(loader := _pinned(_LOADER)))
    return loader


def start_worker(validate: bool) -> None:
    """For a process that its parent stops after an interrupt."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    load(validate)


def lavapipe_environment() -> dict[str, str]:
    """Makes a loader see the pinned lavapipe alone. Older loaders know only the second name."""
    driver = str(_pinned("lvp_icd*.json"))
    return {"VK_DRIVER_FILES": driver, "VK_ICD_FILENAMES": driver}


def program_environment() -> dict[str, str]:
    """What a program of the user's needs to be built with the pinned headers, and to run on the pinned lavapipe."""
    libraries = _pinned(_LOADER).parent
    return {
        "VULKAN_SDK": str(libraries.parent),
        _LIBRARY_PATH: os.pathsep.join(filter(None, [str(libraries), os.environ.get(_LIBRARY_PATH)])),
        "VK_LAYER_PATH": str(libraries if os.name == "nt" else libraries.parent / "share/vulkan/explicit_layer.d"),
        **lavapipe_environment(),
    }


def validation_environment(folder: Path) -> dict[str, str]:
    """Makes a loader find the pinned layer, and has the layer check barriers against what shaders read and write.

    The layer's own manifest names its library without a path, which only the loader beside it can follow. This
    writes one with the path into `folder`.
    """
    manifest = json.loads(_pinned("VkLayer_khronos_validation.json").read_bytes())
    manifest["layer"]["library_path"] = str(_pinned(_LAYER))
    (folder / "validation.json").write_text(json.dumps(manifest), encoding="utf-8")
    return {
        "VK_LAYER_PATH": str(folder),
        "VK_KHRONOS_VALIDATION_VALIDATE_SYNC": "true",
        "VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC": "true",
    }


def _pinned(pattern: str) -> Path:
    prefix = toolchain.install("lavapipe")
    for folder in ("lib", "share/vulkan/*", "Library/bin", "Library/share/vulkan/*"):
        for path in prefix.glob(f"{folder}/{pattern}"):
            return path
    raise DeviceError(f"{prefix} has no {pattern}; delete that folder to have it installed again")
