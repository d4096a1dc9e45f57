"""A build's output is always a clean build's, and it does no more work than it must."""

import os
import shutil
import subprocess

import pytest

FILES = {
    "variants/t.yaml": "template: t.comp.j2\naxes: {n: [1, 2]}\nparams: {p: 3}",
    "variants/other.yaml": "template: other.comp",
    "templates/other.comp": "#version 450\nvoid main() {}",
    "templates/t.comp.j2": """
        {% import "m.j2" as m %}
        #version 450
        #include "lib/a.glsl"
        {{ buffer("x", "write", "int") }}
        void main() { x[{{ n }}] = B + {{ p }} + {{ m.value }}; }
    """,
    "templates/m.j2": "{% set value = 5 %}",
    "templates/lib/a.glsl": '#include "b.glsl"',
    "templates/b.glsl": "const int B = 7;",
}


def keeping_time(project, name, old, new):
    times = (project.root / name).stat()
    project.edit(name, old, new)
    os.utime(project.root / name, ns=(times.st_atime_ns, times.st_mtime_ns))


CHANGES = {
    "a constant two includes deep": lambda p: keeping_time(p, "templates/b.glsl", "7", "8"),
    "an imported file": lambda p: keeping_time(p, "templates/m.j2", "5", "6"),
    "a parameter": lambda p: keeping_time(p, "variants/t.yaml", "3", "4"),
    "an include that now wins": lambda p: p.write({"templates/lib/b.glsl": "const int B = 9;"}),
    "new settings": lambda p: p.write({"vkgen.yaml": "optimize: none\nprefix: mine"}),
    "a new family": lambda p: p.write({"variants/new.yml": "template: other.comp"}),
    "a family in a subfolder": lambda p: p.write({"variants/more/new.yaml": "template: other.comp"}),
    "a removed family": lambda p: (p.root / "variants/t.yaml").unlink(),
    "a removed value": lambda p: p.edit("variants/t.yaml", "[1, 2]", "[2]"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_gives_a_clean_builds_output(project, new_project, change):
    project.write(FILES).build()
    before = project.snapshot()
    CHANGES[change](project)
    project.build()
    clean = new_project("clean")
    shutil.copytree(project.root, clean.root, ignore=shutil.ignore_patterns("out"), dirs_exist_ok=True)
    clean.build()
    assert project.snapshot() == clean.snapshot() != before


@pytest.mark.parametrize("flags", [["--optimize", "none"], ["--debug"], ["--target", "vulkan1.3"]])
def test_a_flag_gives_a_clean_builds_output(project, new_project, flags):
    project.write(FILES).build()
    before = project.snapshot()
    project.build(*flags)
    clean = new_project("clean").write(FILES)
    clean.build(*flags)
    assert project.snapshot() == clean.snapshot()
    assert project.snapshot()["spirv/t_1.spv"] != before["spirv/t_1.spv"]


def test_damaged_output_is_mended(project):
    project.write(FILES).build()
    before = project.snapshot()
    keeping_time(project, "out/glsl/t/t_1.comp", "x[1]", "x[9]")
    project.build()
    assert project.snapshot() == before
    (project.out / "spirv/t_2.spv").unlink()
    project.build()
    assert project.snapshot() == before


def test_only_what_changed_is_compiled_and_written(project):
    def times():
        return {name: (project.out / name).stat().st_mtime_ns for name in project.snapshot()}

    assert "3 variants (3 compiled, 0 cached)" in project.write(FILES).build().stderr
    before = times()
    assert "3 variants (0 compiled, 3 cached); out is up to date" in project.build().stderr
    project.edit("templates/b.glsl", "7;", "7;  // seven")
    assert "3 variants (2 compiled, 1 cached); 1 file written" in project.build().stderr
    assert [name for name, time in times().items() if time != before[name]] == ["glsl/include/b.glsl"]


def test_a_failure_is_not_remembered_as_success_and_changes_nothing(project):
    project.write(FILES).build()
    before = project.snapshot()
    project.edit("templates/b.glsl", ";", "")
    assert project.errors() == project.errors()
    assert project.snapshot() == before


def test_warnings_are_shown_once_on_cache_hits_too(project):
    project.write(FILES).edit("templates/t.comp.j2", "450", "450\n#extension GL_EXT_unheard_of : enable")
    warning = "templates/t.comp.j2:3: warning: '#extension': extension not supported: GL_EXT_unheard_of"
    assert project.build().stderr.count(warning) == 1
    assert project.build().stderr.count(warning) == 1
    shutil.rmtree(project.out)
    assert project.build().stderr.count(warning) == 1
    assert warning.replace("warning", "error") in project.errors("--werror")


def test_the_bytes_depend_on_no_folder_job_count_hash_seed_or_locale(project, new_project):
    files = FILES | {"templates/b.glsl": "const int B = 7;  // größe"}
    project.write(files).build("-j1", env={"PYTHONHASHSEED": 1})
    other = new_project("my proj/é").write(files)
    other.build("-j3", env={"PYTHONHASHSEED": 2, "LC_ALL": "C", "PYTHONCOERCECLOCALE": 0, "PYTHONUTF8": 0})
    assert project.snapshot() == other.snapshot()
    assert not any(str(project.root.parent).encode() in content for content in project.snapshot().values())


def test_thousands_of_variants_with_few_open_files(project):
    import resource  # not on Windows

    project.write(
        {"templates/t.comp": "void main() {}", "variants/t.yaml": f"template: t.comp\naxes: {{n: {list(range(2000))}}}"}
    )
    project.build("-j2", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    assert len(project.manifest()["variants"]) == len(project.snapshot("out/spirv")) == 2000


def test_ninja_reads_the_depfile_in_an_awkward_folder(new_project, vkgen_program):
    project = new_project("my proj/é #$").write(FILES)
    rule = f"rule v\n  command = {vkgen_program} build --depfile out.d\n"
    rule += "  depfile = out.d\n  restat = 1\nbuild out/manifest.json: v\n"
    project.write({"build.ninja": rule})

    def ninja():
        environment = os.environ | {"VKGEN_CACHE_DIR": str(project.cache)}
        return subprocess.check_output([vkgen_program.with_name("ninja")], cwd=project.root, env=environment, text=True)

    assert "3 compiled" in ninja()
    assert "no work to do" in ninja()
    project.edit("templates/b.glsl", "7", "8")
    assert "2 compiled" in ninja()
    project.write({"variants/new.yaml": "template: other.comp"})
    assert "4 variants" in ninja()
    assert "no work to do" in ninja()


def test_the_depfile_drops_a_file_that_is_no_longer_read(project):
    project.write(FILES).build("--depfile", "out.d")
    assert "templates/b.glsl" in project.read("out.d")
    project.write({"templates/lib/a.glsl": "const int B = 1;"}).build("--depfile", "out.d")
    assert "templates/b.glsl" not in project.read("out.d")


def test_no_line_of_a_depfile_ends_in_a_colon(project):
    """CMake 3.21 and 3.22 fail on one."""
    project.write(FILES).build("--depfile", "out.d")
    assert "b.glsl: \n" in project.read("out.d")
    assert ":\n" not in project.read("out.d")


def test_a_removed_include_path_fails_as_in_a_clean_build(project):
    project.write(FILES | {"vkgen.yaml": "include_paths: [inc]"})
    (project.root / "inc").mkdir()
    project.build()
    (project.root / "inc").rmdir()
    assert "vkgen.yaml:1: error: the include path inc is not a folder" in project.errors()


def test_make_goes_on_when_an_include_is_deleted(new_project, vkgen_program):
    project = new_project("my proj").write(FILES)
    rule = f"out/manifest.json:\n\t{vkgen_program} build --depfile out.d\n\ttouch $@\n-include out.d\n"
    project.write({"Makefile": rule.encode()})

    def make():
        environment = os.environ | {"VKGEN_CACHE_DIR": str(project.cache)}
        return subprocess.check_output(["make"], cwd=project.root, env=environment, text=True, stderr=subprocess.STDOUT)

    assert "3 compiled" in make()
    project.write({"templates/lib/a.glsl": "const int B = 1;"})
    (project.root / "templates/b.glsl").unlink()
    assert "2 compiled" in make()
    assert "is up to date" in make()
