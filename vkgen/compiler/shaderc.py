"""Compiles with libshaderc, through its C API."""

import ctypes
import posixpath
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_size_t, c_uint32, c_void_p

from vkgen.compiler.model import CompileError, CompileJob
from vkgen.compiler.native import Library
from vkgen.project.settings import STAGES, api_version
from vkgen.render import glsl

MOST_INCLUDE_DEPTH = 64
MOST_INCLUDES = 10_000  # in one shader, counting each time
_LEVELS = {"none": 0, "size": 1, "performance": 2}
_VULKAN = 0


class _IncludeResult(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("name_length", c_size_t),
        ("content", c_char_p),
        ("content_length", c_size_t),
        ("user_data", c_void_p),
    )


_Resolve = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_char_p, c_int, c_char_p, c_size_t)
_Release = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)
_COMPILE = c_void_p, c_void_p, c_char_p, c_size_t, c_int, c_char_p, c_char_p, c_void_p
_SIGNATURES = {
    "compiler_initialize": (c_void_p,),
    "compile_options_initialize": (c_void_p,),
    "compile_options_release": (None, c_void_p),
    "compile_options_set_generate_debug_info": (None, c_void_p),
    "compile_options_set_optimization_level": (None, c_void_p, c_int),
    "compile_options_set_target_env": (None, c_void_p, c_int, c_uint32),
    "compile_options_set_include_callbacks": (None, c_void_p, _Resolve, _Release, c_void_p),
    "compile_into_spv": _COMPILE,
    "compile_into_preprocessed_text": _COMPILE,
    "result_get_compilation_status": (c_int, c_void_p),
    "result_get_error_message": (c_char_p, c_void_p),
    "result_get_bytes": (c_void_p, c_void_p),
    "result_get_length": (c_size_t, c_void_p),
    "result_release": (None, c_void_p),
}


class Shaderc:
    def __init__(self, path: str) -> None:
        self._api = Library(path, "shaderc_", _SIGNATURES)
        self._compiler = self._api.compiler_initialize()
        self._callbacks = _Resolve(self._resolve), _Release(lambda _user_data, _result: None)
        self._includes: dict[str, str] = {}
        self._search: tuple[str, ...] = ()
        self._served: list[_IncludeResult] = []  # kept alive until the compile ends

    def compile(self, job: CompileJob, optimize: str) -> tuple[bytes, str]:
        """The SPIR-V and the warnings."""
        return self._run(self._api.compile_into_spv, job, optimize)

    def preprocess(self, job: CompileJob) -> str:
        return glsl.decode(self._run(self._api.compile_into_preprocessed_text, job, "none")[0])

    def _run(self, translate: Callable[..., int], job: CompileJob, optimize: str) -> tuple[bytes, str]:
        api, source = self._api, glsl.encode(job.text)
        self._includes, self._search, self._served = job.includes, job.options.search, []
        options = api.compile_options_initialize()
        api.compile_options_set_target_env(options, _VULKAN, api_version(job.options.target))
        api.compile_options_set_include_callbacks(options, *self._callbacks, None)
        api.compile_options_set_optimization_level(options, _LEVELS[optimize])
        if job.options.debug:
            api.compile_options_set_generate_debug_info(options)
        kind = STAGES[job.options.stage].shaderc_kind
        result = translate(self._compiler, source, len(source), kind, job.path.encode(), b"main", options)
        try:
            log = (api.result_get_error_message(result) or b"").decode(errors="replace")
            if api.result_get_compilation_status(result):
                raise CompileError("compile" if optimize == "none" else "optimize", log)
            return ctypes.string_at(api.result_get_bytes(result), api.result_get_length(result)), log
        finally:
            api.result_release(result)
            api.compile_options_release(options)

    def _resolve(self, _user_data: int, requested: bytes, is_angled: int, requester: bytes, depth: int) -> int:
        name = glsl.decode(requested)
        folders = self._search if is_angled else (posixpath.dirname(glsl.decode(requester)), *self._search)
        candidates = (posixpath.normpath(posixpath.join(folder, name)) for folder in folders)
        found = next((candidate for candidate in candidates if candidate in self._includes), "")
        # An empty name tells shaderc that the content is an error message.
        if depth > MOST_INCLUDE_DEPTH:
            found, content = "", f"includes nest deeper than {MOST_INCLUDE_DEPTH}"
        elif len(self._served) >= MOST_INCLUDES:
            found, content = "", f"the shader has more than {MOST_INCLUDES:,} includes"
        else:
            content = self._includes[found] if found else f"cannot find '{name}'"
        path, text = glsl.encode(found), glsl.encode(content)
        self._served.append(_IncludeResult(path, len(path), text, len(text), None))
        return ctypes.addressof(self._served[-1])
