"""Changes several files of a folder as one step, which is undone if any part of it fails."""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Self

from vkgen.errors import Location, fault
from vkgen.project.inputs import display


class Swap:
    """Names are relative to `folder`. New and old files wait in `scratch`, which is on the same file system."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self._folder, self._scratch = folder, scratch
        self._undo: list[Callable[[], object]] = []
        self._count = 0
        self._at_work = folder  # the folder that an error is about

    def __enter__(self) -> Self:
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch.mkdir()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: TracebackType | None) -> None:
        try:
            while error and self._undo:
                # Ctrl-C can come between the note of a step and the step.
                with contextlib.suppress(FileNotFoundError):
                    self._undo.pop()()
        finally:
            shutil.rmtree(self._scratch, ignore_errors=True)
        if isinstance(error, OSError):
            message = f"cannot write in this folder: {error.strerror or error}"
            raise fault(message, Location(display(self._at_work)), f"{display(self._folder)} is as it was") from None

    def stage(self, pieces: Iterable[bytes | bytearray]) -> str:
        path = self._free_path()
        with open(path, "wb") as file:
            file.writelines(pieces)
        return path

    def take_out(self, name: str) -> str:
        """Gives where the file now waits. One that does not exist is passed over."""
        aside = self._free_path()
        with contextlib.suppress(FileNotFoundError):
            self._rename(f"{self._folder}/{name}", aside, name)
        return aside

    def put_in(self, staged: str, name: str) -> None:
        self._rename(staged, f"{self._folder}/{name}", name)

    def replace(self, staged: str, name: str) -> None:
        """For a small file that even a kill must not leave absent."""
        path = self._folder / name
        self._at_work = path.parent
        if path.is_file() and not path.is_symlink():
            self._undo.append(partial(os.replace, self.stage([path.read_bytes()]), path))
        else:
            self._undo.append(path.unlink)
        os.replace(staged, path)

    def make_folder(self, name: str) -> None:
        if not (path := self._folder / name).is_dir():
            self.make_folder(name.rpartition("/")[0])
            self._at_work = path.parent
            path.mkdir()
            self._undo.append(path.rmdir)

    def remove_if_empty(self, name: str) -> None:
        with contextlib.suppress(OSError):
            (self._folder / name).rmdir()
            self._undo.append((self._folder / name).mkdir)

    def _rename(self, source: str, target: str, name: str) -> None:
        self._undo.append(partial(os.rename, target, source))
        try:
            os.rename(source, target)
        except OSError:
            self._undo.pop()
            self._at_work = (self._folder / name).parent
            raise

    def _free_path(self) -> str:
        self._count += 1
        return f"{self._scratch}/{self._count}"
