"""A project's files run no code, reach nothing outside it, and stay text wherever they are written."""

import json
import subprocess

import pytest


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/private.glsl").write_text("private_word\n")
    return tmp_path / "outside/private.glsl"


@pytest.mark.parametrize(
    "expression",
    [
        "''.__class__.__mro__",
        "tensor.__self__",
        "tensor.__func__.__globals__",
        "dtype.__class__",
        "cycler.__init__.__globals__",
        "'{0.__class__}'.format(dtype)",
        "('{0.__class__}' | attr('format'))(dtype)",
        "self._TemplateReference__context",
        "[1] | random",
    ],
)
def test_templates_cannot_reach_python(render, load, faults, expression):
    (message,) = faults(render, f"{{{{ {expression} }}}}", "axes: {dtype: f32}")
    assert "unsafe" in message or "No filter named" in message
    assert faults(load, f"template: t.comp\naxes: {{dtype: f32}}\nwhen: {json.dumps(expression)}")


def test_yaml_tags_are_refused(load, faults):
    assert "are not supported" in faults(load, "template: !!python/object/apply:os.getcwd []")[0]


@pytest.mark.parametrize(
    "files",
    [
        {"templates/t.comp.j2": '#include "../../outside/private.glsl"'},
        {"templates/t.comp.j2": '#include "OUTSIDE"'},
        {"templates/t.comp.j2": '#include "link.glsl"'},
        {"templates/t.comp.j2": '#include "linked/private.glsl"'},
        {"templates/t.comp.j2": '{% include "OUTSIDE" %}'},
        {"templates/t.comp.j2": '{% include "link.glsl" ignore missing %}'},
        {"variants/t.yaml": "template: OUTSIDE\nstage: comp"},
        {"variants/t.yaml": "template: t.comp.j2\nc: link.h"},
        {"vkgen.yaml": "include_paths: ../outside"},
        {"vkgen.yaml": "include_paths: templates/linked"},
    ],
)
def test_nothing_outside_is_read(project, outside, files):
    project.write({"variants/t.yaml": "template: t.comp.j2", "templates/t.comp.j2": "void main() {}"})
    project.write({name: text.replace("OUTSIDE", str(outside)) for name, text in files.items()})
    for name, target in {"link.glsl": outside, "link.h": outside, "linked": outside.parent}.items():
        (project.root / "templates" / name).symlink_to(target)
    errors = project.errors()
    assert "outside the project" in errors
    assert "private_word" not in errors


@pytest.mark.parametrize(
    "line",
    [
        '#/**/include "OUTSIDE"',
        '#\\\ninclude "OUTSIDE"',
        '#inc\\\nlude "OUTSIDE"',
        '#include /**/ "OUTSIDE"',
        '"/*"\n#include "OUTSIDE"\n// */',
    ],
)
@pytest.mark.parametrize("compiler", ["bin/glslc", "lib/libshaderc.so"])
def test_no_spelling_of_include_lets_the_compiler_read_outside(project, outside, compiler_prefix, compiler, line):
    outside.write_text("#error private_word\n")
    glsl = "#version 450\n" + line.replace("OUTSIDE", str(outside)).replace('"/*"', '#pragma "/*"') + "\nvoid main() {}"
    project.write({"variants/t.yaml": "template: t.comp", "templates/t.comp": glsl})
    errors = project.errors("--compiler", compiler_prefix / compiler)
    assert "private_word" not in errors
    assert "crashed" not in errors


def test_a_linked_variant_file_is_not_read(starter, outside):
    (starter.root / "variants/linked.yaml").symlink_to(outside)
    errors = starter.errors()
    assert "outside the project" in errors
    assert "private_word" not in errors


def test_the_command_line_can_open_a_folder(project, outside):
    outside.write_text("void main() {}")
    project.write({"variants/t.yaml": "template: t.comp", "templates/t.comp": '#include "private.glsl"'})
    project.build("-I", outside.parent)
    assert "cannot find 'private.glsl'" in project.errors()


def test_a_project_chooses_no_compiler_and_supplies_no_module(starter):
    assert "unknown key 'compiler'" in starter.write({"vkgen.yaml": "compiler: ./glslc"}).errors()
    shadows = ["vkgen/__init__.py", "pickle.py", "sitecustomize.py", "yaml.py"]
    starter.write({"vkgen.yaml": ""} | dict.fromkeys(shadows, "open('ran', 'w')")).build()
    assert not (starter.root / "ran").exists()


@pytest.mark.parametrize(
    "yaml",
    ["name: ../../escape", "name: /escape", "axes: {a: ['../x']}", "axes: {a: ['x*/y']}", "axes: {'a;b': [x]}"],
)
def test_names_are_never_paths_or_code(load, faults, yaml):
    assert "must be made of" in faults(load, f"template: t.comp\n{yaml}")[0]


def test_a_files_name_stays_text_in_glsl_and_c(project):
    folder = "a*/b??/\n#error name\n"
    project.write(
        {
            f"templates/{folder}/t.comp": "void main() {}",
            f"templates/{folder}/extra.c": "int extra;",
            "variants/t.yaml": json.dumps({"template": f"{folder}/t.comp", "c": f"{folder}/extra.c"}),
        }
    ).build()
    subprocess.run(["gcc", "-std=c99", "-Wall", "-Werror", "-fsyntax-only", *project.out.glob("c/*.c")], check=True)
    assert "a depfile cannot name" in project.errors("--depfile", "out.d")


def test_users_text_cannot_drive_the_terminal_or_the_ci_runner(project):
    project.write({"variants/t.yaml": 'template: t.comp\n"\\e[2J\\n::add-mask::x": 1\n'})
    errors = project.errors(env={"GITHUB_ACTIONS": "true"})
    assert "\x1b" not in errors
    assert "\\x1b[2J" in errors
    assert [line.partition(" ")[0] for line in errors.splitlines() if line.lstrip().startswith("::")] == ["::error"]
