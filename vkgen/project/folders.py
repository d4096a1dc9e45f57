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
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_cache_path("vkgen", appauthor=False) / name
