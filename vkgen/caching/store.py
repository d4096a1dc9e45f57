"""A content-addressed store that is safe to share, copy together, damage or delete."""

import contextlib
import functools
import hashlib
import importlib.util
import io
import os
import pickle
import stat
import time
import zlib
from collections.abc import Mapping
from typing import Any

SUFFIX = ".vkgen"  # tells an entry from other programs' files, since the folder may be anywhere
_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_CHECKSUM_BYTES = 4
_TOUCH_AFTER_SECONDS = 3600
_WITH_DIGEST = b"="

FileState = bytes  # a build holds tens of thousands, and as tuples they take three times the memory


def make_key(*parts: str | bytes) -> str:
    digest = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else part.encode(errors="surrogatepass")
        digest.update(b"%d:" % len(data))
        digest.update(data)
    return digest.hexdigest()


@functools.cache
def code_key(*subpackages: str) -> str:
    """Stands for these subpackages or files of vkgen (or all of it), so that an upgrade cannot serve old results."""
    contents = []
    for subpackage in subpackages or [""]:
        top = os.path.join(_PACKAGE, subpackage)
        for folder, folders, files in [("", [], [top])] if os.path.isfile(top) else os.walk(top):
            folders[:] = sorted(set(folders) - {"__pycache__", "library"})
            for name in sorted(files):
                with open(os.path.join(folder, name), "rb") as file:
                    contents.append(file.read())
    if not subpackages:  # what is read and rendered also depends on these, whose first file holds their version
        for spec in map(importlib.util.find_spec, ("jinja2", "yaml")):
            assert spec and spec.origin
            with open(spec.origin, "rb") as file:
                contents.append(file.read())
    return make_key(*contents)


def file_state(path: str | os.PathLike[str]) -> FileState:
    """Changes whenever the file does: no program can set the change time."""
    status = os.lstat(path)
    change = status.st_ctime_ns
    if os.name == "nt" and stat.S_ISREG(status.st_mode):  # there that is when it was created, so its contents must tell
        with open(path, "rb") as file:
            change = zlib.crc32(file.read())
    return b"%x %x %x %x" % (status.st_size, status.st_mtime_ns, change, status.st_ino)


def lasting_state(path: str) -> FileState:
    """For a file that other programs give a new time: it holds for as long as the contents do."""
    return file_state(path) + _WITH_DIGEST + _digest(path)


def _digest(path: str) -> bytes:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _has_state(path: str, state: FileState) -> bool:
    status, _, digest = state.partition(_WITH_DIGEST)
    return file_state(path) == status or (bool(digest) and not os.path.islink(path) and _digest(path) == digest)


def are_untouched(folder: str | os.PathLike[str], states: Mapping[str, FileState]) -> bool:
    start = os.path.join(folder, "")
    try:
        return all(_has_state(start + name, state) for name, state in states.items())
    except OSError:
        return False


def _checksum(key: str, value: bytes | memoryview) -> bytes:
    return zlib.crc32(value, zlib.crc32(key.encode())).to_bytes(_CHECKSUM_BYTES, "little")


class _ValueReader(pickle.Unpickler):
    """Makes plain data and vkgen's named tuples alone, so that no entry can run code."""

    def find_class(self, module: str, name: str) -> type:
        found = super().find_class(module, name) if module.startswith("vkgen.") and name.isidentifier() else None
        if not (isinstance(found, type) and issubclass(found, tuple)):
            raise pickle.UnpicklingError(f"{module}.{name} is not a named tuple of vkgen's")
        return found


def as_bytes(value: object) -> bytes:
    """For plain data and named tuples, nested in any way. What was shared stays shared."""
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def from_bytes(data: bytes) -> Any:
    return _ValueReader(io.BytesIO(data)).load()


class Cache:
    """One file per entry, with a checksum. An entry that is damaged, or could not be written, is a miss."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = os.fspath(folder)

    def _path(self, key: str) -> str:
        return f"{self.folder}{os.sep}{key[:2]}{os.sep}{key[2:]}{SUFFIX}"

    def get(self, key: str) -> bytes | None:
        try:
            with open(self._path(key), "rb", buffering=0) as file:
                entry = file.readall()
                age = time.time() - os.fstat(file.fileno()).st_mtime
        except OSError:
            return None
        value = entry[_CHECKSUM_BYTES:]
        if entry[:_CHECKSUM_BYTES] != _checksum(key, value):
            return None
        if age > _TOUCH_AFTER_SECONDS:  # the time of last use decides what is pruned
            with contextlib.suppress(OSError):
                os.utime(self._path(key))
        return value

    def put(self, key: str, value: bytes) -> None:
        path = self._path(key)
        aside = f"{path}.{os.urandom(6).hex()}"
        try:
            if not os.path.isdir(folder := os.path.dirname(path)):
                os.makedirs(folder, exist_ok=True)
            with open(aside, "wb") as file:
                file.write(_checksum(key, value) + value)
            os.replace(aside, path)
        except OSError:
            with contextlib.suppress(OSError):
                os.unlink(aside)

    def load(self, key: str) -> Any:
        """What `save` was given, or None. The key must stand for the code of the value's classes too."""
        entry = self.get(key)
        return None if entry is None else from_bytes(entry)

    def save(self, key: str, value: object) -> None:
        self.put(key, as_bytes(value))

    def keep(self, value: object) -> str:
        """Saves a value under a key that follows from it, and gives the key."""
        entry = as_bytes(value)
        self.put(key := make_key("kept", code_key(), entry), entry)
        return key
