"""What `embed: packed` saves, and what unpacking costs.

Usage: python benchmarks/packing.py WORDS_OUT PACKED_OUT, two builds of one project. CC names the compiler.
"""

import ctypes
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMPILER = [*shlex.split(os.environ.get("CC") or "cc"), "-std=c99", "-O2", "-fPIC", "-shared", "-s", "-pipe"]
TABLES = ("*_variants.c", "*_spirv_*.c", "*_index.c", "*_types.c", "*_unpack.c")
ROUNDS = 5


def link(out: Path, library: Path) -> int:
    """The size of a stripped shared library of the tables, the modules and the decoder."""
    sources = [file for pattern in TABLES for file in (out / "c").glob(pattern)]
    subprocess.run([*COMPILER, *sources, "-o", library], check=True)
    return library.stat().st_size


def unpack_microseconds(out: Path, path: Path) -> list[float]:
    manifest = json.loads((out / "manifest.json").read_bytes())
    library = ctypes.CDLL(str(path))
    find, unpack = (library[f"{manifest['prefix']}_{name}"] for name in ("find", "variant_unpack"))
    find.restype, unpack.argtypes = ctypes.c_void_p, (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)
    best = dict.fromkeys((entry["name"] for entry in manifest["variants"]), float("inf"))
    for _ in range(ROUNDS):  # not in a row for each variant, which would train the branch predictor on it
        for entry in manifest["variants"]:
            variant, words = find(entry["name"].encode()), ctypes.create_string_buffer(entry["size"])
            start = time.thread_time_ns()
            unpack(variant, words, entry["size"])
            best[entry["name"]] = min(best[entry["name"]], (time.thread_time_ns() - start) / 1000)
            if words.raw != (out / entry["spirv"]).read_bytes():
                sys.exit(f"{entry['name']} does not unpack to its bytes")
    return sorted(best.values())


def main(words_out: str, packed_out: str) -> None:
    with tempfile.TemporaryDirectory() as work:
        words = link(Path(words_out), Path(work, "words.so"))
        packed = link(Path(packed_out), Path(work, "packed.so"))
        times = unpack_microseconds(Path(packed_out), Path(work, "packed.so"))
    print(f"{words:,} bytes as words, {packed:,} packed: {words / packed:.1f} times smaller")
    ninth = statistics.quantiles(times, n=10)[-1]
    print(f"unpacking one of {len(times):,}: median {statistics.median(times):.0f} us, 9 in 10 under {ninth:.0f} us")


if __name__ == "__main__":
    main(*sys.argv[1:])
