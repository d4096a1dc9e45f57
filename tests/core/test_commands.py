"""list, show, init, filters, --watch and the command line's manners."""

import json
import ntpath
import os
import signal
import subprocess
import sys
import textwrap

import pytest

from vkgen.cli import COMMANDS
from vkgen.cli.terminal import print_diagnostics
from vkgen.errors import Diagnostic, Location
from vkgen.project.folders import LIBRARY, toolchain_folder

FILES = {
    "templates/t.comp": "void main() {}",
    "variants/solo.yaml": "template: t.comp",
    "variants/t.yaml": """
        template: t.comp
        axes:
          op: [add, mul]
          dtype: [f32, f16]
          storage: {texture3d: , buffer: {without: packing}}
          packing: [width, height]
        exclude:
          - {op: mul, dtype: f16, packing: height}
        when: op == "add" or not storage.is_buffer
    """,
}


def test_with_no_filter_a_family_is_a_few_lines(project):
    assert project.write(FILES).run("list").stdout == textwrap.dedent("""\
        solo  1 variant: solo

        t  9 variants, such as t_add_f32_texture3d_width
          op        add, mul
          dtype     f32, f16
          storage   texture3d, buffer (no packing)
          packing   width, height
          left out  1 with op=mul dtype=f16 packing=height (variants/t.yaml:8)
                    2 that fail: op == "add" or not storage.is_buffer (variants/t.yaml:9)

        10 variants in 2 families
    """)


def test_many_values_and_rules_stay_a_few_lines(project):
    yaml = f"template: t.comp\naxes: {{n: {list(range(500))}}}\nexclude: {[{'n': n} for n in range(50)]}"
    lines = project.write({"variants/t.yaml": yaml}).run("list").stdout.splitlines()
    assert lines[1].endswith("10, 11, ..., 499 (500 values)")
    assert lines[6].strip() == "46 by 46 more rules"


def test_the_table_shows_each_hole_and_its_rule(project):
    done = project.write(FILES).run("list", "--grid", env={"COLUMNS": 60})
    assert done.stdout == textwrap.dedent("""\
        solo  1 variant: solo

        t  9 variants, such as t_add_f32_texture3d_width
                      storage  texture3d          buffer
          op   dtype  packing  width      height  -
          add  f32             x          x       x
               f16             x          x       x
          mul  f32             x          x       2
               f16             x          1       2
          1  excluded by variants/t.yaml:8: op=mul dtype=f16 packing=height
          2  excluded by variants/t.yaml:9: op == "add" or not storage.is_buffer

        10 variants in 2 families
    """)
    assert "1  excluded by variants/t.yaml:8" in project.run("list", "t_mul_f16_*_height").stdout


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("op=mul dtype=half", "t_mul_f16_texture3d_width"),
        ("op=add dtype=f16 packing=height", "t_add_f16_texture3d_height t_add_f16_buffer"),
        ("*_buffer dtype=f32,f16", "t_add_f32_buffer t_add_f16_buffer"),
        ("family=solo --or *buffer dtype=F16", "solo t_add_f16_buffer"),
        ("nothing*", ""),
    ],
)
def test_filters(project, words, names):
    listed = json.loads(project.write(FILES).run("list", "--json", *words.split()).stdout)
    assert [variant["name"] for variant in listed] == names.split()


def test_list_needs_no_compiler(starter, tmp_path):
    done = starter.run("list", "--json", env={"VKGEN_TOOLCHAIN_DIR": tmp_path / "none"})
    assert json.loads(done.stdout)[0] == {
        "name": "scale_double_f32",
        "family": "scale",
        "axes": {"op": "double", "dtype": "f32"},
    }
    assert not (tmp_path / "none").exists()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("list dtpye=f32", "no family has an axis 'dtpye'; did you mean 'dtype'?"),
        ("list op=halv", "no variant has op=halv; did you mean 'halve'?"),
        ("list op=", "should read axis=value"),
        ("list --or op=halve", "--or needs a filter on each side"),
        ("build op=halve", "a filtered build needs --out"),
        ("build nothing* --out x", "no variant matches nothing*"),
        ("build --prefix 1x", "must be a C identifier"),
        ("build --shard 3/2", "K/N"),
        ("show scale_halve_f61", "did you mean 'scale_halve_f16'?"),
    ],
)
def test_wrong_usage(starter, args, message):
    assert message in starter.run(*args.split(), status=2).stderr


def test_a_folder_without_a_project(project):
    assert "run `vkgen init`" in project.errors()


def test_show(starter):
    starter.build()
    shown = starter.run("show", "scale_halve_f16").stdout
    glsl = starter.read("out/glsl/scale/scale_halve_f16.comp")
    for part in ("expr       x * 0.5", glsl, "t_in: storage_buffer, read", "storageBuffer16BitAccess", "OpFMul"):
        assert part in shown
    assert starter.run("show", "scale_halve_f16", "--glsl").stdout == glsl


def test_show_uses_the_programs_that_are_there(starter, compiler_prefix, tmp_path):
    for name in ("glslc", "spirv-val", "spirv-dis"):
        starter.write({f"sdk/{name}": f'#!/bin/sh\nexec {compiler_prefix}/bin/{name} "$@"\n'})
        (starter.root / "sdk" / name).chmod(0o755)
    env = {"VKGEN_TOOLCHAIN_DIR": tmp_path / "none", "VKGEN_COMPILER": "sdk/glslc"}
    assert "OpFMul" in starter.run("show", "scale_halve_f16", env=env).stdout
    assert not (tmp_path / "none").exists()


def test_show_glsl_that_does_not_compile(starter):
    starter.edit("templates/scale.comp.j2", "void main", '#include "gone.glsl"\nvod main')
    assert "vod main" in starter.run("show", "scale_halve_f16", "--glsl").stdout
    assert "cannot find 'gone.glsl'" in starter.run("show", "scale_halve_f16", status=1).stderr


def test_a_closed_pipe_ends_quietly(project, vkgen_program):
    project.write({"variants/t.yaml": f"template: t.comp\naxes: {{a: {list(range(200))}, b: {list(range(200))}}}"})
    for form in ("", "--json"):
        done = subprocess.run(
            f"{vkgen_program} list {form} | head -n 1", shell=True, cwd=project.root, capture_output=True, text=True
        )
        assert (done.stdout.count("\n"), done.stderr) == (1, "")


@pytest.mark.parametrize("name", COMMANDS)
def test_help(vkgen, name):
    assert vkgen(name, "--help").stdout.lower().startswith(f"usage: vkgen {name}")


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("b", ["build", "bench"]),
        ("build --opt", ["--optimize"]),
        ("-C project show scale_h", ["scale_halve_f32", "scale_halve_f16"]),
    ],
)
def test_shell_completion(starter, vkgen, line, wanted):
    env = {"_VKGEN_COMPLETE": "bash_complete", "COMP_WORDS": f"vkgen {line}", "COMP_CWORD": len(line.split())}
    assert vkgen(cwd=starter.root.parent, env=env).stdout.split() == [f"plain,{word}" for word in wanted]


def test_a_terminal_gets_a_progress_bar_and_a_pipe_does_not(starter, vkgen_program):
    assert len(starter.build().stderr.splitlines()) == 1
    ours, theirs = os.openpty()
    environment = os.environ | {"VKGEN_CACHE_DIR": str(starter.cache), "TERM": "xterm"}
    subprocess.run([vkgen_program, "build", "--debug"], cwd=starter.root, env=environment, stderr=theirs, check=True)
    assert b"Compiling" in os.read(ours, 100_000)


def test_watch_rebuilds_shows_errors_and_carries_on(starter, vkgen_program):
    environment = os.environ | {"VKGEN_CACHE_DIR": str(starter.cache)}
    with subprocess.Popen(
        [vkgen_program, "build", "--watch"], cwd=starter.root, env=environment, stderr=subprocess.PIPE, text=True
    ) as process:

        def next_run():
            return "".join(iter(lambda: (line := process.stderr.readline()) * (not line.startswith("Watching")), ""))

        def save(name, text):  # in one step, as editors do
            starter.write({"saved": text})
            (starter.root / "saved").replace(starter.root / name)

        try:
            assert "4 variants (4 compiled" in next_run()
            good = starter.read("variants/scale.yaml")
            save("variants/scale.yaml", good.replace("0.5", "half_"))
            assert "'half_': undeclared identifier" in next_run()
            save("variants/scale.yaml", good.replace("0.5", "0.25"))
            assert "4 variants (2 compiled" in next_run()
            save("variants/more.yaml", good)
            assert "8 variants" in next_run()
            save("vkgen.yaml", "include_paths: [inc]")
            assert "inc is not a folder" in next_run()
            (starter.root / "inc").mkdir()
            assert "out is up to date" in next_run()
            starter.out.rename(starter.root / "removed")
            assert "files written to out" in next_run()
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    assert "0.25" in starter.read("out/glsl/scale/scale_halve_f16.comp")


def run_after(code, *args, cwd, env):
    """Runs the command line in a Python that has first run some code."""
    script = f"{code}\nfrom vkgen.cli import main\nmain({list(args)})"
    return subprocess.run([sys.executable, "-c", script], cwd=cwd, env=env, capture_output=True, text=True)


def test_no_home_folder(starter, tmp_path):
    env = {"TMPDIR": str(tmp_path), "VKGEN_TOOLCHAIN_DIR": str(toolchain_folder())}
    no_entry = "import pwd; pwd.getpwuid = {}.__getitem__"
    assert "4 compiled" in run_after(no_entry, "build", cwd=starter.root, env=env).stderr
    (folder := tmp_path / f"vkgen-{os.getuid()}").chmod(0o777)
    assert f"{folder} is not yours alone" in run_after(no_entry, "build", cwd=starter.root, env=env).stderr


@pytest.mark.parametrize("module", ["click", "vkgen.errors", "vkgen.cli.options", "jinja2"])
def test_ctrl_c_during_start_up(starter, module):
    hook = f"lambda event, args: event == 'import' and args[0] == {module!r} and signal.raise_signal(signal.SIGINT)"
    done = run_after(f"import signal, sys; sys.addaudithook({hook})", "build", cwd=starter.root, env=None)
    assert done.returncode != 0
    assert done.stderr.strip() in ("", "Aborted!")


def test_an_annotation_of_a_file_on_another_drive(monkeypatch, capsys):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", "D:/a/repo")
    monkeypatch.setattr(os.path, "relpath", ntpath.relpath)
    print_diagnostics([Diagnostic("wrong", Location("C:/lib/a.glsl", 3))])
    assert "::error file=C%3A/lib/a.glsl,line=3::wrong" in capsys.readouterr().err


def test_a_long_table_folds_rows_that_are_alike(project):
    yaml = f"template: t.comp\naxes: {{n: {list(range(10, 60))}, mode: [near, far], flag: [a, b]}}\n"
    yaml += "exclude: {n: 12, mode: far}"
    lines = project.write({"variants/t.yaml": yaml}).run("list", "--grid", env={"COLUMNS": 80}).stdout.splitlines()
    assert lines[1:6] == [
        "              mode  near      far",
        "  n           flag  a     b   a    b",
        "  all but 12        x     x   x    x",
        "  12                x     x   1    1",
        f"  n: {', '.join(map(str, range(10, 60)))}",
    ]


@pytest.mark.parametrize("columns", [80, 120])
def test_the_librarys_tables_fit_a_terminal(vkgen, columns):
    lines = vkgen("list", "--grid", cwd=LIBRARY, env={"COLUMNS": columns}).stdout.splitlines()
    assert max(len(line) for line in lines if ": " not in line) <= columns  # legends wrap only on a terminal
