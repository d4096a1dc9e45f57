"""The Runner compiles the C of the families that it uses, when it first uses them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from vkgen.device import DeviceError, Runner

EXAMPLE = Path(__file__).parents[2] / "examples/custom-op"
PLAN = "templates/summary/plan.c"
X = np.arange(-3, 5, dtype=np.float32)


@pytest.fixture
def own(project):
    for folder in ("templates", "variants"):
        shutil.copytree(EXAMPLE / folder, project.root / folder)
    return project


def opened(project):
    project.build()
    return Runner(project.out, device="lavapipe")


def test_a_family_whose_c_is_broken_stops_no_other(own):
    own.edit(PLAN, "vkgen_min(", "vkgen_least(")
    with opened(own) as gpu:
        assert gpu.run("activation", a=X)[0] == -0.75
        with pytest.raises(DeviceError, match="vkgen_least"):
            gpu.run("summary", x=X)


@pytest.mark.parametrize(
    "found",
    ['vkgen_find("arange_i32")', "vkgen_arange_find(vkgen_arange_default_key())", 'vkgen_family_find("activation")'],
)
def test_a_plan_may_look_up_other_families(own, found):
    own.edit(PLAN, "(float)call->args.gain", f"{found} ? 3.0f : 5.0f")
    with opened(own) as gpu:
        assert gpu.run("summary", x=X)[0] == 3 * X.sum()
        assert gpu.run("activation", a=X)[0] == -0.75


@pytest.mark.parametrize("names", [("step", "step_plan"), ("step", "step_spirv_0_x"), ("tensor", "index")])
def test_families_whose_names_resemble_other_files(project, names):
    for number, name in enumerate(names):
        axes = "{dtype: [f32], storage: [buffer]}"
        project.write({f"variants/{name}.yaml": f"inputs: [x]\nformula: x + {number}\naxes: {axes}\n"})
    with opened(project) as gpu:
        assert [gpu.run(name, x=X)[0] for name in names] == [-3, -2]


def test_a_rebuild_never_mixes_into_an_open_runner(own):
    with opened(own) as gpu:
        assert gpu.run("activation", a=X)[0] == -0.75
        own.edit("variants/activation.yaml", "slope * x : x", "2.0 * x : x")
        own.edit(PLAN, "(float)call->args.gain", "7.0f")
        own.build()
        assert gpu.run("activation", a=X)[0] == -0.75
        with pytest.raises(DeviceError, match="has changed since it was opened"):
            gpu.run("summary", x=X)


def test_a_variant_that_only_the_manifest_has_is_named(own, tmp_path):
    own.build()
    manifest = own.manifest()
    manifest["variants"].append(manifest["variants"][0] | {"name": "from_another_build"})
    copy = shutil.copytree(own.out, tmp_path / "alone")
    (copy / "manifest.json").write_text(json.dumps(manifest))
    with Runner(copy, device="lavapipe") as gpu, pytest.raises(DeviceError, match="no variant 'from_another_build'"):
        gpu.launch("from_another_build")


def test_the_c_of_an_earlier_release_is_refused(own, tmp_path):
    own.build()
    copy = shutil.copytree(own.out, tmp_path / "alone", ignore=shutil.ignore_patterns("vkgen_types.c"))
    with pytest.raises(DeviceError, match="an earlier vkgen wrote it; run `vkgen build`"):
        Runner(copy, device="lavapipe")
