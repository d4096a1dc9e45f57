"""Reads a project's files as they were at a git revision. Plumbing only: no filter, hook or checkout runs."""

import contextlib
import os
import posixpath
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from vkgen.errors import Location, fault
from vkgen.project.inputs import MOST_FILE_BYTES, Inputs
from vkgen.project.request import Request

_LINK_MODE = "120000"
_LIST = ("ls-tree", "-r", "-z", "--full-tree")


def _run(*arguments: str, input: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["git", "--literal-pathspecs", *arguments], input=input, capture_output=True)
    except FileNotFoundError:
        raise fault("comparing with a revision needs git, which is not on PATH") from None


def _output(*arguments: str, input: bytes = b"") -> bytes:
    done = _run(*arguments, input=input)
    if done.returncode:
        raise fault(f"git failed: {done.stderr.decode(errors='replace').strip()}")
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


class _Entry(NamedTuple):
    mode: str
    object: str
    git_options: tuple[str, ...]  # that choose its repository


class Tree:
    """The files at a commit, those of submodules too, by their paths from the top of the repository."""

    def __init__(self, commit: str) -> None:
        self.commit = commit
        self.top = Path(os.fsdecode(_output("rev-parse", "--show-toplevel")).removesuffix("\n")).resolve()
        self.lost_submodules: list[str] = []  # git does not have them as they were at the commit
        self._entries: dict[str, _Entry] = {}
        self._unread_submodules: dict[str, str] = {}
        self._add(_output(*_LIST, commit), "", ())

    def _add(self, listing: bytes, prefix: str, git_options: tuple[str, ...]) -> None:
        for row in os.fsdecode(listing).split("\0")[:-1]:
            facts, _, path = row.partition("\t")
            mode, kind, name = facts.split()
            # Git itself stores no such names, but a tree can be made by hand.
            if ".." in path.replace("\\", "/").split("/") or os.path.splitdrive(path)[0] or path[0] in "/\\":
                continue
            if kind == "blob":
                self._entries[prefix + path] = _Entry(mode, name, git_options)
            else:
                self._unread_submodules[prefix + path] = name

    def _read_submodule(self, path: str) -> None:
        commit = self._unread_submodules.pop(path)
        kept = os.fsdecode(_output("rev-parse", "--git-path", f"modules/{path}")).removesuffix("\n")  # after `git rm`
        for git_folder in (self.top / path / ".git", kept):
            if not (done := _run(f"--git-dir={git_folder}", *_LIST, commit)).returncode:
                self._add(done.stdout, f"{path}/", (f"--git-dir={git_folder}",))
                return
        self.lost_submodules.append(path)

    def name_of(self, path: str | Path) -> str | None:
        """A path of the working tree as git names it; the top is "". None if it is outside."""
        real = Path(os.path.realpath(path))
        return "/".join(real.relative_to(self.top).parts) if real.is_relative_to(self.top) else None

    def under(self, folder: str) -> list[str]:
        """The files and links that are, or lie under, this path."""
        while near := [
            path for path in self._unread_submodules if _is_within(path, folder) or _is_within(folder, path)
        ]:
            self._read_submodule(near[0])
        return [path for path in self._entries if _is_within(path, folder)]

    def is_link(self, path: str) -> bool:
        return self._entries[path].mode == _LINK_MODE

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        by_repository: dict[tuple[str, ...], list[str]] = {}
        for path in paths:
            by_repository.setdefault(self._entries[path].git_options, []).append(path)
        contents = {}
        for git_options, wanted in by_repository.items():
            request = "".join(f"{self._entries[path].object}\n" for path in wanted).encode()
            stream, at = _output(*git_options, "cat-file", "--batch", "--buffer", input=request), 0
            for path in wanted:
                start = stream.index(b"\n", at) + 1
                size = stream[at:start].split()[-1]
                if not size.isdigit():
                    raise fault(f"git lacks the content of {path} at {self.commit[:12]}")
                contents[path], at = stream[start : start + int(size)], start + int(size) + 1
        return contents


def _is_within(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


class Checkout(Inputs):
    """A revision's project and `-I` folders, laid out in `scratch` as in the repository.

    Files are copied as they are asked for: a project may be a small part of its folder.
    """

    def __init__(self, tree: Tree, scratch: Path, request: Request) -> None:
        self._tree, self.scratch = tree, scratch
        root, now = tree.name_of(request.root) or "", request.overrides.include_paths
        tracked = [name for path in now if (name := tree.name_of(path)) is not None and tree.under(name)]
        # Today's folders come last, for what git does not track, such as generated headers.
        include_paths = (*(scratch / name for name in tracked), *now)
        overrides = request.overrides._replace(include_paths=include_paths)
        self.request = request._replace(root=scratch / root, overrides=overrides)
        super().__init__(self.request.inputs().folders)

        self._folders_then = [root, *tracked]
        paths = {path for folder in self._folders_then for path in tree.under(folder)}
        links = tree.read(filter(tree.is_link, paths))
        self._waiting = paths - links.keys()
        for folder in {posixpath.dirname(path) for path in paths}.union(tree.lost_submodules):
            (scratch / folder).mkdir(parents=True, exist_ok=True)
        usual = tuple(posixpath.join(root, folder) for folder in ("templates/", "variants/"))
        self._copy([path for path in self._waiting if path.startswith(usual)])
        for path, target in links.items():
            with contextlib.suppress(OSError, ValueError):  # then it is missing, which is reported if it matters
                (scratch / path).symlink_to(self._link_target(path, os.fsdecode(target)))

    def _link_target(self, link: str, target: str) -> Path:
        """In the copy if the revision has it; else where the link leads in the working tree."""
        now = Path(os.path.normpath((self._tree.top / link).parent / target))
        if now.is_relative_to(self._tree.top):
            name = "/".join(now.relative_to(self._tree.top).parts)
            if any(_is_within(name, folder) or _is_within(folder, name) for folder in self._folders_then):
                return self.scratch / name
        return now

    def _copy(self, paths: list[str]) -> None:
        self._waiting.difference_update(paths)
        for path, content in self._tree.read(paths).items():
            with (self.scratch / path).open("xb") as file:  # never through a link
                file.write(content[: MOST_FILE_BYTES + 1])

    def _name(self, path: Path) -> str:
        name = os.path.join(os.path.realpath(path), "").removeprefix(os.path.join(self.scratch, ""))
        return name.replace(os.sep, "/").removesuffix("/")

    def _refuse_lost(self, name: str) -> None:
        for submodule in (each for each in self._tree.lost_submodules if _is_within(name, each)):
            raise fault(f"git lacks the submodule {submodule} as it was then; run `git submodule update --init`")

    def read(self, path: Path, wanted_at: Location | None = None) -> str | None:
        self._refuse_lost(name := self._name(path))
        if name in self._waiting:
            self._copy([name])
        return super().read(path, wanted_at)

    def listing(self, folder: Path) -> list[str]:
        name = self._name(folder)
        if folder.is_relative_to(self.request.root / "variants"):  # a glob may pass by any other submodule
            self._refuse_lost(name)
        self._copy([path for path in self._waiting if posixpath.dirname(path) == name])
        return super().listing(folder)
