"""These tests unpack other drivers and translators from Debian's packages."""

import json
import runpy
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"


@pytest.fixture(scope="session")
def unpack():
    return runpy.run_path(str(SCRIPTS / "debian_packages.py"))["unpack"]


def only_driver(manifest):
    return {"VK_DRIVER_FILES": manifest, "VK_ICD_FILENAMES": manifest}


@pytest.fixture(scope="session")
def radv(unpack, tmp_path_factory):
    """The environment in which Mesa's AMD driver is the only one. Its own manifest names a path in /usr."""
    (library,) = unpack("mesa-vulkan-drivers").glob("usr/lib/*/libvulkan_radeon.so")
    manifest = tmp_path_factory.mktemp("radv") / "radv.json"
    driver = {"library_path": str(library), "api_version": "1.3.0"}
    manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": driver}), encoding="utf-8")
    return only_driver(manifest) | {"LD_LIBRARY_PATH": library.parent}


@pytest.fixture(scope="session")
def swiftshader(unpack):
    return only_driver(unpack("chromium-common", dependencies=False) / "usr/lib/chromium/vk_swiftshader_icd.json")
