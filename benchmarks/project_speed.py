"""Times vkgen on generated projects of several sizes, and gives the ratio of the last to the first."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from make_project import edit, edit_template, make_project
from measure import VKGEN, Cost, measure, print_heading, print_row, typical

RUNS = 5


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", metavar="VARIANTS", type=int, nargs="*", default=[120, 12000])
    sizes = parser.parse_args().sizes

    with tempfile.TemporaryDirectory() as folder:
        roots = [Path(folder, str(index)) for index in range(len(sizes))]
        for root, size in zip(roots, sizes, strict=True):
            make_project(root, size)
        print_heading("case", *(f"{size:,} variants" for size in sizes), "ratio", "ratio of CPU time")
        for case, (change, runs) in CASES.items():
            costs: dict[Path, list[Cost]] = {root: [] for root in roots}
            for root in roots * runs:
                change(root)
                costs[root].append(measure([*VKGEN, "-C", root, "build"], cache=root / "cache"))
            row = [typical(each) for each in costs.values()]
            cells = [f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB" for cost in row]
            ratios = row[-1].seconds / row[0].seconds, row[-1].cpu_seconds / row[0].cpu_seconds
            print_row(case, *cells, *(f"{ratio:.1f}x" for ratio in ratios))


if __name__ == "__main__":
    main()
