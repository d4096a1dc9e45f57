"""The manual's examples run, and its links lead somewhere."""

import os
import re
import runpy
import subprocess

import pytest

from vkgen.cli import COMMANDS
from vkgen.project.folders import LIBRARY
from vkgen.spec.family import KEYS

PAGES = [*LIBRARY.glob("*.md"), *LIBRARY.glob("docs/*.md")]


def blocks(page, language=r"\w+"):
    return re.findall(rf"^```{language}\n(.*?)^```", (LIBRARY / page).read_text(), re.M | re.S)


def files(page):
    """The code blocks that name their file in a comment on their first line."""
    named = ((re.match(r"(?:#|//|\{#) ([\w/]+\.[\w.]+)( #\})?\n", block), block) for block in blocks(page))
    return {match[1]: block for match, block in named if match}


@pytest.fixture
def shell(project, vkgen_program):
    path = f"{vkgen_program.parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "VKGEN_CACHE_DIR": str(project.cache)}
    return lambda line: subprocess.check_output(line, shell=True, cwd=project.root, env=environment, text=True)


def test_the_readmes_example_by_hand_and_with_cmake(project, shell):
    project.write(files("README.md") | files("docs/output.md"))
    (printed,) = blocks("README.md", "text")
    assert shell("vkgen build && cc -Iout/c main.c out/c/*.c -o main && ./main") == printed
    shell(*blocks("docs/output.md", "sh"))
    assert shell("build/app") == printed


@pytest.mark.parametrize("page", ["docs/variant-files.md", "docs/templates.md", "docs/existing-trees.md"])
def test_console_examples(project, shell, page):
    project.write(files(page))
    (example,) = blocks(page, "console")
    command, _, printed = example.removeprefix("$ ").partition("\n")
    assert shell(command) == printed


def test_every_command_and_key_is_documented():
    commands, keys = ((LIBRARY / f"docs/{page}.md").read_text() for page in ("commands", "variant-files"))
    assert [name for name in COMMANDS if f"`{name}" not in commands] == []
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", keys, re.M))
    assert [key for key in KEYS if f"`{key}`" not in first_cells] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_table_of_ops_is_that_of_the_signatures():
    script = runpy.run_path(str(LIBRARY / "scripts/update_op_table.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "run scripts/update_op_table.py"
