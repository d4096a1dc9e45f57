"""Unpacks Debian packages into vkgen's toolchain folder, with no root and no change to the system.

It asks the mirror that this machine's apt uses. The tests and the other scripts get their drivers from here.
Usage: python scripts/debian_packages.py PACKAGE...   # prints the folder
"""

import hashlib
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock

from vkgen.project.folders import toolchain_folder


def unpack(*packages: str, foreign: str = "", suite: str = "", dependencies: bool = True) -> Path:
    """The root of the packages' files, with those of their dependencies that this machine lacks.

    With `foreign`, a Debian architecture, and `suite`, a release, it is a whole system for an emulator.
    """
    if not shutil.which("apt-get"):
        raise RuntimeError(f"only Debian's apt can fetch {', '.join(packages)}")
    identity = hashlib.sha256(repr((packages, foreign, suite, dependencies)).encode()).hexdigest()[:12]
    root = toolchain_folder() / f"{packages[0]}-{identity}"
    root.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{root}.lock"):
        if not root.is_dir():
            with tempfile.TemporaryDirectory(dir=root.parent) as folder:
                work = Path(folder)
                for archive in _download(work, packages, foreign, suite, dependencies):
                    _run("dpkg-deb", "--extract", archive, work / "root")
                (work / "root").mkdir(exist_ok=True)
                (work / "root").rename(root)
    return root


def _download(work: Path, packages: tuple[str, ...], foreign: str, suite: str, dependencies: bool) -> list[Path]:
    for folder in ("lists/partial", "archives/partial"):
        (work / folder).mkdir(parents=True)
    options = {"Dir::State::lists": work / "lists", "Dir::Cache": work, "Debug::NoLocking": "true"}
    if foreign:
        (work / "status").touch()
        options |= {"APT::Architecture": foreign, "APT::Architectures": foreign, "Dir::State::status": work / "status"}
    if suite:
        keyring = "[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
        (work / "sources.list").write_text(f"deb {keyring} {_mirror()} {suite} main\n", encoding="utf-8")
        options |= {"Dir::Etc::sourcelist": work / "sources.list", "Dir::Etc::sourceparts": "-"}
    apt = ["apt-get", "--quiet", "--yes", *(f"--option={name}={value}" for name, value in options.items())]
    _run(*apt, "update", check=False)  # it fails for any source that is down; a missing package fails below
    if dependencies:
        _run(*apt, "install", "--reinstall", "--download-only", "--no-install-recommends", *packages)
    else:
        _run(*apt, "download", *packages, cwd=work / "archives")
    return sorted((work / "archives").glob("*.deb"))


def _mirror() -> str:
    """That of the first source for this machine's own release."""
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    return _run("apt-get", "indextargets", "--no-release-info", "--format=$(REPO_URI)", f"Release: {release}").split()[
        0
    ]


def _run(*command: str | Path, check: bool = True, cwd: Path | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if check and done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout


if __name__ == "__main__":
    print(unpack(*sys.argv[1:]) if sys.argv[1:] else __doc__)
