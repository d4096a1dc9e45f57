"""The library, verified on lavapipe. It is cut into parts so that tests can run side by side."""

import json
import shutil
import zlib

import pytest

from vkgen.compiler import toolchain
from vkgen.project.folders import LIBRARY

FAMILIES = json.loads((LIBRARY / "out/manifest.json").read_bytes())["families"]
LAYOUTS = ("storage=buffer", *(f"storage=texture3d packing={packing}" for packing in ("width", "height", "channels")))


def parts(name, family):
    axis = "op" if "op" in family["axes"] else "storage"
    if "formulas" not in family.get("check", {}):
        return [f"family={name} {axis}={value}" for value in family["axes"][axis]]
    # Formulas share all their indexing, so each dtype takes one layout, and the layouts take turns.
    first = zlib.crc32(name.encode())
    dtypes = enumerate(family["axes"]["dtype"], first)
    return [" --or ".join(f"family={name} dtype={dtype} {LAYOUTS[turn % len(LAYOUTS)]}" for turn, dtype in dtypes)]


PARTS = [part for name, family in FAMILIES.items() for part in parts(name, family)]


@pytest.fixture
def verify(vkgen, library_out):
    def run(*words, out=library_out, env=None):
        options = "--out", out, "--device", "lavapipe", "--validate", "--json", "-j", "1"
        quick = {"GALLIVM_PERF": "nopt"}  # LLVM's passes take longer than these small cases run; Mesa's own stay on
        report = json.loads(vkgen("verify", *words, *options, env=quick | (env or {})).stdout)
        assert report["passed"] and report["validated"] and not report["cases_without_variant"]
        assert report["dispatched"] + len(report["unsupported"]) == report["variants"]
        return report

    return run


@pytest.mark.parametrize("part", PARTS, ids=lambda part: part.partition(" dtype")[0])
def test_the_variants_are_dispatched_and_right(verify, part):
    # lavapipe has no cooperative matrices of bf16.
    assert all("bf16" in name and "cooperative" in name for name in verify(*part.split())["unsupported"])


@pytest.mark.parametrize("size", [4, 16])  # the parts above run at 8
def test_reductions_at_each_subgroup_size(verify, size):
    report = verify("method=subgroup", "--or", "op=sum", "dtype=f32", env={"LP_NATIVE_VECTOR_WIDTH": 32 * size})
    assert (report["device"]["subgroup_size"], report["unsupported"]) == (size, [])


@pytest.mark.parametrize("part", [*(part for part in PARTS if "=reduce" in part), "op=add,neg dtype=f16", "dtype=u8"])
def test_under_minimal_limits(verify, part):
    assert all("subgroup" in name for name in verify(*part.split(), "--minimal")["unsupported"])


def test_the_layer_loads_under_a_loader_from_elsewhere(verify, tmp_path):
    shutil.copy(toolchain.install("lavapipe") / "lib/libvulkan.so.1", tmp_path)  # as a system's own would be
    verify("unary_neg_f32_buffer", env={"LD_LIBRARY_PATH": tmp_path})


def test_a_filtered_library_under_another_prefix_links_and_keeps_every_pass(verify, vkgen, tmp_path):
    vkgen("-C", LIBRARY, "build", "op=mean", "dtype=bf16", "--prefix", "tiny", "--out", tmp_path)
    assert verify("packing=height", "storage=texture3d", out=tmp_path)["unsupported"] == []


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["op=summ"], 2, "did you mean 'sum'?"),
        (["nothing*"], 1, "no variant matches nothing*"),
        (["--case", "unary/neg/f32/buffer/x"], 1, "there is no case 'unary/neg/f32/buffer/x'"),
        (["--out", "absent"], 1, "run `vkgen build`"),
    ],
)
def test_mistakes_get_a_message(vkgen, library_out, words, status, message):
    assert message in vkgen("verify", "--device", "lavapipe", *words, cwd=library_out.parent, status=status).stderr
