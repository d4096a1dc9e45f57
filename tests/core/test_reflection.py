"""What the manifest says of a module."""

import json
import re
import subprocess

import jsonschema
import pytest

from vkgen.compiler import toolchain
from vkgen.project.folders import PACKAGE
from vkgen.spec.dtypes import DTYPES
from vkgen.spirv.formats import ATTRIBUTE_FORMATS, DESCRIPTOR_TYPES, IMAGE_FORMATS
from vkgen.spirv.layout import SCALARS

SCHEMA = json.loads((PACKAGE / "schemas/manifest.schema.json").read_text())
OUT = "layout(binding = 0) buffer B { float x[]; };\n"


def built(project, glsl, yaml=""):
    project.write({"templates/t.comp": f"#version 450\n{glsl}", "variants/t.yaml": f"template: t.comp\n{yaml}"}).build()
    manifest = project.manifest()
    jsonschema.validate(manifest, SCHEMA)
    return [variant | manifest["interfaces"][variant["interface"]] for variant in manifest["variants"]]


def test_bindings_keep_their_names_and_stay_listed_when_unused(project):
    glsl = """
        layout(binding = 0, rgba16f) uniform writeonly image3D t_out;
        layout(binding = 1) uniform isampler2DArray t_in[3];
        layout(binding = 2) readonly buffer In { float values[]; };
        layout(binding = 2) writeonly buffer In4 { vec4 values4[]; };
        layout(binding = 3) uniform Sizes { float a; vec3 b; mat2 c; float d[2]; } sizes;
        layout(set = 1, binding = 0) uniform sampler plain;
        layout(set = 1, binding = 1) uniform texture2D picture;
        layout(set = 1, binding = 2, r32ui) uniform uimageBuffer texels;
        void main() {}
    """
    for variant in built(project, glsl, "axes: {v: {old: {target: vulkan1.0}, new: {target: vulkan1.4}}}"):
        block = variant["bindings"][3]["block"]
        assert [
            tuple(value for value in binding.values() if not isinstance(value, dict | list))
            for binding in variant["bindings"]
        ] == [
            (0, 0, "t_out", "storage_image", "write", 1, "3d", "rgba16f"),
            (0, 1, "t_in", "combined_image_sampler", "read", 3, "2d_array", "int"),
            (0, 2, "values", "storage_buffer", "read_write", 1),
            (0, 3, "sizes", "uniform_buffer", "read", 1),
            (1, 0, "plain", "sampler", "read", 1),
            (1, 1, "picture", "sampled_image", "read", 1, "2d"),
            (1, 2, "texels", "storage_texel_buffer", "read_write", 1, "buffer", "r32ui"),
        ]
        aliases = [variant["bindings"][2]["block"], *variant["bindings"][2]["other_blocks"]]
        assert [(each["members"][0]["type"], each["members"][0]["array"]) for each in aliases] == [
            ("float", [0]),
            ("vec4", [0]),
        ]
        assert block["size"] == 96
        assert [(each["type"], each["offset"]) for each in block["members"]] == [
            ("float", 0),
            ("vec3", 16),
            ("mat2", 32),
            ("float", 64),
        ]


def test_offsets_agree_with_glslangs_own_reflection(project, compiler_prefix):
    members = "uint a; uvec3 b; float c[3]; layout(row_major) mat2x3 d; double e; vec3 f[2]; ivec2 g;"
    (variant,) = built(project, f"layout(push_constant) uniform P {{ {members} }};\n{OUT}void main() {{ x[0] = a; }}")
    command = [
        compiler_prefix / "bin/glslang",
        "-V",
        "-q",
        "--reflect-all-block-variables",
        "templates/t.comp",
        "-o",
        "t.spv",
    ]
    theirs = dict(
        re.findall(r"^([a-g]): offset (\d+)", subprocess.check_output(command, cwd=project.root, text=True), re.M)
    )
    assert {each["name"]: str(each["offset"]) for each in variant["push_constants"]["members"]} == theirs


@pytest.mark.parametrize(
    ("ids", "wanted_ids"), [("", [None] * 3), (", local_size_x_id = 5, local_size_z_id = 7", [5, None, 7])]
)
def test_local_size(project, ids, wanted_ids):
    glsl = f"layout(local_size_x = 64{ids}) in;\nvoid main() {{}}"
    old, new = built(project, glsl, "axes: {v: {old: {target: vulkan1.1}, new: {target: vulkan1.3}}}")
    for variant in (old, new):
        assert (variant["local_size"], variant["local_size_ids"], variant["spec_constants"]) == (
            [64, 1, 1],
            wanted_ids,
            [],
        )
    assert (old["features"], new["features"]) == ([], ["maintenance4"] if ids else [])  # only ids need LocalSizeId


def test_spec_constants_and_the_shared_memory_that_they_size(project):
    glsl = """
        layout(local_size_x = 8, local_size_x_id = 0) in;
        layout(constant_id = 4) const int ROWS = -3;
        layout(constant_id = 3) const float SCALE = 0.5;
        layout(constant_id = 5) const bool WIDE = true;
        shared vec3 tile[gl_WorkGroupSize.x * 2][(WIDE ? 1 : 0) - ROWS];
        shared float total;
        void main() { tile[0][0].x = SCALE; total = 1; }
    """
    (variant,) = built(project, glsl)
    assert [tuple(each.values()) for each in variant["spec_constants"]] == [
        (3, "SCALE", "float", 0.5),
        (4, "ROWS", "int", -3),
        (5, "WIDE", "bool", True),
    ]
    assert variant["shared_memory"] == 16 * 4 * 16 + 4


@pytest.mark.parametrize(
    ("extensions", "glsl", "features", "device_extensions", "operations"),
    [
        ("", OUT + "void main() { x[0] *= 2; }", [], [], []),
        (
            "EXT_shader_16bit_storage",
            "layout(binding = 0) buffer B { float16_t x[]; };\nvoid main() { x[0] = float16_t(float(x[1]) * 2); }",
            ["storageBuffer16BitAccess"],
            [],
            [],
        ),
        (
            "EXT_shader_explicit_arithmetic_types_float16",
            OUT + "void main() { x[0] = float16_t(x[1]) * float16_t(x[2]); }",
            ["shaderFloat16"],
            ["VK_KHR_shader_float16_int8"],
            [],
        ),
        (
            "KHR_shader_subgroup_arithmetic",
            OUT + "void main() { x[0] = subgroupAdd(x[1]); }",
            [],
            [],
            ["basic", "arithmetic"],
        ),
        (
            "KHR_shader_subgroup_arithmetic EXT_shader_subgroup_extended_types_int64 "
            "EXT_shader_explicit_arithmetic_types_int64",
            OUT + "void main() { x[0] = float(subgroupAdd(int64_t(x[1]))); }",
            ["shaderInt64", "shaderSubgroupExtendedTypes"],
            ["VK_KHR_shader_subgroup_extended_types"],
            ["basic", "arithmetic"],
        ),
        (
            "EXT_shader_atomic_float",
            OUT + "shared float s;\nvoid main() { x[0] = atomicAdd(s, 1.0); }",
            ["shaderSharedFloat32AtomicAdd"],
            ["VK_EXT_shader_atomic_float"],
            [],
        ),
        (
            "EXT_scalar_block_layout",
            "layout(binding = 0, scalar) buffer B { vec3 x[]; };\nvoid main() { x[0] = x[1]; }",
            ["scalarBlockLayout"],
            ["VK_EXT_scalar_block_layout"],
            [],
        ),
    ],
)
def test_requirements(project, extensions, glsl, features, device_extensions, operations):
    lines = "".join(f"#extension GL_{name} : require\n" for name in extensions.split())
    (variant,) = built(project, lines + glsl)
    assert (variant["features"], variant["extensions"], variant["subgroup_operations"]) == (
        features,
        device_extensions,
        operations,
    )


def test_interfaces_are_shared_and_named_for_what_sets_them_apart(starter):
    starter.edit("variants/scale.yaml", "params:", "  size: {small: , large: {workgroup: 256}}\nparams:")
    starter.build("dtype=f32", "--out", "small")
    assert list(starter.manifest("small")["interfaces"]) == ["scale_small", "scale_large"]


def test_every_stage_compiles(project):
    mesh = "#extension GL_EXT_mesh_shader : require\n"
    bodies = {
        "comp": "",
        "vert": "",
        "frag": "",
        "tesc": "layout(vertices = 3) out;",
        "tese": "layout(triangles) in;",
        "geom": "layout(points) in; layout(points, max_vertices = 1) out;",
        "task": mesh,
        "mesh": mesh + "layout(points, max_vertices = 1, max_primitives = 1) out;",
    } | dict.fromkeys(["rgen", "rahit", "rchit", "rmiss", "rint", "rcall"], "#extension GL_EXT_ray_tracing : require")
    for stage, body in bodies.items():
        main = "EmitMeshTasksEXT(1, 1, 1);" if stage == "task" else ""
        project.write(
            {
                f"templates/t.{stage}": f"#version 460\n{body}\nvoid main() {{ {main} }}",
                f"variants/{stage}.yaml": f"template: t.{stage}\ntarget: vulkan1.2",
            }
        )
    project.write(
        {"templates/es.glsl": "#version 310 es\nvoid main() {}", "variants/es.yaml": "template: es.glsl\nstage: vertex"}
    )
    project.build()
    variants = {variant["name"]: variant for variant in project.manifest()["variants"]}
    assert {name: variant["stage"] for name, variant in variants.items()} == {stage: stage for stage in bodies} | {
        "es": "vert"
    }
    assert [variants[stage]["features"] for stage in ("geom", "mesh", "rgen")] == [
        ["geometryShader"],
        ["meshShader"],
        ["accelerationStructure", "bufferDeviceAddress", "rayTracingPipeline"],
    ]


def test_the_librarys_manifest_fits_the_schema(library_out):
    jsonschema.validate(json.loads((library_out / "manifest.json").read_text()), SCHEMA)


def test_numbers_are_vulkans():
    header = (toolchain.install("lavapipe") / "include/vulkan/vulkan_core.h").read_text()
    numbers = {name: int(number) for name, number in re.findall(r"(VK_\w+) = (\d+),", header)}
    for name, number in DESCRIPTOR_TYPES.items():
        assert number in (
            numbers.get(f"VK_DESCRIPTOR_TYPE_{name.upper()}{tag}") for tag in ("", "_KHR", "_QCOM", "_ARM")
        )
    for scalar, formats in ATTRIBUTE_FORMATS.items():
        kind = "UINT" if scalar.startswith("u") else "SINT" if scalar.startswith("i") else "SFLOAT"
        channels = [f"{letter}{8 * SCALARS[scalar][1]}" for letter in "RGBA"]
        assert list(formats) == [numbers[f"VK_FORMAT_{''.join(channels[:lanes])}_{kind}"] for lanes in (1, 2, 3, 4)]
    packed = {
        "r11f_g11f_b10f": "B10G11R11_UFLOAT_PACK32",
        "rgb10_a2": "A2B10G10R10_UNORM_PACK32",
        "rgb10_a2ui": "A2B10G10R10_UINT_PACK32",
    }
    kinds = {"f": "SFLOAT", "i": "SINT", "ui": "UINT", "": "UNORM", "_snorm": "SNORM"}
    for name, number in IMAGE_FORMATS.items():
        channels, bits, kind = re.split(r"(\d+)", name, maxsplit=1)
        spelled = packed.get(name) or "".join(channel.upper() + bits for channel in channels) + f"_{kinds[kind]}"
        assert number == numbers[f"VK_FORMAT_{spelled}"]
    assert all(dtype.vk_format == IMAGE_FORMATS.get(dtype.format, 0) for dtype in DTYPES.values())


def test_every_image_format_is_read_back(project):
    def declaration(number, name):
        prefix = "u" if name.endswith("ui") else "i" if name.endswith("i") else ""
        return f"layout(binding = {number}, {name}) uniform {prefix}{'64' * ('64' in name)}image2D t{number};\n"

    extensions = "#extension GL_EXT_shader_image_int64 : require\n"
    extensions += "#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require\n"
    (variant,) = built(project, extensions + "".join(map(declaration, range(99), IMAGE_FORMATS)) + "void main() {}")
    assert [binding["format"] for binding in variant["bindings"]] == list(IMAGE_FORMATS)


def test_an_interface_is_named_for_a_value_that_all_its_variants_have(project):
    template = '{{ tensor("t", "write", dtype="f32") }}\nvoid main() {}'
    axes = "{packing: [width, height], storage: {texture3d: , buffer: {without: packing}}}"
    project.write({"templates/t.comp.j2": template, "variants/t.yaml": f"template: t.comp.j2\naxes: {axes}"}).build()
    assert list(project.manifest()["interfaces"]) == ["t_texture3d", "t_buffer"]
