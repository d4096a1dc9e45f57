"""What an output folder was built from, so that a command which runs it can tell when it is behind its sources."""

import hashlib
import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from vkgen.errors import ProjectError
from vkgen.project.folders import LIBRARY, cache_folder
from vkgen.project.inputs import ABSENT, display, relative

RECORD = ".vkgen/sources.json"
_IN_LIBRARY = "<library>/"  # the shipped library lies elsewhere on each machine


def sources_record(
    root: Path, out: Path, fingerprints: Mapping[str, str], committed: Mapping[str, bytes], is_part: bool = False
) -> bytes:
    """Every path is relative, so the record still holds when the project moves.

    `committed` are the folder's files that a device command reads, and that git may put back to another state.
    With `is_part` they are only those that change, and the folder's record has the rest.
    """
    real_root, real_out = os.path.realpath(root), os.path.realpath(out)
    files = {
        name: digest
        for name, digest in fingerprints.items()
        if name and not name.endswith(os.sep) and re.fullmatch("[0-9a-f]*", digest)  # a file's digest, or its absence
    }
    suffixes = sorted({".yaml", ".yml"} | {os.path.splitext(name)[1] for name, digest in files.items() if digest})
    earlier = json.loads((out / RECORD).read_bytes())["outputs"] if is_part else {}
    record = {
        "root": relative(real_root, real_out),
        "out": relative(real_out, real_root),
        "files": {_portable(name, root): digest for name, digest in files.items()},
        "outputs": earlier | {name: hashlib.sha256(content).hexdigest() for name, content in committed.items()},
        "suffixes": suffixes,
        "folders": {
            _portable(name, root): _possible_sources(Path(name), suffixes, out)
            for name in fingerprints
            if name.endswith(os.sep)
        },
    }
    return json.dumps(record, sort_keys=True).encode()


def why_stale(out: Path) -> str | None:
    """A message if the folder is behind its project. A copy that was taken away from the project is never behind."""
    out = Path(os.path.abspath(out))
    beside = out.parent if out.name == "out" and _is_project(out.parent) else None
    try:
        record = json.loads((out / RECORD).read_bytes())
        root = (out.resolve() / record["root"]).resolve()
        if not _is_project(root) or (root / record["out"]).resolve() != out.resolve():
            if not beside:
                return None
            root = beside
        cause = next((f"{display(path)} has changed" for path in _changed(record, root, out)), None)
    except (OSError, ValueError, LookupError, TypeError):  # archives of build results often drop hidden folders
        cause = _differs_from_a_build(beside, out) if beside else None
    return cause and f"{display(out)} is behind its sources ({cause}); run `vkgen build`"


def _changed(record: Mapping[str, Any], root: Path, out: Path) -> Iterator[Path]:
    digests = {_path(name, root): digest for name, digest in record["files"].items()}
    digests |= {out / name: digest for name, digest in record["outputs"].items()}
    for path, digest in digests.items():
        if digest != (hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ABSENT):
            yield path
    for name, entries in record["folders"].items():
        now = _possible_sources(_path(name, root), record["suffixes"], out)
        yield from (_path(name, root) / entry for entry in sorted({*now} ^ {*entries}))


def _differs_from_a_build(root: Path, out: Path) -> str | None:
    from vkgen.build import check
    from vkgen.caching.store import Cache
    from vkgen.compiler.choice import Setup, choose_compiler
    from vkgen.project.request import Request

    request, cache = Request(root), Cache(cache_folder())
    try:
        check(request, Setup(choose_compiler(os.environ.get("VKGEN_COMPILER"), cache), cache), request.inputs(), out)
    except ProjectError as error:
        return str(error.diagnostics[0]).replace(" error:", "")
    return None


def _possible_sources(folder: Path, suffixes: Collection[str], out: Path) -> list[str]:
    """Without an editor's swap file, a log or the like, which change no build."""
    return sorted(
        path.name
        for path in (folder.iterdir() if folder.is_dir() else ())
        if not path.name.startswith((".", "#", "__"))
        and (not out.is_relative_to(path) if path.is_dir() else path.suffix in suffixes)
    )


def _is_project(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("variants", "vkgen.yaml", "vkgen.yml"))


def _portable(name: str, root: Path) -> str:
    if root != LIBRARY and name.startswith((f"{LIBRARY}{os.sep}templates", f"{LIBRARY}{os.sep}variants")):
        return _IN_LIBRARY + relative(name, LIBRARY)
    return relative(name, root)


def _path(name: str, root: Path) -> Path:
    return LIBRARY / name.removeprefix(_IN_LIBRARY) if name.startswith(_IN_LIBRARY) else root / name
