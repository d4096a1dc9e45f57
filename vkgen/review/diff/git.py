"""Reads a project's files as they were at a git revision. Plumbing only: no filter, hook or checkout runs."""

import contextlib
import functools
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from vkgen.errors import Location, fault
from vkgen.project.inputs import MOST_FILE_BYTES, Inputs

_LINK_MODE = "120000"


def _run(*arguments: str, input: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["git", "--literal-pathspecs", *arguments], input=input, capture_output=True)
    except FileNotFoundError:
        raise fault("comparing with a revision needs git, which is not on PATH") from None


def _output(*arguments: str, input: bytes = b"") -> bytes:
    done = _run(*arguments, input=input)
    if done.returncode:
        raise fault(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def find_commit(name: str) -> str | None:
    done = _run("rev-parse", "--verify", "--quiet", "--end-of-options", name)
    if done.returncode > 1:
        cause = done.stderr.decode(errors="replace").strip().split("\n")[0].removeprefix("fatal: ")
        raise fault(f"cannot read '{name}': {cause}", None, "`vkgen diff out` compares with a folder, without git")
    # In two steps, since a name such as ":/text" would take the suffix for its own.
    found = done.stdout.decode().strip()
    return (found and _run("rev-parse", "--verify", "--quiet", f"{found}^{{commit}}").stdout.decode().strip()) or None


def merge_base(first: str, second: str) -> str | None:
    return _run("merge-base", first, second).stdout.decode().strip() or None


class Tree:
    """The files under a folder at a commit, by their paths from that folder."""

    def __init__(self, commit: str, folder: str = ".") -> None:
        self._commit, self._folder = commit, folder

    @functools.cached_property
    def _entries(self) -> dict[str, tuple[str, str]]:
        entries = {}
        prefix = "" if self._folder == "." else f"{self._folder}/"
        for row in os.fsdecode(_output("ls-tree", "-r", "-z", self._commit, "--", prefix or ".")).split("\0")[:-1]:
            facts, _, path = row.partition("\t")
            mode, kind, blob = facts.split()
            if kind == "blob":
                entries[path.removeprefix(prefix)] = mode, blob
        return entries

    def files(self) -> list[str]:
        return [path for path, (mode, _) in self._entries.items() if mode != _LINK_MODE]

    def links(self) -> list[str]:
        return [path for path, (mode, _) in self._entries.items() if mode == _LINK_MODE]

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Those that exist."""
        wanted = [path for path in paths if path in self._entries]
        request = "".join(f"{self._entries[path][1]}\n" for path in wanted).encode()
        stream, at, contents = _output("cat-file", "--batch", input=request) if wanted else b"", 0, {}
        for path in wanted:
            start = stream.index(b"\n", at) + 1
            size = stream[at:start].split()[-1]
            if not size.isdigit():
                raise fault(f"git lacks the content of {path} at {self._commit[:12]}")
            contents[path], at = stream[start : start + int(size)], start + int(size) + 1
        return contents


class Checkout(Inputs):
    """Copies a tree's files into an empty folder as they are asked for: a project may be a small part of its folder."""

    def __init__(self, tree: Tree, root: Path, folders: Iterable[Path]) -> None:
        super().__init__(folders)
        self._tree, self._root = tree, root
        # Git itself stores no such names, but a tree can be made by hand.
        self._waiting = {path for path in tree.files() if self._is_plain(path)}
        links = tree.read(filter(self._is_plain, tree.links()))
        for folder in {(root / path).parent for path in (*self._waiting, *links)}:
            folder.mkdir(parents=True, exist_ok=True)
        self._copy([path for path in self._waiting if path.startswith(("templates/", "variants/"))])
        for path, target in links.items():
            with contextlib.suppress(OSError, ValueError):  # then it is missing, which is reported if it matters
                (root / path).symlink_to(os.fsdecode(target))

    def _is_plain(self, path: str) -> bool:
        return ".." not in Path(path).parts and not Path(path).anchor

    def _copy(self, paths: list[str]) -> None:
        self._waiting.difference_update(paths)
        for path, content in self._tree.read(paths).items():
            with (self._root / path).open("xb") as file:  # never through a link
                file.write(content[: MOST_FILE_BYTES + 1])

    def _name(self, path: Path) -> str:
        return os.path.realpath(path).removeprefix(os.path.join(self._root, "")).replace(os.sep, "/")

    def read(self, path: Path, wanted_at: Location | None = None) -> str | None:
        if (name := self._name(path)) in self._waiting:
            self._copy([name])
        return super().read(path, wanted_at)

    def listing(self, folder: Path) -> list[str]:
        name = self._name(folder)
        self._copy([path for path in self._waiting if path.rpartition("/")[0] == name])
        return super().listing(folder)
