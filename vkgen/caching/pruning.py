"""Measures the cache folder and keeps it within its bound. It touches only files that bear vkgen's own names."""

import contextlib
import os
import random
import re
from collections.abc import Iterator
from typing import NamedTuple

from vkgen.caching.store import SUFFIX
from vkgen.errors import fault

BOUND_VARIABLE = "VKGEN_CACHE_SIZE"
_DEFAULT_BOUND = "2G"
_UNITS = ("", "K", "M", "G", "T")
_BLOCK_BYTES = 4096  # what even the smallest file takes on most disks
_SAMPLE_FILES = 1000
_SHARE_KEPT = 0.8  # of the bound, so that the next few builds need not prune again

_ENTRY_FOLDER = re.compile(r"[0-9a-f]{2}")
_ENTRY = re.compile(rf"[0-9a-f]{{62}}{re.escape(SUFFIX)}(\.[0-9a-f]{{12}})?")  # or what a killed writer left


class File(NamedTuple):
    last_used: float
    size: int  # bytes on disk
    path: str


def parse_size(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) *(?:([KMGT])I?)?B?", text.strip().upper())
    if not match:
        raise ValueError(f"'{text}' is not a size, such as 500M or 2G")
    return int(float(match[1]) * 1024 ** _UNITS.index(match[2] or ""))


def spell_size(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, len(_UNITS) - 1)
    return f"{size / 1024**power:.1f} {_UNITS[power]}iB" if power else f"{size} B"


def bound() -> int:
    try:
        return parse_size(os.environ.get(BOUND_VARIABLE) or _DEFAULT_BOUND)
    except ValueError as error:
        raise fault(f"in {BOUND_VARIABLE}: {error}") from None


def files(folder: str) -> list[File]:
    return [file for subfolder in _subfolders(folder) for file in _files_in(subfolder)]


def prune(folder: str, most_bytes: int, unused_since: float = 0) -> list[File]:
    """Removes the files that were used longest ago, and gives them. Builds may run meanwhile."""
    found, removed = sorted(files(folder)), []
    total = sum(file.size for file in found)
    for file in found:
        if total <= most_bytes and file.last_used >= unused_since:
            break
        total -= file.size
        with contextlib.suppress(OSError):  # another process was first, or the cache is read-only
            os.unlink(file.path)
            removed.append(file)
    return removed


def keep_within_bound(folder: str) -> None:
    """Keys spread evenly over the subfolders, so a sample of those tells a large cache's size in milliseconds."""
    subfolders = _subfolders(folder)
    random.shuffle(subfolders)
    sizes: list[int] = []
    fullness = 0.0
    for sampled, subfolder in enumerate(subfolders, 1):
        sizes += (file.size for file in _files_in(subfolder))
        fullness = sum(sizes) * len(subfolders) / sampled / max(bound(), 1)
        if len(sizes) > _SAMPLE_FILES * min(max(fullness, 0.1), 1):  # far from the bound, a rough estimate will do
            break
    if fullness > 1:
        prune(folder, int(bound() * _SHARE_KEPT))


def _subfolders(folder: str) -> list[os.DirEntry[str]]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        return [each for each in entries if _ENTRY_FOLDER.fullmatch(each.name) and each.is_dir(follow_symlinks=False)]
    return []


def _files_in(subfolder: os.DirEntry[str]) -> Iterator[File]:
    with contextlib.suppress(OSError), os.scandir(subfolder) as entries:
        for entry in entries:
            if _ENTRY.fullmatch(entry.name) and entry.is_file(follow_symlinks=False):
                with contextlib.suppress(FileNotFoundError):
                    status = entry.stat()
                    yield File(status.st_mtime, max(-(-status.st_size // _BLOCK_BYTES), 1) * _BLOCK_BYTES, entry.path)
