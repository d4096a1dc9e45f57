"""What out/c/ costs a runtime: the time to compile it, to look a variant up, and to plan an op.

Usage: python benchmarks/c_tables.py [OUT]. CC names the compiler. Run `vkgen build` first.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
COMPILER = [*shlex.split(os.environ.get("CC") or "cc"), "-std=c99", "-O2"]


def compile_seconds(source: Path, work: str) -> float:
    start = time.perf_counter()
    subprocess.run([*COMPILER, "-c", source], cwd=work, check=True)
    return time.perf_counter() - start


def main(out: str = str(HERE.parent / "out")) -> None:
    folder = Path(out).resolve() / "c"
    print(subprocess.check_output([*COMPILER, "--version"], text=True).splitlines()[0])
    with tempfile.TemporaryDirectory() as work:
        seconds = {source: compile_seconds(source, work) for source in sorted(folder.glob("*.c"))}
        objects = sorted(Path(work).glob("*.o"))
        slowest = max(seconds, key=seconds.__getitem__)
        print(f"compiling {len(seconds)} files at -O2, one at a time: {sum(seconds.values()):.1f} s")
        print(f"  the slowest, {slowest.name}: {seconds[slowest]:.2f} s")
        for what, files in ("sources", seconds), ("objects", objects):
            print(f"  {what}: {sum(file.stat().st_size for file in files) / 1e6:.1f} MB")

        program = Path(work, "c_tables")
        subprocess.run([*COMPILER, "-I", folder, HERE / "c_tables.c", *objects, "-o", program], check=True)
        for line in subprocess.check_output([program], text=True).splitlines():
            what, nanoseconds = line.split("\t")
            print(f"{what:26}{nanoseconds:>8} ns")


if __name__ == "__main__":
    main(*sys.argv[1:])
