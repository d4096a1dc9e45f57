"""Compiles jobs from the cache, or in worker processes that start only when there is work."""

import contextlib
import queue
import threading
from collections.abc import Iterator, Mapping
from typing import Any, Self

from vkgen.caching.store import Cache, make_key
from vkgen.compiler.choice import Compiler
from vkgen.compiler.model import CompileError, CompileJob, Options
from vkgen.compiler.module import Compiled, Module
from vkgen.compiler.processes import FEW_JOBS, Dialect, WorkerProcess, Workers, usable_cores

Outcome = Compiled | CompileError

MOST_SECONDS_PER_SHADER = 300
_LARGEST_BATCH = 8
_MOST_OUTCOMES = 1000


class Pool:
    def __init__(
        self,
        compiler: Compiler,
        cache: Cache,
        size: int | None,
        workers: Workers | None = None,
        has_few_jobs: bool = False,
    ) -> None:
        """Without `workers`, the processes end with the pool."""
        self._compiler, self._cache, cores = compiler, cache, size or usable_cores()
        self._exit = contextlib.ExitStack()
        self._workers = workers or self._exit.enter_context(Workers(compiler, cache))
        shares_one = has_few_jobs and not self._workers.are_kept  # kept ones have started already
        self._size, self._threads_per_worker = (1, cores) if shares_one else (cores, 1)
        self._waiting: queue.SimpleQueue[CompileJob | None] = queue.SimpleQueue()
        self._finished: queue.SimpleQueue[tuple[str, Outcome]] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._taken: list[WorkerProcess] = []
        self._outcomes: dict[str, Outcome] = {}
        self._closed = False
        self.compiled = 0  # jobs that the cache did not hold
        self.pending = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._waiting.put(None)
        with self._exit:
            for worker in list(self._taken):
                if self.pending or not worker.is_ready:
                    worker.kill()
            for thread in self._threads:
                thread.join()
            for worker in self._taken:
                self._workers.give_back(worker)
        if self.compiled:
            from vkgen.caching.pruning import keep_within_bound

            keep_within_bound(self._cache.folder)

    @property
    def is_full(self) -> bool:
        """Whether more jobs would only take memory: the workers have enough, or many outcomes wait for a slow one."""
        return self.pending > 16 * _LARGEST_BATCH * self._size or len(self._outcomes) > _MOST_OUTCOMES

    def submit(self, path: str, text: str, includes: Mapping[str, tuple[str, str]], options: Options) -> str:
        """Starts a compile and gives its key. `includes` holds each file's text and digest by its path."""
        digests = [part for name, (_, digest) in includes.items() for part in (name, digest)]
        key = make_key(self._compiler.identity, repr(options), path, text, *digests)
        if cached := self._cached(key):
            self._outcomes[key] = cached
        else:
            self.start(CompileJob(key, path, text, {name: text for name, (text, _) in includes.items()}, options))
        return key

    def start(self, job: CompileJob) -> None:
        """With no look into the cache."""
        if len(self._threads) < min(self._size, self.pending + 1):
            dialect = Dialect.of(job.text, job.options.stage, job.options.target)
            self._threads.append(threading.Thread(target=self._drive, args=[self._take(dialect), dialect], daemon=True))
            self._threads[-1].start()
        self._waiting.put(job)
        self.compiled += 1
        self.pending += 1

    def drain(self, wait: bool) -> Iterator[None]:
        """Takes in finished jobs, yielding after each: all of them, or those that are ready."""
        while self.pending and (wait or not self._finished.empty()):
            try:
                key, outcome = self._finished.get(timeout=MOST_SECONDS_PER_SHADER)
            except queue.Empty:
                # Timed from here: a second thread in a worker would make malloc lock, and the optimiser 5% slower.
                for worker in list(self._taken):
                    worker.kill()
                continue
            if isinstance(outcome, CompileError) and outcome.step == "load":
                raise self._compiler.unloadable(outcome.log)
            self._outcomes[key] = outcome
            self.pending -= 1
            yield

    def has_outcome(self, key: str) -> bool:
        return key in self._outcomes

    def outcome(self, key: str) -> Any:
        """An `Outcome`, or what the job's task gave. Each is given once."""
        return self._outcomes.pop(key)

    def _cached(self, key: str) -> Compiled | None:
        module_key, _, warnings = (self._cache.get(key) or b"").decode().partition("\n")
        packed = module_key and self._cache.get(module_key)
        return Compiled(Module.unpack(packed), warnings) if packed else None

    def _take(self, dialect: Dialect) -> WorkerProcess:
        worker = self._workers.take(dialect)
        self._taken.append(worker)
        if self._closed:
            worker.kill()
        return worker

    def _next_batch(self) -> list[CompileJob]:
        """Several jobs while many wait, so that a worker is not idle whenever rendering holds the interpreter."""
        jobs = [self._waiting.get()]
        share = min(_LARGEST_BATCH - 1, self._waiting.qsize() // (4 * self._size))
        with contextlib.suppress(queue.Empty):
            for _ in range(FEW_JOBS if self._threads_per_worker > 1 else share):
                jobs.append(self._waiting.get_nowait())
        if self._closed:
            self._waiting.put(None)  # wakes the next thread
            return []
        return [job for job in jobs if job]

    def _drive(self, worker: WorkerProcess, dialect: Dialect) -> None:
        """Feeds one worker, and starts another when it dies. One that is still starting holds up no job."""
        batch: list[CompileJob] = []
        try:
            while not self._closed:
                worker.wait_until_ready()
                batch = batch or self._next_batch()
                if not self._feed(worker, batch) and not self._closed:
                    worker = self._take(dialect)
        except CompileError as failure:
            self._finished.put(("", failure))
        except OSError as error:
            self._finished.put(("", CompileError("load", f"no process could be started: {error}")))

    def _feed(self, worker: WorkerProcess, batch: list[CompileJob]) -> bool:
        """Takes each job off the batch as it ends. Gives whether the worker has survived."""
        threads = min(self._threads_per_worker, len(batch))
        try:
            for reply in worker.run(batch, threads):
                is_module = not (batch[0].task or isinstance(reply, CompileError))
                outcome = Compiled(Module.unpack(reply[0]), reply[1]) if is_module else reply
                self._finished.put((batch.pop(0).key, outcome))
        except CompileError as crash:
            self._threads_per_worker = 1
            if threads <= 1:  # else any job may be the cause, so they run again, one at a time
                self._finished.put((batch.pop(0).key, crash))
            return False
        return True
