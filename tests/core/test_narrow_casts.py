"""glslang miscompiles casts to types that have only their storage extension. vkgen gives the right module."""

import itertools
import subprocess

import numpy as np
import pytest

from vkgen import device

HEAD = """\
#version 450
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
"""
TYPES = {
    "float16_t": ("f16vec2", np.float16),
    "int16_t": ("i16vec2", np.int16),
    "uint16_t": ("u16vec2", np.uint16),
    "int8_t": ("i8vec2", np.int8),
    "uint8_t": ("u8vec2", np.uint8),
}
DECLARATIONS = """
const int NAMED = 6;
const float REAL = 7.0;
const ivec2 PAIR = ivec2(8, 9);
layout(constant_id = 0) const int SPECIALIZED = 10;
#define SUM (NAMED + 5)
#define CAST(type, value) type(value)
#define PASTED(start) start##_t
"""
CONSTANTS = {"5": 5, "0": 0, "5u": 5, "5.0": 5, "true": 1, "NAMED": 6, "REAL": 7, "PAIR": 8, "PAIR.y": 9, "SUM": 11}
VARIABLES = {"SPECIALIZED": 10, "gl_NumWorkGroups.x": 1, "gl_NumWorkGroups.x * 3.0": 3, "gl_NumWorkGroups.x > 0u": 1}


def shader(scalar, values):
    vector = TYPES[scalar][0]
    forms = itertools.cycle([f"{scalar}(%s)", f"CAST({scalar}, %s)", f"PASTED({scalar[:-2]}) /* ( */ (\n%s)"])
    lines = [f"dst[{index}] = {next(forms) % value};" for index, value in enumerate(values)]
    lines += [f"pairs[0] = {vector}(PAIR);", f"pairs[1] = {vector}(vec2(2, 3));", f"pairs[2] = {vector}(4);"]
    buffers = (
        f"layout(binding = 0) buffer D {{ {scalar} dst[]; }};\nlayout(binding = 1) buffer P {{ {vector} pairs[]; }};"
    )
    return HEAD + DECLARATIONS + buffers + "\nvoid main() {\n" + "\n".join(lines) + "\n}\n"


@pytest.mark.parametrize("values", [CONSTANTS, CONSTANTS | VARIABLES], ids=["constants", "variables too"])
def test_every_cast_stores_its_value_and_needs_no_arithmetic(project, new_project, compiler_prefix, values):
    files = {f"templates/{scalar}.comp": shader(scalar, values) for scalar in TYPES}
    files |= {f"variants/to_{scalar}.yaml": f"template: {scalar}.comp" for scalar in TYPES}
    project.write(files).build(env={"MALLOC_PERTURB_": 85})
    assert "shaderFloat16" not in project.read("out/manifest.json")
    assert "shaderInt" not in project.read("out/manifest.json")
    with device.Runner(project.out, device="lavapipe") as gpu:
        for scalar, (_, dtype) in TYPES.items():
            arrays = {"dst": np.full(len(values), 99, dtype), "pairs": np.full(6, 99, dtype)}
            gpu.launch(f"to_{scalar}", arrays, groups=(1, 1, 1))
            assert arrays["dst"].tolist() == list(values.values()), scalar
            assert arrays["pairs"].tolist() == [8, 9, 2, 3, 4, 4], scalar

    other = new_project("other").write(files)
    other.build("--compiler", compiler_prefix / "bin/glslc", env={"MALLOC_PERTURB_": 193})
    assert other.snapshot("out/spirv") == project.snapshot("out/spirv")


def test_a_shader_without_the_fault_keeps_glslcs_bytes(project, compiler_prefix):
    text = HEAD + (
        "#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require\n"
        "#extension GL_EXT_debug_printf : require\n"
        "layout(binding = 0) buffer D { float16_t dst[]; };\n"
        "const float HALF = 0.5;\nshared float table[int(int16_t(4))];\n"
        'void main() { dst[0] = float16_t(HALF); dst[1] = float16_t(dst[2]); debugPrintfEXT("a \\"(\\"\\n"); }\n'
    )
    project.write({"templates/k.comp": text, "variants/k.yaml": "template: k.comp\noptimize: none"}).build()
    command = [compiler_prefix / "bin/glslc", "--target-env=vulkan1.1", "templates/k.comp", "-o", "-"]
    expected = subprocess.run(command, cwd=project.root, capture_output=True, check=True).stdout
    assert list(project.snapshot("out/spirv").values()) == [expected]


def test_a_cast_that_cannot_be_mended_is_an_error_at_its_line(project):
    text = HEAD + "layout(binding = 0) buffer D { float16_t h; uint8_t u; };\nvoid main() {\n  h = float16_t(u);\n}\n"
    errors = project.write({"templates/k.comp": text, "variants/k.yaml": "template: k.comp"}).errors()
    assert "templates/k.comp:6: error: " in errors


@pytest.mark.parametrize("compiler", ["lib/libshaderc.so", "bin/glslc"])
@pytest.mark.parametrize("value", ["5", "gl_LocalInvocationIndex"])
def test_executorch_gets_the_right_module_too(project, compiler_prefix, compiler, value):
    body = (
        HEAD + "layout(set = 0, binding = 0) buffer D { float16_t dst[]; };\nvoid main() { dst[0] = float16_t(%s); }\n"
    )
    project.write({"tree/typed.glsl": body % value, "tree/spelled.glsl": body % f"float({value})"})
    done = project.run(
        "executorch", "-i", "tree", "-o", "out", "--optimize", env={"VKGEN_COMPILER": compiler_prefix / compiler}
    )
    assert "warning" not in done.stderr
    assert (project.out / "typed.spv").read_bytes() == (project.out / "spelled.spv").read_bytes()
