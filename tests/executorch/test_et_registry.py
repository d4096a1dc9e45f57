import subprocess
from pathlib import Path

import pytest

TILED = """
    /*
     * TILE_SIZE = (4, 2, 1)
     * REGISTER_FOR = ('blur', ['catchall', 'mali'])
     */
    #version 450
    #extension GL_EXT_integer_dot_product : require
    #extension GL_EXT_shader_8bit_storage : enable
    ${define_explicit_type_extensions(["int16", "int64", "double"])}
    ${layout_declare_sampler(B, "r", "picture", "float", "highp")}
    void main() {}
"""
TILED_VARIANTS = "tiled: {parameter_names_with_default_values: {SUBGROUP_SIZE: 32}, shader_variants: [{NAME: tiled}]}"


def test_spv_cpp_compiles_and_registers_each_shader(tree):
    stub = (Path(__file__).parent / "registry_stub.h").read_bytes()
    tree.write({"executorch/backends/vulkan/runtime/api/ShaderRegistry.h": stub, "main.cpp": "int main() {}\n"})
    tree.write({"glsl/tiled.glsl": TILED, "glsl/tiled.yaml": TILED_VARIANTS}).generate("--optimize")
    flags = ["-std=c++17", "-Wall", "-Wextra", "-Werror", "-I."]
    subprocess.run(["c++", *flags, "out/spv.cpp", "main.cpp", "-o", "program"], cwd=tree.root, check=True)

    facts = {
        "twice_half": "types=76 tile=1,1,1 flags=010000 subgroup=0",
        "twice_float": "types=76 tile=1,1,1 flags=000000 subgroup=0",
        "thrice_half": "types=36 tile=1,1,1 flags=000000 subgroup=0",
        "thrice_float": "types=36 tile=1,1,1 flags=000000 subgroup=0",
        "tiled": "types=1 tile=4,2,1 flags=100111 subgroup=32",
    }
    expected = [f"{name} {text} {tree.snapshot()[f'{name}.spv'].hex()}" for name, text in facts.items()]
    printed = subprocess.check_output([tree.root / "program"], text=True)
    assert printed.splitlines() == [*expected, "tiled dispatch blur 2"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(4, 2, 1)", "(4, 2)", "glsl/tiled.glsl:2: error: this comment must read TILE_SIZE = (x, y, z)"),
        ("'mali'", "'malli'", "glsl/tiled.glsl:3: error: unknown dispatch key 'malli'; did you mean 'MALI'?"),
        ("void main", "layout(set = 0, binding = 1)\nuniform U { int u; };\nvoid main", "glsl/tiled.glsl:10: error:"),
    ],
)
def test_facts_that_cannot_be_read(tree, old, new, message):
    tree.write({"glsl/tiled.glsl": TILED.replace(old, new.replace("\n", "\n    ")), "glsl/tiled.yaml": TILED_VARIANTS})
    assert message in tree.generate(status=1)
