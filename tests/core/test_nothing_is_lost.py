"""Kills, full disks, damaged caches, builds at the same time, and folders that hold other files."""

import contextlib
import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

# Runs vkgen, and kills it just before its Nth change to the output folder.
KILL_AT_STEP = """
import os, sys
from vkgen.cli import main
steps = int(sys.argv[1])
def count(event, args):
    global steps
    is_write = event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir") or event == "open" and args[1] == "w"
    if is_write and "/out" in str(args[0]):
        steps -= 1
        if steps < 0:
            os.kill(os.getpid(), 9)
sys.addaudithook(count)
main(["build"])
"""
ONE = {"templates/t.comp": "layout(binding = 0) buffer B { int x; };\nvoid main() { x = N; }"}


def family(*values, offset=0):
    return {
        "variants/t.yaml": f"template: t.comp\naxes: {{n: {list(values)}}}\ndefines: {{N: '{{{{ n + {offset} }}}}'}}"
    }


def assert_manifest_is_true(project, *builds):
    """If there is a manifest, the folder is one of these builds."""
    files = project.snapshot()
    if "manifest.json" in files:
        assert files in builds
        for variant in json.loads(files["manifest.json"])["variants"]:
            assert hashlib.sha256(files[variant["spirv"]]).hexdigest() == variant["sha256"]


@pytest.mark.parametrize("first_step", range(4))
def test_a_kill_at_any_step_of_writing(project, first_step):
    project.write(ONE | family(1, 2)).build("--out", "old")
    project.write(family(2, 3, offset=1)).build("--out", "new")
    old, new = project.snapshot("old"), project.snapshot("new")
    environment = os.environ | {"VKGEN_CACHE_DIR": str(project.cache)}
    for step in range(first_step, 200, 4):
        shutil.rmtree(project.out, ignore_errors=True)
        shutil.copytree(project.root / "old", project.out)
        status = subprocess.run(
            [sys.executable, "-c", KILL_AT_STEP, str(step)], cwd=project.root, env=environment
        ).returncode
        assert_manifest_is_true(project, old, new)
        project.build()
        assert project.snapshot() == new
        if status == 0:
            break
    assert 20 < step < 100


@pytest.mark.parametrize("step", [1, 2, 5, 17, 22])
def test_a_kill_in_the_first_build(project, step):
    project.write(ONE | family(1)).build("--out", "clean")
    environment = os.environ | {"VKGEN_CACHE_DIR": str(project.cache)}
    assert (
        subprocess.run([sys.executable, "-c", KILL_AT_STEP, str(step)], cwd=project.root, env=environment).returncode
        == -9
    )
    project.build()
    assert project.snapshot() == project.snapshot("clean")


@contextlib.contextmanager
def build_under_way(project, vkgen_program):
    """A build of many variants and its worker's process id, once it has compiled some."""
    project.write(ONE | family(*range(600)))
    environment = os.environ | {"VKGEN_CACHE_DIR": str(project.cache)}
    command = [vkgen_program, "build", "-j1"]
    with subprocess.Popen(
        command, cwd=project.root, env=environment, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        while len(list(project.cache.glob("*/*"))) < 10:
            assert process.poll() is None
            time.sleep(0.002)
        (worker,) = [
            int(pid)
            for path in Path(f"/proc/{process.pid}/task").glob("*/children")
            for pid in path.read_text().split()
        ]
        yield process, worker


def assert_recovers(project, new_project):
    project.build()
    clean = new_project("clean").write(ONE | family(*range(600)))
    clean.build()
    assert project.snapshot() == clean.snapshot()


def test_ctrl_c(project, new_project, vkgen_program):
    with build_under_way(project, vkgen_program) as (process, worker):
        os.killpg(process.pid, signal.SIGINT)
        assert process.stderr.read().strip() == "Aborted!"
    assert process.returncode == 1
    assert not Path(f"/proc/{worker}").exists()
    assert not project.out.exists()
    assert_recovers(project, new_project)


def test_a_crashed_worker(project, new_project, vkgen_program):
    with build_under_way(project, vkgen_program) as (process, worker):
        os.kill(worker, signal.SIGSEGV)
        errors = process.stderr.read()
    assert process.returncode == 1
    assert "error: the compiler failed: it crashed" in errors
    assert "in the variant t_" in errors
    assert not project.out.exists()
    assert_recovers(project, new_project)


def test_a_full_disk(project):
    import resource  # not on Windows

    project.write(ONE | family(1)).build()
    before = project.snapshot()
    project.write(family(1, 2, offset=1))

    def no_room():  # a write then fails as it does on a full disk, with EFBIG for ENOSPC
        resource.setrlimit(resource.RLIMIT_FSIZE, (700, 700))

    assert "File too large" in project.errors(preexec_fn=no_room)
    assert project.snapshot() == before
    assert not (project.out / ".vkgen/staged").exists()
    project.build()
    shutil.rmtree(project.cache)
    project.build("--out", "clean")
    assert project.snapshot() == project.snapshot("clean")


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[:-9] + b"x" + data[-8:], "swap"]
)
def test_a_damaged_cache(starter, damage):
    starter.build()
    entries = sorted(starter.cache.glob("??/*"))
    contents = [entry.read_bytes() for entry in entries]
    for entry, content, other in zip(entries, contents, contents[1:] + contents[:1], strict=True):
        entry.write_bytes(other if damage == "swap" else damage(content))
    assert "4 compiled" in starter.build("--out", "again").stderr
    assert starter.snapshot("again") == starter.snapshot()


def test_a_cache_that_cannot_be_written(starter):
    starter.write({"file": ""})
    assert "4 compiled" in starter.build(env={"VKGEN_CACHE_DIR": starter.root / "file/cache"}).stderr


def test_builds_at_the_same_time(starter):
    levels = ["none", "performance"] * 3
    for level in set(levels):
        starter.build("--optimize", level, "--out", level, env={"VKGEN_CACHE_DIR": starter.root / "other-cache"})
    with ThreadPoolExecutor(len(levels)) as threads:
        list(threads.map(lambda level: starter.build("--optimize", level), levels))
    assert starter.snapshot() in (starter.snapshot("none"), starter.snapshot("performance"))
    starter.build()
    assert starter.snapshot() == starter.snapshot("performance")


@pytest.mark.parametrize("name", ["manifest.json", "c/main.c", "glsl/mine.comp", ".gitignore"])
def test_a_folder_that_has_one_of_vkgens_names_is_refused(starter, name):
    starter.write({f"mine/{name}": "mine"})
    assert "which vkgen did not write" in starter.errors("--out", "mine")
    assert starter.snapshot("mine") == {name: b"mine"}
    assert len(os.listdir(starter.root / "mine")) == 1


@pytest.mark.parametrize("folder", ["templates", "variants/sub"])
def test_the_sources_are_no_output_folder(starter, folder):
    before = starter.snapshot(".")
    assert "among the sources" in starter.errors("--out", folder)
    assert starter.snapshot(".") == before


def test_orphans_go_and_the_users_files_stay(starter):
    mine = dict.fromkeys(("notes.txt", "docs/a.md", "glsl/scale/mine.comp", "spirv/mine.spv", "c/mine.c"), "mine")
    starter.write({"out/notes.txt": "mine"}).build()
    starter.write({f"out/{name}": text for name, text in mine.items()})
    starter.edit("variants/scale.yaml", "f32, f16", "f32")
    assert "4 removed" in starter.build().stderr
    starter.build("--out", "clean")
    assert starter.snapshot() == starter.snapshot("clean") | dict.fromkeys(mine, b"mine")


def test_orphans_go_in_a_fresh_clone_too(starter):
    starter.build()
    for ignored in (".vkgen", "spirv"):
        shutil.rmtree(starter.out / ignored)
    (starter.root / "variants/scale.yaml").rename(starter.root / "variants/renamed.yaml")
    starter.build()
    assert not [path for path in starter.out.rglob("*") if "scale" in path.name]


def test_a_doctored_manifest_or_ledger_reaches_nothing(starter):
    starter.write({"precious.txt": "mine", "out/mine.txt": "mine"}).build()
    starter.edit("out/manifest.json", "spirv/scale_halve_f16.spv", "../precious.txt")
    targets = ["../precious.txt", "glsl/../../precious.txt", str(starter.root / "precious.txt"), "mine.txt"]
    starter.write({"out/.vkgen/ledger": "\0".join(targets)}).build()
    assert starter.read("precious.txt") == starter.read("out/mine.txt") == "mine"
    assert "precious" not in starter.read("out/manifest.json")


@pytest.mark.parametrize("name", ["glsl", "glsl/scale", "spirv", ".vkgen", ".vkgen/staged", "."])
def test_a_linked_folder_is_not_followed(starter, tmp_path, name):
    starter.build()
    elsewhere = tmp_path / "elsewhere"
    shutil.copytree(starter.out / "glsl/scale", elsewhere)
    before = starter.snapshot(elsewhere)
    shutil.rmtree(starter.out / name, ignore_errors=True)
    (starter.out / name).symlink_to(elsewhere)
    starter.edit("variants/scale.yaml", "0.5", "0.25")
    assert "link" in starter.errors()
    assert starter.snapshot(elsewhere) == before


@pytest.mark.parametrize("name", ["manifest.json", "c/vkgen.h", ".gitignore", ".vkgen/ledger"])
def test_a_linked_file_is_replaced_not_written_through(starter, name):
    starter.write({"precious.txt": "mine"}).build()
    before = starter.snapshot()
    (starter.out / name).unlink()
    (starter.out / name).symlink_to(starter.root / "precious.txt")
    starter.edit("variants/scale.yaml", "params:", "# a comment\nparams:")
    starter.build()
    assert starter.read("precious.txt") == "mine"
    assert starter.snapshot() == before


def test_init_overwrites_nothing(project):
    project.write({"variants/scale.yaml": "mine", "vkgen.yaml": "prefix: mine"})
    before = project.snapshot(".")
    assert "variants/scale.yaml: error: this file exists" in project.run("init", "--minimal", status=1).stderr
    assert project.snapshot(".") == before
    (project.root / "variants/scale.yaml").unlink()
    project.run("init", "--minimal")
    assert project.read("vkgen.yaml") == "prefix: mine"
