"""The pinned compiler's installation, and compilers of the user's own."""

import functools
import http.server
import os
import shutil
import signal
import subprocess
import threading
import zipfile

import pytest

from vkgen.compiler import toolchain


@pytest.fixture
def fake_glslc(tmp_path, compiler_prefix):
    """Writes a glslc that prints the real one's version, runs some shell code, and then runs the real one."""

    def write(code, name="glslc"):
        path, real = tmp_path / name, compiler_prefix / "bin/glslc"
        path.write_text(
            f'#!/bin/sh\n[ "$1" = --version ] && exec {real} --version\nfor out; do :; done\n{code}\nexec {real} "$@"\n'
        )
        path.chmod(0o755)
        return path

    return write


@pytest.mark.parametrize(
    "flags", [["--optimize", "none"], ["--optimize", "size"], ["--optimize", "performance"], ["--debug"]]
)
def test_libshaderc_and_glslc_give_the_same_bytes(starter, compiler_prefix, flags):
    starter.write({"templates/a.glsl": "float twice(float x) { return x + x; }"})
    starter.edit("templates/scale.comp.j2", "void main", '#include "a.glsl"\nvoid main')
    starter.build(*flags)
    for compiler in ("bin/glslc", "lib/libshaderc.so"):
        assert (
            "4 compiled"
            in starter.build(*flags, "--out", "own", env={"VKGEN_COMPILER": compiler_prefix / compiler}).stderr
        )
        assert starter.snapshot("own/spirv") == starter.snapshot("out/spirv")
        assert len(starter.manifest("own")["compiler"]["sha256"]) == 64
    assert starter.manifest()["compiler"] == toolchain.BUNDLES["compiler"]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("kill -SEGV $$", "the compiler failed: it ended with status -11"),
        ("exit 0", "the compiler failed: it wrote nothing"),
        ('echo junk > "$out"; exit 0', "the output is not SPIR-V"),
        ("echo 'out of cheese' >&2; exit 1", "the compiler failed: out of cheese"),
    ],
)
def test_a_compiler_that_fails_in_silence(starter, fake_glslc, code, cause):
    starter.build()
    before = starter.snapshot()
    errors = starter.errors("--compiler", fake_glslc(code))
    assert cause in errors
    assert "such as scale_double_f32" in errors
    assert starter.snapshot() == before


def test_a_crash_among_threads_is_laid_to_its_own_variant(starter, fake_glslc):
    errors = starter.errors("-j", "4", "--compiler", fake_glslc('case "$*" in *halve_f16*) kill -9 $PPID;; esac'))
    assert "it crashed" in errors and "scale_halve_f16" in errors
    assert errors.count("error:") == 1 and "scale_double" not in errors and "_f32" not in errors


def test_threads_give_the_same_bytes_and_messages(starter, new_project):
    starter.write({"templates/a.glsl": "float twice(float x) { return x + x; }\n#extension GL_made_up : warn\n"})
    starter.edit("templates/scale.comp.j2", "void main", '#include "a.glsl"\nvoid main')
    other = new_project("other")
    shutil.copytree(starter.root, other.root, dirs_exist_ok=True)
    alone, threaded = starter.build("-j", "1").stderr, other.build("-j", "4").stderr
    assert "GL_made_up" in alone and alone.splitlines()[:-1] == threaded.splitlines()[:-1]
    assert starter.snapshot() == other.snapshot()


def test_two_compilers_with_one_version_are_told_apart(starter, fake_glslc):
    records = []
    for code in ("# one", "# two"):
        assert "4 compiled" in starter.build("--compiler", fake_glslc(code)).stderr
        records.append(starter.manifest()["compiler"])
    assert records[0]["shaderc"] == records[1]["shaderc"]
    assert records[0]["sha256"] != records[1]["sha256"]


def test_a_compiler_that_is_too_old_is_named(starter):
    starter.edit("templates/scale.comp.j2", "450", "450\n#extension GL_EXT_from_the_future : require")
    errors = starter.errors()
    assert errors.count("error:") == 1
    assert all(part in errors for part in ("GL_EXT_from_the_future", "shaderc 2026.3", "scale_double_f32"))


def test_an_optimiser_failure_says_so_and_can_be_stepped_around(starter, fake_glslc):
    glslc = fake_glslc('case "$*" in *" -O "*halve*) echo "internal error" >&2; exit 1;; esac')
    errors = starter.errors("--compiler", glslc)
    assert "the shader compiles, but the optimiser fails on it: internal error" in errors
    assert "in 2 of 4 variants (op=halve)" in errors
    starter.edit("variants/scale.yaml", '0.5"', '0.5", optimize: none')
    starter.build("--compiler", glslc)
    assert [variant["optimize"] for variant in starter.manifest()["variants"]] == ["performance"] * 2 + ["none"] * 2


@pytest.mark.parametrize("level", ["none", "performance"])
def test_invalid_spirv_never_ships(project, level):
    glsl = """
        #version 450
        #extension GL_EXT_spirv_intrinsics : require
        spirv_instruction(id = 128) float integer_add(float a, float b);
        layout(binding = 0) buffer B { float x[]; };
        void main() { x[0] = integer_add(x[1], x[2]); }
    """
    errors = project.write({"templates/t.comp": glsl, "variants/t.yaml": "template: t.comp"}).errors(
        "--optimize", level
    )
    assert "Expected int scalar or vector type" in errors
    assert not project.out.exists()


def test_a_compiler_without_its_own_validator_library_uses_spirv_val(starter, fake_glslc, compiler_prefix, tmp_path):
    (tmp_path / "spirv-val").symlink_to(compiler_prefix / "bin/spirv-val")
    options = {"env": {"VKGEN_COMPILER": fake_glslc(""), "VKGEN_TOOLCHAIN_DIR": tmp_path / "none"}}
    assert f"validator    {tmp_path}/spirv-val" in starter.run("toolchain", **options).stdout
    starter.build(**options)
    assert not (tmp_path / "none").exists()


@pytest.mark.parametrize(
    ("name", "cause"), [("./gone", "is not a file"), ("gone", "is not on PATH"), ("./libjunk.so", "cannot load")]
)
def test_a_compiler_that_is_none(starter, name, cause):
    assert cause in starter.write({"libjunk.so": "junk"}).errors("--compiler", name)


def test_first_use_installs_and_later_runs_need_no_channel(starter, tmp_path):
    env = {"VKGEN_TOOLCHAIN_DIR": tmp_path / "tools"}
    assert "not installed yet" in starter.run("toolchain", env=env).stdout
    first, summary = starter.build(env=env).stderr.splitlines()
    assert first.startswith("Installing shaderc 2026.3, glslang 16.6.0, spirv-tools 2026.4 from conda-forge into")
    assert summary.startswith("4 variants")
    shutil.rmtree(starter.cache)
    assert "4 compiled" in starter.build(env=env | {"VKGEN_CHANNEL": (tmp_path / "no-channel").as_uri()}).stderr


class Mirror(http.server.BaseHTTPRequestHandler):
    """Answers every request with the same bytes, after telling the test."""

    def __init__(self, on_request, *args):
        self.on_request = on_request
        super().__init__(*args)

    def do_GET(self):
        body = self.on_request()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror():
    servers = []

    def start(on_request):
        servers.append(http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Mirror, on_request)))
        threading.Thread(target=servers[-1].serve_forever, daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}/channel"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def test_a_package_with_the_wrong_hash_is_refused(starter, mirror, tmp_path):
    package = tmp_path / "package.conda"
    write_conda_package(package)
    env = {"VKGEN_TOOLCHAIN_DIR": tmp_path / "tools", "VKGEN_CHANNEL": mirror(package.read_bytes)}
    errors = starter.errors(env=env)
    assert "hash mismatch" in errors.lower()
    assert "--compiler PATH" in errors
    assert [path.suffix for path in (tmp_path / "tools").iterdir()] in ([".lock"], [])


def write_conda_package(path):
    """Well-formed, and not the pinned one: a zip of two empty tar archives, each in one raw Zstandard block."""
    tar = bytes(1024)
    frame = b"\x28\xb5\x2f\xfd\x00\x08" + (len(tar) << 3 | 1).to_bytes(3, "little") + tar
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("metadata.json", '{"conda_pkg_format_version": 2}')
        for name in ("info-x.tar.zst", "pkg-x.tar.zst"):
            archive.writestr(name, frame)


def test_an_interrupted_download_is_started_afresh(starter, mirror, tmp_path, vkgen_program):
    asked, killed = threading.Event(), threading.Event()
    channel = mirror(lambda: (asked.set(), killed.wait(60), b"")[2])
    env = {"VKGEN_TOOLCHAIN_DIR": str(tmp_path / "tools")}
    process = subprocess.Popen(
        [vkgen_program, "toolchain", "--fetch"],
        env=os.environ | env | {"VKGEN_CHANNEL": channel},
        start_new_session=True,
    )
    assert asked.wait(60)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    killed.set()
    assert "4 compiled" in starter.build(env=env).stderr
    assert not list((tmp_path / "tools").glob("*.partial"))


@pytest.mark.parametrize("optimize", ["none", "performance"])
@pytest.mark.parametrize(
    ("declaration", "use"),
    [("uniform sampler2D", "textureLod(grid[1][2], vec2(0), 0.0).x"), ("buffer B { float x; }", "grid[1][2].x")],
)
def test_an_array_of_arrays_of_descriptors_is_named_at_its_line(project, optimize, declaration, use):
    glsl = "// grid\nlayout(binding = 0) buffer D { float dst; };\n"
    glsl += f"layout(binding = 1) {declaration} grid[2][3];\nvoid main() {{ dst = {use}; }}"
    project.write({"templates/k.comp": glsl, "variants/k.yaml": "template: k.comp"})
    errors = project.errors("--optimize", optimize)
    assert errors.startswith("templates/k.comp:3: error: 'grid' is an array of arrays of descriptors")
    assert "optimize" not in errors


def test_a_damaged_toolchain_is_named_and_repaired(starter, compiler_prefix, tmp_path):
    copy, env = tmp_path / "toolchain" / compiler_prefix.name, {"VKGEN_TOOLCHAIN_DIR": tmp_path / "toolchain"}
    shutil.copytree(compiler_prefix, copy, symlinks=True)
    assert "Installing" not in starter.run("toolchain", "--fetch", env=env).stderr
    for size in (100_000, 10):  # the loader crashes on the first, and refuses the second
        os.truncate(copy / "lib/libshaderc.so", size)
        errors = starter.errors(env=env)
        assert errors.startswith(f"vkgen: error: cannot load the toolchain in {copy}: ")
        assert "toolchain --fetch" in errors
        assert "templates/" not in errors
    starter.run("toolchain", "--fetch", env=env)
    starter.build(env=env)
