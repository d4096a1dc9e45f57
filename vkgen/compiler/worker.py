"""A process that compiles, optimises, validates and reflects. A compiler crash ends it, and not the build."""

import contextlib
import ctypes
import functools
import gc
import itertools
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from vkgen.caching.store import Cache, make_key
from vkgen.compiler import narrow_casts, narrow_constants
from vkgen.compiler.model import CompileError, CompileJob, Tools
from vkgen.compiler.module import Module
from vkgen.compiler.shaderc import Shaderc
from vkgen.compiler.spirv_tools import Optimizer, SpirvTools
from vkgen.render import glsl
from vkgen.spirv.reader import Binary, SpirvError
from vkgen.spirv.reflect import reflect
from vkgen.spirv.requirements import requirements
from vkgen.spirv.usage import VALIDATOR_FEATURES


class _Kept(NamedTuple):
    """A module in the cache."""

    key: str
    packed: bytes


class _Worker:
    def __init__(self, tools: Tools, cache: Cache) -> None:
        self._identity, self._cache = tools.identity, cache
        if tools.glslc or tools.spirv_val:
            from vkgen.compiler.programs import Glslc, SpirvVal
        self.compiler = Shaderc(tools.libshaderc) if tools.libshaderc else Glslc(str(tools.glslc))
        self._validator = SpirvTools(tools.libspirv_tools) if tools.libspirv_tools else SpirvVal(str(tools.spirv_val))
        self._optimizer = None
        if tools.libshaderc:
            # Found through libshaderc itself, it is the very optimiser that shaderc would call.
            with contextlib.suppress(OSError):
                self._optimizer = Optimizer(tools.libshaderc)

    def reply_to(self, job: CompileJob) -> object:
        try:
            return job.task(self.compiler, job) if job.task else self._run(job)
        except CompileError as error:
            return error
        except OSError as error:
            return CompileError("crash", str(error))

    def _run(self, job: CompileJob) -> tuple[bytes, str]:
        """The packed module and the warnings, both also left in the cache."""
        module, warnings = self._in_one_run(job) or self._in_steps(job)
        self._cache.put(job.key, f"{module.key}\n{warnings}".encode())
        return module.packed, warnings

    def _in_one_run(self, job: CompileJob) -> tuple[_Kept, str] | None:
        """With nothing to reflect, one run of glslc will do. If it fails, the steps tell why."""
        if job.options.lenient and not self._optimizer and not narrow_casts.may_occur_in(job):
            with contextlib.suppress(CompileError):
                optimized, warnings = self._compile(job, job.options.optimize)
                return self._keep(job._replace(options=job.options._replace(optimize="none")), optimized), warnings
        return None

    def _in_steps(self, job: CompileJob) -> tuple[_Kept, str]:
        plain, warnings = self._compile(job, "none")
        if narrow_casts.narrows_a_constant(plain) and (mended := narrow_casts.mend_constants(self.compiler, job)):
            job, plain = mended, self.compiler.compile(mended, "none")[0]
        try:
            module = self._keep(job, plain)
        except CompileError:
            if not (second := self._with_all_casts_mended(job)):
                raise
            return second, warnings
        if job.options.lenient and Module.unpack(module.packed).caveats:
            module = self._with_all_casts_mended(job) or module
        return module, warnings

    def _with_all_casts_mended(self, job: CompileJob) -> _Kept | None:
        """A second try for SPIR-V that is not valid, if that mends it."""
        if narrow_casts.may_occur_in(job) and (mended := narrow_casts.mend_all(self.compiler, job)):
            module = self._keep(mended, self.compiler.compile(mended, "none")[0])
            return None if Module.unpack(module.packed).caveats else module
        return None

    def _compile(self, job: CompileJob, optimize: str) -> tuple[bytes, str]:
        """Messages name the lines as they lie in the job, whatever a `#line` says."""
        try:
            spirv, warnings = self.compiler.compile(job, optimize)
        except CompileError:
            if (unnumbered := _without_line_directives(job)) != job:
                self.compiler.compile(unnumbered, optimize)
            raise
        if warnings and (unnumbered := _without_line_directives(job)) != job:
            with contextlib.suppress(CompileError):
                _, warnings = self.compiler.compile(unnumbered, optimize)
        return spirv, warnings

    def _keep(self, job: CompileJob, plain: bytes) -> _Kept:
        # Unoptimised SPIR-V has no comments and no uncalled functions, so many edits end here.
        module_key = make_key(self._identity, repr(job.options), plain)
        packed = self._cache.get(module_key)
        if packed is None:
            try:
                packed = (self._finish_leniently if job.options.lenient else self._finish)(job, plain).pack()
            except SpirvError as error:
                raise CompileError("reflect", str(error)) from None
            self._cache.put(module_key, packed)
        return _Kept(module_key, packed)

    def _finish(self, job: CompileJob, plain: bytes) -> Module:
        declared, options = Binary(plain), job.options
        try:
            spirv = self._optimize(job, plain)
            shipped = declared if spirv is plain else Binary(spirv)
            validator_features = self._validate(spirv, options.target)
        except CompileError:
            # If it was wrong from the start, the optimiser is not the cause, and the names are still there.
            if complaint := self._validator.validate(plain, options.target, VALIDATOR_FEATURES, with_names=True):
                raise CompileError("validate", complaint) from None
            raise
        interface = reflect(declared)
        needs = requirements(shipped, interface, options.stage, options.target, validator_features)
        return Module(spirv, interface, needs)

    def _finish_leniently(self, job: CompileJob, plain: bytes) -> Module:
        spirv, caveats = plain, []
        try:
            spirv = self._optimize(job, plain)
        except CompileError as error:
            if error.step == "crash":
                raise
            caveats.append((error.step, error.log))
        if spirv is plain or not self._optimizer:  # else the optimiser has validated its input
            try:
                self._validate(spirv, job.options.target)
            except CompileError as error:
                Binary(spirv)  # what is not SPIR-V at all stays an error
                caveats.append((error.step, error.log))
        return Module.unreflected(spirv, tuple(caveats))

    def _optimize(self, job: CompileJob, plain: bytes) -> bytes:
        options = job.options
        if options.optimize == "none":
            return plain
        if self._optimizer and not options.debug:
            optimized = self._optimizer.optimize(plain, options.target, options.optimize)
        else:
            optimized, _ = self.compiler.compile(job, options.optimize)
        return narrow_constants.as_conversions(optimized) if narrow_casts.narrows_an_integer(plain) else optimized

    def _validate(self, spirv: bytes, target: str) -> list[str]:
        """Gives the fewest features under which the module is valid."""
        if self._validator.validate(spirv, target, ()) is None:
            return []
        needed = list(VALIDATOR_FEATURES)
        if complaint := self._validator.validate(spirv, target, needed):
            raise CompileError("validate", complaint)
        for feature in list(needed):
            fewer = [other for other in needed if other != feature]
            if fewer and self._validator.validate(spirv, target, fewer) is None:
                needed = fewer
        return needed


def _without_line_directives(job: CompileJob) -> CompileJob:
    includes = {name: glsl.without_directives(text, "line") for name, text in job.includes.items()}
    return job._replace(text=glsl.without_directives(job.text, "line"), includes=includes)


def _return_free_memory() -> None:
    """Warming up leaves over 20 MB free, which jemalloc would keep for ten seconds."""
    if os.name == "posix" and "LD_PRELOAD" in os.environ and (control := getattr(ctypes.CDLL(None), "mallctl", None)):
        control(b"arena.4096.purge", None, None, None, ctypes.c_size_t(0))  # that number stands for all arenas


def _replies_of_threads(jobs: list[CompileJob], count: int, new_worker: Callable[[], _Worker]) -> Iterator[object]:
    """In the jobs' order. The compiler's calls release the interpreter, and share glslang's built-in functions."""
    import queue
    import threading

    replies = [queue.SimpleQueue[object]() for _ in jobs]
    waiting = iter(list(zip(jobs, replies, strict=True)))

    def work() -> None:
        worker = new_worker()
        for job, reply in waiting:
            reply.put(worker.reply_to(job))

    threading.excepthook = lambda _: os._exit(1)  # else its reply would be awaited for ever
    for _ in range(count):
        threading.Thread(target=work, daemon=True).start()
    return (reply.get() for reply in replies)


def serve() -> None:
    """Reads the tools and the cache, then batches of jobs, from stdin; answers the tools and each job on stdout."""
    gc.set_threshold(100_000)  # reading a module makes many tuples, and no cycles
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the build decides when its workers end
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints stays out of the replies

    def answer(reply: object) -> None:
        pickle.dump(reply, replies)
        replies.flush()

    with contextlib.suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        new_worker = functools.partial(_Worker, *pickle.load(requests))
        try:
            worker = new_worker()
        except OSError as error:
            answer(CompileError("load", str(error)))
            return
        answer(None)
        for batch in itertools.count():
            jobs, threads = pickle.load(requests)
            if batch == 1 and threads == 1:  # threads mean few jobs, which would only ask for it again
                _return_free_memory()
            for reply in _replies_of_threads(jobs, threads, new_worker) if threads > 1 else map(worker.reply_to, jobs):
                answer(reply)
    os._exit(0)
