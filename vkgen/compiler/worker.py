"""A process that compiles, optimises, validates and reflects. A compiler crash ends it, and not the build."""

import contextlib
import os
import pickle
import signal
import sys

from vkgen.caching.store import Cache, make_key
from vkgen.compiler.model import CompileError, Job, Module, Tools
from vkgen.compiler.shaderc import Shaderc
from vkgen.compiler.spirv_tools import Optimizer, SpirvTools
from vkgen.spirv.reader import Binary, SpirvError
from vkgen.spirv.reflect import reflect
from vkgen.spirv.requirements import requirements


class _Worker:
    def __init__(self, tools: Tools, cache: Cache) -> None:
        self._identity, self._cache = tools.identity, cache
        if tools.glslc or tools.spirv_val:
            from vkgen.compiler.programs import Glslc, SpirvVal
        self._compiler = Shaderc(tools.libshaderc) if tools.libshaderc else Glslc(str(tools.glslc))
        self._validator = SpirvTools(tools.libspirv_tools) if tools.libspirv_tools else SpirvVal(str(tools.spirv_val))
        self._optimizer = None
        if tools.libshaderc:
            # Found through libshaderc itself, it is the very optimiser that shaderc would call.
            with contextlib.suppress(OSError):
                self._optimizer = Optimizer(tools.libshaderc)

    def run(self, job: Job) -> tuple[bytes, str]:
        """The packed module and the warnings, both also left in the cache."""
        if job.options.lenient and not self._optimizer:
            # With nothing to reflect, one run of glslc will do; if it fails, the steps below tell why.
            with contextlib.suppress(CompileError):
                optimized, warnings = self._compiler.compile(job, job.options.optimize)
                return self._keep(job._replace(options=job.options._replace(optimize="none")), optimized, warnings)
        return self._keep(job, *self._compiler.compile(job, "none"))

    def _keep(self, job: Job, plain: bytes, warnings: str) -> tuple[bytes, str]:
        # Unoptimised SPIR-V has no comments and no uncalled functions, so many edits end here.
        module_key = make_key(self._identity, repr(job.options), plain)
        packed = self._cache.get(module_key)
        if packed is None:
            try:
                packed = (self._finish_leniently if job.options.lenient else self._finish)(job, plain).pack()
            except SpirvError as error:
                raise CompileError("reflect", str(error)) from None
            self._cache.put(module_key, packed)
        self._cache.put(job.key, f"{module_key}\n{warnings}".encode())
        return packed, warnings

    def _finish(self, job: Job, plain: bytes) -> Module:
        declared, options = Binary(plain), job.options
        spirv = self._optimize(job, plain)
        shipped = Binary(spirv)
        layout_features = self._validate(spirv, options.target)
        interface = reflect(declared)
        needs = requirements(shipped, interface, options.stage, options.target, layout_features)
        return Module(spirv, interface, needs)

    def _finish_leniently(self, job: Job, plain: bytes) -> Module:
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

    def _optimize(self, job: Job, plain: bytes) -> bytes:
        options = job.options
        if options.optimize == "none":
            return plain
        if self._optimizer and not options.debug:
            return self._optimizer.optimize(plain, options.target, options.optimize)
        return self._compiler.compile(job, options.optimize)[0]

    def _validate(self, spirv: bytes, target: str) -> list[str]:
        """Gives the least lenient block layout feature, if any, under which the module is valid."""
        for feature in (None, "uniformBufferStandardLayout", "scalarBlockLayout"):
            complaint = self._validator.validate(spirv, target, feature)
            if complaint is None:
                return [feature] if feature else []
        raise CompileError("validate", str(complaint))


def serve() -> None:
    """Reads the tools and the cache, then lists of jobs, from stdin; answers each job on stdout."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the build decides when its workers end
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints stays out of the replies
    with contextlib.suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        worker = _Worker(*pickle.load(requests))
        while True:
            for job in pickle.load(requests):
                try:
                    reply: object = worker.run(job)
                except CompileError as error:
                    reply = error
                except OSError as error:
                    reply = CompileError("crash", str(error))
                pickle.dump(reply, replies)
                replies.flush()
    os._exit(0)
