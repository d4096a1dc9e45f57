"""Blocks of every type and layout, in the manifest and as C structs."""

import json
import math
import random
import subprocess

import ml_dtypes
import numpy as np
import pytest
from c_programs import CPP17, STRICT, run_c
from other_reflector import spirv_cross

from vkgen.spirv import floats

EXTENSIONS = ("shader_explicit_arithmetic_types", "scalar_block_layout", "buffer_reference")
HEAD = "#version 450\n" + "".join(f"#extension GL_EXT_{name} : require\n" for name in EXTENSIONS)
KINDS = ("f16", "f32", "f64", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64")


def built(project, glsl, yaml=""):
    project.write({"templates/t.comp": HEAD + glsl, "variants/t.yaml": f"template: t.comp\ntarget: vulkan1.3\n{yaml}"})
    project.build()
    (interface,) = project.manifest()["interfaces"].values()
    return interface


def random_blocks(rng):
    """A push block, a uniform block and a storage block, with the structs that they use."""
    structs = []

    def members(depth, in_block=False):
        lines = []
        for number in range(rng.randint(1, 4)):
            kind, order = rng.choice(KINDS), ""
            name = {"f": "float", "i": "int", "u": "uint"}[kind[0]] + kind[1:] + "_t"
            shape = rng.choice(["scalar", "scalar", "vector", "matrix", *["struct"] * depth])
            if shape == "vector":
                name = f"{kind}vec{rng.randint(2, 4)}"
            elif shape == "matrix":
                name = f"f{rng.choice([16, 32, 64])}mat{rng.randint(2, 4)}x{rng.randint(2, 4)}"
            elif shape == "struct":
                body, name = members(depth - 1), f"S{len(structs)}"
                structs.append(f"struct {name} {{ {body} }};\n")
            if in_block and shape in ("matrix", "struct") and rng.random() < 0.5:
                order = "layout(row_major) "
            lengths = "".join(f"[{rng.randint(1, 3)}]" for _ in range(rng.choice([0, 0, 0, 1, 1, 2])))
            lines.append(f"{order}{name} m{number}{lengths};")
        return " ".join(lines)

    places = "push_constant) uniform P", "binding = 0) uniform U", "binding = 1) buffer B"
    blocks = [
        f"layout({layout}, {place} {{ {members(2, True)} }} {place[-1].lower()};\n"
        for place, layout in zip(places, rng.choices(["std140", "std430", "scalar", "scalar"], k=3), strict=True)
    ]
    return HEAD + "".join([*structs, *blocks]) + "void main() {}\n"


def their_leaves(types, type_name, room, path="", base=0):
    """The last element of each member, as a C designator, with the offset that SPIRV-Cross's figures give it."""
    members = types[type_name]["members"]
    for member, end in zip(members, [*(each["offset"] for each in members[1:]), room], strict=True):
        lengths, name = member.get("array", [])[::-1], member["name"]
        count = math.prod(lengths)
        stride = member["array_stride"] * lengths[0] // count if lengths else 0
        start = member["offset"] + (count - 1) * stride
        designator = path + name + "".join(f"[{length - 1}]" for length in lengths)
        if member["type"] not in types:
            yield designator, base + start, member.get("matrix_stride")
            continue
        if count > 1 and end - start < stride:  # the next member starts within the last element's padding
            designator = f"{path}{name}_last"
        left = min(end - start, stride or math.inf)
        yield from their_leaves(types, member["type"], left, designator + ".", base + start)


def test_random_blocks_have_the_offsets_that_spirv_cross_finds(project, tmp_path):
    rng, count = random.Random(11), 120
    project.write({f"templates/b{number}.comp": random_blocks(rng) for number in range(count)})
    project.write({"variants/t.yaml": "template: '*.comp'\ntarget: vulkan1.2\noptimize: none"}).build()
    header = project.read("out/c/vkgen.h") + project.read("out/c/vkgen_blocks.h")
    assert "#pragma pack" in header
    assert "_last;" in header

    lines = []
    for variant in project.manifest()["variants"]:
        theirs = json.loads(subprocess.check_output([spirv_cross(), project.out / variant["spirv"], "--reflect"]))
        for kind, suffix in ("push_constants", "push"), ("ubos", "u_block"), ("ssbos", "b_block"):
            struct = f"vkgen_{variant['name']}_{suffix}"
            for designator, offset, stride in their_leaves(theirs["types"], theirs[kind][0]["type"], math.inf):
                lines.append(f"assert(offsetof({struct}, {designator}) == {offset});")
                lines += [f"assert(sizeof((({struct} *)0)->{designator}[0]) == {stride});"] if stride else []
    assert len(lines) > 1000
    run_c(tmp_path, "\n".join(lines), project.out)
    (tmp_path / "blocks.c").write_text(f'#include "{project.out}/c/vkgen_blocks.h"')
    subprocess.run(
        ["g++", *CPP17, *STRICT, "-fsyntax-only", *project.out.glob("c/*_variants.c"), tmp_path / "blocks.c"],
        check=True,
    )


def test_a_member_can_start_in_the_padding_of_a_struct(project, tmp_path):
    glsl = """
        struct A { uint64_t address; uint b, c, d; };
        layout(push_constant, scalar) uniform P { A a; uint e; A many[2]; uint f; };
        void main() {}
    """
    push = built(project, glsl, "grid: ['many[0].d', 'many[1].d', f]")["push_constants"]
    assert [(each["offset"], each["size"]) for each in push["members"]] == [(0, 20), (20, 4), (24, 44), (68, 4)]
    body = """
        const vkgen_t_push push = {.many = {{.d = 3}}, .many_last = {.d = 5}, .f = 7};
        uint32_t groups[3];
        assert(vkgen_find("t")->layout->grid(&push, NULL, groups));
        printf("%d %u %u %u", (int)offsetof(vkgen_t_push, e), groups[0], groups[1], groups[2]);
    """
    assert run_c(tmp_path, body, project.out) == "20 3 5 7"


def test_a_buffer_that_ends_in_an_array_has_a_struct_for_its_start_and_one_for_an_element(project, tmp_path):
    glsl = """
        struct Body { vec3 place; double mass; };
        layout(binding = 0) buffer World { double time; uint count; uint ids[]; } world;
        layout(binding = 1) buffer Bodies { Body bodies[]; };
        void main() {}
    """
    built(project, glsl)
    body = 'printf("%d %d %d", (int)sizeof(vkgen_t_world_block), (int)sizeof(vkgen_t_bodies_element),'
    assert run_c(tmp_path, body + "(int)offsetof(vkgen_t_bodies_element, mass));", project.out) == "12 32 16"


def test_a_float_type_has_an_encoding(project, tmp_path):
    names = ["bfloat16_t", "floate4m3_t", "floate5m2_t", "float16_t"]
    glsl = "".join(f"#extension GL_EXT_{name} : require\n" for name in ("bfloat16", "float_e4m3", "float_e5m2"))
    glsl += "".join(f"layout(constant_id = {at}) const {name} K{at} = {name}(-1.5);" for at, name in enumerate(names))
    glsl += "layout(push_constant) uniform P { bfloat16_t a; bf16vec2 b; fe4m3vec3 c; };\nvoid main() {}"
    interface = built(project, glsl)
    assert [(each["type"], each["default"]) for each in interface["spec_constants"]] == [(name, -1.5) for name in names]
    members = [(each["type"], each["size"]) for each in interface["push_constants"]["members"]]
    assert members == [("bfloat16_t", 2), ("bf16vec2", 4), ("fe4m3vec3", 3)]
    body = 'for (int i = 0; i < 4; i++) printf("%x ", (int)vkgen_find("t")->layout->spec_constants[i].default_bits);'
    assert run_c(tmp_path, body, project.out).split() == ["bfc0", "bc", "be", "be00"]


@pytest.mark.parametrize(
    ("name", "dtype", "count"),
    [
        ("floate4m3_t", ml_dtypes.float8_e4m3fn, 256),
        ("floate5m2_t", ml_dtypes.float8_e5m2, 256),
        ("floatue8m0_t", ml_dtypes.float8_e8m0fnu, 256),
        ("floate2m3_t", ml_dtypes.float6_e2m3fn, 64),
        ("floate3m2_t", ml_dtypes.float6_e3m2fn, 64),
        ("floate2m1_t", ml_dtypes.float4_e2m1fn, 16),
    ],
)
def test_every_narrow_float_is_decoded_as_ml_dtypes_does(name, dtype, count):
    for bits, wanted in enumerate(np.arange(count, dtype=np.uint8).view(dtype).astype(float).tolist()):
        assert repr(floats.from_bits(name, bits)) == repr(wanted)
        assert math.isnan(wanted) or floats.to_bits(name, wanted) == bits


def test_long_vectors(project, tmp_path):
    glsl = "#extension GL_EXT_long_vector : require\nshared vector<float, 7> s[2];"
    glsl += "layout(push_constant) uniform P { float a; vector<uint, 6> v; uint e; };\nvoid main() {}"
    interface = built(project, glsl, "grid: v[5]")
    assert interface["push_constants"]["members"][1] == {
        "name": "v",
        "type": "vector<uint, 6>",
        "offset": 16,
        "size": 24,
    }
    assert interface["shared_memory"] == 64
    assert run_c(tmp_path, 'printf("%d", (int)offsetof(vkgen_t_push, v[5]));', project.out) == "36"


@pytest.mark.parametrize(("lengths", "count"), [(["", "[4]"], 4), (["[3]", "[2]"], 3), (["[3]", "[]"], 0)])
def test_aliases_have_the_count_of_the_longest(project, lengths, count):
    glsl = "#extension GL_EXT_nonuniform_qualifier : require\n"
    glsl += "layout(binding = 1) buffer A {{ float v[]; }} a{}; layout(binding = 1) buffer B {{ vec4 v[]; }} many{};"
    glsl = glsl.format(*lengths) + "void main() { many[gl_WorkGroupID.x].v[0].x = 1; }"
    assert [binding["count"] for binding in built(project, glsl)["bindings"]] == [count]


def test_constants_keep_their_declared_names_and_defaults(project):
    glsl = """
        layout(constant_id = 0) const uint BLOCK = 64;
        layout(constant_id = 1) const uint TILE = 4;
        layout(local_size_x_id = 0, local_size_y_id = 2) in;
        layout(binding = 0) buffer B { uint x; };
        void main() { const uint rows = TILE; x = rows + BLOCK; }
    """
    interface = built(project, glsl)
    constants = [(each["id"], each["name"], each["default"]) for each in interface["spec_constants"]]
    assert constants == [(0, "BLOCK", 64), (1, "TILE", 4)]
    assert (interface["local_size"], interface["local_size_ids"]) == ([1, 1, 1], [0, 2, None])
    assert "#define VKGEN_T_SPEC_BLOCK 0\n#define VKGEN_T_SPEC_TILE 1\n" in project.read("out/c/vkgen.h")


def test_push_constants_in_banks(project):
    glsl = """#extension GL_NV_push_constant_bank : require
        layout(push_constant, bank = 2, member_offset = 16) uniform Far { uint far; } b;
        layout(push_constant) uniform Near { vec2 near; } a;
        void main() {}
    """
    interface = built(project, glsl)
    assert interface["push_constants"]["size"] == 8
    far = {"name": "far", "type": "uint", "offset": 16, "size": 4}
    assert interface["other_push_constants"] == [{"size": 20, "members": [far], "bank": 2}]
