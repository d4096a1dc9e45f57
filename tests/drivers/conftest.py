"""These tests unpack other drivers and translators from Debian's packages."""

import json
import runpy
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"


@pytest.fixture(scope="session")
def unpack():
    return runpy.run_path(str(SCRIPTS / "debian_packages.py"))["unpack"]


def only_driver(library, folder, **more):
    manifest = {"file_format_version": "1.0.0", "ICD": {"library_path": str(library), "api_version": "1.3.0"}}
    (folder / "driver.json").write_text(json.dumps(manifest), encoding="utf-8")
    return {"VK_DRIVER_FILES": folder / "driver.json", "VK_ICD_FILENAMES": folder / "driver.json", **more}


@pytest.fixture(scope="session")
def radv(unpack, tmp_path_factory):
    """The environment in which Mesa's AMD driver is the only one."""
    (library,) = unpack("mesa-vulkan-drivers").glob("usr/lib/*/libvulkan_radeon.so")
    return only_driver(library, tmp_path_factory.mktemp("radv"), LD_LIBRARY_PATH=library.parent)


@pytest.fixture(scope="session")
def swiftshader(unpack, tmp_path_factory):
    library = unpack("chromium-common", dependencies=False) / "usr/lib/chromium/libvk_swiftshader.so"
    return only_driver(library, tmp_path_factory.mktemp("swiftshader"))
