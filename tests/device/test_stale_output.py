"""Only binaries that are the sources' link and run."""

import shutil
import subprocess

import pytest

from vkgen.device import DeviceError, Runner
from vkgen.emit.provenance import why_stale
from vkgen.project.folders import PACKAGE

TEMPLATE = "templates/scale.comp.j2"


@pytest.fixture
def built(project, monkeypatch):
    shutil.copytree(PACKAGE / "starter", project.root, dirs_exist_ok=True)
    monkeypatch.chdir(project.root)
    project.build()
    return project


def edit(project):
    project.edit(TEMPLATE, "i < count", "i <= count")


def test_another_commits_modules_neither_link_nor_load(built, tmp_path):
    def link():
        command = ["cc", "main.c", *built.out.glob("c/*.c"), "-o", tmp_path / "app"]
        return subprocess.run(command, capture_output=True, text=True)

    built.write({"main.c": "int main(void) { return 0; }"})
    ignored = {f"out/{name}": content for name, content in built.snapshot().items() if "_spirv_" in name}
    edit(built)  # the modules keep their sizes
    built.build()
    assert link().returncode == 0
    built.write(ignored)
    assert "vkgen_spirv_scale_double_f32_" in link().stderr
    gpu = Runner(shutil.copytree(built.out, tmp_path / "alone"), device="lavapipe")
    with gpu, pytest.raises(DeviceError, match="run `vkgen build`"):
        gpu.launch("scale_double_f32")


@pytest.mark.parametrize("command", ["verify", "bench"])
def test_device_commands_refuse_an_unbuilt_edit(built, command):
    edit(built)
    message = f"out is behind its sources ({TEMPLATE} has changed); run `vkgen build`"
    assert message in built.run(command, "--device", "lavapipe", status=1).stderr


def test_what_counts_as_behind(built):
    built.write({"variants/.scale.yaml.swp": b"", "variants/notes.txt": "", "results.json": ""})
    (built.root / TEMPLATE).touch()
    assert why_stale(built.out) is None
    for name in ("variants/more.yaml", "vkgen.yaml"):
        built.write({name: "# new"})
        assert f"({name} has changed)" in why_stale(built.out)
        (built.root / name).unlink()
    assert why_stale(built.out) is None
    built.edit("out/c/vkgen.h", "#", " #")  # as when git puts back another state of it
    assert "(out/c/vkgen.h has changed)" in why_stale(built.out)


def test_a_moved_project_and_a_folder_elsewhere_are_still_checked(built, tmp_path):
    built.build("dtype=f32", "--out", tmp_path / "elsewhere")
    assert why_stale(tmp_path / "elsewhere") is None
    assert why_stale(shutil.copytree(built.root, tmp_path / "same") / "out") is None
    edit(built)
    assert why_stale(tmp_path / "elsewhere")
    assert why_stale(shutil.copytree(built.root, tmp_path / "edited") / "out")


def test_a_folder_without_its_record_is_compared_with_a_build(built, monkeypatch):
    monkeypatch.setenv("VKGEN_CACHE_DIR", str(built.cache))
    shutil.rmtree(built.out / ".vkgen")
    assert why_stale(built.out) is None
    edit(built)
    assert "is behind its sources" in why_stale(built.out)


def test_a_copy_stands_alone_and_needs_no_shader_compiler(built, tmp_path, monkeypatch):
    copies = [shutil.copytree(built.out, place) for place in (tmp_path / "alone/out", built.root / "before")]
    edit(built)
    monkeypatch.setenv("VKGEN_COMPILER", "no-such-compiler")
    for copy in copies:
        with Runner(copy, device="lavapipe") as gpu:
            assert "scale_double_f32" in gpu.library.variants
