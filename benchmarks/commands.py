"""Times each command that reads a project, on generated projects of several sizes."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from make_project import make_project
from measure import VKGEN, Cost, measure, print_heading, print_row, typical

RUNS = 3


def time_commands(root: Path) -> dict[str, Cost]:
    def once(line: str) -> Cost:
        return measure([*VKGEN, "-C", root, *line.split()], cache=root.with_name("cache"))

    def usual(line: str) -> Cost:
        return typical([once(line) for _ in range(RUNS)])

    def after_an_edit(line: str) -> Cost:
        template = root / "templates/filter0.comp.j2"
        template.write_text(template.read_text().replace("BIAS = ", "BIAS = 0.25 + ", 1))
        return once(line)

    costs = {"`build`, cold": once("build"), "`build`, nothing changed": usual("build")}
    commit = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-qm", "Start"]
    for arguments in (["init", "-q"], ["add", "."], commit):
        subprocess.run(["git", "-c", "gc.auto=0", *arguments], cwd=root, check=True)
    for line in ("list", "list --json", "show filter0_relu_3_f32_buffer", "cache", "toolchain"):
        costs[f"`{line.split(' filter')[0]}`"] = usual(line)
    costs |= {"`lint`, first": once("lint"), "`diff`, nothing changed": usual("diff")}
    for line in ("diff", "lint", "build"):
        costs[f"`{line}`, one template edited"] = typical([after_an_edit(line) for _ in range(RUNS)])
    root.joinpath("out/.gitignore").touch()  # as in a fresh checkout, the last build no longer vouches for out/
    return costs | {"`build --check`, warm cache": usual("build --check")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", metavar="VARIANTS", type=int, nargs="*", default=[10, 1000, 10_000])
    sizes = parser.parse_args().sizes
    columns = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            make_project(Path(folder, "project"), size)
            columns.append(time_commands(Path(folder, "project")))
    print_heading("command", *(f"{size:,} variants" for size in sizes))
    for case in columns[0]:
        print_row(case, *(f"{each[case].seconds:.2f} s" for each in columns))


if __name__ == "__main__":
    main()
