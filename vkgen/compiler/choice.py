"""Which compiler a build uses, and what tells it from every other."""

import functools
import hashlib
import json
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vkgen.caching.store import Cache, code_key, file_state, make_key
from vkgen.compiler import toolchain
from vkgen.compiler.model import Tools
from vkgen.errors import ProjectError, fault

if TYPE_CHECKING:
    from vkgen.compiler.processes import Workers

_LIBRARY_NAME = {"win32": "{}.dll", "darwin": "lib{}.dylib"}.get(sys.platform, "lib{}.so")
_PROGRAM_NAME = "{}.exe" if sys.platform == "win32" else "{}"
# A compiler's behaviour also lies in the libraries that it loads.
_COMPANIONS = ("shaderc", "glslang", "SPIRV-Tools", "SPIRV.")
_LOAD_PROBE = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).shaderc_compile_into_spv"


class Compiler:
    """The pinned compiler. It is installed only when something has to be compiled."""

    def __init__(self) -> None:
        self.record = dict(toolchain.BUNDLES["compiler"])  # for the manifest
        self.description = f"{toolchain.versions('compiler')} (pinned)"

    @property
    def is_installed(self) -> bool:
        return toolchain.installed("compiler") is not None

    @functools.cached_property
    def identity(self) -> str:
        return make_key(code_key("compiler", "spirv", "render/glsl.py"), json.dumps(self.record))

    @functools.cached_property
    def tools(self) -> Tools:
        folders = _folders(toolchain.install("compiler"))
        libshaderc, validator = find_libshaderc(folders), _find_library(folders, "SPIRV-Tools-shared")
        if not libshaderc or not validator:
            raise self.unloadable("files are missing")
        return Tools(self.identity, str(libshaderc), None, str(validator), None, _find_allocator(folders))

    def unloadable(self, cause: str) -> ProjectError:
        message = f"cannot load the toolchain in {toolchain.installed('compiler')}: {cause}"
        return fault(message, None, "if it is damaged, `vkgen toolchain --fetch` repairs it")


class OwnCompiler(Compiler):
    """The user's libshaderc or glslc, known by the contents of its files."""

    def __init__(self, path: Path, cache: Cache) -> None:
        if not path.is_file():
            raise fault(f"the compiler {path} is not a file", None, "give the path of a libshaderc or a glslc")
        self.path, self._cache = path.absolute(), cache
        self._is_library = bool({".so", ".dylib", ".dll"}.intersection(path.suffixes))
        self._folders = installation_folders(path)
        companions = {
            (folder / name).resolve()
            for folder in filter(Path.is_dir, self._folders)
            for name in os.listdir(folder)
            if name.removeprefix("lib").startswith(_COMPANIONS)
            and not name.endswith((".a", ".lib"))
            and (folder / name).is_file()
        }
        files = [path.resolve(), *sorted(companions - {path.resolve()})]
        version = "" if self._is_library else _glslc_version(self.path)
        self.record = {"shaderc": version.partition("\n")[0] or path.name, "sha256": _hash(files, version, cache)}
        self.description = (
            f"{path} ({version.splitlines()[0] + ', ' if version else ''}sha256 {self.record['sha256'][:12]})"
        )

    @property
    def is_installed(self) -> bool:
        return True

    @functools.cached_property
    def problem(self) -> str | None:
        """Why a library does not load. That it does is remembered, as finding out takes a process."""
        key = make_key("loads", self.identity, str(self.path), os.environ.get("LD_LIBRARY_PATH", ""), sys.executable)
        if not self._is_library or self._cache.get(key):
            return None
        if not (problem := load_problem(self.path)):
            self._cache.put(key, b"yes")
        return problem

    @functools.cached_property
    def tools(self) -> Tools:
        import shutil

        if self.problem:
            raise self.unloadable(self.problem)
        libshaderc, glslc = (str(self.path), None) if self._is_library else (None, str(self.path))
        if library := _find_library(self._folders, "SPIRV-Tools-shared"):
            return Tools(
                self.identity, libshaderc, glslc, str(library), None, libshaderc and _find_allocator(self._folders)
            )
        beside = _find(self._folders, [_PROGRAM_NAME.format("spirv-val")])
        if program := beside or shutil.which("spirv-val"):
            return Tools(self.identity, libshaderc, glslc, None, str(program))
        return Tools(self.identity, libshaderc, glslc, Compiler().tools.libspirv_tools, None)

    def unloadable(self, cause: str) -> ProjectError:
        return fault(f"cannot load the compiler {self.path}: {cause}")


class Setup(NamedTuple):
    """How to compile."""

    compiler: Compiler
    cache: Cache
    jobs: int | None = None
    debug: bool = False
    werror: bool = False
    progress: Callable[[int, int], None] = lambda _done, _total: None  # counts variants
    lenient: bool = False  # only the SPIR-V is wanted; a failure of the optimiser or validator is a warning
    workers: "Workers | None" = None  # that outlive one run of the compiler

    @property
    def description(self) -> str:
        """All of it that can change a build's result."""
        return repr((self.compiler.identity, self.debug, self.werror, self.lenient))


def choose_compiler(path: str | None, cache: Cache) -> Compiler:
    """`path` may also be the name of a program on PATH."""
    return OwnCompiler(_locate(path), cache) if path else Compiler()


def fastest_of_installation(glslc: str, cache: Cache) -> Compiler:
    """The libshaderc that was installed with this glslc, if there is one that loads; else the glslc."""
    program = _locate(glslc)
    # A script may add flags of its own, so only the real program stands for its library.
    is_stock = program.is_file() and program.resolve().stem.lower() == "glslc" and not _is_script(program)
    if is_stock and (library := find_libshaderc(installation_folders(program))):
        compiler = OwnCompiler(library, cache)
        if not compiler.problem:
            return compiler
    return OwnCompiler(program, cache)


def _locate(path: str) -> Path:
    if os.path.dirname(path):
        return Path(path)
    import shutil

    if not (found := shutil.which(path)):  # never a file of the project's that happens to have the name
        raise fault(f"the compiler '{path}' is not on PATH", None, f"for a file in this folder, write ./{path}")
    return Path(found)


def _is_script(program: Path) -> bool:
    with program.open("rb") as file:
        return program.suffix.lower() in (".bat", ".cmd") or file.read(2) == b"#!"


def installation_folders(file: Path) -> list[Path]:
    """Where the libraries and programs that were installed with this one lie."""
    folder = file.resolve().parent
    siblings = _folders(folder.parent) if folder.name.lower() in ("bin", "lib", "lib64") else []
    return list(dict.fromkeys([folder, *siblings]))


def find_libshaderc(folders: Iterable[Path]) -> Path | None:
    return _find_library(folders, "shaderc_shared", "shaderc")


def load_problem(library: Path) -> str | None:
    """Why the library is of no use, if it is not. Tried in another process, since a bad one can crash this."""
    import subprocess

    command = [sys.executable, "-I", "-S", "-c", _LOAD_PROBE, str(library)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return (done.stderr.strip().rpartition("Error: ")[2] or "it crashed") if done.returncode else None


def _folders(prefix: Path) -> list[Path]:
    debian = f"lib/{getattr(sys.implementation, '_multiarch', '')}"
    return [prefix / name for name in ("lib", "lib64", debian, "bin", "Library/bin")]


def _find(folders: Iterable[Path], names: list[str]) -> Path | None:
    return next((folder / name for folder in folders for name in names if (folder / name).is_file()), None)


def _find_library(folders: Iterable[Path], *stems: str) -> Path | None:
    return _find(folders, [_LIBRARY_NAME.format(stem) + version for stem in stems for version in ("", ".1")])


def _find_allocator(folders: Iterable[Path]) -> str | None:
    """Only among the compiler's own libraries, as it brings their C++ runtime with it."""
    found = str(_find(folders, ["libjemalloc.so.2"]) or "")
    return found if found and " " not in found and ":" not in found else None  # LD_PRELOAD would split the path


def _glslc_version(path: Path) -> str:
    import subprocess

    try:
        done = subprocess.run([path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise fault(f"cannot run the compiler {path}: {error}") from None
    return done.stdout.decode(errors="replace").strip()


def _hash(files: list[Path], version: str, cache: Cache) -> str:
    """Tens of megabytes, so the result is kept for as long as the files stay untouched."""
    key = make_key("compiler files", version, repr([(str(file), file_state(file)) for file in files]))
    if known := cache.get(key):
        return known.decode()
    digest = make_key(version, *(hashlib.sha256(file.read_bytes()).digest() for file in files))
    cache.put(key, digest.encode())
    return digest
