"""The one writer of an output folder. It touches no file that vkgen did not write, and follows no link."""

import contextlib
import os
import posixpath
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from vkgen.caching.store import file_state
from vkgen.errors import Location, fault
from vkgen.project.inputs import display
from vkgen.render.banner import has_banner

WORK_FOLDER = ".vkgen"  # the lock, staged files, and the ledger of what was written
_MARK_FILES = (".gitignore", ".gitattributes")
_REPLACING_THREADS = 8
_CHUNK_BYTES = 1 << 18

Content = bytes | bytearray | Callable[[], bytes]  # a function, for what is too large to hold all at once
Files = Mapping[str, Content]  # by their paths in the folder


def bytes_of(content: Content) -> bytes | bytearray:
    return content() if callable(content) else content


class Changes(NamedTuple):
    added: list[str]
    changed: list[str]
    orphans: list[str]


class Written(NamedTuple):
    changes: Changes
    states: dict[str, tuple[int, ...]]  # of every file and folder, as it was left


@dataclass(frozen=True)
class OutputFolder:
    path: Path
    index: str = "manifest.json"  # the file that describes the others
    folders: tuple[str, ...] = ("glsl", "spirv", "c")  # with none, vkgen's files lie among those of others

    def check_is_ours(self) -> None:
        """Refuses a folder without vkgen's mark that already has one of the names that vkgen would own."""
        if os.path.lexists(self.path) and not self.path.is_dir():
            raise fault("the output folder is not a folder", Location(display(self.path)))
        if (self.path / WORK_FOLDER).is_dir() or any(self._has_banner(name) for name in _MARK_FILES):
            return
        if taken := [name for name in (self.index, *self.folders, *_MARK_FILES) if self._is_taken(name)]:
            raise fault(
                f"this folder has {', '.join(taken)}, which vkgen did not write; choose another with --out",
                Location(display(self.path)),
            )

    def _is_taken(self, name: str) -> bool:
        """An empty folder is free: Ninja makes those of a command's outputs before it runs the command."""
        path = self.path / name
        if name in self.folders and path.is_dir() and not path.is_symlink():
            return any(path.iterdir())
        return os.path.lexists(path)

    def compare(self, files: Files) -> Changes:
        """What writing these files would do. Changes nothing."""
        ledger = self._ledger()
        present = dict(self._entries(self._tops({*files, *ledger})))
        for name in files:
            self._check_room(name, present)
        return Changes(
            [name for name in files if name not in present],
            [
                name
                for name, content in files.items()
                if name in present and not _holds(present[name], bytes_of(content))
            ],
            sorted(
                name
                for name, entry in present.items()
                if name not in files and entry.is_file(follow_symlinks=False) and self._is_own(name, entry, ledger)
            ),
        )

    def write(self, files: Files, records: Mapping[str, bytes] | None = None) -> Written:
        """Stages first and writes the index last: a kill may leave no index, but never a wrong one.

        `records` are files for the work folder, which speak of a finished build.
        """
        from filelock import FileLock

        work = self.path / WORK_FOLDER
        self._refuse_links(WORK_FOLDER, f"{WORK_FOLDER}/lock", f"{WORK_FOLDER}/staged", *self.folders)
        work.mkdir(parents=True, exist_ok=True)
        with FileLock(work / "lock"):
            shutil.rmtree(work / "staged", ignore_errors=True)
            changes = self.compare(files)
            if any(changes) or self._ledger() != files.keys():
                for name in records or ():
                    (self.path / name).unlink(missing_ok=True)
                try:
                    self._apply(files, changes, work / "staged")
                finally:
                    shutil.rmtree(work / "staged", ignore_errors=True)
            for name, content in (records or {}).items():
                if self._start_of(name, -1) != content:
                    (self.path / name).unlink(missing_ok=True)
                    (self.path / name).write_bytes(content)
            entries = self._entries(self._tops(files))
            names = [name for name, _ in entries if name in files or name.partition("/")[0] in self.folders]
            return Written(changes, {name: file_state(f"{self.path}/{name}") for name in (*names, *(records or ()))})

    def _apply(self, files: Files, changes: Changes, staged: Path) -> None:
        names = [name for name in (*changes.added, *changes.changed) if name != self.index]
        index_is_new = self.index in changes.added or self.index in changes.changed
        ledger = f"{WORK_FOLDER}/ledger"
        moves: list[tuple[str, Content]] = [
            (ledger, _ledger_text({*files, *changes.orphans})),  # the next build finishes what a kill cuts short
            *((name, files[name]) for name in names),
            (ledger, _ledger_text(set(files))),
        ]
        staged.mkdir()
        for number, (_, content) in enumerate(moves):
            with open(f"{staged}/{number}", "wb") as file:
                file.write(bytes_of(content))
        index, staged_index = self.path / self.index, staged / "index"
        if index_is_new:
            staged_index.write_bytes(bytes_of(files[self.index]))
            index.unlink(missing_ok=True)
        else:
            index.replace(staged_index)  # it returns as it was, with its time
        os.replace(f"{staged}/0", self.path / ledger)
        # Orphans go first: where the file system ignores case, one may stand for a new file.
        self._remove(changes.orphans)
        for folder in {posixpath.dirname(name) for name in names}:
            (self.path / folder).mkdir(parents=True, exist_ok=True)

        def move_in(number: int) -> None:
            os.replace(f"{staged}/{number}", f"{self.path}/{moves[number][0]}")

        # Replacing a file can wait milliseconds for the disk to free the old one. Adding one does not.
        first_changed, last = 1 + len({*changes.added} - {self.index}), len(moves) - 1
        for number in range(1, first_changed):
            move_in(number)
        with ThreadPoolExecutor(_REPLACING_THREADS) as threads:
            list(threads.map(move_in, range(first_changed, last)))
        move_in(last)
        staged_index.replace(index)

    def _remove(self, orphans: list[str]) -> None:
        for name in orphans:
            (self.path / name).unlink()
        folders = {str(parent) for name in orphans for parent in Path(name).parents[:-1]}
        for folder in sorted(folders, reverse=True):
            with contextlib.suppress(OSError):  # it is not empty
                (self.path / folder).rmdir()

    def _is_own(self, name: str, entry: os.DirEntry[str], ledger: set[str]) -> bool:
        if self.folders:
            return name in ledger or ("/" in name and self._has_banner(name))
        # The ledger is written after the files that it names: a newer one is someone else's.
        return name in ledger and _last_change(entry) <= _last_change(self.path / WORK_FOLDER / "ledger")

    def _tops(self, names: Iterable[str]) -> Collection[str]:
        """The folders at the top that vkgen's files may lie under."""
        return self.folders or {name.partition("/")[0] for name in names if "/" in name}

    def _entries(self, tops: Collection[str], folder: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
        """What lies at the top, and all that lies under these folders."""
        with contextlib.suppress(FileNotFoundError), os.scandir(self.path / folder) as entries:
            for entry in entries:
                name = folder + entry.name
                yield name, entry
                if entry.is_dir(follow_symlinks=False) and (folder or name in tops):
                    yield from self._entries(tops, f"{name}/")

    def _check_room(self, name: str, present: Mapping[str, os.DirEntry[str]]) -> None:
        if name in present:
            if present[name].is_dir(follow_symlinks=False):
                raise fault("a folder stands where vkgen writes a file; move it", Location(display(self.path / name)))
            return
        while name := name.rpartition("/")[0]:
            if name in present and not present[name].is_dir(follow_symlinks=False):
                self._refuse_links(name)
                raise fault("a file stands where vkgen needs a folder; move it", Location(display(self.path / name)))

    def _refuse_links(self, *names: str) -> None:
        for name in names:
            if (self.path / name).is_symlink():
                raise fault("vkgen does not write through a link; remove it", Location(display(self.path / name)))

    def _start_of(self, name: str, size: int) -> bytes:
        path = self.path / name
        if path.is_symlink() or not path.is_file():
            return b""
        with path.open("rb") as file:
            return file.read(size)

    def _has_banner(self, name: str) -> bool:
        # An editor's backup of a generated file is the user's.
        return not name.endswith(("~", ".orig", ".bak")) and has_banner(self._start_of(name, 200))

    def _ledger(self) -> set[str]:
        names = self._start_of(f"{WORK_FOLDER}/ledger", -1).decode(errors="replace").split("\0")
        # With folders of its own, vkgen has no orphans beside them, whatever the ledger says.
        return {name for name in names if "/" in name or not self.folders or name in (self.index, *_MARK_FILES)}


def _last_change(path: os.PathLike[str]) -> int:
    status = os.lstat(path)
    return max(status.st_mtime_ns, status.st_ctime_ns)


def _ledger_text(names: set[str]) -> bytes:
    return "\0".join(sorted(names)).encode(errors="replace")


def _holds(entry: os.DirEntry[str], content: bytes | bytearray) -> bool:
    if not entry.is_file(follow_symlinks=False):
        return False
    with open(entry, "rb", buffering=0) as file:
        # Piece by piece, so that a large file is never held twice. The last read looks past the end.
        starts = range(0, len(content) + 1, _CHUNK_BYTES)
        return all(
            file.read(min(_CHUNK_BYTES, len(content) + 1 - at)) == content[at : at + _CHUNK_BYTES] for at in starts
        )
