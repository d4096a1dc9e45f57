"""What `diff` compares: revisions with and without their output, folders, and manifests that cannot be trusted."""

import copy
import json
import os
import random
import shutil
import subprocess

import pytest

from vkgen.review.diff import as_json, as_markdown, as_text
from vkgen.review.diff.review import compare
from vkgen.review.diff.snapshot import ManifestError, read_snapshot

TEMPLATE = "templates/scale.comp.j2"
THE_EDIT = "if (i <= count) {"


def edit(project):
    project.edit(TEMPLATE, "i < count", "i <= count")


def shows_the_edit(project, *args, place=f"{TEMPLATE}:11"):
    text = project.run("diff", *args).stdout
    assert "9 of 9 binaries changed\n" in text
    assert "Breaking" not in text
    assert f"\n{place}\n" in text
    assert text.count(THE_EDIT) == 1
    return text


def test_nothing_is_written(committed, git, tmp_path):
    committed.edit(TEMPLATE, "// Scales each element.\n", "")
    edit(committed)
    (scratch := tmp_path / "cache" / "tmp").mkdir()
    before = committed.snapshot("."), committed.snapshot("../.git")
    committed.run("diff", env={"TMPDIR": scratch})
    assert (committed.snapshot("."), committed.snapshot("../.git")) == before
    assert not list(scratch.iterdir())


def test_without_any_output_in_the_working_tree(committed):
    shutil.rmtree(committed.out)
    edit(committed)
    shows_the_edit(committed)


def test_a_revision_without_output_is_rebuilt(scale, git):
    scale.write({"vkgen.yaml": "include_paths: [shared/glsl]", "shared/glsl/a.glsl": "\n", "other/b.glsl": "\n"})
    (scale.root / "templates/link").symlink_to("../other")
    scale.edit(TEMPLATE, "// Scales each element.", '#include "a.glsl"')
    scale.write({"shared/glsl/a.glsl": '#include "link/b.glsl"\n'})
    git.commit()
    edit(scale)
    shows_the_edit(scale)


def test_a_rebuilt_revision_follows_the_files_outside_it(scale, git):
    scale.edit(TEMPLATE, "// Scales each element.", '#include "step.glsl"')
    scale.edit(TEMPLATE, "i < count", "i < count * STEP")
    git.commit()
    for step in (1, 1, 2):
        scale.write({"../outside-cache/step.glsl": f"#define STEP {step}"})
        scale.run("diff", "--exit-code", "-I", "../outside-cache")


@pytest.mark.parametrize("has_output", [False, True])
def test_includes_in_a_submodule(scale, git, has_output):
    (scale.root / "templates/lib/clamp.glsl").rename(scale.root / "clamp.glsl")
    (scale.root / "templates/lib").rmdir()
    (scale.root / "vendor/lib").mkdir(parents=True)
    (scale.root / "clamp.glsl").rename(scale.root / "vendor/lib/clamp.glsl")
    vendor = type(git)(scale.root / "vendor")
    vendor.commit()
    scale.write({"vkgen.yaml": "include_paths: [vendor]"})
    if has_output:
        scale.build()
    git.commit()
    scale.edit("vendor/lib/clamp.glsl", "6.0", "7.0")
    vendor.commit()
    text = scale.run("diff").stdout
    assert "3 of 9 binaries changed\n" in text
    assert "\nvendor/lib/clamp.glsl:2\n" in text
    if not has_output:
        shutil.rmtree(scale.root / "vendor/.git")
        errors = scale.run("diff", "--optimize", "size", status=1).stderr
        assert "git lacks the submodule project/vendor" in errors


@pytest.mark.parametrize("has_output", [False, True])
@pytest.mark.parametrize("folder", ["templates", "variants"])
def test_a_folder_linked_to_a_sibling(scale, git, folder, has_output):
    (scale.root / folder).rename(scale.root.parent / "common")
    (scale.root / folder).symlink_to("../common")
    if has_output:
        scale.build("-I", "../common")
    git.commit()
    scale.run("diff", "--exit-code", "-I", "../common")
    edit(scale)
    shows_the_edit(scale, "-I", "../common")


@pytest.mark.parametrize(("old", "expr"), [("HEAD", "x / 3"), ("HEAD", "x"), ("out", "x / 3")])
def test_an_edited_parameter_is_shown_at_its_own_line(committed, old, expr):
    committed.edit("variants/scale.yaml", "x / 2", expr)
    assert [(hunk["file"], hunk["line"]) for hunk in hunks(committed, old)] == [("variants/scale.yaml", 5)]


def test_a_parameter_of_a_shipped_template_is_shown_in_ones_own_file(project, git):
    family = "extends: vkgen/unary\naxes:\n  op:\n    mine:\n      expr: a * 3.0\nwhen: op == 'mine' and dtype == 'f32'"
    project.write({"variants/unary.yaml": family})
    git.commit()
    project.edit("variants/unary.yaml", "3.0", "4.0")
    assert [(hunk["file"], hunk["line"]) for hunk in hunks(project)] == [("variants/unary.yaml", 5)]


def test_a_comment_that_is_not_utf_8_is_no_change_and_shows_as_it_is(scale, git, vkgen_program):
    template = scale.read(TEMPLATE).encode()
    scale.write({TEMPLATE: template.replace(b"Scales", b"Gr\xf6\xdfe")}).build()
    git.commit()
    scale.run("diff", "--exit-code")
    shown = subprocess.check_output([vkgen_program, "show", "scale_twice_f32", "--glsl"], cwd=scale.root)
    assert shown == scale.snapshot()["glsl/scale/scale_twice_f32.comp"]
    scale.write({TEMPLATE: template.replace(b"Scales", b"Gr\xfc\xdfe")})
    for form in ("text", "markdown", "json"):
        assert "Gr\\udcfc" in scale.run("diff", "--format", form).stdout


def hunks(project, *args):
    return json.loads(project.run("diff", *args, "--format", "json").stdout)["hunks"]


def test_a_revision_that_does_not_build(scale, git):
    scale.edit(TEMPLATE, "i < count", "i < cuont")
    git.commit()
    scale.edit(TEMPLATE, "cuont", "count")
    output = scale.run("diff", status=1).stderr
    assert "the project does not build at HEAD\n  templates/scale.comp.j2:11: error: 'cuont'" in output


def test_before_the_first_commit_and_before_the_project(scale, git):
    assert "9 new variants\nnote: the repository has no commits yet" in scale.run("diff").stdout
    git("commit", "--allow-empty", "-m", "Start")
    assert "9 new variants\n\n" in scale.run("diff").stdout


def test_two_revisions(committed, git):
    git("switch", "-c", "topic")
    edit(committed)
    committed.build()
    git.commit()
    committed.edit(TEMPLATE, "void main", "this does not compile")
    for args in (["HEAD~", "HEAD"], ["main..topic"], ["main...topic"]):
        shows_the_edit(committed, *args)


def test_three_dots_leave_out_what_the_other_branch_did(committed, git):
    git("branch", "topic")
    committed.edit("variants/scale.yaml", "64", "32")
    committed.build()
    git.commit()
    git("switch", "topic")
    edit(committed)
    shows_the_edit(committed, "main...")
    assert "local size changed" in committed.run("diff", "main").stdout


def test_folders_need_no_git_and_no_binaries(scale):
    scale.build("--out", "before")
    edit(scale)
    shows_the_edit(scale, "before")
    scale.build()
    shutil.rmtree(scale.root / "before/spirv")
    shutil.rmtree(scale.root / "templates")
    shows_the_edit(scale, "before", "out", place=TEMPLATE)


def test_output_in_another_folder(scale, git):
    scale.build("--out", "../generated")
    edit(scale)
    git.commit()
    shows_the_edit(scale, "--out", "../generated")


@pytest.mark.parametrize(
    "option", [["--prefix", "acme"], ["--optimize", "none"], ["--target", "vulkan1.2"], ["--debug"]]
)
def test_options_are_no_part_of_a_change(committed, git, option):
    assert "no changes in 9 variants\nnote: HEAD was rebuilt" in committed.run("diff", *option).stdout
    committed.build(*option)
    git.commit()
    assert committed.run("diff", *option).stdout.endswith("no changes in 9 variants\n")
    assert "no changes in 9 variants\nnote: HEAD was rebuilt" in committed.run("diff").stdout


def test_a_prefix_in_the_settings_is(committed):
    committed.write({"vkgen.yaml": "prefix: acme"})
    assert "prefix changed\n    vkgen -> acme" in committed.run("diff", "--fail-on", "breaking", status=1).stdout


@pytest.mark.parametrize("name", ["absent", "--output=x", "templates", "HEAD:project", ""])
def test_an_unknown_revision(committed, name):
    assert "is neither a git revision nor a folder" in committed.run("diff", "--", name, status=1).stderr


def test_outside_a_repository(scale):
    output = scale.run("diff", status=1, env={"GIT_CEILING_DIRECTORIES": scale.root.parent}).stderr
    assert "not a git repository" in output
    assert "vkgen diff out" in output


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('{\n  "format"', '<<<<<<< ours\n{\n  "format"', "invalid JSON on line 1"),
        ('"format": 1', '"format": 2', "its format is not 1"),
        ("glsl/scale/scale_twice_f32.comp", "../variants/scale.yaml", "../variants/scale.yaml is missing"),
    ],
)
def test_an_unusable_manifest(committed, git, old, new, cause):
    committed.edit("out/manifest.json", old, new)
    assert (
        f"out/manifest.json: error: cannot compare this output: {cause}"
        in committed.run("diff", "out", status=1).stderr
    )
    git.commit()
    edit(committed)
    assert f"note: HEAD was rebuilt, as its out/manifest.json is of no use: {cause}" in shows_the_edit(committed)


def test_any_damage_to_a_manifest_is_refused_or_compared(scale):
    scale.build()
    files = scale.snapshot()
    sound = read_snapshot("sound", files["manifest.json"], files)
    junk = [None, True, -1, 0, 1e999, 10**400, "", "\ud800\n::x", [], [[]], ["a"], {}, {"a": 1}]
    generator, outcomes = random.Random(0), set()

    def slots(value):
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            yield value, key
            yield from slots(value[key])

    for _ in range(1500):
        manifest = scale.manifest()
        holder, key = generator.choice(list(slots(manifest)))
        holder[key] = copy.deepcopy(generator.choice(junk))
        if generator.random() < 0.2:
            del holder[key]
        try:
            damaged = read_snapshot("damaged", json.dumps(manifest).encode(), files)
        except ManifestError:
            outcomes.add("refused")
            continue
        for review in compare(damaged, sound, []), compare(sound, damaged, []):
            texts = as_text.render(review, 80, False), as_markdown.render(review), as_json.render(review)
            assert not any("\n::" in text or "\ud800" in text for text in texts)
            outcomes.add(review.has_changes)
    assert outcomes == {"refused", True, False}


def test_nothing_of_a_revision_runs(scale, git, tmp_path):
    proof = tmp_path / "cache-proof"
    modules = ("git", "json.py", "yaml.py", "sitecustomize.py", "templates/__init__.py")
    scale.write(dict.fromkeys(modules, f"open({str(proof)!r}, 'w')") | {".gitattributes": "* filter=x diff=x\n"})
    git.commit()
    for setting in ("filter.x.smudge", "diff.x.textconv", "diff.x.command"):
        git("config", setting, f"touch {proof}")
    edit(scale)
    shows_the_edit(scale)
    assert not proof.exists()


def test_a_revision_s_links_and_names_reach_nothing_outside(scale, git, tmp_path):
    (secret := tmp_path / "cache-secret.glsl").write_text("// the secret\n")
    scale.edit(TEMPLATE, "// Scales each element.", '#include "link.glsl"')
    (link := scale.root / "templates/link.glsl").symlink_to(secret)
    git.commit()
    link.unlink()
    link.write_text("\n")
    done = scale.run("diff", status=1)
    assert "leads outside the project" in done.stderr
    assert "the secret" not in done.stdout + done.stderr

    git.commit()
    tree = git("mktree", input=f"100644 blob {git('hash-object', '-w', secret)}\tescaped\n")
    for _ in range(3):
        tree = git("mktree", input=f"040000 tree {tree}\t..\n")
    tree = git("mktree", input=f"{git('ls-tree', 'HEAD:project/templates')}\n040000 tree {tree}\tup\n")
    tree = git(
        "mktree",
        input=f"040000 tree {git('rev-parse', 'HEAD:project/variants')}\tvariants\n040000 tree {tree}\ttemplates\n",
    )
    commit = git("commit-tree", "-m", "By hand", git("mktree", input=f"040000 tree {tree}\tproject\n"))
    (scratch := tmp_path / "cache" / "deep" / "tmp").mkdir(parents=True)
    assert "no changes" in scale.run("diff", commit, env={"TMPDIR": scratch}).stdout
    assert not any("escaped" in names for *_, names in os.walk(tmp_path))


def test_the_last_build_gives_the_same_review_as_none(committed, git):
    committed.write({"variants/other.yaml": "extends: scale\naxes: {dtype: [f32]}"}).build()
    git.commit()
    committed.edit("variants/other.yaml", "axes:", "exclude: [{op: halve}]\nparams: {workgroup: 32}\naxes:")
    quick = committed.run("diff", "--format", "json").stdout
    assert "other_halve_f32" in quick
    committed.write({"out/glsl/scale/scale_twice_f32.comp": "edited by hand"})
    assert committed.run("diff", "--format", "json").stdout == quick
    shutil.rmtree(committed.out)
    assert committed.run("diff", "--format", "json").stdout == quick
