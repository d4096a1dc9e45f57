"""Times every command on generated projects of several sizes. `stats` needs Mesa's RADV; see docs/stats.md."""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from make_project import edit, edit_template, make_other_trees, make_project
from measure import VKGEN, Cost, measure, print_heading, print_row, typical

RUNS = 3
FORMULA = "inputs: [x]\nformula: x + 1\naxes: {dtype: [f32], storage: [buffer]}\n"

Rows = Iterator[tuple[str, Cost]]


def once(root: Path, line: str) -> Cost:
    return measure([*VKGEN, "-C", root, *line.split()], cache=root.with_name("cache"))


def usual(root: Path, line: str) -> Cost:
    return typical([once(root, line) for _ in range(RUNS)])


def time_project(root: Path) -> Rows:
    def after_an_edit(line: str) -> Cost:
        edit_template(root)
        return once(root, line)

    yield "`build`, cold", once(root, "build")
    yield "`build`, nothing changed", usual(root, "build")
    commit = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-qm", "Start"]
    for arguments in (["init", "-q"], ["add", "."], commit):
        subprocess.run(["git", "-c", "gc.auto=0", *arguments], cwd=root, check=True)
    for line in (
        "list",
        "list --json",
        "list --sizes",
        "show filter0_relu_3_f32_buffer",
        "cache",
        "toolchain",
        "schema",
    ):
        yield f"`{line.split(' filter')[0]}`", usual(root, line)
    yield "`lint`, first", once(root, "lint")
    yield "`diff`, nothing changed", usual(root, "diff")
    for line in ("diff", "lint", "build"):
        yield f"`{line}`, one template edited", typical([after_an_edit(line) for _ in range(RUNS)])
    root.joinpath("out/.gitignore").touch()  # as in a fresh checkout, the last build no longer vouches for out/
    yield "`build --check`, warm cache", usual(root, "build --check")


def time_devices(root: Path) -> Rows:
    """`verify` and `bench` run one more variant, of a formula."""
    (root / "variants/step.yaml").write_text(FORMULA)
    once(root, "build")
    yield "`stats`, one family", once(root, "stats --chip navi21 --defaults family=filter0")
    yield "`verify`, one variant, first", once(root, "verify --device lavapipe family=step")
    edit(root / "variants/step.yaml", "x + 1", "x + 2")
    once(root, "build")
    yield "`verify`, one variant, edited", once(root, "verify --device lavapipe family=step")
    yield "`bench`, one variant", once(root, "bench --device lavapipe --shape 1024 family=step")


def time_other_trees(root: Path) -> Rows:
    yield "`init`", once(root, "init new")
    yield "`import`", once(root, "import glslc.log")
    line = "executorch -i tree -o generated --optimize"
    yield "`executorch`, cold", once(root, line)
    yield "`executorch`, nothing changed", usual(root, line)
    edit(root / "tree/scale0.glsl", "] * ", "] * 3.0 * ")
    yield "`executorch`, one template edited", once(root, line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", metavar="VARIANTS", type=int, nargs="*", default=[10, 1000, 10_000])
    sizes = parser.parse_args().sizes
    columns = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            project, others = Path(folder, "project"), Path(folder, "others")
            make_project(project, size)
            make_other_trees(others, size)
            columns.append(dict([*time_project(project), *time_devices(project), *time_other_trees(others)]))
    print_heading("command", *(f"{size:,} variants" for size in sizes))
    for case in columns[0]:
        print_row(case, *(f"{each[case].seconds:.2f} s" for each in columns))


if __name__ == "__main__":
    main()
