"""Times `diff` and `lint` on generated projects of several sizes, beside a cold build of each."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from make_project import make_project
from measure import VKGEN, Cost, measure, print_heading, print_row, typical

RUNS = 3


def time_review(root: Path) -> dict[str, Cost]:
    def run(command: str) -> Cost:
        return measure([*VKGEN, "-C", root, command], cache=root.with_suffix(".cache"))

    def after_an_edit(command: str) -> Cost:
        path = root / "templates/filter0.comp.j2"
        path.write_text(path.read_text().replace("BIAS = ", "BIAS = 1", 1))
        return run(command)

    costs = {"cold `build`": run("build")}
    for words in (["init"], ["add", "."], ["-c", "user.name=vkgen", "-c", "user.email=", "commit", "-m", "Start"]):
        subprocess.run(["git", "-c", "gc.auto=0", *words], cwd=root, check=True, capture_output=True)
    return costs | {
        "`diff`, nothing changed": typical([run("diff") for _ in range(RUNS)]),
        "`diff`, one template edited": typical([after_an_edit("diff") for _ in range(RUNS)]),
        "first `lint`": run("lint"),
        "`lint`, one template edited": typical([after_an_edit("lint") for _ in range(RUNS)]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", metavar="VARIANTS", type=int, nargs="*", default=[10, 1000, 10000])
    sizes, columns = parser.parse_args().sizes, []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            make_project(Path(folder, "project"), size)
            columns.append(time_review(Path(folder, "project")))
    print_heading("case", *(f"{size:,} variants" for size in sizes))
    for case in columns[0]:
        print_row(case, *(f"{each[case].seconds:.2f} s, {each[case].megabytes:.0f} MB" for each in columns))


if __name__ == "__main__":
    main()
