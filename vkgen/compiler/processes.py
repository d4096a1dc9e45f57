"""Starts worker processes, talks to them, and keeps the idle ones for the next build."""

import contextlib
import os
import pickle
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from vkgen.caching.store import Cache, make_key
from vkgen.compiler.model import CompileError, CompileJob, Options
from vkgen.project.folders import PACKAGE

if TYPE_CHECKING:
    from vkgen.compiler.choice import Compiler

# -I and -S: the worker imports nothing from the project or the environment, and starts in a few milliseconds.
_COMMAND = [sys.executable, "-I", "-S", "-c"]
_COMMAND += ["import sys; sys.path.append(sys.argv[1]); from vkgen.compiler.worker import serve; serve()"]
# The optimiser lives on small allocations. Longer free lists make it 6% faster on glibc's malloc. jemalloc is faster
# still, and 2% more if it trims its lists less often. With one arena, threads reuse what warming up has freed.
_MALLOC_SETTINGS = {
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=4000",
    "MALLOC_CONF": "tcache_gc_incr_bytes:16777216,narenas:1",
}
FEW_JOBS = 32  # one worker runs as many in threads sooner than others could start


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Dialect(NamedTuple):
    """glslang parses its built-in functions once for each of these, which takes as long as twenty shaders."""

    version: str = "450"
    stage: str = "comp"
    target: str = "vulkan1.1"

    @classmethod
    def of(cls, text: str, stage: str, target: str) -> Self:
        from vkgen.render import glsl

        version = glsl.version(text)
        return cls(version.rest if version else cls().version, stage, target)


class WorkerProcess:
    """It loads the compiler and warms up by itself. A call raises CompileError if it has died."""

    def __init__(self, compiler: "Compiler", cache: Cache, dialect: Dialect) -> None:
        from subprocess import DEVNULL, PIPE, Popen

        tools, environment = compiler.tools, _MALLOC_SETTINGS | os.environ
        if tools.allocator:
            environment.setdefault("LD_PRELOAD", tools.allocator)
        self._process = Popen([*_COMMAND, PACKAGE.parent], env=environment, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
        self.is_ready = self._is_killed = False
        text, options = f"#version {dialect.version}\nvoid main() {{}}\n", Options(*dialect[1:], "none", lenient=True)
        self._warm_up = [CompileJob(make_key("warm-up"), "warm-up", text, {}, options)] if tools.libshaderc else []
        self._send((tools, cache))
        self._send((self._warm_up, 1))

    def wait_until_ready(self) -> None:
        if not self.is_ready:
            if failure := self._receive():
                raise failure
            for _ in self._warm_up:
                self._receive()
            self.is_ready = True

    def run(self, jobs: list[CompileJob], threads: int) -> Iterator[Any]:
        """For each job, the worker's reply."""
        self._send((jobs, threads))
        return (self._receive() for _ in range(len(jobs)))

    def is_alive(self) -> bool:
        return not self._is_killed and self._process.poll() is None

    def kill(self) -> None:
        self._is_killed = True
        self._process.kill()

    def close(self) -> None:
        with contextlib.suppress(OSError), self._process:
            self.kill()

    def _send(self, request: object) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):  # it has died, as the lack of a reply will tell
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()

    def _receive(self) -> Any:
        assert self._process.stdout
        try:
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
            status = f"(status {self._process.returncode})"
            if self.is_ready:
                raise CompileError("crash", f"it crashed or ran out of time {status}") from None
            raise CompileError("load", f"it crashed {status}") from None


class Workers:
    """The processes that have no job. They end with the `with` block."""

    def __init__(self, compiler: "Compiler", cache: Cache, are_kept: bool = False) -> None:
        """Unless they `are_kept` for later builds, they free their memory as soon as a pool is done with them."""
        self._compiler, self._cache, self.are_kept = compiler, cache, are_kept
        self._idle: list[WorkerProcess] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._idle:
            worker.kill()
        while self._idle:
            self._idle.pop().close()

    def have_ready(self, count: int, dialect: Dialect) -> None:
        """Starts as many as are lacking, and does not wait for them."""
        for worker in [each for each in self._idle if not each.is_alive()]:
            self._idle.remove(worker)
            worker.close()
        self._idle += [WorkerProcess(self._compiler, self._cache, dialect) for _ in range(count - len(self._idle))]

    def take(self, dialect: Dialect) -> WorkerProcess:
        with contextlib.suppress(IndexError):  # there is none
            while not (worker := self._idle.pop(0)).is_alive():
                worker.close()
            return worker
        return WorkerProcess(self._compiler, self._cache, dialect)

    def give_back(self, worker: WorkerProcess) -> None:
        if not self.are_kept:
            worker.kill()  # waiting for its end is left for later
        self._idle.append(worker)
