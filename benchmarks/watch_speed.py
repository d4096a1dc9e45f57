"""Times `build --watch` from a save to new output, against a fresh `vkgen build` after the same kind of edit."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from make_project import edit_template, make_project
from measure import VKGEN, environment, measure

RUNS = 9
SECONDS_BETWEEN_SAVES = 0.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", type=int, nargs="?", default=8, help="in the project; an edit reaches up to 24")
    with tempfile.TemporaryDirectory() as folder:
        root, cache = Path(folder, "project"), Path(folder, "cache")
        make_project(root, parser.parse_args().variants)
        build, fresh, watched = [*VKGEN, "-C", root, "build"], [], []
        measure(build, cache)
        for _ in range(RUNS):
            edit_template(root)
            fresh.append(measure(build, cache).seconds)

        with subprocess.Popen([*build, "--watch"], env=environment(cache), stderr=subprocess.PIPE, text=True) as watch:
            assert watch.stderr
            try:
                next(line for line in watch.stderr if line.startswith("Watching"))
                for _ in range(RUNS):
                    time.sleep(SECONDS_BETWEEN_SAVES)
                    saved = time.perf_counter()
                    edit_template(root)
                    next(line for line in watch.stderr if "written to" in line)
                    watched.append(time.perf_counter() - saved)
            finally:
                watch.terminate()
    slow, quick = statistics.median(fresh), statistics.median(watched)
    print(f"a fresh build: {slow:.3f} s; --watch: {quick:.3f} s; {slow / quick:.1f}x")


if __name__ == "__main__":
    main()
