"""Reads a project's files, and remembers what it read so that a later run can tell whether anything changed."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from vkgen.errors import Location, ProjectError, fault

MOST_FILE_BYTES = 8 << 20
ABSENT = ""
_OUTSIDE = "outside"  # the fingerprint of a file that may not be read
_YAML_SUFFIXES = (".yaml", ".yml")
# Control characters other than white space: a binary file, or UTF-16 without its mark.
_NOT_YAML = bytes([*range(9), *range(14, 32)])


def display(path: str | Path) -> str:
    """A path as messages give it: relative where it is under the current folder."""
    return Path(os.path.abspath(path).removeprefix(os.path.join(os.getcwd(), ""))).as_posix()


def relative(path: str | Path, start: str | Path = os.curdir) -> str:
    """With forward slashes. A path on another Windows drive has no relative form, and stays as it is."""
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:
        return os.fspath(path).replace(os.sep, "/")


def is_inside(path: str | Path, folder: str | Path) -> bool:
    """Whether the path, with its links followed, lies in the folder."""
    return os.path.join(os.path.realpath(path), "").startswith(os.path.join(os.path.realpath(folder), ""))


def _entries(folder: str) -> list[str]:
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []


def _digest(content: bytes | None) -> str:
    return ABSENT if content is None else hashlib.sha256(content).hexdigest()


def _listing_digest(names: Iterable[str]) -> str:
    return _digest(os.fsencode("/".join(names)))


class Inputs:
    """Gives the files under some folders, and no others. Each is read once, so a build sees one state of it."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self.folders = tuple(folders)
        # A file that was looked for in vain counts too: it would win over the one found later.
        # A folder's listing stands under its path with a final separator; that it exists, with a final "/.".
        self.fingerprints: dict[str, str] = {}
        self.refused = False  # whether a path led outside
        self._contents: dict[str, tuple[bytes | None, str]] = {}
        self._texts: dict[str, str] = {}
        self._is_allowed_folder = functools.cache(lambda path: any(is_inside(path, each) for each in self.folders))

    def branch(self) -> "Inputs":
        """Reads through this one, and has fingerprints of only what it read itself."""
        return _Branch(self)

    def distrust(self) -> None:
        """Marks what was made from these inputs as depending on more than files, so that no later run trusts it."""
        self.fingerprints[""] = "matches no file"

    def listing(self, folder: Path) -> list[str]:
        if not self._is_allowed(folder):
            raise self._refusal(folder, None)
        names = _entries(str(folder))
        self.fingerprints[os.path.join(folder, "")] = _listing_digest(names)
        return names

    def is_folder(self, path: Path) -> bool:
        found = os.path.isdir(path)
        self.fingerprints[os.path.join(path, os.curdir)] = "folder" if found else ABSENT
        return found

    def read(self, path: Path, wanted_at: Location | None = None) -> str | None:
        """The file's text with LF line ends and no byte-order mark, or None if there is no such file."""
        name = str(path)
        content = self._load(name)
        if self.fingerprints[name] == _OUTSIDE:
            raise self._refusal(name, wanted_at)
        if content is not None and name not in self._texts:
            self._texts[name] = _decode(content, path)
        return self._texts.get(name)

    def confirm(self, fingerprints: Mapping[str, str]) -> bool:
        """Whether files are as they were. It compares contents, never times, which a checkout can set at will."""
        unread = [name for name in fingerprints if name not in self.fingerprints]
        with contextlib.suppress(ProjectError):
            if all(self._fingerprint(name) == digest for name, digest in fingerprints.items()):
                return True
        for name in unread:  # what is made anew may no longer read these files
            self.fingerprints.pop(name, None)
        return False

    def _fingerprint(self, name: str) -> str:
        if name.endswith(os.sep):
            self.listing(Path(name))
        elif name.endswith(os.sep + os.curdir):
            self.is_folder(Path(name))
        else:
            self._load(name)
        return self.fingerprints[name]

    def _load(self, name: str) -> bytes | None:
        if name not in self._contents:
            if not os.path.isfile(name):
                self._contents[name] = None, ABSENT
            elif not self._is_allowed(name):
                self._contents[name] = None, _OUTSIDE
            else:
                with open(name, "rb") as file:
                    data = file.read(min(os.fstat(file.fileno()).st_size, MOST_FILE_BYTES) + 1)
                self._contents[name] = data, _digest(data)
        content, self.fingerprints[name] = self._contents[name]
        return content

    def _is_allowed(self, path: str | Path) -> bool:
        """Following links takes long, and most files share their folders."""
        folder, name = os.path.split(path)
        in_folder = name != os.pardir and not os.path.islink(path) and self._is_allowed_folder(folder)
        return in_folder or any(is_inside(path, each) for each in self.folders)

    def _refusal(self, path: str | Path, wanted_at: Location | None) -> ProjectError:
        self.refused = True
        return fault(
            f"{display(path)} leads outside the project",
            wanted_at,
            "only the command line can open another folder to a project: pass -I DIR",
        )


class _Branch(Inputs):
    def __init__(self, parent: Inputs) -> None:
        self.folders, self.fingerprints, self._parent = parent.folders, {}, parent

    def distrust(self) -> None:
        super().distrust()
        self._parent.distrust()

    def listing(self, folder: Path) -> list[str]:
        with self._noting(os.path.join(folder, "")):
            return self._parent.listing(folder)

    def is_folder(self, path: Path) -> bool:
        with self._noting(os.path.join(path, os.curdir)):
            return self._parent.is_folder(path)

    def read(self, path: Path, wanted_at: Location | None = None) -> str | None:
        with self._noting(str(path)):
            return self._parent.read(path, wanted_at)

    def confirm(self, fingerprints: Mapping[str, str]) -> bool:
        if is_same := self._parent.confirm(fingerprints):
            self.fingerprints.update(fingerprints)
        return is_same

    @contextlib.contextmanager
    def _noting(self, name: str) -> Iterator[None]:
        try:
            yield
        finally:  # a file that is refused counts too: it may be in a dead branch
            self.fingerprints[name] = self._parent.fingerprints.get(name, ABSENT)


def _decode(content: bytes, path: Path) -> str:
    """YAML must be UTF-8. In code, other bytes pass through, as they do in a compiler: comments often have them."""

    def not_text(cause: str, offset: int) -> Exception:
        return fault(f"{cause}; save the file as UTF-8", Location(display(path), content.count(b"\n", 0, offset) + 1))

    if len(content) > MOST_FILE_BYTES:
        raise fault(f"the file is larger than the limit of {MOST_FILE_BYTES >> 20} MiB", Location(display(path)))
    is_yaml = path.suffix in _YAML_SUFFIXES
    try:
        text = content.decode("utf-8", "strict" if is_yaml else "surrogateescape").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise not_text(f"byte 0x{content[error.start]:02x} is not UTF-8", error.start) from None
    if offsets := [content.index(byte) for byte in (_NOT_YAML if is_yaml else b"\0") if byte in content]:
        raise not_text(f"control character 0x{content[min(offsets)]:02x} is not text", min(offsets))
    return text.replace("\r\n", "\n").replace("\r", "\n")
