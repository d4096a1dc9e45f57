"""The pinned conda-forge builds that vkgen installs into the user's cache on first use."""

import hashlib
import json
import os
import platform
import sys
from pathlib import Path

from vkgen.errors import fault
from vkgen.project.folders import toolchain_folder

BUNDLES = {
    "compiler": {"shaderc": "2026.3", "glslang": "16.6.0", "spirv-tools": "2026.4"},
    "lavapipe": {
        "mesa-lavapipe": "26.2.3",
        "libvulkan-loader": "1.4.341.0",
        "libvulkan-headers": "1.4.341.0",
        "vulkan-validation-layers": "1.4.341.0",
    },
}
if sys.platform == "linux" and platform.machine() != "x86_64":  # conda-forge has no build of it there
    del BUNDLES["lavapipe"]["vulkan-validation-layers"]
_WAYS_OUT = {
    "compiler": "pass --compiler PATH (or set VKGEN_COMPILER) to use a libshaderc or glslc of your own",
    "lavapipe": "install a Vulkan driver and loader for this machine",
}
_HERE = Path(__file__).parent


def versions(bundle: str) -> str:
    return ", ".join(f"{name} {version}" for name, version in BUNDLES[bundle].items())


def installed(bundle: str) -> Path | None:
    prefix = _prefix(bundle)
    return prefix if (prefix / "conda-meta").is_dir() else None


def install(bundle: str, repair: bool = False) -> Path:
    """The bundle's conda prefix. It is filled aside and renamed, so it exists whole or not at all.

    With `repair`, each file is checked, and a damaged installation is replaced.
    """

    def usable() -> Path | None:
        prefix = installed(bundle)
        return prefix if prefix and not (repair and _is_damaged(prefix)) else None

    if prefix := usable():
        return prefix
    import shutil

    from filelock import FileLock

    prefix = _prefix(bundle)
    aside = prefix.with_suffix(".partial")
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.with_suffix(".lock")):
        if not usable():
            print(f"Installing {versions(bundle)} from conda-forge into {prefix}", file=sys.stderr, flush=True)
            for leftover in (aside, prefix):
                shutil.rmtree(leftover, ignore_errors=True)
            try:
                _download(bundle, aside, prefix)
            finally:
                shutil.rmtree(aside, ignore_errors=True)
    return prefix


def _is_damaged(prefix: Path) -> bool:
    """By the checksums that conda's records hold."""
    try:
        records = [json.loads(path.read_bytes()) for path in (prefix / "conda-meta").glob("*.json")]
        for entry in (entry for record in records for entry in record["paths_data"]["paths"]):
            if entry["path_type"] == "hardlink":
                digest = hashlib.sha256((prefix / entry["_path"]).read_bytes()).hexdigest()
                if digest != entry.get("sha256_in_prefix", entry.get("sha256", digest)):
                    return True
            elif entry["path_type"] == "softlink" and not os.path.lexists(prefix / entry["_path"]):
                return True
    except (OSError, ValueError, KeyError):
        return True
    return not records


def _download(bundle: str, aside: Path, prefix: Path) -> None:
    import subprocess
    import tempfile

    channel = os.environ.get("VKGEN_CHANNEL") or "conda-forge"
    aside.mkdir()
    # A folder of its own: the download of an install that was killed may still be running.
    work = Path(tempfile.mkdtemp(dir=aside))
    request = {
        "channel": channel,
        "versions": BUNDLES[bundle],
        "pins": _pins(bundle),
        "work": str(work),
        "prefix": str(prefix),
    }
    # -P keeps the script's folder and the project off the import path.
    command = [sys.executable, "-P", str(_HERE / "download.py"), json.dumps(request)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise fault(
            f"could not install the {bundle} from {channel}: {done.stderr.strip() or 'the download was stopped'}",
            None,
            f"set VKGEN_CHANNEL to a mirror of conda-forge, or {_WAYS_OUT[bundle]}",
        )
    (work / "prefix").rename(prefix)


def _pins(bundle: str) -> dict[str, dict[str, str]]:
    """By conda platform, each package's file name and SHA-256. A platform without pins solves for the versions."""
    pins = json.loads((_HERE / "pins.json").read_text(encoding="utf-8"))
    return {subdir: bundles[bundle] for subdir, bundles in pins.items()}


def _prefix(bundle: str) -> Path:
    identity = json.dumps([BUNDLES[bundle], _pins(bundle), sys.platform, platform.machine()])
    return toolchain_folder() / f"{bundle}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"
