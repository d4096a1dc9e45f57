"""Compiles jobs from the cache, or in long-lived worker processes that start only when there is work."""

import contextlib
import os
import pickle
import queue
import sys
import threading
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Self

from vkgen.caching.store import Cache, make_key
from vkgen.compiler.choice import Compiler
from vkgen.compiler.model import Compiled, CompileError, CompileJob, Module, Options, Tools
from vkgen.project.folders import PACKAGE

if TYPE_CHECKING:
    from subprocess import Popen

Outcome = Compiled | CompileError

MOST_SECONDS_PER_SHADER = 300
_LARGEST_BATCH = 8
# -I and -S: the worker imports nothing from the project or the environment, and starts in a few milliseconds.
_WORKER = [sys.executable, "-I", "-S", "-c"]
_WORKER += ["import sys; sys.path.append(sys.argv[1]); from vkgen.compiler.worker import serve; serve()"]
# The optimiser lives on small allocations: with longer free lists in glibc's malloc it is about 6% faster.
_MALLOC_SETTINGS = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=4000"}


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    def __init__(self, compiler: Compiler, cache: Cache, size: int | None = None) -> None:
        self._compiler, self._cache, self._size = compiler, cache, size or usable_cores()
        self._waiting: queue.SimpleQueue[CompileJob | None] = queue.SimpleQueue()
        self._finished: queue.SimpleQueue[tuple[str, Outcome]] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._processes: list[Popen[bytes]] = []
        self._outcomes: dict[str, Outcome] = {}
        self._closed = False
        self.compiled = 0  # jobs that the cache did not hold
        self.pending = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._waiting.put(None)
        self._kill_workers()
        for thread in self._threads:
            thread.join()
        if self.compiled:
            from vkgen.caching.pruning import keep_within_bound

            keep_within_bound(self._cache.folder)

    def submit(self, path: str, text: str, includes: Mapping[str, tuple[str, str]], options: Options) -> str:
        """Starts a compile and gives its key. `includes` holds each file's text and digest by its path."""
        digests = [part for name, (_, digest) in includes.items() for part in (name, digest)]
        key = make_key(self._compiler.identity, repr(options), path, text, *digests)
        if cached := self._cached(key):
            self._outcomes[key] = cached
            return key
        if len(self._threads) < min(self._size, self.pending + 1):
            self._threads.append(threading.Thread(target=self._drive, args=[self._compiler.tools], daemon=True))
            self._threads[-1].start()
        self._waiting.put(CompileJob(key, path, text, {name: text for name, (text, _) in includes.items()}, options))
        self.compiled += 1
        self.pending += 1
        return key

    def drain(self, wait: bool) -> Iterator[None]:
        """Takes in finished jobs, yielding after each: all of them, or those that are ready."""
        while self.pending and (wait or not self._finished.empty()):
            try:
                key, outcome = self._finished.get(timeout=MOST_SECONDS_PER_SHADER)
            except queue.Empty:
                # Timed from here: a second thread in a worker would make malloc lock, and the optimiser 5% slower.
                self._kill_workers()
                continue
            if isinstance(outcome, CompileError) and outcome.step == "load":
                raise self._compiler.unloadable(outcome.log)
            self._outcomes[key] = outcome
            self.pending -= 1
            yield

    def outcome(self, key: str) -> Outcome:
        return self._outcomes[key]

    def _kill_workers(self) -> None:
        for process in list(self._processes):
            process.kill()

    def _cached(self, key: str) -> Compiled | None:
        module_key, _, warnings = (self._cache.get(key) or b"").decode().partition("\n")
        packed = module_key and self._cache.get(module_key)
        return Compiled(Module.unpack(packed), warnings) if packed else None

    def _next_batch(self) -> list[CompileJob]:
        """Several jobs while many wait, so that a worker is not idle whenever rendering holds the interpreter."""
        jobs = [self._waiting.get()]
        with contextlib.suppress(queue.Empty):
            for _ in range(min(_LARGEST_BATCH - 1, self._waiting.qsize() // (4 * self._size))):
                jobs.append(self._waiting.get_nowait())
        if self._closed:
            self._waiting.put(None)  # wakes the next thread
            return []
        return [job for job in jobs if job]

    def _drive(self, tools: Tools) -> None:
        """Feeds one worker, and starts another when it dies."""
        batch = self._next_batch()
        while batch and not self._closed:
            try:
                failure = self._feed_worker(tools, batch)
            except OSError as error:
                failure = CompileError("crash", f"it could not start: {error}")
            if batch:
                self._finished.put((batch.pop(0).key, failure))
                batch = batch or self._next_batch()

    def _feed_worker(self, tools: Tools, batch: list[CompileJob]) -> CompileError:
        """Runs until the pool closes or the worker dies. The job that it died on is left first in `batch`."""
        from subprocess import DEVNULL, PIPE, Popen

        command, environment = [*_WORKER, str(PACKAGE.parent)], _MALLOC_SETTINGS | os.environ
        process = Popen(command, env=environment, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
        self._processes.append(process)
        step = "load"
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError), process:
            assert process.stdin and process.stdout
            pickle.dump((tools, self._cache), process.stdin)
            process.stdin.flush()
            if failure := pickle.load(process.stdout):
                return CompileError("load", failure.log)
            step = "crash"
            while batch and not self._closed:
                pickle.dump(batch, process.stdin)
                process.stdin.flush()
                while batch:
                    reply = pickle.load(process.stdout)
                    outcome = reply if isinstance(reply, CompileError) else Compiled(Module.unpack(reply[0]), reply[1])
                    self._finished.put((batch.pop(0).key, outcome))
                batch += self._next_batch()
        cause = "it crashed" if step == "load" else "it crashed or ran out of time"
        return CompileError(step, f"{cause} (status {process.wait()})")
