"""Times vkgen on generated projects of several sizes, and the first against one `glslc -O` process per variant."""

import argparse
import json
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from make_project import make_project
from measure import VKGEN, Cost, identical_modules, measure, print_heading, print_row, typical

from vkgen.compiler import toolchain
from vkgen.compiler.processes import usable_cores

RUNS = 5


def time_vkgen(root: Path, jobs: int) -> dict[str, Cost]:
    def run(*words: str) -> Cost:
        return measure([*VKGEN, "-C", root, *words], cache=root / "cache")

    def build() -> Cost:
        return run("build", f"-j{jobs}")

    def build_after_edit(name: str, old: str, new: str) -> Cost:
        path = root / "templates" / name
        path.write_text(path.read_text().replace(old, new, 1))
        return build()

    return {
        "cold build": build(),
        "nothing changed": typical([build() for _ in range(RUNS)]),
        "`list --json`": typical([run("list", "--json") for _ in range(RUNS)]),
        "one template edited": typical(
            [build_after_edit("filter0.comp.j2", "BIAS = ", "BIAS = 1") for _ in range(RUNS)]
        ),
        "a comment added to the header": build_after_edit("indexing.glsl", "#endif", "// A comment\n#endif"),
    }


def time_glslc(glslc: Path, out: Path, modules: Path, jobs: int) -> float:
    """It is given the GLSL ready-made, and writes no manifest and no C."""

    def compile_variant(variant: dict[str, str]) -> None:
        flags = ["-O", f"--target-env={variant['target']}", "-I", out / "glsl/include"]
        subprocess.run([glslc, *flags, out / variant["glsl"], "-o", modules / f"{variant['name']}.spv"], check=True)

    variants = json.loads((out / "manifest.json").read_text())["variants"]
    modules.mkdir()
    started = time.perf_counter()
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(compile_variant, variants))
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", metavar="VARIANTS", type=int, nargs="*", default=[1200, 12000])
    parser.add_argument("-j", "--jobs", type=int, default=usable_cores())
    parser.add_argument("--without-glslc", action="store_true")
    arguments = parser.parse_args()
    glslc = toolchain.install("compiler") / "bin/glslc"

    with tempfile.TemporaryDirectory() as folder:
        roots = [Path(folder, str(index)) for index in range(len(arguments.sizes))]
        columns = []
        for root, size in zip(roots, arguments.sizes, strict=True):
            make_project(root, size)
            columns.append(time_vkgen(root, arguments.jobs))
        print_heading("case", *(f"{size:,} variants" for size in arguments.sizes))
        for case in columns[0]:
            print_row(case, *(f"{each[case].seconds:.2f} s, {each[case].megabytes:.0f} MB" for each in columns))

        out, modules = roots[0] / "out", Path(folder, "glslc")
        contents = [path.read_bytes() for path in out.glob("spirv/*.spv")]
        mean_size = sum(map(len, contents)) // len(contents)
        print(f"\n{len(set(contents)):,} distinct modules of {mean_size:,} bytes on average")
        if not arguments.without_glslc:
            seconds = time_glslc(glslc, out, modules, arguments.jobs)
            ratio = seconds / columns[0]["cold build"].seconds
            print(f"glslc: {seconds:.1f} s, {ratio:.1f}x the cold build; identical: {identical_modules(out, modules)}")


if __name__ == "__main__":
    main()
