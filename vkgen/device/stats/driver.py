"""Builds pipelines in worker processes, so that a driver's crash fails one of them, and caches what they cost."""

import contextlib
import json
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from vkgen.caching.pruning import keep_within_bound
from vkgen.caching.store import Cache, make_key
from vkgen.compiler.pool import MOST_SECONDS_PER_SHADER
from vkgen.compiler.processes import usable_cores
from vkgen.device import drivers
from vkgen.device.errors import DeviceError
from vkgen.device.stats.cost import Statistics
from vkgen.device.vulkan.shaders import Shader, Specialization

INSTALL = "--chip needs RADV from Mesa 22 to 25: `apt install mesa-vulkan-drivers`, or your system's package of it"
# Mesa's variables that change what its compilers make.
_TUNING = ("ACO_", "BIFROST_", "INTEL_", "IR3_", "NAK_", "NIR_", "RADV_", "TU_")
_MOST_WORKERS = 8  # each opens the device anew


@dataclass(frozen=True)
class Target:
    """The GPU to compile for, and how to start a process that sees it."""

    device: str | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    python: Sequence[str] = (sys.executable,)
    advice: str = f"with no such GPU, name an AMD chip, as in --chip navi21; {INSTALL}"
    read_log: Callable[[str], Statistics] = lambda _log: {}  # for a driver that prints its statistics

    @classmethod
    def chosen(cls, device: str | None, chip: str | None) -> Self:
        if chip is None:
            return cls(device)
        if device is not None:
            raise DeviceError("--chip and --device exclude each other")
        return cls(f"RADV {chip})", {"RADV_FORCE_FAMILY": chip}, advice=f"chips are named like navi21; {INSTALL}")


class _Worker:
    def __init__(self, target: Target) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._read = 0
        # From its own cache, Mesa would give no statistics.
        environment = os.environ | {"MESA_SHADER_CACHE_DISABLE": "true"} | dict(target.environment)
        command = [*target.python, "-P", "-m", "vkgen.device.stats.worker"]
        self.process = subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log
        )

    def ask(self, *request: object) -> Any:
        assert self.process.stdin and self.process.stdout
        timer = threading.Timer(MOST_SECONDS_PER_SHADER, self.process.kill)
        timer.start()
        try:
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
            reply = pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.process.kill()
            cause = f"the driver crashed or ran out of time (status {self.process.wait()})"
            raise DeviceError(": ".join([cause, *self.new_log().strip().splitlines()[-1:]])) from None
        finally:
            timer.cancel()
        if isinstance(reply, DeviceError):
            raise reply
        return reply

    def new_log(self) -> str:
        self._log.seek(self._read)
        text = self._log.read()
        self._read += len(text)
        return text.decode(errors="replace")

    def close(self) -> None:
        self.process.kill()
        self._log.close()
        with contextlib.suppress(OSError), self.process:  # closes the pipes, and waits
            pass


class Driver:
    """Opens the target with those of the features and extensions that it has."""

    def __init__(
        self, target: Target, features: Set[str], extensions: Mapping[str, int], cache: Cache, jobs: int | None
    ) -> None:
        drivers.load()  # here, so that an installation shows, and is done once
        self._target, self._cache = target, cache
        self._opening = target.device, features, extensions
        self._threads = ThreadPoolExecutor(jobs or min(usable_cores(), _MOST_WORKERS))
        self._workers: list[_Worker] = []
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        self.compiled = 0  # pipelines that the cache did not hold
        try:
            worker, (self.description, compiler_id, self.capabilities) = self._start()
        except DeviceError as error:
            self.close()
            raise DeviceError(f"{error}\n{target.advice}") from None
        self._idle.put(worker)
        tuning = sorted(item for item in {**os.environ, **target.environment}.items() if item[0].startswith(_TUNING))
        asking = Path(__file__).with_name("worker.py").read_bytes()
        self._identity = make_key(asking, repr((self.description, compiler_id, tuning)))

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.process.kill()
        self._threads.shutdown()
        for worker in self._workers:
            worker.close()
        if self.compiled:
            keep_within_bound(self._cache.folder)

    def statistics(self, pipelines: Sequence[tuple[Shader, Specialization]]) -> Iterator[Statistics | DeviceError]:
        """For each pipeline in order. Variants with one module share the work."""
        keys = [
            make_key(self._identity, shader.spirv, repr((shader.entry_point, shader.bindings, shader.push_size, spec)))
            for shader, spec in pipelines
        ]
        distinct = dict(zip(keys, pipelines, strict=True))
        cached = {key: json.loads(entry) for key in distinct if (entry := self._cache.get(key))}
        started = {key: self._threads.submit(self._build, key, *distinct[key]) for key in distinct if key not in cached}
        self.compiled += len(started)
        return (cached[key] if key in cached else started[key].result() for key in keys)

    def _start(self) -> tuple[_Worker, Any]:
        self._workers.append(worker := _Worker(self._target))
        return worker, worker.ask(*self._opening)

    def _build(self, key: str, shader: Shader, spec: Specialization) -> Statistics | DeviceError:
        try:
            worker = self._idle.get_nowait()
        except queue.Empty:
            worker, _ = self._start()
        try:
            worker.new_log()
            statistics = {**worker.ask(shader, spec), **self._target.read_log(worker.new_log())}
        except DeviceError as error:
            worker.close()  # a driver that failed once is not to be trusted
            return error
        self._idle.put(worker)
        self._cache.put(key, json.dumps(statistics).encode())
        return statistics
