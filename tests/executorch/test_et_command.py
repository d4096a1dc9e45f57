import shutil
import subprocess

import pytest
from click.testing import CliRunner

from vkgen.cli import main
from vkgen.compiler import pool

NAMES = ["twice_half", "twice_float", "thrice_half", "thrice_float"]
# glslang passes a hand-picked instruction through unchecked, here an OpFAdd of integers.
INVALID = """
    #version 450
    #extension GL_EXT_spirv_intrinsics : require
    spirv_instruction(id = 129) int add(int a, int b);
    layout(set = 0, binding = 0) buffer Data { int value; };
    void main() { value = add(value, 1); }
"""


def glslc(prefix, folder, name, *flags):
    command = [prefix / "bin/glslc", "-fshader-stage=compute", "--target-env=vulkan1.1", *flags, name, "-o", "-"]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout


def wrapper(tree, prefix, first_line=""):
    """A glslc with no library beside it."""
    tree.write({"tools/glslc": f'#!/bin/sh\n{first_line}\nexec "{prefix}/bin/glslc" "$@"\n'})
    (tree.root / "tools/glslc").chmod(0o755)
    return "--glslc-path=tools/glslc"


def test_takes_the_flags_as_cmake_passes_them(tree, compiler_prefix):
    flags = f"--glslc-path={compiler_prefix}/bin/glslc", "--tmp-dir-path=out/shader_cache/", "--env", "--optimize"
    done = tree.run("executorch", "--glsl-path", "glsl", "--output-path", "out", *flags, "--nthreads", "-1")
    assert f"Compiler: {compiler_prefix}/lib/libshaderc" in done.stderr
    shaders = {f"{name}.{suffix}" for name in NAMES for suffix in ("glsl", "spv")}
    assert tree.snapshot().keys() == {*shaders, "outer.glslh", "inner.h", "spv.cpp"}
    assert tree.read("out/inner.h") == "#define BASE 1.5\n"


def test_each_level_gives_glslcs_bytes_and_never_the_last_runs(tree, compiler_prefix):
    seen = set()
    for flags, level in ([], []), (["--optimize"], ["-O"]), (["--optimize", "--optimize_size"], ["-Os"]), ([], []):
        assert "(pinned)" in tree.generate(*flags)
        for name in NAMES:
            assert tree.snapshot()[f"{name}.spv"] == glslc(compiler_prefix, tree.out, f"{name}.glsl", *level)
        seen.add(tree.snapshot()["spv.cpp"])
    assert len(seen) > 1


def test_debug_keeps_the_source(tree):
    tree.generate("--optimize")
    tree.generate("--optimize", "--spv_debug")
    assert b"base() * count" in tree.snapshot()["twice_half.spv"]


def test_a_glslc_without_a_library_runs_once_per_shader(tree, compiler_prefix):
    log = tree.generate("--optimize", wrapper(tree, compiler_prefix, f'echo "$@" >> "{tree.root}/calls"'))
    assert "Compiler: tools/glslc" in log
    # One with a storage extension is also compiled unoptimised, to look for miscompiled casts.
    runs = [tree.read("calls").count(f" {name}.glsl") for name in NAMES]
    assert runs == [1 + ("bit_storage" in tree.read(f"out/{name}.glsl")) for name in NAMES]
    assert tree.snapshot()["twice_half.spv"] == glslc(compiler_prefix, tree.out, "twice_half.glsl", "-O")


def test_a_library_that_does_not_load_is_passed_over(tree, compiler_prefix):
    tree.write({"sdk/lib/libshaderc.so": "junk", "sdk/bin/.keep": ""})
    shutil.copy(compiler_prefix / "bin/glslc", tree.root / "sdk/bin")
    log = tree.generate("-c", "sdk/bin/glslc", env={"LD_LIBRARY_PATH": compiler_prefix / "lib"})
    assert "Compiler: sdk/bin/glslc" in log
    assert "twice_half.spv" in tree.snapshot()


def test_a_shader_that_fails_to_optimise_is_built_without_and_says_so_every_time(tree, compiler_prefix):
    failing = wrapper(tree, compiler_prefix, 'case "$*" in *" -O "*twice_half*) echo "pass failed" >&2; exit 1;; esac')
    for _ in range(2):
        log = tree.generate("--optimize", failing)
        assert "scale.glsl: warning: built without optimisation, as the optimiser fails on it: pass failed" in log
        assert "in the variant twice_half" in log
    assert tree.snapshot()["twice_half.spv"] == glslc(compiler_prefix, tree.out, "twice_half.glsl")
    assert tree.snapshot()["twice_float.spv"] == glslc(compiler_prefix, tree.out, "twice_float.glsl", "-O")


def test_invalid_spirv_is_kept_with_a_warning(tree, compiler_prefix):
    tree.write({"glsl/odd.glsl": INVALID})
    log = tree.generate("--optimize")
    assert "odd.glsl: warning: built without optimisation" in log
    assert "odd.glsl: warning: its SPIR-V is not valid" in log
    assert tree.snapshot()["odd.spv"] == glslc(compiler_prefix, tree.out, "odd.glsl")


def test_a_compiler_that_writes_junk_fails(tree, compiler_prefix):
    junk = wrapper(
        tree, compiler_prefix, 'case "$*" in *.glsl*) for last; do :; done; echo junk > "$last"; exit;; esac'
    )
    assert "the output is not SPIR-V" in tree.generate("--optimize", junk, status=1)


def test_a_compiler_that_hangs_is_stopped(tree, compiler_prefix, monkeypatch):
    # It waits for as long as its worker lives.
    hanging = wrapper(tree, compiler_prefix, 'case "$*" in *twice_half*) while kill -0 $PPID; do sleep 1; done;; esac')
    monkeypatch.setattr(pool, "MOST_SECONDS_PER_SHADER", 3)
    monkeypatch.chdir(tree.root)
    words = ["executorch", "-i", "glsl", "-o", "out", hanging]
    done = CliRunner().invoke(main, words, env={"VKGEN_CACHE_DIR": str(tree.cache)})
    assert done.exit_code == 1
    assert "ran out of time" in done.stderr
    assert "twice_half" in done.stderr


def test_mediump_only_where_every_dtype_is_half(tree):
    tree.generate()
    tree.generate("--auto-use-mediump")
    assert "PRECISION mediump" in tree.read("out/twice_half.glsl")
    assert "PRECISION highp" in tree.read("out/twice_float.glsl")
    tree.generate("--auto-use-mediump", "--env", "OUT_DTYPE=float")
    assert "PRECISION highp" in tree.read("out/twice_half.glsl")
    tree.generate("--auto-use-mediump", "--env", "PRECISION = lowp", "FACTOR=9")
    assert "PRECISION lowp" in tree.read("out/twice_half.glsl")
    assert "2 * base()" in tree.read("out/twice_half.glsl")


def test_u16vecn_is_replaced_unless_the_file_opts_out(tree):
    text = "#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require\nu16vec2 a; uint16_t b;\n"
    tree.write({"glsl/a.h": text, "glsl/b.h": f"// codegen-nosub\n{text}"})
    tree.generate()
    tree.generate("--replace-u16vecn")
    assert tree.read("out/a.h") == "\nivec2 a; int b;\n"
    assert tree.read("out/b.h").endswith(text)


def test_vk_version_sets_the_target(tree):
    tree.edit("glsl/scale.yaml", "FACTOR: 2", "FACTOR: 2, VK_VERSION: 1.3")
    tree.generate()
    assert tree.snapshot()["twice_half.spv"][4:8] == bytes([0, 6, 1, 0])


@pytest.mark.parametrize("through_glslc", [False, True])
def test_nested_folders_take_the_nearest_header(tree, compiler_prefix, through_glslc):
    tree.write({"glsl/a/b/.keep": "", "glsl/a/outer.glslh": '#include "inner.h"\nfloat base() { return -BASE; }\n'})
    for name in ("scale.glsl", "scale.yaml"):
        (tree.root / "glsl" / name).rename(tree.root / "glsl/a/b" / name)
    flags = [wrapper(tree, compiler_prefix)] * through_glslc
    tree.generate(*flags)
    assert tree.snapshot()["a/b/twice_half.spv"] == glslc(
        compiler_prefix, tree.out, "a/b/twice_half.glsl", "-Ia", "-I."
    )
    assert '"twice_half"' in tree.read("out/spv.cpp")
    shutil.rmtree(tree.root / "glsl/a")
    tree.generate(*flags)
    assert not (tree.out / "a").exists()


def test_several_folders_and_links_make_one_tree(tree):
    tree.write({"more/.keep": "", "store/.keep": ""})
    (tree.root / "glsl/inner.h").rename(tree.root / "store/inner.h")
    (tree.root / "more/inner.h").symlink_to("../store/inner.h")
    (tree.root / "more/loop").symlink_to(".")
    assert "4 variants" in tree.run("executorch", "-i", "glsl", "more", "-o", "out").stderr
    tree.write({"glsl/inner.h": ""})
    log = tree.run("executorch", "-i", "glsl", "more", "-o", "out", status=1).stderr
    assert "more/inner.h: error: glsl/inner.h has the same name" in log


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("scale.glsl", "ivec3(0)", "place", ["glsl/scale.glsl:14: error: 'place': undeclared", "in 2 of 4 variants"]),
        ("scale.glsl", "${FACTOR}", "${FACTRO}", ["glsl/scale.glsl:10: error: 'FACTRO' is not", "in all 4 variants"]),
        ("scale.glsl", "layout(std430)", "#extension GL_no : warn\nlayout(std430)", ["glsl/scale.glsl:4: error:"]),
        ("scale.glsl", "outer.glslh", "other.glslh", ["glsl/scale.glsl:8: error:", "other.glslh"]),
        ("outer.glslh", "float base", "$X = 1\nflaot base", ["glsl/outer.glslh:3: error:"]),
        ("inner.h", "0.5", "half", ["glsl/inner.h:1: error: 'half' is not defined"]),
        ("scale.yaml", "scale:", "scael:", ["scale.yaml:1: error: there is no template scael.glsl; did you mean"]),
        (
            "scale.yaml",
            "thrice",
            "twice",
            ["scale.yaml:7: error: 'twice_half' is already defined by glsl/scale.yaml:6"],
        ),
        ("scale.yaml", "thrice", "../up", ["scale.yaml:7: error: the name '../up_half' must be made of"]),
        ("scale.yaml", "thrice", "a-b", ["scale.yaml:7: error: 'a-b_half' is registered as", "no C++ identifier"]),
        ("scale.yaml", "FACTOR: 2", "FACTOR: 2, VK_VERSION: 2", ["scale.yaml:6: error: VK_VERSION is 2"]),
        ("scale.yaml", "FACTOR: 2", "FACTOR: 2, SUBGROUP_SIZE: big", ["SUBGROUP_SIZE must be an integer"]),
    ],
)
def test_a_fault_is_placed_fails_twice_and_changes_nothing(tree, name, old, new, expected):
    tree.generate()
    before = tree.snapshot()
    tree.edit(f"glsl/{name}", old, new)
    for _ in range(2):
        log = tree.generate(status=1)
        assert all(part in log for part in expected), log
    assert tree.snapshot() == before


@pytest.mark.parametrize("flags", [["--env", "A"], ["--nthreads", "0"], ["-i", "nowhere"], ["--fast"]])
def test_wrong_usage(tree, flags):
    assert "vkgen executorch: error:" in tree.generate(*flags, status=2)
