"""`vkgen_add_library`, with Ninja and with Make."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import ziglang

LISTS = """
    cmake_minimum_required(VERSION 3.21)
    project(consumer C)
    find_package(vkgen CONFIG REQUIRED)
    vkgen_add_library(all_shaders PROJECT "my shaders é")
    vkgen_add_library(few_shaders PROJECT "my shaders é" FILTER dtype=f16 op=halve --or *double_f32 PREFIX few)
    add_executable(main main.c)
    target_link_libraries(main all_shaders few_shaders)
"""
MAIN = """
    #include <stdio.h>
    #include "few.h"
    #include "vkgen.h"
    int main(void) { printf("%d %d", (int)vkgen_variant_count(), (int)few_variant_count()); }
"""


@pytest.fixture
def consumer(starter, new_project, vkgen, vkgen_program):
    project = new_project("consumer").write({"CMakeLists.txt": LISTS, "main.c": MAIN})
    starter.write({"variants/other.yaml": "template: other.comp", "templates/other.comp": "void main() {}"})
    shutil.copytree(starter.root, project.root / "my shaders é")
    environment = os.environ | {
        "VKGEN_CACHE_DIR": str(project.cache),
        "PATH": f"{vkgen_program.parent}{os.pathsep}{os.environ['PATH']}",
    }

    def cmake(*args, status=0):
        done = subprocess.run(["cmake", *args], cwd=project.root, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    package = vkgen("--cmake-dir").stdout.strip()
    project.configure = lambda *args, **options: cmake("-B", "build", f"-Dvkgen_DIR={package}", *args, **options)
    project.make = lambda *args: cmake("--build", "build", *args)
    return project


def compiled(log):
    return sorted(re.findall(r"Building C object \S*?(\w+)\.c\.o", log))


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_builds_only_what_changed(consumer, generator):
    consumer.configure("-G", generator)
    consumer.make()
    assert subprocess.check_output([consumer.root / "build/main"]) == b"5 2"
    assert not (consumer.root / "my shaders é/out").exists()
    assert not re.search("Generating|Building|Linking", consumer.make())

    consumer.edit("my shaders é/templates/other.comp", "void", "layout(binding = 0) buffer B { int x; };\nvoid")
    consumer.edit("my shaders é/templates/other.comp", "{}", "{ x = 1; }")
    assert compiled(consumer.make()) == ["vkgen_other_spirv_0", "vkgen_other_variants"]
    assert not re.search("Generating|Building|Linking", consumer.make())

    consumer.edit(
        "my shaders é/templates/other.comp",
        "binding = 0) buffer",
        "push_constant) uniform P { int y; };\nlayout(binding = 0) buffer",
    )
    assert compiled(consumer.make()) == ["main", "vkgen_other_variants"]

    consumer.write({"my shaders é/variants/added.yaml": "template: other.comp\naxes: {n: [1, 2]}"})
    consumer.make()
    assert subprocess.check_output([consumer.root / "build/main"]) == b"7 2"

    (consumer.root / "my shaders é/variants/other.yaml").unlink()
    consumer.write({"my shaders é/vkgen.yaml": "optimize: none"})
    consumer.make()
    assert subprocess.check_output([consumer.root / "build/main"]) == b"6 2"
    assert consumer.manifest("build/all_shaders.vkgen")["variants"][0]["optimize"] == "none"
    assert not re.search("Generating|Building|Linking", consumer.make())


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_an_object_library_is_linked_without_an_archive(consumer, generator):
    consumer.edit("CMakeLists.txt", 'é")', 'é" OBJECT)')
    consumer.configure("-G", generator)
    consumer.make()
    consumer.write({"my shaders é/variants/other.yaml": "template: other.comp\naxes: {n: [1, 2]}"})
    consumer.make()
    assert subprocess.check_output([consumer.root / "build/main"]) == b"6 2"
    assert [path.name for path in consumer.root.glob("build/*.a")] == ["libfew_shaders.a"]


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_renamed_include_costs_one_run(consumer, generator):
    templates = "my shaders é/templates"
    consumer.write({f"{templates}/other.comp": '#include "a.glsl"', f"{templates}/a.glsl": "void main() {}"})
    consumer.configure("-G", generator)
    for _ in range(2):
        consumer.make("--target", "all_shaders_shaders")
    (consumer.root / templates / "a.glsl").rename(consumer.root / templates / "b.glsl")
    consumer.edit(f"{templates}/other.comp", "a.glsl", "b.glsl")
    assert "Generating" in consumer.make("--target", "all_shaders_shaders")
    assert "Generating" not in consumer.make("--target", "all_shaders_shaders")
    consumer.edit(f"{templates}/b.glsl", "{}", "{ }")
    assert "Generating" in consumer.make("--target", "all_shaders_shaders")


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_own_outputs_and_globs(consumer, generator):
    lists = (
        LISTS.partition("    vkgen_add_library")[0]
        + """    vkgen_add_library(own PROJECT p NO_TABLES)
    add_executable(main main.c)
    target_link_libraries(main own)"""
    )
    files = {
        "CMakeLists.txt": lists,
        "main.c": '#include "all.h"\nint main(void) { return TOTAL; }',
        "p/vkgen.yaml": "outputs: {all.h: all.j2, '{{ variant }}.c': one.j2, notes.txt: one.j2}",
        "p/variants/f.yaml": "template: 'shaders/**/*.comp'",
        "p/shaders/a.comp": "void main() {}",
        "p/templates/all.j2": "extern int {{ variants | join(', ', 'name') }};\n"
        "#define TOTAL {{ variants | join('+', 'name') }}\n",
        "p/templates/one.j2": "int {{ variants[0].name }} = 1;\n",
    }
    consumer.write(files).configure("-G", generator)

    def total():
        assert not [name for name in compiled(consumer.make()) if name.startswith("vkgen")]
        return subprocess.run([consumer.root / "build/main"]).returncode

    assert total() == 1
    consumer.write({"p/shaders/more/b.comp": "void main() {}"})
    assert total() == 2
    consumer.edit("p/templates/one.j2", "= 1", "= 5")
    assert total() == 10


def test_a_cross_build_runs_the_hosts_vkgen(consumer):
    headers = "libc/include/aarch64-linux-musl", "libc/include/generic-musl"
    flags = " ".join(f"-isystem {Path(ziglang.__file__).parent / 'lib' / folder}" for folder in headers)
    consumer.write(
        {
            "cc": f'#!/bin/sh\nexec {sys.executable} -m ziglang clang --target=aarch64-linux-musl {flags} "$@"\n',
            "sysroot/usr/bin/vkgen": "#!/bin/sh\nexit 1\n",
            "arm.cmake": """
                set(CMAKE_SYSTEM_NAME Linux)
                set(CMAKE_SYSTEM_PROCESSOR aarch64)
                set(CMAKE_C_COMPILER ${CMAKE_CURRENT_LIST_DIR}/cc)
                set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
                set(CMAKE_FIND_ROOT_PATH ${CMAKE_CURRENT_LIST_DIR}/sysroot)
                set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM ONLY)
                set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
            """,
        }
    )
    for program in ("cc", "sysroot/usr/bin/vkgen"):
        (consumer.root / program).chmod(0o755)
    tools = f"-DCMAKE_MAKE_PROGRAM={shutil.which('make')}", f"-DCMAKE_AR={shutil.which('ar')}"
    consumer.configure("-G", "Unix Makefiles", "--toolchain", "arm.cmake", *tools)
    consumer.make("--target", "all_shaders")
    machine = next(consumer.root.glob("build/**/vkgen_index.c.o")).read_bytes()[18:20]
    assert int.from_bytes(machine, "little") == 183  # EM_AARCH64
    consumer.run("-C", "my shaders é", "build", "--out", "../host")
    assert consumer.snapshot("build/all_shaders.vkgen") == consumer.snapshot("host")


def test_a_fault_stops_configuring_with_vkgens_message(consumer):
    consumer.edit("my shaders é/variants/other.yaml", "template", "templte")
    assert "variants/other.yaml:1: error: unknown key 'templte'" in consumer.configure(status=1)


def test_a_cmake_option_switches_variants(consumer):
    consumer.write({"my shaders é/variants/other.yaml": 'template: other.comp\nwhen: enabled("OTHER")'})
    consumer.edit("CMakeLists.txt", 'é")', 'é" DEFINES OTHER=${OTHER})')
    for option, counts in [("OFF", b"4 2"), ("ON", b"5 2")]:
        consumer.configure("-G", "Ninja", f"-DOTHER={option}")
        consumer.make()
        assert subprocess.check_output([consumer.root / "build/main"]) == counts
