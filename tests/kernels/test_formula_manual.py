"""docs/formulas.md says what the code does."""

import json
import re
import subprocess
import sys

from vkgen.formula.functions import FUNCTIONS
from vkgen.project.folders import LIBRARY

MANUAL = (LIBRARY / "docs/formulas.md").read_text(encoding="utf-8")


def block(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def test_the_example_runs_and_is_timed_with_nothing_more_written(project):
    project.write({"variants/add_norm.yaml": block("yaml").replace("[f32, f16, bf16]", "[f16]")}).build()
    assert subprocess.check_output([sys.executable, "-c", block("python")], cwd=project.root, text=True) == block(
        "text"
    )
    assert "add_norm f16 [8,64]" in project.run("bench", "--device", "lavapipe", "--shape", "8,64").stdout


def test_bench_checks_a_sample_at_its_true_positions(project):
    family = {"inputs": ["x"], "formula": "x * index(0) + size(1) + sum(x) * index(1)", "axes": {"storage": ["buffer"]}}
    project.write({"variants/placed.yaml": json.dumps(family)}).build()
    assert "placed f32" in project.run("bench", "--device", "lavapipe", "--shape", "600,700,8").stdout


def test_every_function_is_listed_with_its_bound():
    rows = re.findall(r"^\| (`.*?) \| (.*?) ?\|", MANUAL.replace(r"\|", "¦"), re.MULTILINE)
    errors = {
        name.replace("¦", "|"): error for names, error in reversed(rows) for name in re.findall(r"`([^`(]+)", names)
    }
    for name, function in FUNCTIONS.items():
        if " " not in name and name != "double" and not callable(function.bound):
            assert errors[name] in ([str(function.bound)] if function.bound else ["none", "rounded once"]), name
