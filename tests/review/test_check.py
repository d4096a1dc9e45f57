"""`vkgen build --check`, the hooks that run it, and annotations."""

import shlex
import shutil
from pathlib import Path

import pytest
import yaml

SHADER = "out/glsl/scale/scale_twice_f32.comp"


def test_a_fresh_clone_passes_and_stays_untouched(committed, git, vkgen, tmp_path):
    git("-c", "core.autocrlf=true", "clone", "-q", ".", "clone")
    clone = tmp_path / "clone/project"
    before = sorted(clone.rglob("*"))
    assert not (clone / "out/spirv").exists()
    done = vkgen("build", "--check", cwd=clone, env={"VKGEN_CACHE_DIR": tmp_path / "empty-cache"})
    assert "out is up to date" in done.stderr
    assert sorted(clone.rglob("*")) == before


def stale(project):
    project.edit("variants/scale.yaml", "x * 2", "x * 3")


def edited(project):
    project.edit(SHADER, "x * 2", "x * 3")


def missing(project):
    (project.root / SHADER).unlink()


def orphaned(project):
    project.edit("variants/scale.yaml", "twice:", "double:")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (stale, f"{SHADER}: error: differs from what the project generates"),
        (edited, f"{SHADER}: error: differs from what the project generates"),
        (missing, f"{SHADER}: error: missing"),
        (orphaned, f"{SHADER}: error: no longer generated"),
    ],
)
@pytest.mark.parametrize("is_clone", [False, True])
def test_faults_are_named_with_their_fix(scale, damage, message, is_clone):
    scale.build()
    if is_clone:
        shutil.rmtree(scale.out / ".vkgen")
        shutil.rmtree(scale.out / "spirv")
    damage(scale)
    before = scale.snapshot(".")
    output = scale.errors("--check")
    assert message in output
    assert "run `vkgen build` and commit the result" in output
    assert "spirv" not in output
    assert scale.snapshot(".") == before
    scale.build()
    scale.build("--check")


def test_a_stray_copy_is_named_and_kept(scale):
    scale.build()
    shutil.copy(scale.root / SHADER, scale.out / "glsl/scale/old.comp")
    scale.build()
    assert "out/glsl/scale/old.comp: error: no longer generated, or a copy" in scale.errors("--check")


def test_a_project_that_was_never_built(scale):
    assert scale.errors("--check") == "out: error: the output is missing; run `vkgen build` and commit the result\n"
    assert not scale.out.exists()


def test_other_options_than_the_build_s_fail(scale):
    scale.build("--optimize", "none")
    scale.build("--check", "--optimize", "none")
    assert "out/manifest.json: error: differs" in scale.errors("--check")


def test_errors_are_annotations_on_github(scale):
    (scale.root / "templates/scale.comp.j2").rename(scale.root / "templates/a,b%.comp.j2")
    scale.edit("variants/scale.yaml", "scale.comp.j2", "a,b%.comp.j2")
    scale.edit("templates/a,b%.comp.j2", "// Scales", '{% do fail("50%\\n::warning::no") %}')
    output = scale.errors(env={"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": scale.root.parent})
    assert [line for line in output.splitlines() if line.strip().startswith("::")] == [
        "::error file=project/templates/a%2Cb%25.comp.j2,line=8::50%25%0A::warning::no"
        "%0Ain all 9 variants, such as scale_twice_f32"
    ]
    assert "::error" not in scale.errors()


def test_the_hooks_run_from_a_repository_s_top(committed, vkgen):
    hooks = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())

    def statuses():
        commands = {hook["id"]: [*shlex.split(hook["entry"])[1:], "-C", "project", *hook["args"]] for hook in hooks}
        options = {"cwd": committed.root.parent, "env": {"VKGEN_CACHE_DIR": committed.cache}, "status": None}
        return {name: vkgen(*command, **options).returncode for name, command in commands.items()}

    assert statuses() == {"vkgen-check": 0, "vkgen-lint": 0}
    committed.edit("variants/scale.yaml", "64", "512")
    assert statuses() == {"vkgen-check": 1, "vkgen-lint": 1}
