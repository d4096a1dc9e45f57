"""Where vkgen keeps things outside a project."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the standard library inside the package; a checkout is itself that project.
LIBRARY = PACKAGE / "library" if (PACKAGE / "library").is_dir() else PACKAGE.parent


def cache_folder() -> Path:
    return _user_folder("VKGEN_CACHE_DIR", "cache")


def toolchain_folder() -> Path:
    return _user_folder("VKGEN_TOOLCHAIN_DIR", "toolchain")


def _user_folder(variable: str, name: str) -> Path:
    if chosen := os.environ.get(variable):
        return Path(os.path.expanduser(chosen)).absolute()
    if os.path.expanduser("~") in ("~", "/") and not os.environ.get("XDG_CACHE_HOME"):  # as under `docker run -u`
        return _private_temporary_folder(variable) / name
    import platformdirs

    return platformdirs.user_cache_path("vkgen", appauthor=False) / name


def _private_temporary_folder(variable: str) -> Path:
    import stat
    import tempfile

    from vkgen.errors import fault

    if not hasattr(os, "getuid"):  # on Windows each user has a temporary folder
        return Path(tempfile.gettempdir(), "vkgen")
    folder = Path(tempfile.gettempdir(), f"vkgen-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or stat.S_ISLNK(status.st_mode) or status.st_mode & 0o077:  # code runs from there
        raise fault(f"there is no home folder, and {folder} is not yours alone; set {variable} or HOME")
    return folder
