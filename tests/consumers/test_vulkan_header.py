import os
from pathlib import Path

import pytest

from vkgen.emit.feature_structs import feature_structs

WARNINGS = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
SOURCE = Path(__file__).with_name("use_vulkan_header.c")
BARE = {"templates/bare.comp": "#version 450\nvoid main() {}\n", "variants/bare.yaml": "template: bare.comp"}
NEEDY = {
    "templates/needy.comp.j2": """
        #version 450
        {% do require(extensions) %}
        layout(local_size_x = 1) in;
        layout(set = {{ set }}, binding = 3) buffer Data { {{ type }} data[]; };
        void main() { {{ statement }}; }
    """,
    "variants/needy.yaml": """
        template: needy.comp.j2
        params: {set: 0, type: float, extensions: [], statement: "data[0] = data[1]"}
        axes:
          need:
            third_set: {set: 2}
            double: {type: double}
            byte: {type: uint8_t, extensions: [GL_EXT_shader_8bit_storage]}
            atomic: {extensions: [GL_EXT_shader_atomic_float], statement: "atomicAdd(data[0], 1.0)"}
            newer: {target: vulkan1.3}
    """,
}


@pytest.mark.parametrize(("minor_version", "loader", "embed"), [(1, [], "words"), (3, ["-DLOAD_LIKE_VOLK"], "packed")])
def test_it_enables_features_and_creates_pipelines(
    project, build_program, vulkan_prefix, validated_lavapipe, run, minor_version, loader, embed
):
    project.write(NEEDY | {"vkgen.yaml": f"embed: {embed}"}).build()
    flags = [*WARNINGS, *loader, "-isystem", vulkan_prefix / "include"]
    program = build_program(SOURCE, project.out / "c", flags, ["-L", vulkan_prefix / "lib", "-lvulkan"])
    done = run(program, minor_version, env=validated_lavapipe)
    # Any message from the validation layer would be among these lines.
    assert set((done.stdout + done.stderr).splitlines()) == {
        "extension VK_EXT_shader_atomic_float",
        "extension VK_KHR_8bit_storage" if minor_version == 1 else "pipeline needy_newer, 1 sets",
        "pipeline needy_third_set, 3 sets",
        *(f"pipeline needy_{need}, 1 sets" for need in ("double", "byte", "atomic")),
    }


def test_the_printed_environment_builds_and_runs_a_program(project, run):
    project.write(BARE).build()
    script = f"""
        eval "$(vkgen toolchain --env)"
        cc -Iout/c -I"$VULKAN_SDK/include" '{SOURCE}' out/c/*.c -L"$VULKAN_SDK/lib" -lvulkan -o program
        ./program 1
    """
    assert run("sh", "-ec", script, cwd=project.root).stdout == "pipeline bare, 0 sets\n"


def test_the_header_finds_a_portability_driver_and_enables_its_subset(
    project, build_program, vulkan_prefix, validated_lavapipe, like_moltenvk, run
):
    project.write(BARE).build()
    flags = ["-isystem", vulkan_prefix / "include"]
    program = build_program(SOURCE, project.out / "c", flags, ["-L", vulkan_prefix / "lib", "-lvulkan"])
    done = run(program, 1, env=validated_lavapipe | like_moltenvk)
    assert done.stdout + done.stderr == "extension VK_KHR_portability_subset\npipeline bare, 0 sets\n"


def test_verify_finds_a_portability_driver_and_needs_none_of_its_optional_features(vkgen, library_out, like_moltenvk):
    options = ["--out", library_out, "--device", "0", "--validate", "--random", "0", "-j", "1"]
    assert "Passed" in vkgen("verify", *options, "unary_exp_f16_*", env=like_moltenvk).stdout


@pytest.mark.parametrize(("variable", "default", "language"), [("CC", "cc", "c99"), ("CXX", "c++", "c++17")])
def test_two_prefixes_compile_together(project, library_out, vulkan_prefix, run, variable, default, language):
    project.write(BARE).build("--prefix", "bare")
    compiler = [os.environ.get(variable, default), f"-std={language}", "-x", language[:-2], *WARNINGS, "-fsyntax-only"]
    folders = ["-I", library_out / "c", "-I", project.out / "c", "-isystem", vulkan_prefix / "include"]
    source = '#include "vkgen_vulkan.h"\n#include "bare_vulkan.h"\nvkgen_vulkan_setup one;\nbare_vulkan_setup other;\n'
    assert not run(*compiler, *folders, "-", input=source).stderr


def test_a_chain_never_holds_a_version_struct_beside_those_it_sums_up():
    def names(*features):
        return [struct.name.removeprefix("VkPhysicalDevice") for struct in feature_structs(features, [])]

    assert names("shaderFloat16", "shaderInt8") == ["ShaderFloat16Int8Features"]
    assert names("shaderFloat16", "shaderOutputLayer", "shaderInt64") == ["Vulkan12Features", "Features"]


@pytest.mark.parametrize("vendor", ["KHR", "NV"])
def test_the_extension_decides_between_structs_with_one_feature_name(vendor):
    (struct,) = feature_structs(["cooperativeMatrix"], [f"VK_{vendor}_cooperative_matrix"])
    assert struct.name == f"VkPhysicalDeviceCooperativeMatrixFeatures{vendor}"
