"""Compares the CPU time of a project's cold build with that of one glslc process per variant.

glslc is given the GLSL ready-made, and writes no manifest and no C. The project itself is not changed.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import VKGEN, cpu_seconds_of_children, measure

from vkgen.compiler import toolchain
from vkgen.compiler.processes import usable_cores

LEVELS = {"none": "-O0", "size": "-Os", "performance": "-O"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--every", metavar="N", type=int, default=1, help="give glslc every Nth variant, and scale up")
    arguments = parser.parse_args()
    glslc = toolchain.install("compiler") / "bin/glslc"

    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out")
        ours = measure([*VKGEN, "-C", arguments.project, "build", "--out", out], cache=Path(folder, "cache"))
        variants = json.loads((out / "manifest.json").read_text())["variants"]
        sample = variants[:: arguments.every]

        def differs(variant: dict[str, str]) -> bool:
            flags = [LEVELS[variant["optimize"]], f"--target-env={variant['target']}", "-I", out / "glsl/include"]
            done = subprocess.run([glslc, *flags, out / variant["glsl"], "-o", "-"], stdout=subprocess.PIPE, check=True)
            return done.stdout != (out / variant["spirv"]).read_bytes()

        started, cpu_before = time.perf_counter(), cpu_seconds_of_children()
        with ThreadPoolExecutor(usable_cores()) as pool:
            different = [each["name"] for each, flag in zip(sample, pool.map(differs, sample), strict=True) if flag]
        scale = len(variants) / len(sample)
        seconds, cpu = (time.perf_counter() - started) * scale, (cpu_seconds_of_children() - cpu_before) * scale

    print(f"vkgen: {ours.seconds:.1f} s, {ours.cpu_seconds:.1f} s of CPU, {ours.megabytes:.0f} MB")
    print(f"glslc: {seconds:.1f} s ({seconds / ours.seconds:.1f}x), {cpu:.1f} s of CPU ({cpu / ours.cpu_seconds:.1f}x)")
    print(f"{len(sample) - len(different):,} of {len(sample):,} modules are identical", *different[:20], sep=os.linesep)


if __name__ == "__main__":
    main()
