"""These tests unpack other drivers and translators from Debian's packages."""

import runpy
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"


@pytest.fixture(scope="session")
def unpack():
    return runpy.run_path(str(SCRIPTS / "debian_packages.py"))["unpack"]
