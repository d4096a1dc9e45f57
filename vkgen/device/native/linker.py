"""Compiles `out/c/` into a shared library and opens it through its own headers. Everything is cached by content."""

import os
import re
import runpy
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import _cffi_backend

from vkgen.caching.store import Cache, code_key, make_key
from vkgen.device.errors import DeviceError
from vkgen.project.folders import cache_folder

_FLAGS = ("-std=c99", "-O2", "-fPIC", "-Werror=implicit-function-declaration", "-Werror=return-type")
_MODULES = re.compile(r"_spirv_[0-9]+\.c$")
_STANDARD_HEADERS = ("assert.h", "stdbool.h", "stddef.h", "stdint.h")
_STANDARD_TYPES = ("bool", "size_t", *(f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)))


def load(folder: Path, public_headers: Sequence[str]) -> tuple[Any, Any]:
    """Gives cffi's `ffi` and `lib` for the C files in `folder`, with what the named headers declare."""
    cache = Cache(cache_folder())
    compiler = *_compiler(), *_FLAGS, _compile(["--version"])
    headers = make_key(code_key("device"), *compiler, *(file.read_bytes() for file in sorted(folder.glob("*.h"))))
    # Most of the time goes to the files of modules, which include only this header: a changed interface spares them.
    types = make_key(*compiler, *(file.read_bytes() for file in sorted(folder.glob("*_types.h"))))
    keys = {
        source: make_key(types if _MODULES.search(source.name) else headers, source.read_bytes())
        for source in sorted(folder.glob("*.c"))
    }

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:  # Windows keeps a library that is open

        def cached(name: str, key: str, write: Callable[[Path], object]) -> Path:
            path = Path(work, name)
            if (content := cache.get(key)) is None:
                write(path)
                cache.put(key, path.read_bytes())
            else:
                path.write_bytes(content)
            return path

        def compile_source(source: Path) -> Path:
            return cached(f"{source.stem}.o", keys[source], lambda path: _compile([*_FLAGS, "-c", source, "-o", path]))

        def link(path: Path) -> None:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                _compile(["-shared", *pool.map(compile_source, keys), "-o", path])

        library = cached("library.so", make_key("library", *keys.values()), link)
        declarations_key = make_key(headers, _cffi_backend.__version__, *public_headers)
        declarations = cached("declarations.py", declarations_key, partial(_write_declarations, folder, public_headers))
        ffi = runpy.run_path(str(declarations))["ffi"]
        try:
            return ffi, ffi.dlopen(str(library), ffi.RTLD_NOW)
        except OSError as error:
            raise DeviceError(f"cannot load the code in {folder}; run `vkgen build` ({error})") from error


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
