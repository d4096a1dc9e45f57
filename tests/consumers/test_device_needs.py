"""The manifest lists all that a shader needs of a device."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from needy_shaders import ELSEWHERE, ON_LAVAPIPE

from vkgen.device import PlanError, Runner
from vkgen.spirv.requirements import all_features

SHADERS = ON_LAVAPIPE | ELSEWHERE
COMPANIONS = {
    "frag": ["plain_vert"],
    "geom": ["plain_vert"],
    "tesc": ["plain_vert", "plain_tese"],
    "tese": ["plain_vert", "plain_tesc"],
    "task": ["plain_mesh"],
}
# Lavapipe has these, but only shaders that it cannot run lead to them, or only the SPIR-V of other compilers.
OUT_OF_REACH = {
    "cooperativeMatrixFlexibleDimensions",
    "extendedDynamicState",
    "shaderRelaxedExtendedInstruction",
    "synchronization2",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory, vkgen):
    root = tmp_path_factory.mktemp("needy")
    for folder in ("templates", "variants"):
        (root / folder).mkdir()
    values = {}
    for name, shader in SHADERS.items():
        (root / f"templates/{name}.{shader.stage}").write_text(shader.glsl)
        values[name] = {"template": f"{name}.{shader.stage}", "target": f"vulkan1.{shader.minor}"}
        values[name]["optimize"] = shader.optimize
    (root / "variants/needy.yaml").write_text(json.dumps({"name": "{{ need }}", "axes": {"need": values}}))
    warnings = vkgen("build", cwd=root, env={"VKGEN_CACHE_DIR": root / "cache"}).stderr
    variants = json.loads((root / "out/manifest.json").read_text())["variants"]
    return root / "out", {variant["name"]: variant for variant in variants}, warnings


def test_features(built):
    found = {name: set(variant["features"]) for name, variant in built[1].items()}
    assert found == {name: set(shader.features.split()) for name, shader in SHADERS.items()}


@pytest.mark.parametrize(
    ("name", "extensions"),
    [
        ("dynamic_StorageBuffer", ""),
        ("shaderBufferFloat32Atomics", "EXT_shader_atomic_float"),
        ("shaderBufferFloat32AtomicMinMax", "EXT_shader_atomic_float EXT_shader_atomic_float2"),
        ("ray_query", "KHR_acceleration_structure KHR_deferred_host_operations KHR_ray_query"),
        ("heap", "EXT_descriptor_heap KHR_maintenance5 KHR_shader_untyped_pointers"),
        ("matrix_reduce", "KHR_cooperative_matrix NV_cooperative_matrix2"),
        ("unknown", "SPV_NV_stereo_view_rendering SPV_capability_5259"),
    ],
)
def test_extensions_come_with_their_dependencies(built, name, extensions):
    assert sorted(each.removeprefix("VK_") for each in built[1][name]["extensions"] if "viewport" not in each) == (
        extensions.split()
    )


def test_properties_versions_and_unknown_needs(built):
    _, variants, warnings = built
    assert variants["float_controls"]["properties"] == ["shaderSignedZeroInfNanPreserveFloat32"]
    assert (variants["long_vector"]["target"], variants["long_vector"]["vulkan_version"]) == ("vulkan1.1", "1.2")
    assert "warning: unknown needs SPV_NV_stereo_view_rendering, SPV_capability_5259, which no known" in warnings


def cases_header(registry, variants):
    """Feature structs are looked up in the registry, not in vkgen's table of them."""
    structs = {
        each.get("name"): (each.find("member").get("values"), [name.text for name in each.iterfind("member/name")])
        for each in registry.iterfind("types/type[@category='struct']")
        if re.fullmatch(r"VkPhysicalDevice\w*Features(KHR|EXT)?|\w+CooperativeMatrix2FeaturesNV", each.get("name"))
        and len(each)
        and each.get("name") != "VkPhysicalDeviceBufferDeviceAddressFeaturesEXT"
    }
    base = structs.pop("VkPhysicalDeviceFeatures")[1]
    owners = {
        feature: name
        for name in sorted(structs, key=lambda name: "Vulkan1" not in name)
        for feature in structs[name][1]
    }
    head = "&(VkPhysicalDeviceFeatures2){{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, {}, {{{}}}}}"

    yield "static void print_offered_features(VkPhysicalDevice device) {"
    yield "VkPhysicalDeviceFeatures base; vkGetPhysicalDeviceFeatures(device, &base);"
    for feature in all_features():
        if feature in base:
            yield f'if (base.{feature}) puts("offered {feature}");'
        elif name := owners.get(feature):
            yield f"{{ {name} s = {{.sType = {structs[name][0]}}};"
            yield f"vkGetPhysicalDeviceFeatures2(device, {head.format('&s', 0)});"
            yield f'if (s.{feature}) puts("offered {feature}"); }}'
    yield "}\nstatic const test_case cases[] = {"
    for name, shader in ON_LAVAPIPE.items():
        names = [name, *COMPANIONS.get(shader.stage, [])]
        features, extensions = (
            {each for one in names for each in variants[one][key]} for key in ("features", "extensions")
        )
        chain = "NULL"
        for owner in {owners[feature] for feature in features if feature not in base}:
            members = "".join(f", .{feature} = 1" for feature in features if owners.get(feature) == owner)
            chain = f"&({owner}){{.sType = {structs[owner][0]}, .pNext = {chain}{members}}}"
        chain = head.format(chain, ", ".join(f".{feature} = 1" for feature in features if feature in base) or 0)
        listed = ["".join(f'"{each}", ' for each in words) + "NULL" for words in (names, extensions)]
        yield f"{{{{{listed[0]}}}, {shader.minor}, {{{listed[1]}}}, {chain}}},"
    yield "{{NULL}}};"


def test_a_device_with_only_what_is_listed_creates_each_pipeline(
    built, build_program, vulkan_prefix, validated_lavapipe, run, tmp_path
):
    out, variants, _ = built
    registry = ElementTree.parse(vulkan_prefix / "share/vulkan/registry/vk.xml")
    (tmp_path / "cases.h").write_text("\n".join(cases_header(registry, variants)))
    flags = ["-I", tmp_path, "-isystem", vulkan_prefix / "include"]
    source = Path(__file__).with_name("create_pipelines.c")
    program = build_program(source, out / "c", flags, ["-L", vulkan_prefix / "lib", "-lvulkan"])

    def lines(*arguments):
        """Any message from the validation layer is among them."""
        done = run(program, *arguments, env=validated_lavapipe)
        return (done.stdout + done.stderr).splitlines()

    alone = lines()
    assert [line for line in alone if not line.startswith("offered ")] == [f"case {name}" for name in ON_LAVAPIPE]
    offered = {line.split()[1] for line in alone if line.startswith("offered ")}
    assert offered - {feature for name in ON_LAVAPIPE for feature in variants[name]["features"]} == OUT_OF_REACH
    # What one variant makes a device enable must not make another invalid.
    assert lines(3) == [f"case {name}" for name in ON_LAVAPIPE]
    assert lines(1) == [f"case {name}" for name, shader in ON_LAVAPIPE.items() if shader.minor == 1]


def test_an_array_without_a_length_gets_no_empty_layout(built, build_program, vulkan_prefix, run, tmp_path):
    source = tmp_path / "unsized.c"
    source.write_text(
        '#include "vkgen_vulkan.h"\n'
        "void vkDestroyPipelineLayout(VkDevice d, VkPipelineLayout l, const VkAllocationCallbacks *a) {}\n"
        "int main(void) { vkgen_vulkan_layout layout;"
        'return vkgen_vulkan_create_layout(NULL, vkgen_find("unsized"), &layout) != VK_ERROR_INITIALIZATION_FAILED; }'
    )
    flags, libraries = ["-isystem", vulkan_prefix / "include"], ["-L", vulkan_prefix / "lib", "-lvulkan"]
    run(build_program(source, built[0] / "c", flags, libraries), env={"LD_LIBRARY_PATH": str(vulkan_prefix / "lib")})


def test_the_runner_knows_a_devices_float_controls(built):
    values = np.array([3, 5], np.float32)
    with Runner(built[0], device="lavapipe") as gpu:
        gpu.launch("float_controls", [values], groups=[1])
    assert values[0] == 25
    with Runner(built[0], device="lavapipe", minimal=True) as gpu, pytest.raises(PlanError, match="the device lacks"):
        gpu.launch("float_controls", [values], groups=[1])
