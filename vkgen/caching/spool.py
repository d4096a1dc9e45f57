"""Keeps a build's GLSL and SPIR-V in a temporary file, so that its memory does not grow with them."""

import hashlib
import os
import tempfile
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

_MOST_BYTES_IN_MEMORY = 1 << 20


@dataclass(frozen=True, slots=True)
class Blob:
    """Bytes that are read when they are needed. Blobs with the same bytes are equal."""

    sha256: str
    size: int
    _fetch: Callable[[int, int], bytes] = field(compare=False, repr=False)  # takes the offset and the size
    _offset: int = field(default=0, compare=False, repr=False)

    def __len__(self) -> int:
        return self.size

    def read(self) -> bytes:
        return self._fetch(self._offset, self.size)


def read_part(path: str | os.PathLike[str], offset: int, size: int) -> bytes:
    with open(path, "rb") as file:
        file.seek(offset)
        return file.read(size)


def file_blob(path: str, sha256: str, size: int) -> Blob:
    return Blob(sha256, size, partial(read_part, path))


class Spool:
    """It lasts as long as any of its blobs."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY, prefix="vkgen-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def keep(self, content: bytes) -> Blob:
        offset = self._file.seek(0, os.SEEK_END)
        self._file.write(content)
        return Blob(hashlib.sha256(content).hexdigest(), len(content), self, offset)

    def __call__(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)
