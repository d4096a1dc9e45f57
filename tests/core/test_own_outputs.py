"""The `outputs` of vkgen.yaml."""

import re
import shutil
import subprocess

import pytest

from vkgen.compiler import toolchain
from vkgen.project.folders import LIBRARY

MANUAL = (LIBRARY / "docs/own-outputs.md").read_text(encoding="utf-8")
EXAMPLE = {name: text for text, name in re.findall(r"```\w+\n(\{?# (\S+).*?)```", MANUAL, re.DOTALL)}
MAIN = """
    #include <stdio.h>
    #include "shaders.h"
    int main(void) { fwrite(scale_halve_f16_data, 1, scale_halve_f16_len, stdout); }
"""


@pytest.mark.parametrize("data", ["{{ spirv_string(variant) }}", "{ {{ spirv_bytes(variant.name) }} }"])
def test_the_manuals_example_links(starter, data):
    starter.write(EXAMPLE | {"main.c": MAIN}).edit("templates/data.c.j2", "{{ spirv_string(variant) }}", data)
    starter.build()
    command = ["cc", "-Wall", "-Werror", "-Iout/custom", "main.c", "out/custom/data/scale_0.c", "-o", "main"]
    subprocess.run(command, cwd=starter.root, check=True)
    assert subprocess.check_output([starter.root / "main"]) == starter.snapshot()["spirv/scale_halve_f16.spv"]


def test_outputs_are_owned_checked_and_tracked(starter):
    settings = "outputs:\n  '{{ family }}.txt': names.j2\n  'raw/{{ variant }}.bin': {template: raw.j2, commit: false}"
    names = "{% import 'word.j2' as w %}{{ w.word }} {{ family }} {{ variants | length }}"
    files = {"names.j2": names, "word.j2": "{% set word = 'one' %}", "raw.j2": "{{ spirv_raw(variant) }}"}
    starter.write({"vkgen.yaml": settings} | {f"templates/{name}": text for name, text in files.items()})
    starter.build("--depfile", "out.d")
    assert starter.read("out/custom/scale.txt") == "one scale 4"
    assert starter.snapshot()["custom/raw/scale_halve_f32.bin"] == starter.snapshot()["spirv/scale_halve_f32.spv"]
    assert "/custom/raw/scale_halve_f32.bin\n" in starter.read("out/.gitignore")
    assert "templates/word.j2" in starter.read("out.d")

    shutil.rmtree(starter.out / "custom/raw")  # as in a fresh clone
    shutil.rmtree(starter.out / ".vkgen")
    starter.build("--check")
    starter.edit("templates/word.j2", "one", "two")
    assert "out/custom/scale.txt: error: differs" in starter.errors("--check")
    starter.write({"vkgen.yaml": "", "out/custom/mine.txt": "mine"}).build()
    assert starter.snapshot("out/custom") == {"mine.txt": b"mine"}


@pytest.mark.parametrize(
    ("name", "template", "message"),
    [
        ("../up", "", "vkgen.yaml:2: error: '../up' must be a path under custom/"),
        ("{{ famly }}", "", "vkgen.yaml:2: error: an output's name cannot use 'famly'; did you mean 'family'?"),
        ("TAKEN", "", "error: the output 'TAKEN' is also written as custom/TAKEN"),
        ("taken/a", "", "custom/taken cannot be both a file and a folder"),
        ("a", "\n\n{{ variants[0].nme }}", "templates/t.j2:3: error: it has no 'nme'; did you mean 'name'?"),
        ("a", "{{ spirv_words('scale') }}", "templates/t.j2:1: error: no variant is named 'scale'"),
        ("a", "{{ variants * 100000 }}", "characters for one file"),
        ("a", "{{ spirv_words.__globals__ }}", "unsafe"),
        ("a", "{{ spirv_words(variants[0]) * 100 }}", "more than the limit of 8 copies"),
        ("a", "{% for a in range(999) %}{% for b in range(999) %}{% endfor %}{% endfor %}", "for one file"),
    ],
)
def test_faults(starter, name, template, message):
    settings = f"outputs:\n  '{name}': t.j2\n  taken: empty.j2"
    starter.write({"vkgen.yaml": settings, "templates/t.j2": template.encode(), "templates/empty.j2": ""})
    assert message in starter.errors()
    assert not starter.out.exists()


@pytest.fixture
def rustc(monkeypatch):
    """The machine's, if it works; else conda-forge's, kept beside vkgen's toolchain."""
    if (found := shutil.which("rustc")) and subprocess.run([found, "--version"], capture_output=True).returncode == 0:
        return found
    monkeypatch.setitem(toolchain.BUNDLES, "rust", {"rust": "1.85.0"})
    monkeypatch.setattr(toolchain, "_pins", lambda _bundle: {})
    return toolchain.install("rust") / "bin/rustc"


def test_the_rust_example(project, rustc):
    shutil.copytree(LIBRARY / "examples/rust-bindings", project.root, dirs_exist_ok=True)
    project.write({"vkgen.yaml": project.read("vkgen.yaml") + "library: [copy dtype=f16]"}).build()
    subprocess.run([rustc, "-D", "warnings", "main.rs"], cwd=project.root, check=True)
    printed = subprocess.check_output([project.root / "main", "fill_i32", "module"], cwd=project.root, text=True)
    assert printed == "0.0 t_out: storage_buffer\n20 bytes of push constants\n"
    assert (project.root / "module").read_bytes() == project.snapshot()["spirv/fill_i32.spv"]
