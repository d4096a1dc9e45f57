"""Graphics stages in the manifest, and programs."""

import json
import subprocess
import sys

import jsonschema
import pytest
from c_programs import run_c
from other_reflector import SCRIPTS, spirv_cross

from vkgen.project.folders import PACKAGE

SCHEMA = json.loads((PACKAGE / "schemas/manifest.schema.json").read_text())
LAYOUTS = {
    "tesc": "layout(vertices = 3) out;",
    "tese": "layout(triangles) in;",
    "geom": "layout(triangles) in; layout(points, max_vertices = 1) out;",
    "mesh": "#extension GL_EXT_mesh_shader : require\nlayout(points, max_vertices = 2, max_primitives = 2) out;",
}


def write(project, shaders, yaml=""):
    for name, text in shaders.items():
        project.write({f"templates/{name}": f"#version 460\n{LAYOUTS.get(name[-4:], '')}\n{text}\nvoid main() {{}}"})
    return project.write({"variants/g.yaml": f"template: '*.*'\ntarget: vulkan1.2\n{yaml}"})


def interfaces(project):
    manifest = project.manifest()
    jsonschema.validate(manifest, SCHEMA)
    return {variant["stage"]: manifest["interfaces"][variant["interface"]] for variant in manifest["variants"]}


def test_inputs_outputs_and_attachments(project, tmp_path):
    vertex = """
        layout(location = 0) in mat2x3 turn;
        layout(location = 2, component = 2) in ivec2 pair;
        layout(location = 3) in dvec4 wide[2];
        struct S { vec2 a; dvec3 b; };
        layout(location = 1) out Block { vec3 color; S s[2]; flat int last; } block;
    """
    fragment = """
        layout(location = 0, index = 1) out vec4 second;
        layout(input_attachment_index = 2, binding = 1) uniform subpassInput depth;
    """
    write(project, {"a.vert": vertex, "a.frag": fragment, "a.comp": ""}).build()
    found = interfaces(project)
    assert found["vert"]["inputs"] == [
        {"location": 0, "name": "turn", "type": "mat2x3"},
        {"location": 2, "name": "pair", "type": "ivec2", "component": 2},
        {"location": 3, "name": "wide", "type": "dvec4", "array": [2]},
    ]
    assert [(each["name"], each["location"]) for each in found["vert"]["outputs"][0]["members"]] == [
        ("color", 1),
        ("s", 2),
        ("last", 8),
    ]
    assert (found["frag"]["inputs"], found["frag"]["outputs"][0]["blend_index"]) == ([], 1)
    assert found["frag"]["bindings"][0]["input_attachment_index"] == 2
    assert "inputs" not in found["comp"]
    body = """
        const vkgen_interface *layout = vkgen_find("g_a_vert")->layout;
        for (const vkgen_varying *v = layout->inputs; v < layout->inputs + layout->input_count; v++)
          printf("%s:%u.%u:%u:%u ", v->name, v->location, v->component, v->format, v->size);
        for (uint32_t i = 0; i < layout->output_count; i++) printf("%u ", layout->outputs[i].location);
        printf("%s %d", layout->outputs[4].name, vkgen_find("g_a_frag")->layout->bindings[0].input_attachment);
    """
    inputs = "turn[0]:0.0:106:12 turn[1]:1.0:106:12 pair:2.2:102:8 wide[0]:3.0:121:32 wide[1]:5.0:121:32"
    assert run_c(tmp_path, body, project.out) == f"{inputs} 1 2 3 5 6 8 Block.s[1].b 2"


def test_a_program_has_one_layout(project, tmp_path):
    shaders = {
        "a.vert": "layout(location = 0) out vec2 uv[2]; layout(binding = 0) uniform U { mat4 m; float t; } u;"
        "layout(push_constant) uniform P { vec2 shift; };",
        "a.tesc": "layout(location = 0) in vec2 uv[][2]; layout(location = 0) out vec2 at[];"
        "layout(location = 1) patch out float level;",
        "a.tese": "layout(location = 0) in vec2 at[]; layout(location = 1) patch in float level;"
        "layout(location = 0) out B { vec2 at; } b;",
        "a.geom": "layout(location = 0) in B { vec2 at; } b[]; layout(location = 5) out vec3 color;",
        "a.frag": "layout(location = 5) in vec3 tint; layout(binding = 0) uniform U { mat4 m; } u;"
        "layout(binding = 1) uniform sampler2D t[2]; layout(push_constant) uniform P { vec2 offset; uint id; };",
        "a.comp": "",
        "b.mesh": "layout(location = 0) perprimitiveEXT out vec3 color[];",
        "b.frag": "#extension GL_EXT_mesh_shader : require\nlayout(location = 0) perprimitiveEXT in vec3 color;",
    }
    write(project, shaders, "program: '{{ stem }}'\noptimize: none").build()
    interfaces(project)
    subprocess.run([sys.executable, SCRIPTS / "compare_reflection.py", project.out, spirv_cross()], check=True)
    first, second = project.manifest()["programs"].values()
    assert first["variants"] == [f"g_a_{stage}" for stage in ("vert", "tesc", "tese", "geom", "frag")]
    assert [(each["name"], each["stages"]) for each in first["bindings"]] == [("u", ["vert", "frag"]), ("t", ["frag"])]
    assert second["variants"] == ["g_b_mesh", "g_b_frag"]
    body = """
        const vkgen_program *a = vkgen_find_program("a");
        const vkgen_program_a_push push = {.shift = {1, 2}, .id = 3};
        assert(a == vkgen_program_at(0) && !vkgen_program_at(vkgen_program_count()) && !vkgen_find_program("c"));
        printf("%s %x %x %u %x %d", a->variants[4]->name, a->binding_stages[0], a->binding_stages[1], a->push_size,
               a->push_stages, (int)sizeof push);
    """
    assert run_c(tmp_path, body, project.out) == "g_a_frag 11 10 12 11 12"
    project.build("g_b_*", "--or", "g_a_vert", "--out", "small")
    assert list(project.manifest("small")["programs"]) == ["b"]


def test_programs_can_share_a_stage(project):
    files = {
        "templates/screen.vert": "#version 450\nvoid main() {}",
        "templates/blur.frag": "#version 450\nvoid main() {}",
        "variants/screen.yaml": "template: screen.vert",
        "variants/blur.yaml": "template: blur.frag\naxes: {n: [3, 5]}\nprogram: {name: 'blur{{ n }}', with: [screen]}",
    }
    project.write(files).build()
    programs = {name: program["variants"] for name, program in project.manifest()["programs"].items()}
    assert programs == {"blur3": ["screen", "blur_3"], "blur5": ["screen", "blur_5"]}
    project.edit("variants/blur.yaml", "[screen]", "[scren]")
    assert "variants/blur.yaml:3: error: there is no variant 'scren'; did you mean 'screen'?" in project.errors()


@pytest.mark.parametrize(
    ("shaders", "message"),
    [
        (
            {"a.vert": "layout(location = 0) out vec3 n;", "a.frag": "layout(location = 1) in vec3 n;"},
            "g_a_frag reads vec3 n at location 1, where g_a_vert writes nothing",
        ),
        (
            {"a.vert": "layout(location = 0) out mat2 m;", "a.frag": "layout(location = 1) flat in ivec2 id;"},
            "g_a_frag reads ivec2 id at location 1, where g_a_vert writes vec2 m[1]",
        ),
        (
            {
                "a.vert": "layout(binding = 0) uniform U { float u; };",
                "a.frag": "layout(binding = 0) uniform sampler s;",
            },
            "'s' (sampler) and 'u' (uniform_buffer) share set 0, binding 0, in g_a_vert and g_a_frag",
        ),
        (
            {
                "a.vert": "layout(binding = 0) uniform U { mat4 m; float t; };",
                "a.frag": "layout(binding = 0) uniform U { float t; };",
            },
            "disagree on set 0, binding 0: mat4 m at offset 0 in g_a_vert, float t at offset 0 in g_a_frag",
        ),
        (
            {
                "a.vert": "layout(push_constant) uniform P { vec2 a; };",
                "a.frag": "layout(push_constant) uniform P { layout(offset = 4) uint b; };",
            },
            "disagree on the push constants: vec2 a at offset 0 in g_a_vert, uint b at offset 4 in g_a_frag",
        ),
        ({"a.frag": ""}, "has a frag stage and no vert stage"),
        ({"a.vert": "", "a.tesc": ""}, "has a tesc stage and no tese stage"),
        ({"a.vert": "", "b.vert": ""}, "has more than one vert stage"),
        ({"a.vert": "", "a.mesh": ""}, "has stages that no one pipeline can hold"),
    ],
)
def test_stages_that_do_not_meet_are_refused(project, shaders, message):
    errors = write(project, shaders, "program: p").errors()
    assert "variants/g.yaml:3: error: " in errors
    assert message in errors
