"""Compares a project's first `lint` with its cold build, each with an empty cache. The project is not changed."""

import argparse
import tempfile
from pathlib import Path

from measure import VKGEN, measure

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    vkgen = [*VKGEN, "-C", parser.parse_args().project]
    with tempfile.TemporaryDirectory() as folder:
        build = measure([*vkgen, "build", "--out", Path(folder, "out")], Path(folder, "build"))
        lint = measure([*vkgen, "lint"], Path(folder, "lint"), statuses=(0, 1))  # findings give 1
    for name, cost in (("build", build), ("lint", lint)):
        print(f"{name}: {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} s of CPU, {cost.megabytes:.0f} MB")
    print(f"{lint.seconds / build.seconds:.2f} of the time, {lint.cpu_seconds / build.cpu_seconds:.2f} of the CPU time")
