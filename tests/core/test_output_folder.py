"""What a build removes, what it leaves, and that a failure to write changes nothing."""

import ctypes
import itertools
import os
import shutil

import pytest

from vkgen.emit.writer import OutputFolder
from vkgen.errors import ProjectError

COPY = "glsl/scale/my_experiment.comp"


def test_an_edited_copy_stays(starter):
    starter.build()
    text = starter.read("out/glsl/scale/scale_halve_f32.comp") + "// mine\n"
    starter.write({f"out/{COPY}": text})
    assert f"out/{COPY}: warning: no longer generated, or a copy" in starter.build().stderr
    assert starter.read(f"out/{COPY}") == text


@pytest.mark.parametrize("name", ["c/vkgen_scale_variants.c", "c/vkgen_older_variants.c"])
def test_an_orphan_with_conflict_markers_is_reported(starter, name):
    starter.build()
    text = "<<<<<<< HEAD\n" + starter.read("out/c/vkgen_scale_variants.c")
    starter.write({f"out/{name}": text})
    shutil.rmtree(starter.out / ".vkgen")
    (starter.root / "variants/scale.yaml").rename(starter.root / "variants/renamed.yaml")
    assert f"out/{name}: warning: no longer generated" in starter.build().stderr
    assert f"out/{name}: error: no longer generated" in starter.errors("--check")
    assert starter.read(f"out/{name}") == text


def test_a_manifest_with_conflict_markers_still_names_the_orphans(starter):
    starter.write({"templates/a.glsl": "\n"}).edit("templates/scale.comp.j2", "void", '#include "a.glsl"\nvoid')
    starter.build()
    shutil.rmtree(starter.out / ".vkgen")
    starter.edit("out/manifest.json", '  "format"', '<<<<<<< HEAD\n  "format"')
    starter.edit("templates/scale.comp.j2", '#include "a.glsl"\n', "")
    starter.edit("variants/scale.yaml", "f32, f16", "f32")
    starter.build()
    starter.build("--out", "clean")
    assert starter.snapshot() == starter.snapshot("clean")


def test_a_read_only_folder(starter):
    def obey_permissions():  # root would not
        capbset_drop, dac_override = 24, 1
        ctypes.CDLL(None).prctl(capbset_drop, dac_override, 0, 0, 0)

    starter.build()
    before = starter.snapshot()
    starter.edit("variants/scale.yaml", "0.5", "0.25")
    (starter.out / "spirv").chmod(0o555)
    errors = starter.errors(preexec_fn=obey_permissions)
    assert errors.startswith("out/spirv: error: cannot write in this folder: Permission denied\n")
    assert starter.snapshot() == before


@pytest.mark.parametrize(("raised", "seen"), [(PermissionError, ProjectError), (KeyboardInterrupt, KeyboardInterrupt)])
def test_a_failure_at_any_step_is_undone(tmp_path, monkeypatch, raised, seen):
    def everything():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    folder, rename = OutputFolder(tmp_path), os.rename
    folder.write({"manifest.json": b"1", "c/same": b"", "c/edited": b"1", "glsl/old/a": b""}, {".vkgen/r": b"1"})
    before = everything()
    new = {"manifest.json": b"2", "c/same": b"", "c/edited": b"2", "glsl/new/deep/a": b""}
    for step in range(9):
        calls = itertools.count()

        def failing(*paths, calls=calls, step=step):
            if next(calls) == step:
                raise raised
            rename(*paths)

        monkeypatch.setattr(os, "rename", failing)
        if step < 8:
            with pytest.raises(seen):
                folder.write(new, {".vkgen/r": b"2"})
            assert everything() == before
    folder.write(new, {".vkgen/r": b"2"})
    assert not any(folder.compare(new))
