"""Runs a command as a user would, and measures its wall time and the memory of all its processes. Linux only."""

import contextlib
import os
import resource
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

VKGEN = [sys.executable, "-P", "-m", "vkgen"]
_SECONDS_BETWEEN_SAMPLES = 0.02  # at first; a long run is sampled less often, to disturb it less


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the highest sum of resident sizes, so a shared library counts once for each process
    cpu_seconds: float


def environment(cache: Path) -> dict[str, str]:
    # Without its bytecode cache, Python would compile every module on every run.
    return os.environ | {"VKGEN_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": ""}


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: Sequence[str | Path], cache: Path, statuses: Sequence[int] = (0,)) -> Cost:
    samples, ended = [0], threading.Event()

    def sample(pid: int) -> None:
        while not ended.wait(_SECONDS_BETWEEN_SAMPLES * min(len(samples), 5)):
            samples.append(_resident_bytes(pid))

    others_before, cpu_before, started = _cpu_seconds_of_others(), cpu_seconds_of_children(), time.perf_counter()
    with subprocess.Popen(
        command, env=environment(cache), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        threading.Thread(target=sample, args=[process.pid], daemon=True).start()
        log = process.communicate()[1].decode(errors="replace")
    seconds = time.perf_counter() - started
    ended.set()
    if process.returncode not in statuses:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{log}")
    if (others := _cpu_seconds_of_others() - others_before) > 0.05 + seconds / 10:
        print(f"Disturbed: other programs took {others:.1f} s of CPU in a run of {seconds:.1f} s", file=sys.stderr)
    return Cost(seconds, max(samples) / 1e6, cpu_seconds_of_children() - cpu_before)


def typical(costs: Sequence[Cost]) -> Cost:
    """The median times and the highest memory."""
    seconds, megabytes, cpu_seconds = zip(*costs, strict=True)
    return Cost(statistics.median(seconds), max(megabytes), statistics.median(cpu_seconds))


def identical_modules(ours: Path, theirs: Path) -> str:
    """How many of the `.spv` files under either folder have the same name and bytes under the other."""
    left, right = ({path.name: path for path in folder.rglob("*.spv")} for folder in (ours, theirs))
    same = sum(left[name].read_bytes() == right[name].read_bytes() for name in left.keys() & right.keys())
    return f"{same:,} of {len(left.keys() | right.keys()):,}"


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(*titles: str) -> None:
    print_row(*titles)
    print_row(*["---"] * len(titles))


def _cpu_seconds_of_others() -> float:
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])


def _resident_bytes(pid: int) -> int:
    total = 0
    with contextlib.suppress(OSError):  # it has ended
        total += int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        for thread in os.listdir(f"/proc/{pid}/task"):
            total += sum(
                map(_resident_bytes, map(int, Path(f"/proc/{pid}/task/{thread}/children").read_text().split()))
            )
    return total
