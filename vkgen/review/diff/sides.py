"""Turns the arguments of `diff` into two snapshots: of folders, of revisions, or of the working tree."""

import contextlib
import functools
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from vkgen.build import generate, generate_edited
from vkgen.caching.spool import read_part
from vkgen.caching.stamp import Stamp
from vkgen.caching.store import are_untouched, code_key, make_key
from vkgen.compiler.choice import OwnCompiler, Setup
from vkgen.emit.writer import Files, bytes_of
from vkgen.errors import Diagnostic, Location, ProjectError, Report, fault
from vkgen.project.inputs import Inputs, display, relative
from vkgen.project.request import Request
from vkgen.render.native import NativeFrontEnd
from vkgen.review.diff import git
from vkgen.review.diff.snapshot import ManifestError, Snapshot, build_snapshot, read_snapshot
from vkgen.review.diff.templates import Templates
from vkgen.spec.project import load_project

_MANIFEST = "manifest.json"
_WORKING_TREE = "the working tree"


class _Revision(NamedTuple):
    label: str
    commit: str


class Sides:
    """`cleanup` removes the copies of revisions, which snapshots read for as long as they are in use."""

    def __init__(self, request: Request, setup: Setup, out: Path, cleanup: contextlib.ExitStack) -> None:
        self.notes: list[str] = []
        self._request, self._setup, self._cleanup = request, setup, cleanup
        self._out = relative(out)
        self._tree = functools.cache(git.Tree)
        self._checkout = functools.cache(self._check_out)

    def load(self, names: Sequence[str]) -> tuple[Snapshot, Snapshot]:
        sides = self._resolve(list(names))
        stored = [self._stored(side) if isinstance(side, _Revision) else None for side in sides]
        overrides, setup = self._request.overrides, self._setup
        has_options = (
            overrides.prefix
            or overrides.target
            or overrides.optimize
            or overrides.defines
            or setup.debug
            or isinstance(setup.compiler, OwnCompiler)
        )
        if all(stored) and has_options:
            stored = [None, None]
        old, new = (found or self._fresh(side) for side, found in zip(sides, stored, strict=True))
        if stored[0] and not stored[1] and not isinstance(sides[1], Path):
            old = self._alike(sides[0], old, new)
        elif stored[1] and not stored[0] and not isinstance(sides[0], Path):
            new = self._alike(sides[1], new, old)
        return old, new

    def folders(self, names: Sequence[str]) -> list[Path | None]:
        """Each side's whole output, binaries too, in a temporary folder. None for a revision with no project."""
        return [self._whole_output(side) for side in self._resolve(list(names))]

    def _whole_output(self, side: _Revision | Path | None) -> Path | None:
        folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="vkgen-")))
        if isinstance(side, Path):  # a copy, since the old side is behind its sources by design
            return Path(shutil.copytree(side, folder, symlinks=True, dirs_exist_ok=True))
        if side and not (side.commit and self._has_project(side.commit)):
            return None
        request, inputs = self._checkout(side.commit) if side else (self._request, None)
        for name, content in generate(request, self._setup, inputs).output.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(bytes_of(content))
        return folder

    def _resolve(self, names: list[str]) -> list[_Revision | Path | None]:
        """None stands for the working tree."""
        if len(names) == 1 and not os.path.isdir(names[0]) and (match := re.fullmatch(r"(.+?)(\.\.\.?)(.*)", names[0])):
            first, dots, second = match.groups()
            old, new = self._revision(first), self._revision(second or "HEAD")
            if dots == "...":
                if not (base := git.merge_base(old.commit, new.commit)):
                    raise fault(f"{old.label} and {new.label} have no commit in common; is the clone shallow?")
                old = _Revision(f"{first} (merge base)", base)
            return [old, new if second else None]
        sides = [
            Path(name) if os.path.isfile(os.path.join(name, _MANIFEST)) else self._revision(name)
            for name in names or ["HEAD"]
        ]
        return [*sides, None][:2]

    def _revision(self, name: str) -> _Revision:
        if commit := git.find_commit(name):
            return _Revision(name[:12] if name == commit else name, commit)
        if name == "HEAD":
            self.notes.append("the repository has no commits yet")
            return _Revision(name, "")
        raise fault(f"'{name}' is neither a git revision nor a folder with a {_MANIFEST}")

    def _stored(self, revision: _Revision) -> Snapshot | None:
        """The output that was committed, if there is one."""
        if not revision.commit:
            return None
        files = self._committed_output(revision.commit)
        if _MANIFEST not in files:
            return None
        try:
            return self._with_sources(revision.label, files, lambda: self._checkout(revision.commit))
        except ManifestError as error:
            self.notes.append(f"{revision.label} was rebuilt, as its {self._out}/{_MANIFEST} is of no use: {error}")
            return None

    def _committed_output(self, commit: str) -> dict[str, bytes]:
        tree = self._tree(commit)
        if (out := tree.name_of(self._out)) is None:
            return {}
        names = {path: path.removeprefix(out).lstrip("/") for path in tree.under(out) if not tree.is_link(path)}
        files = tree.read(path for path, name in names.items() if _is_compared(name))
        return {names[path]: content for path, content in files.items()}

    def _with_sources(
        self, label: str, files: dict[str, bytes], sources: Callable[[], tuple[Request, Inputs]]
    ) -> Snapshot:
        @functools.cache
        def templates() -> Templates | None:
            with contextlib.suppress(ProjectError, OSError):  # changes then show without their lines
                request, inputs = sources()
                project = load_project(request, Report(), inputs)
                return Templates(project, NativeFrontEnd(project, self._setup.cache))
            return None

        def source_text(file: str) -> str | None:
            request, inputs = sources()
            with contextlib.suppress(ProjectError):
                return inputs.read(Path(os.path.normpath(request.root / file)))
            return None

        snapshot = read_snapshot(label, files.pop(_MANIFEST), files)
        return replace(snapshot, templates=templates, source_text=source_text)

    def _fresh(self, side: _Revision | Path | None) -> Snapshot:
        if isinstance(side, Path):
            return read_folder(side)
        if side is None:
            return self._from_last_build() or build_snapshot(_WORKING_TREE, self._request, self._setup)
        if not side.commit or not self._has_project(side.commit):
            return Snapshot(side.label)
        try:
            return self._with_sources(side.label, self._rebuilt(side.commit), lambda: self._checkout(side.commit))
        except ProjectError as error:
            # As notes, since their places are not those of the working tree.
            root = f"{display(self._checkout(side.commit)[0].root)}/"
            causes = tuple(str(each).replace(root, "") for each in error.diagnostics[:5])
            raise ProjectError(Diagnostic(f"the project does not build at {side.label}", notes=causes)) from None

    def _from_last_build(self) -> Snapshot | None:
        """The working tree, as the output folder with what has been edited since."""
        request, inputs, out = self._request, self._request.inputs(), Path(os.path.abspath(self._out))
        if not (edit := Stamp(self._setup, request, out).edit(inputs)):
            return None
        try:
            states = {name: state for name, state in edit.last.states.items() if _is_compared(name)}
            files = {name: read_part(f"{out}/{name}", 0, -1) for name in states if os.path.isfile(f"{out}/{name}")}
            if not are_untouched(out, states):  # after reading, as a build may be running
                return None
            if edit.families:
                if isinstance(edited := generate_edited(request, self._setup, inputs, edit, out), int):
                    return None
                files = {name: content for name, content in files.items() if name not in edited.output.removed}
                files |= _compared(edited.output.files)
        except (OSError, ProjectError):  # a whole build tells what matters of it
            return None
        return self._with_sources(_WORKING_TREE, files, lambda: (request, inputs))

    def _has_project(self, commit: str) -> bool:
        tree = self._tree(commit)
        root = tree.name_of(self._request.root) or ""
        paths = (path.removeprefix(root).lstrip("/") for path in [*tree.under(root), *tree.lost_submodules])
        return any(re.fullmatch(r"variants(/.*\.ya?ml)?|vkgen\.ya?ml", path) for path in paths)

    def _rebuilt(self, commit: str) -> dict[str, bytes]:
        """Kept for as long as the files from outside the revision, such as the library's, stay the same."""
        cache = self._setup.cache
        key = make_key("revision", code_key(), commit, repr((self._request, self._setup.description)))
        if entry := cache.load(key):
            fingerprints, kept = entry
            if self._request.inputs().confirm(fingerprints):
                return dict(kept)
        request, inputs = self._checkout(commit)
        files = _compared(generate(request, self._setup, inputs).output.files)
        outside = {
            path: digest
            for path, digest in inputs.fingerprints.items()
            if not Path(path).is_relative_to(inputs.scratch)
        }
        cache.save(key, (outside, files))
        return files

    def _check_out(self, commit: str) -> tuple[Request, git.Checkout]:
        scratch = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="vkgen-"))
        checkout = git.Checkout(self._tree(commit), Path(scratch).resolve(), self._request)
        return checkout.request, checkout

    def _alike(self, side: _Revision | Path | None, stored: Snapshot, other: Snapshot) -> Snapshot:
        """Options are no part of a change: a revision whose output was built with others is built with these."""
        if _other_settings(stored, other):
            with contextlib.suppress(ProjectError):
                rebuilt = self._fresh(side)
                if settings := _other_settings(stored, rebuilt):
                    self.notes.append(f"{stored.label} was rebuilt, as its {self._out}/ has {', '.join(settings)}")
                    return rebuilt
        return stored


def _is_compared(path: str) -> bool:
    return path == _MANIFEST or path.startswith("glsl/") or (path.startswith("c/") and path.endswith(".h"))


def _compared(files: Files) -> dict[str, bytes]:
    return {path: bytes_of(content) for path, content in files.items() if _is_compared(path)}


def _other_settings(stored: Snapshot, other: Snapshot) -> list[str]:
    found = [f"{name} {value}" for name, value in stored.settings.items() if other.settings.get(name, value) != value]
    for variant in stored.variants.values():
        twin = other.variants.get(variant.name, variant)
        found += [f"target {variant.target}"] * (variant.target != twin.target)
        found += [f"optimize {variant.optimize}"] * (variant.optimize != twin.optimize)
    return list(dict.fromkeys(found))


def read_folder(folder: Path) -> Snapshot:
    """Follows no link under it."""
    files = {}
    for top in (folder / name for name in ("glsl", "c")):
        for parent, _, names in () if top.is_symlink() else os.walk(top):
            prefix = Path(parent).relative_to(folder).as_posix()
            for path in (Path(parent, name) for name in names if _is_compared(f"{prefix}/{name}")):
                if not path.is_symlink() and path.is_file():
                    files[f"{prefix}/{path.name}"] = path.read_bytes()
    try:
        return read_snapshot(display(folder), (folder / _MANIFEST).read_bytes(), files)
    except ManifestError as error:
        raise fault(f"cannot compare this output: {error}", Location(display(folder / _MANIFEST))) from None
