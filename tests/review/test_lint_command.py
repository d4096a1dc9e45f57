import json
from pathlib import Path

import pytest

from vkgen.spec.model import LINT_RULES

REPOSITORY = Path(__file__).parents[2]
EARLY_EXIT = """
    {{ push_constants("uint count") }}
    {{ local_size(64) }}
    #include "sync.glsl"
    {% import "guard.j2" as guard %}
    void main() {
      {% if dtype == "f16" %}
      {{ guard.leave() }}
      {% endif %}
      sync();
    }
"""
GUARD = """
    {% macro leave() %}
    // Threads past the end have nothing to do.
    if (gl_GlobalInvocationID.x >= count) return;
    {% endmacro %}
"""


@pytest.fixture
def early_exit(project):
    return project.write(
        {
            "templates/sum.comp.j2": EARLY_EXIT,
            "templates/guard.j2": GUARD,
            "templates/sync.glsl": "void sync() {\n  barrier();\n}\n",
            "variants/sum.yaml": "template: sum.comp.j2\naxes: {op: [a, b, c], dtype: [f32, f16]}\n",
        }
    )


def with_declarations(project, declarations, family=""):
    shader = f"// shared push_constant local_size_x\n#if 0\nshared int local_size_x;\n#endif\n{declarations}\n"
    files = {"templates/k.comp.j2": shader + "void main() {}", "variants/k.yaml": f"template: k.comp.j2\n{family}"}
    return project.write(files)


def test_the_library_is_clean(vkgen):
    assert "no findings" in vkgen("lint", cwd=REPOSITORY).stderr


def test_a_finding_stands_once_at_the_line_that_the_user_wrote(early_exit):
    expected = [
        "templates/guard.j2:3: error: some threads exit here, before a barrier; "
        "the condition depends on gl_GlobalInvocationID [barrier]",
        "  3 | if (gl_GlobalInvocationID.x >= count) return;",
        "  the barrier is at templates/sync.glsl:2",
        "  every thread of a workgroup must reach each barrier; guard the loads and stores instead",
        "  in 3 of 6 variants (dtype=f16), such as sum_a_f16",
    ]
    for _ in ("cold", "from the cache"):
        assert early_exit.run("lint", status=1).stderr.splitlines()[:-1] == expected
    assert not early_exit.out.exists()


def test_with_glslc_as_the_compiler(early_exit, compiler_prefix):
    output = early_exit.run("lint", "--compiler", compiler_prefix / "bin/glslc", status=1).stderr
    assert "templates/guard.j2:3: error: some threads exit" in output
    assert "the barrier is at templates/sync.glsl:2" in output


def test_a_stage_without_workgroups(project):
    shader = """
        layout(binding = 0) uniform U { vec4 weights; };
        layout(location = 0) flat in int lane;
        layout(location = 0) out vec4 colour;
        void main() { if (lane < 0) discard; colour = vec4(weights[lane]); }
    """
    project.write({"templates/k.frag": shader, "variants/k.yaml": "template: k.frag"})
    assert "k.frag:4: error: the uniform vector 'weights'" in project.run("lint", status=1).stderr


def test_an_edit_to_an_included_file_is_seen(early_exit):
    early_exit.run("lint", status=1)
    early_exit.edit("templates/sync.glsl", "barrier();", "")
    early_exit.run("lint")


def test_filters_choose_the_variants(early_exit):
    assert early_exit.run("lint", "dtype=f32").stderr.startswith("3 variants; no findings")
    assert "no variant matches" in early_exit.run("lint", "absent_*", status=2).stderr


@pytest.mark.parametrize(
    ("file", "old", "new", "status"),
    [
        ("templates/guard.j2", "return;", "return; // lint: ignore vector-index, barrier", 0),
        ("templates/guard.j2", "// Threads", "// lint: ignore barrier - threads", 0),
        ("templates/guard.j2", "// Threads past the end have nothing to do.", "{# lint: ignore barrier #}", 0),
        ("templates/sync.glsl", "barrier();", "barrier(); /* lint: ignore barrier */", 0),
        ("variants/sum.yaml", "axes:", "lint: {ignore: [barrier]}\naxes:", 0),
        ("templates/guard.j2", "return;", "return; // lint: ignore bindings", 1),
        ("templates/guard.j2", "// Threads", "int i; // lint: ignore barrier ", 1),
        ("variants/sum.yaml", "axes:", "lint: {ignore: bindings}\naxes:", 1),
    ],
)
def test_silencing(early_exit, file, old, new, status):
    early_exit.run("lint", status=1)
    early_exit.edit(file, old, new)
    assert ("[barrier]" in early_exit.run("lint", status=status).stderr) == bool(status)


def test_silencing_on_the_command_line(early_exit):
    early_exit.run("lint", "--ignore", "barrier")


def test_an_unknown_rule_is_refused(early_exit):
    early_exit.edit("variants/sum.yaml", "axes:", "lint: {ignore: [barier]}\naxes:")
    message = "variants/sum.yaml:2: error: unknown lint rule 'barier'; did you mean 'barrier'?"
    assert message in early_exit.run("lint", status=1).stderr


def test_the_schema_and_the_manual_know_every_rule():
    schema = json.loads((REPOSITORY / "vkgen/schemas/family.schema.json").read_text())
    assert schema["$defs"]["lint_rule"]["enum"] == list(LINT_RULES)
    assert all(f"| `{rule}` |" in (REPOSITORY / "docs/ci.md").read_text(encoding="utf-8") for rule in LINT_RULES)


def test_a_shader_that_does_not_compile_does_not_pass(early_exit):
    early_exit.edit("templates/guard.j2", ">= count", ">= cuont")
    output = early_exit.run("lint", status=1).stderr
    assert "templates/guard.j2:3: error: 'cuont': undeclared identifier" in output
    assert "those with errors were not checked" in output


BUFFERS = '{%% for i in range(%d) %%}{{ buffer("t" ~ i, "read", "uint") }}{%% endfor %%} //'


@pytest.mark.parametrize(
    ("at_the_limit", "over_it", "message"),
    [
        (
            '{{ push_constants("uint a[32]") }}',
            '{{ push_constants("uint a[33]") }}',
            "132 bytes of push constants; vulkan1.1 guarantees 128 (maxPushConstantsSize) [push-constants]",
        ),
        ("shared vec4 a[1024];", "shared vec4 a[1025];", "16,400 bytes of shared memory; vulkan1.1 guarantees 16,384"),
        ("{{ local_size(16, 8) }}", "{{ local_size(16, 16) }}", "256 threads in a workgroup; vulkan1.1 guarantees 128"),
        (BUFFERS % 4, BUFFERS % 5, "5 storage buffers; vulkan1.1 guarantees 4"),
        (
            "layout(binding = 0) uniform sampler2D a[16];",
            "layout(binding = 0) uniform sampler2D a[17];",
            "17 samplers; vulkan1.1 guarantees 16",
        ),
        (
            "layout(set = 3, binding = 0) buffer B { uint a; };",
            "layout(set = 4, binding = 0) buffer B { uint a; };",
            "5 descriptor sets; vulkan1.1 guarantees 4",
        ),
        (
            "layout(binding = 0) uniform U { vec4 a[1024]; } u;",
            "layout(binding = 0) uniform U { vec4 a[1025]; } u;",
            "16,400 bytes in a uniform buffer; vulkan1.1 guarantees 16,384",
        ),
    ],
)
def test_guaranteed_limits(project, at_the_limit, over_it, message):
    with_declarations(project, at_the_limit).run("lint")
    output = with_declarations(project, over_it).run("lint", status=1).stderr
    assert output.startswith(f"templates/k.comp.j2:5: error: {message}")
    assert "1 finding " in output


def test_vulkan_1_4_guarantees_more(project):
    with_declarations(project, "{{ local_size(256) }}", "target: vulkan1.4").run("lint")


def test_the_largest_excess_is_the_one_told(project):
    with_declarations(project, "shared uint a[{{ n }}];", "axes: {n: [16, 5000, 9000, 7000]}")
    output = project.run("lint", status=1).stderr
    assert "36,000 bytes of shared memory" in output
    assert "in 3 of 4 variants (n=9000,7000,5000), such as k_9000" in output


def test_a_device_s_limits(project):
    limits = {"maxComputeWorkGroupInvocations": 1024, "maxComputeWorkGroupSize": [1024, 256, 64]}
    properties = {"VkPhysicalDeviceProperties": {"deviceName": "Tiny GPU", "limits": limits}}
    project.write({"gpu.json": json.dumps({"capabilities": {"device": {"properties": properties}}})})
    with_declarations(project, "{{ local_size(1024) }}").run("lint", "--device", "gpu.json")
    project.run("lint", status=1)
    output = with_declarations(project, "{{ local_size(1, 512) }}").run("lint", "--device", "gpu.json", status=1).stderr
    assert "512 threads along a workgroup's y; Tiny GPU allows 256 (maxComputeWorkGroupSize[1])" in output


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{\n  oops", "gpu.json:2: error: invalid JSON"),
        ("[1]", "holds no limits of a Vulkan device"),
        ('{"maxPushConstantsSize": "big"}', "maxPushConstantsSize must be an integer"),
        ("[" * 100_000, "invalid JSON"),
    ],
    ids=range(4),
)
def test_a_bad_device_file(early_exit, content, message):
    assert message in early_exit.write({"gpu.json": content}).run("lint", "--device", "gpu.json", status=1).stderr


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ("desktop", "'desktop' allows 1,024"),
        ("[desktop, {maxComputeWorkGroupInvocations: 2000}]", "vkgen.yaml allows 2,000"),
        ("[desktop, gpu.json]", "gpu.json allows 1,536"),
    ],
)
def test_a_project_names_its_limits(project, limits, message):
    project.write({"vkgen.yaml": f"lint: {{limits: {limits}}}", "gpu.json": '{"maxComputeWorkGroupInvocations": 1536}'})
    with_declarations(project, "{{ local_size(1024) }}").run("lint")
    output = with_declarations(project, "{{ local_size(1024, 2) }}").run("lint", status=1).stderr
    assert f"2,048 threads in a workgroup; {message}" in output
    with_declarations(project, "{{ local_size(1024, 2) }}", "lint: {limits: {maxComputeWorkGroupInvocations: 2048}}")
    project.run("lint")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("limits: desctop", "'desctop' is neither a file nor a profile; did you mean 'desktop'?"),
        ("limits: {maxPushConstantSize: 1}", "lint knows no limit 'maxPushConstantSize'; did you mean"),
        ("limits: {maxPushConstantsSize: big}", "maxPushConstantsSize must be a whole number"),
        ("constants: {TILE: 1}", "no shader has the specialization constant 'TILE'"),
    ],
)
def test_faults_in_the_settings(project, settings, message):
    with_declarations(project, "").write({"vkgen.yaml": f"lint:\n  {settings}"})
    assert f"vkgen.yaml:2: error: {message}" in project.run("lint", status=1).stderr


TILED = "layout(constant_id = 0) const uint N = 64; layout(local_size_x_id = 0) in; shared float a[N * N];"


def test_sizes_at_the_constants_that_the_runtime_sets(project):
    with_declarations(project, TILED, "lint: {constants: {N: [16, 64]}}").run("lint")
    output = with_declarations(project, TILED, "lint: {constants: [{N: 65}, {0: 256}]}").run("lint", status=1).stderr
    assert "262,144 bytes of shared memory with 0=256; " in output
    assert "256 threads in a workgroup with 0=256; " in output


def test_two_defaults_for_one_id(project):
    output = with_declarations(project, TILED).run("lint", status=1).stderr
    assert "k.comp.j2:5: error: the specialization constant 0 has two defaults: 64 for N, and 1 for the local" in output
    with_declarations(project, TILED.replace("local_size_x_id", "local_size_x = 64, local_size_x_id")).run("lint")


def test_a_finding_points_at_the_declaration_and_not_at_a_namesake(project):
    header = """
        struct Block {
          float d;
        };
        float twice(float x) {
          float d = x;
          return d + d;
        }
        layout(std140, binding = 9) uniform U { float d; } u;
        shared float table[16];
    """
    buffers = "".join(f"layout(binding = {i}) buffer B{i} {{ float b{i}[]; }};\n" for i in range(4))
    shader = (
        f'#include "a.glsl"\n{buffers}layout(binding = 4) buffer D {{\n  float d[];\n}};\nshared float tile[4096];\n'
    )
    files = {"templates/k.comp": shader + "void main() {}", "templates/a.glsl": header}
    output = project.write(files | {"variants/k.yaml": "template: k.comp"}).run("lint", status=1).stderr
    assert "templates/k.comp:6: error: 5 storage buffers" in output
    assert "templates/k.comp:9: error: 16,448 bytes of shared memory" in output


def test_a_line_directive_moves_no_finding(early_exit):
    early_exit.edit("templates/sum.comp.j2", "void main", "#line 500\nvoid main")
    assert early_exit.run("lint", status=1).stderr.startswith("templates/guard.j2:3: error")


def test_an_executorch_tree(project):
    shader = """
        #version 450
        #define T ${buffer_scalar_type(DTYPE)}
        #include "types.glslh"
        void main() {}
    """
    variants = "k:\n  parameter_names_with_default_values: {DTYPE: float}\n  shader_variants: [{NAME: k}]\n"
    project.write({"et/k.glsl": shader, "et/k.yaml": variants, "et/types.glslh": "//\n#if T == half\n#endif\n"})
    assert "et/types.glslh:2: error: 'float' (from T)" in project.run("lint", "--executorch", "et", status=1).stderr


def test_findings_are_annotations_on_github(early_exit):
    environment = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": early_exit.root.parent}
    lines = early_exit.run("lint", env=environment, status=1).stderr.splitlines()
    (annotation,) = (line for line in lines if line.startswith("::"))
    assert annotation.startswith("::error file=project/templates/guard.j2,line=3::some threads exit here")
    assert "[barrier]%0Athe barrier is at" in annotation
