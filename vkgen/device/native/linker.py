"""Compiles files of a C folder into shared libraries, and opens them through its headers. All is cached by content."""

import os
import re
import runpy
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import _cffi_backend

from vkgen.caching.store import Cache, are_untouched, code_key, file_state, make_key
from vkgen.device.errors import DeviceError
from vkgen.project.folders import cache_folder

_FLAGS = ("-std=c99", "-O2", "-fPIC", "-Werror=implicit-function-declaration", "-Werror=return-type")
_MODULES = re.compile(r"_spirv_[0-9]+\.c$")
_STANDARD_HEADERS = ("assert.h", "stdbool.h", "stddef.h", "stdint.h")
_STANDARD_TYPES = ("bool", "size_t", *(f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)))
_ADDRESS_OF = "void *address_of_symbol(int number)"


class Loaded(NamedTuple):
    lib: Any  # cffi's. The library stays open for as long as this lives
    addresses: dict[str, Any]


class LinkError(DeviceError):
    """The files compile, but are not a whole."""


class CFolder:
    """The folder as it is when this is made. A file that is needed later, and has changed by then, is an error."""

    def __init__(self, path: Path, public_headers: Sequence[str], skipped: str | None = None) -> None:
        """`ffi` has what the public headers declare. Of one that they include and is `skipped`, only types' names."""
        self._path, self._cache = path.absolute(), Cache(cache_folder())
        self._states = {
            name: file_state(path / name) for name in sorted(os.listdir(path)) if name.endswith((".c", ".h"))
        }
        self.sources = [name for name in self._states if name.endswith(".c")]
        self._headers = [name for name in self._states if name.endswith(".h")]
        compiler = *_compiler(), *_FLAGS, _compile(["--version"])
        self._all_headers = make_key(code_key("device"), *compiler, *map(self.read, self._headers))
        # Files of modules include only this header, so a changed interface spares them.
        self._types = make_key(*compiler, *(self.read(name) for name in self._headers if name.endswith("_types.h")))
        self.ffi = self._declarations(public_headers, skipped)

    def read(self, name: str) -> bytes:
        with self._unchanged([name]):
            return (self._path / name).read_bytes()

    def compile(self, sources: Iterable[str]) -> None:
        """Only into the cache."""
        with tempfile.TemporaryDirectory() as work:
            self._objects(self._keys(sources), Path(work))

    def load(self, sources: Iterable[str], symbols: Sequence[str] = ()) -> Loaded:
        """Links and opens the sources, which must define the symbols. No header need declare those."""
        keys = self._keys(sources)

        def link(path: Path) -> None:
            objects = self._objects(keys, path.parent)
            _compile(["-shared", "-fPIC", "-o", path, *objects, "-x", "c", "-"], _address_table(symbols), LinkError)

        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:  # Windows keeps a library that is open
            library = self._cached(Path(work, "library.so"), make_key("library", *keys.values(), *symbols), link)
            try:
                lib = self.ffi.dlopen(str(library), self.ffi.RTLD_NOW)
            except OSError as error:
                raise LinkError(f"cannot load the code in {self._path}; run `vkgen build` ({error})") from error
        return Loaded(lib, {symbol: lib.address_of_symbol(number) for number, symbol in enumerate(symbols)})

    def _declarations(self, headers: Sequence[str], skipped: str | None) -> Any:
        def write(path: Path) -> None:
            with self._unchanged(self._headers):
                _write_declarations(self._path, headers, skipped, path)

        key = make_key(self._all_headers, _cffi_backend.__version__, *headers, str(skipped))
        with tempfile.TemporaryDirectory() as work:
            return runpy.run_path(str(self._cached(Path(work, "declarations.py"), key, write)))["ffi"]

    def _keys(self, sources: Iterable[str]) -> dict[str, str]:
        return {
            name: make_key(self._types if _MODULES.search(name) else self._all_headers, self.read(name))
            for name in sources
        }

    def _objects(self, keys: dict[str, str], work: Path) -> list[Path]:
        def write(name: str, path: Path) -> None:
            with self._unchanged([name, *self._headers]):
                _compile([*_FLAGS, "-c", self._path / name, "-o", path])

        def object_of(name: str) -> Path:
            return self._cached(work / f"{name}.o", keys[name], partial(write, name))

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(object_of, keys))

    def _cached(self, path: Path, key: str, write: Callable[[Path], object]) -> Path:
        if (content := self._cache.get(key)) is None:
            write(path)
            self._cache.put(key, path.read_bytes())
        else:
            path.write_bytes(content)
        return path

    @contextmanager
    def _unchanged(self, names: Iterable[str]) -> Iterator[None]:
        try:
            yield
        finally:
            if not are_untouched(self._path, {name: self._states[name] for name in names}):
                raise DeviceError(f"{self._path} has changed since it was opened; open it again")


def _address_table(symbols: Sequence[str]) -> str:
    externs = "".join(f"extern char {symbol}[];\n" for symbol in symbols)
    return f"{externs}{_ADDRESS_OF} {{ static void *all[] = {{{', '.join([*symbols, '0'])}}}; return all[number]; }}\n"


def _compiler() -> list[str]:
    return shlex.split(os.environ.get("CC") or "cc")


def _compile(arguments: Sequence[str | Path], source: str = "", failure: type[DeviceError] = DeviceError) -> str:
    command = [*_compiler(), *map(str, arguments)]
    try:
        done = subprocess.run(command, input=source, capture_output=True, encoding="utf-8", errors="replace")
    except OSError as error:
        raise DeviceError(f"cannot run the C compiler '{command[0]}': {error.strerror}; CC names another") from error
    if done.returncode:
        raise failure(f"the C compiler failed:\n{done.stderr.rstrip()}")
    return done.stdout


def _write_declarations(folder: Path, headers: Sequence[str], skipped: str | None, target: Path) -> None:
    """cffi takes declarations only, so this drops the headers' inline functions and static checks."""
    import cffi.recompiler
    from pycparser import c_ast, c_generator, c_parser

    guard = [f"-D{skipped.upper().replace('.', '_')}"] if skipped else []
    with tempfile.TemporaryDirectory() as stubs:  # cffi knows the standard types, and cannot read the system's headers
        for name in _STANDARD_HEADERS:
            Path(stubs, name).touch()
        includes = "".join(f'#include "{header}"\n' for header in headers)
        options = ["-std=c99", "-E", "-P", "-nostdinc", *guard, "-I", stubs, "-I", str(folder)]
        text = _compile([*options, "-x", "c", "-"], includes)
    unread = re.findall(r"^\} (\w+);", (folder / skipped).read_text("utf-8"), re.MULTILINE) if skipped else []
    types = *_STANDARD_TYPES, *sorted({*unread}.intersection(re.findall(r"\w+", text)))
    tree = c_parser.CParser().parse("".join(f"typedef int {name};" for name in types) + text)
    tree.ext = [
        node
        for node in tree.ext[len(_STANDARD_TYPES) :]
        if isinstance(node, c_ast.Decl | c_ast.Typedef) and not isinstance(node.type, c_ast.ArrayDecl)
    ]
    ffi = cffi.FFI()
    ffi.cdef(f"{c_generator.CGenerator().visit(tree)}{_ADDRESS_OF};")
    cffi.recompiler.make_py_source(ffi, "declarations", str(target))
