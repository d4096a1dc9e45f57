"""Compiles `out/c/` into a shared library and opens it through its own headers. Everything is cached by content."""

import os
import runpy
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import _cffi_backend
from filelock import FileLock

from vkgen.cache import make_key
from vkgen.device.errors import DeviceError
from vkgen.folders import cache_folder

_FLAGS = ("-std=c99", "-O2", "-fPIC")
_STANDARD_HEADERS = ("assert.h", "stdbool.h", "stddef.h", "stdint.h")
_STANDARD_TYPES = ("bool", "size_t", *(f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)))


def load(folder: Path, public_headers: Sequence[str]) -> tuple[Any, Any]:
    """Gives cffi's `ffi` and `lib` for the C files in `folder`, with what the named headers declare."""
    store = cache_folder() / "c"
    store.mkdir(parents=True, exist_ok=True)
    compiler = *_compiler(), *_FLAGS, _compile(["--version"])
    headers = make_key(*compiler, *(header.read_bytes() for header in sorted(folder.glob("*.h"))))
    objects = {source: store / f"{make_key(headers, source.read_bytes())}.o" for source in sorted(folder.glob("*.c"))}
    library = store / f"{make_key(*(path.name for path in objects.values()))}.so"
    declarations = store / f"{make_key(headers, _cffi_backend.__version__, *public_headers)}.py"

    def compile_source(source: Path) -> None:
        _make(objects[source], lambda target: _compile([*_FLAGS, "-c", source, "-o", target]))

    def link(target: Path) -> None:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(compile_source, objects))
        _compile(["-shared", *objects.values(), "-o", target])

    _make(library, link)
    _make(declarations, lambda target: _write_declarations(folder, public_headers, target))
    ffi = runpy.run_path(str(declarations))["ffi"]
    try:
        return ffi, ffi.dlopen(str(library), ffi.RTLD_NOW)
    except OSError as error:
        raise DeviceError(f"{folder} is incomplete; run `vkgen build` ({error})") from error


def _make(path: Path, write: Callable[[Path], object]) -> None:
    """Keeps `path` if it is there. Otherwise one process writes it, and it appears whole."""
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            partial = path.with_name(f"partial-{path.name}")
            write(partial)
            partial.replace(path)
        os.utime(path)


def _compiler() -> list[str]:
    return shlex.split(os.environ.get("CC") or "cc")


def _compile(arguments: Sequence[str | Path], source: str = "") -> str:
    command = [*_compiler(), *map(str, arguments)]
    try:
        done = subprocess.run(command, input=source, capture_output=True, encoding="utf-8", errors="replace")
    except OSError as error:
        raise DeviceError(f"cannot run the C compiler '{command[0]}': {error.strerror}; CC names another") from error
    if done.returncode:
        raise DeviceError(f"the C compiler failed:\n{done.stderr.rstrip()}")
    return done.stdout


def _write_declarations(folder: Path, headers: Sequence[str], target: Path) -> None:
    """cffi takes declarations only, so this drops the headers' inline functions and static checks."""
    import cffi.recompiler
    from pycparser import c_ast, c_generator, c_parser

    with tempfile.TemporaryDirectory() as stubs:  # cffi knows the standard types, and cannot read the system's headers
        for name in _STANDARD_HEADERS:
            Path(stubs, name).touch()
        includes = "".join(f'#include "{header}"\n' for header in headers)
        text = _compile(["-std=c99", "-E", "-P", "-nostdinc", "-I", stubs, "-I", folder, "-x", "c", "-"], includes)
    tree = c_parser.CParser().parse("".join(f"typedef int {name};" for name in _STANDARD_TYPES) + text)
    tree.ext = [
        node
        for node in tree.ext[len(_STANDARD_TYPES) :]
        if isinstance(node, c_ast.Decl | c_ast.Typedef) and not isinstance(node.type, c_ast.ArrayDecl)
    ]
    ffi = cffi.FFI()
    ffi.cdef(c_generator.CGenerator().visit(tree))
    cffi.recompiler.make_py_source(ffi, "declarations", str(target))
