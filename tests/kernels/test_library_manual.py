"""The examples in docs/kernel-library.md and docs/runtime.md do what they say."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

from vkgen.device import Runner
from vkgen.project.folders import LIBRARY

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = "".join((DOCS / page).read_text(encoding="utf-8") for page in ("kernel-library.md", "runtime.md"))


def block(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def with_library(project):
    for folder in ("templates", "variants"):
        shutil.copytree(LIBRARY / folder, project.root / folder)
    return project


def test_the_c_example_prints_its_plan(project):
    with_library(project).write({"example.c": block("c")}).build("op=mean", "dtype=f32", "--out", "small")
    sources = ["example.c", *(project.root / "small/c").glob("*.c")]
    subprocess.run([os.environ.get("CC", "cc"), "-Ismall/c", *sources, "-o", "example"], cwd=project.root, check=True)
    assert subprocess.check_output([project.root / "example"], text=True) == block("text")


def test_an_op_comes_and_goes_with_one_line_of_yaml(project):
    with_library(project)
    for file, line in re.findall(r"# (\S+)\n(?:.*\n)*?(    .*\n)", block("yaml")):
        project.write(
            {file: re.sub(r"(?m)^  op:.*\n", lambda op, line=line: op[0] + line, project.read(file)).encode()}
        )
    for file, op in ("variants/reduce.yaml", "amax"), ("variants/binary.yaml", "add"):  # the planner needs no op
        project.write({file: re.sub(rf"(    {op}: |  - {{op: {op},).*\n", "", project.read(file)).encode()})
    project.build("op=softsign,half_sum", "dtype=f32", "storage=buffer", "--out", "small")
    values = np.linspace(-3, 5, 100_000, dtype=np.float32)
    with Runner(project.root / "small", device="lavapipe") as gpu:
        assert_allclose(gpu.unary("softsign", values), values / (1 + abs(values)), rtol=1e-6)
        assert_allclose(gpu.reduce("half_sum", values), 50_000, rtol=1e-5)
