import functools
import runpy
from pathlib import Path

SCRIPTS = Path(__file__).parents[2] / "scripts"


@functools.cache
def spirv_cross():
    """Debian's build of the program."""
    unpack = runpy.run_path(str(SCRIPTS / "debian_packages.py"))["unpack"]
    return unpack("spirv-cross", dependencies=False) / "usr/bin/spirv-cross"
