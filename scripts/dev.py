"""Sets up `.venv` for this checkout where it has to, then builds the library or runs the tests.

Usage: python3 scripts/dev.py build|test|setup [ARGUMENTS FOR vkgen build OR pytest]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
# What each task installs, and what it then runs.
TASKS = {
    "build": (".", ["vkgen", "build"]),
    "test": (".[dev]", ["pytest", "-n", "auto", "--dist", "worksteal"]),
    "setup": (".[dev]", ["vkgen", "toolchain", "--fetch"]),
}


def install(requirement: str) -> None:
    wanted = requirement.encode() + (ROOT / "pyproject.toml").read_bytes()
    installed = VENV / f"installed-{hashlib.sha256(wanted).hexdigest()[:16]}"
    if not installed.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        subprocess.run(
            [PROGRAMS / "python", "-m", "pip", "install", "--quiet", "-e", requirement], cwd=ROOT, check=True
        )
        installed.touch()


def main(task: str = "", *arguments: str) -> int:
    if task not in TASKS:
        sys.exit(__doc__)
    requirement, (program, *options) = TASKS[task]
    install(requirement)
    environment = os.environ | {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"}
    return subprocess.run([PROGRAMS / program, *options, *arguments], cwd=ROOT, env=environment).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
