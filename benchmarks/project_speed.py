"""Times vkgen on generated projects of several sizes, and gives the ratio of the last to the first."""

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from make_project import edit, edit_template, make_project
from measure import VKGEN, Cost, measure, print_heading, print_row, typical

from vkgen.compiler.processes import usable_cores

RUNS = 5
LISTS = """cmake_minimum_required(VERSION 3.21)
project(timed C)
find_package(vkgen CONFIG REQUIRED)
vkgen_add_library(shaders PROJECT project OBJECT)
add_library(timed SHARED $<TARGET_OBJECTS:shaders>)
"""


def add_push_constant(root: Path) -> None:
    template = root / "templates/filter0.comp.j2"
    edit(template, '"float beta"', f'"float beta", "int extra{template.stat().st_size}"')


# Each with what it changes, and how often it is run.
CASES: dict[str, tuple[Callable[[Path], object], int]] = {
    "cold build": (lambda _root: None, 1),
    "nothing changed": (lambda _root: None, RUNS),
    "one template edited": (edit_template, RUNS),
    "one variant file edited": (lambda root: edit(root / "variants/filter0.yaml", "max(x, ", "max(x, 1"), RUNS),
    "a push constant added": (add_push_constant, RUNS),
    "an axis value added": (lambda root: edit(root / "variants/filter1.yaml", '"taps": [', '"taps": [2, '), 1),
    "`vkgen.yaml` edited": (lambda root: (root / "vkgen.yaml").write_text("# changes nothing"), 1),
    "a comment added to the header": (lambda root: edit(root / "templates/indexing.glsl", "#endif", "//\n#endif"), 1),
}


def build_command(root: Path, generator: str | None) -> list[str | Path]:
    if not generator:
        return [*VKGEN, "-C", root, "build"]
    (root.parent / "CMakeLists.txt").write_text(LISTS)
    package, build = subprocess.check_output([*VKGEN, "--cmake-dir"], text=True).strip(), root.parent / "build"
    configure = ["cmake", "-S", root.parent, "-B", build, "-G", generator, f"-Dvkgen_DIR={package}"]
    measure([*configure, "-DCMAKE_BUILD_TYPE=Release"], cache=root.parent / "cache")
    return ["cmake", "--build", build, "-j", str(usable_cores())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", metavar="VARIANTS", type=int, nargs="*", default=[120, 12000])
    parser.add_argument("--cmake", metavar="GENERATOR", help="build a shared library, as with Ninja")
    arguments = parser.parse_args()
    sizes = arguments.sizes

    with tempfile.TemporaryDirectory() as folder:
        roots = [Path(folder, str(index), "project") for index in range(len(sizes))]
        for root, size in zip(roots, sizes, strict=True):
            make_project(root, size)
        commands = {root: build_command(root, arguments.cmake) for root in roots}
        print_heading("case", *(f"{size:,} variants" for size in sizes), "ratio", "ratio of CPU time")
        for case, (change, runs) in CASES.items():
            costs: dict[Path, list[Cost]] = {root: [] for root in roots}
            for root in roots * runs:
                change(root)
                costs[root].append(measure(commands[root], cache=root.parent / "cache"))
            row = [typical(each) for each in costs.values()]
            cells = [f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB" for cost in row]
            ratios = row[-1].seconds / row[0].seconds, row[-1].cpu_seconds / row[0].cpu_seconds
            print_row(case, *cells, *(f"{ratio:.1f}x" for ratio in ratios))


if __name__ == "__main__":
    main()
