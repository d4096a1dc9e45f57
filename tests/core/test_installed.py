"""vkgen as users install it, and the library that it ships."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from vkgen.project.folders import LIBRARY


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_installed_outside_the_checkout(tmp_path, library_out, way):
    def run(*command, cwd=tmp_path):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        return subprocess.check_output(command, cwd=cwd, env=environment, text=True)

    source = tmp_path / "source"
    for name in ("vkgen", "templates", "variants"):
        shutil.copytree(LIBRARY / name, source / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(LIBRARY / name, source)
    if way == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", source)
        (package,) = tmp_path.glob("*.whl")
    else:
        for arguments in (
            ["init", "-q"],
            ["add", "."],
            ["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "t"],
        ):
            run("git", *arguments, cwd=source)
        package = f"git+{source.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    run(sys.executable, "-m", "pip", "--python", "venv", "install", "--quiet", "--no-compile", package)
    shutil.rmtree(source)

    vkgen = tmp_path / "venv/bin/vkgen"
    run(vkgen, "init", "demo")
    run(vkgen, "-C", "demo", "build")
    installed, own = (json.loads((out / "manifest.json").read_bytes()) for out in (tmp_path / "demo/out", library_out))
    assert installed | {"files": None} == own | {"files": None}  # there, the library's includes lie under vkgen/
    (tmp_path / "probe.cmake").write_text('find_package(vkgen CONFIG REQUIRED)\nmessage(STATUS "${VKGEN_EXECUTABLE}")')
    cmake = os.path.join(os.path.dirname(sys.executable), "cmake")
    assert run(cmake, f"-Dvkgen_DIR={run(vkgen, '--cmake-dir').strip()}", "-P", "probe.cmake") == f"-- {vkgen}\n"


def test_a_project_uses_library_families_without_copying_them(starter, library_out, tmp_path):
    starter.write({"vkgen.yaml": "library: [copy, unary]"}).build()
    manifest = starter.manifest()
    assert list(manifest["families"]) == ["copy", "scale", "unary"]
    for variant in manifest["variants"]:
        if variant["family"] != "scale":
            assert (starter.out / variant["spirv"]).read_bytes() == (library_out / variant["spirv"]).read_bytes()
    assert not any(str(LIBRARY).encode() in content for content in starter.snapshot().values())
    (tmp_path / "main.c").write_text("int main(void) { return 0; }")
    subprocess.run(["gcc", "-Wall", "-Werror", "main.c", *starter.out.glob("c/*.c")], cwd=tmp_path, check=True)


def test_a_template_imports_and_includes_the_librarys_files(project):
    template = """
        {% import "vkgen/lib/dtypes.j2" as types %}
        #include "vkgen/lib/floats.glsl"
        {{ buffer("x", "read_write", "uint") }}
        void main() { x[0] = {{ types.to_bits(dtype, "1.5") }}; }
    """
    project.write(
        {"templates/t.comp.j2": template, "variants/t.yaml": "template: t.comp.j2\naxes: {dtype: bf16}"}
    ).build()
    assert "to_bf16(1.5)" in project.read("out/glsl/t/t_bf16.comp")
    assert "to_bf16" in project.read("out/glsl/include/vkgen/lib/floats.glsl")


def test_an_unknown_library_family(starter):
    assert (
        "vkgen.yaml:1: error: the library has no family 'binry'; did you mean 'binary'?"
        in starter.write({"vkgen.yaml": "library: binry"}).errors()
    )
