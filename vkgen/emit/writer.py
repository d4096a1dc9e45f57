"""The one writer of an output folder. It touches no file that vkgen did not write, and follows no link."""

import contextlib
import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from filelock import FileLock

from vkgen.caching.store import FileState, are_untouched, file_state, lasting_state
from vkgen.emit.swap import Swap
from vkgen.errors import Location, fault
from vkgen.project.inputs import display
from vkgen.render.banner import has_banner

WORK_FOLDER = ".vkgen"  # the lock, staged files, and the ledger of what was written
_MANIFEST = "manifest.json"  # a depfile's target, so CMake and Makefiles touch it after each run
_MARK_FILES = (".gitignore", ".gitattributes")
_LEDGER = f"{WORK_FOLDER}/ledger"
_WITH_BANNERS = ("glsl/", "c/")
_BACKUP_SUFFIXES = ("~", ".orig", ".bak")
_CHUNK_BYTES = 1 << 18

# What is too large to hold all at once is a function that makes it, or a list of pieces.
Content = bytes | bytearray | Callable[[], bytes] | list["Content"]
Files = Mapping[str, Content]  # by their paths in the folder


def pieces_of(content: Content) -> Iterator[bytes | bytearray]:
    if isinstance(content, list):
        for piece in content:
            yield from pieces_of(piece)
    else:
        yield content() if callable(content) else content


def bytes_of(content: Content) -> bytes:
    return b"".join(pieces_of(content))


class Changes(NamedTuple):
    added: list[str]
    changed: list[str]
    orphans: list[str]  # written by an earlier build
    strays: list[str]  # they look generated, but no record says so; they stay


class Written(NamedTuple):
    changes: Changes
    states: dict[str, FileState]  # of every file and folder, as it was left


@dataclass(frozen=True)
class OutputFolder:
    path: Path
    index: str = _MANIFEST  # the file that describes the others
    folders: tuple[str, ...] = ("glsl", "spirv", "c", "checks", "custom")  # with none, its files lie among others'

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

    def compare(self, files: Files, kept: Set[str] = frozenset()) -> Changes:
        """What writing these files would do, beside those that are `kept` as they are. Changes nothing."""
        ledger = self._ledger()
        present = dict(self._entries(self._tops({*files, *ledger})))
        for name in files:
            self._check_room(name, present)
        others = sorted(
            name for name in present.keys() - files.keys() - kept if present[name].is_file(follow_symlinks=False)
        )
        orphans = self._written_before(others, ledger)
        return Changes(
            [name for name in files if name not in present],
            [
                name
                for name, content in files.items()
                if name in present
                and not (present[name].is_file(follow_symlinks=False) and _holds(present[name], content))
            ],
            orphans,
            [name for name in sorted({*others}.difference(orphans)) if self._looks_generated(name)],
        )

    def write(self, files: Files, records: Mapping[str, bytes] = MappingProxyType({})) -> Written:
        """A failure changes nothing. A kill may leave no index, but never a wrong one.

        `records` are files for the work folder that, like the index, speak of a finished build.
        """
        with self._lock():
            return self._write(files, records, kept=frozenset())

    def _write(self, files: Files, records: Mapping[str, bytes], kept: Set[str]) -> Written:
        changes, names = self.compare(files, kept), {*files, *kept}
        has_records = all(self._start_of(name, -1) == content for name, content in records.items())
        if changes.added or changes.changed or changes.orphans or not has_records or self._ledger() != names:
            # The first ledger lets the next build finish what a kill cuts short.
            self._apply(files, records, changes, [_ledger_text(each) for each in ({*names, *changes.orphans}, names)])
        entries = self._entries(self._tops(names))
        watched = [name for name, _ in entries if name in names or name.partition("/")[0] in self.folders]
        return Written(changes, self._states([*watched, _LEDGER, *records]))

    def _states(self, names: Iterable[str]) -> dict[str, FileState]:
        return {name: (lasting_state if name == _MANIFEST else file_state)(f"{self.path}/{name}") for name in names}

    @contextlib.contextmanager
    def holding(self, states: Mapping[str, FileState]) -> Iterator[bool]:
        """Locks a folder that was just found in these states, and gives whether no other build has come between."""
        with self._lock():
            yield are_untouched(self.path, {name: states[name] for name in (self.index, _LEDGER)})

    def update(
        self,
        files: Files,
        states: Mapping[str, FileState],
        records: Mapping[str, bytes] = MappingProxyType({}),
        removed: Set[str] = frozenset(),
        differing: Set[str] = frozenset(),
    ) -> Written:
        """Changes some files of a folder that one is `holding`. Reads no other, nor those known to be `differing`."""
        if removed or not files.keys() <= states.keys():
            return self._write(files, records, kept=self._ledger() - removed)
        changed = [name for name in files if name in differing or not _holds(f"{self.path}/{name}", files[name])]
        changes = Changes([], changed, [], [])
        self._apply(files, records, changes, ledgers=[self._start_of(_LEDGER, -1)])
        touched = {*changed, self.index, _LEDGER, *records} | ({*map(posixpath.dirname, changed)} & states.keys())
        return Written(changes, {**states} | self._states(touched))

    @contextlib.contextmanager
    def _lock(self) -> Iterator[None]:
        work = self.path / WORK_FOLDER
        self._refuse_links(WORK_FOLDER, f"{WORK_FOLDER}/lock", f"{WORK_FOLDER}/staged", *self.folders)
        work.mkdir(parents=True, exist_ok=True)
        with FileLock(work / "lock"):
            yield

    def _apply(self, files: Files, records: Mapping[str, bytes], changes: Changes, ledgers: list[bytes]) -> None:
        with Swap(self.path, self.path / WORK_FOLDER / "staged") as swap:
            self._swap(files, records, changes, swap, ledgers)

    def _swap(
        self, files: Files, records: Mapping[str, bytes], changes: Changes, swap: Swap, ledgers: list[bytes]
    ) -> None:
        """The last ledger goes in after the files, and any other before them."""
        staged = {name: swap.stage(pieces_of(files[name])) for name in (*changes.added, *changes.changed)}
        staged_records = {name: swap.stage([content]) for name, content in records.items()}
        *early_ledgers, last_ledger = [swap.stage([text]) for text in ledgers]
        for name in records:
            swap.take_out(name)
        for ledger in early_ledgers:
            swap.replace(ledger, _LEDGER)
        index = staged.pop(self.index, None), swap.take_out(self.index)  # if unchanged it returns, with its time

        # Orphans go first: where the file system ignores case, one may stand for a new file.
        for name in changes.orphans:
            swap.take_out(name)
        for folder in sorted({str(each) for name in changes.orphans for each in Path(name).parents[:-1]}, reverse=True):
            swap.remove_if_empty(folder)
        for folder in sorted({posixpath.dirname(name) for name in staged}):
            swap.make_folder(folder)
        changed = set(changes.changed)
        for name, path in staged.items():
            if name in changed:
                swap.take_out(name)
            swap.put_in(path, name)

        swap.replace(last_ledger, _LEDGER)
        swap.put_in(index[0] or index[1], self.index)
        for name, path in staged_records.items():
            swap.put_in(path, name)

    def _written_before(self, names: list[str], ledger: set[str]) -> list[str]:
        if not self.folders:
            # The ledger is written after the files that it names: a newer one is someone else's.
            return [
                name
                for name in names
                if name in ledger and _last_change(self.path / name) <= _last_change(self.path / _LEDGER)
            ]
        # Git brings files that the ledger does not know, and with them their index. It need not be valid JSON, as
        # after a merge. A file that has lost its banner may hold someone's work.
        is_needed = any("/" in name and name not in ledger for name in names)
        indexed = set(re.findall(rb'"([^"\n]+/[^"\n]+)"', self._start_of(self.index, -1))) if is_needed else set()
        return [
            name
            for name in names
            if name in ledger
            or (_as_indexed(name) in indexed and (not name.startswith(_WITH_BANNERS) or self._has_banner(name)))
        ]

    def _looks_generated(self, name: str) -> bool:
        if not self.folders or not name.startswith(_WITH_BANNERS) or name.endswith(_BACKUP_SUFFIXES):
            return False
        start = self._start_of(name, 200)
        return has_banner(start) or start.startswith(b"<<<<<<< ")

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
        return has_banner(self._start_of(name, 200))

    def _ledger(self) -> set[str]:
        names = self._start_of(_LEDGER, -1).decode(errors="replace").split("\0")
        # With folders of its own, vkgen has no orphans beside them, whatever the ledger says.
        return {name for name in names if "/" in name or not self.folders or name in (self.index, *_MARK_FILES)}


def _as_indexed(name: str) -> bytes:
    """A family's git-ignored C goes by the name of its table."""
    return re.sub(rb"_spirv_[0-9]+\.c$", b"_variants.c", os.fsencode(name))


def _last_change(path: os.PathLike[str]) -> int:
    status = os.lstat(path)
    return max(status.st_mtime_ns, status.st_ctime_ns)


def _ledger_text(names: set[str]) -> bytes:
    return "\0".join(sorted(names)).encode(errors="replace")


def _holds(path: str | os.PathLike[str], content: Content) -> bool:
    """Piece by piece, so that a large file is never held twice."""
    with open(path, "rb") as file:
        for piece in pieces_of(content):
            for at in range(0, len(piece), _CHUNK_BYTES):
                if file.read(len(chunk := piece[at : at + _CHUNK_BYTES])) != chunk:
                    return False
        return not file.read(1)
