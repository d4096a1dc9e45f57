"""Times vkgen against a peer on any shader tree: a cold build, one with nothing to do, and builds after edits.

Each command gets its own copy of the tree, and the two run in turn. In a command, {tree}, {out} and {scratch} stand
for its folders. The tree that is given is never changed.
"""

import argparse
import shlex
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import VKGEN, Cost, identical_modules, measure, print_heading, print_row, typical

# The guard lets a shader include the header twice.
UNUSED_FUNCTION = "\n#ifndef UNUSED_{n}\n#define UNUSED_{n}\nint unused_{n}(int x) {{ return x + {n}; }}\n#endif\n"


class Contender:
    def __init__(self, command: str, tree: Path, folder: Path) -> None:
        self.tree, self.out, self._scratch = shutil.copytree(tree, folder / "tree"), folder / "out", folder / "scratch"
        self._command = [
            word.format(tree=self.tree, out=self.out, scratch=self._scratch) for word in shlex.split(command)
        ]

    def build(self) -> Cost:
        return measure(self._command, cache=self._scratch / "vkgen")

    def clean(self) -> None:
        for folder in (self.out, self._scratch):
            shutil.rmtree(folder, ignore_errors=True)

    def append(self, name: str, text: str) -> None:
        with (self.tree / name).open("a") as file:
            file.write(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    stand_in = f"{shlex.join(VKGEN)} executorch -i {{tree}} -o {{out}} --optimize"
    parser.add_argument("tree", type=Path)
    parser.add_argument("--peer", required=True, metavar="COMMAND")
    parser.add_argument("--ours", default=stand_in, metavar="COMMAND", help="default: vkgen executorch --optimize")
    parser.add_argument("--edit", nargs=3, metavar=("FILE", "OLD", "NEW"), help="an edit; {n} in NEW counts the runs")
    parser.add_argument("--header", metavar="FILE", help="an included file to add a comment and a function to")
    parser.add_argument("--runs", type=int, default=5, help="of the quick cases; the median counts (default: 5)")
    parser.add_argument("--slow-runs", type=int, default=1, help="of the cold build and the header's (default: 1)")
    arguments = parser.parse_args()
    if arguments.edit and arguments.edit[1] not in (arguments.tree / arguments.edit[0]).read_text():
        parser.error(f"{arguments.edit[0]} does not hold {arguments.edit[1]!r}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    cases: list[tuple[str, int, Callable[[Contender, int], object]]] = [
        ("cold build", arguments.slow_runs, lambda side, _: side.clean()),
        ("nothing changed", arguments.runs, lambda _side, _: None),
    ]
    if arguments.edit:
        name, old, new = arguments.edit
        original = (arguments.tree / name).read_text()

        def edit(side: Contender, n: int) -> None:
            (side.tree / name).write_text(original.replace(old, new.replace("{n}", str(n))))

        cases.append((f"`{name}` edited", arguments.runs, edit))
    if header := arguments.header:
        for what, text in (("a comment", "\n// Comment {n}\n"), ("an unused function", UNUSED_FUNCTION)):

            def extend(side: Contender, n: int, text: str = text) -> None:
                side.append(header, text.format(n=n))

            cases.append((f"{what} added to `{header}`", arguments.slow_runs, extend))

    with tempfile.TemporaryDirectory() as folder:
        ours = Contender(arguments.ours, arguments.tree, Path(folder, "ours"))
        peer = Contender(arguments.peer, arguments.tree, Path(folder, "peer"))
        print_heading(
            "case",
            "peer",
            "vkgen",
            "ratio",
            "ratio of CPU time",
            "peer's memory",
            "vkgen's memory",
            "identical modules",
        )
        for title, runs, prepare in cases:
            costs: dict[Contender, list[Cost]] = {ours: [], peer: []}
            for n in range(1, runs + 1):
                for side in costs:
                    prepare(side, n)
                    costs[side].append(side.build())
            theirs, own = typical(costs[peer]), typical(costs[ours])
            times = f"{theirs.seconds:.2f} s", f"{own.seconds:.2f} s", f"{theirs.seconds / own.seconds:.1f}x"
            memories = f"{theirs.megabytes:.0f} MB", f"{own.megabytes:.0f} MB"
            print_row(
                title,
                *times,
                f"{theirs.cpu_seconds / own.cpu_seconds:.1f}x",
                *memories,
                identical_modules(ours.out, peer.out),
            )


if __name__ == "__main__":
    main()
