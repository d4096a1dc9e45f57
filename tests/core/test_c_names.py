"""A variant's C names follow from its family's declaration, and the C always compiles."""

import re
import shutil
import subprocess

import pytest
from c_programs import C99, CPP17, STRICT, run_c

from vkgen.compiler import toolchain

FAMILY = {
    "variants/k.yaml": """
        template: k.comp.j2
        grid: count
        axes:
          op: [add, mul]
          form:
            flat:
            tiled: {grid: [count, rows]}
    """,
    "templates/k.comp.j2": """
        #version 450
        layout(push_constant) uniform P {
          {{ "vec4 scale;" if op == "mul" and form == "tiled" or op == "div" else "" }}
          uint count; {{ "uint rows;" if form == "tiled" else "" }}
        };
        layout(constant_id = {{ 2 if form == "tiled" else 1 }}) const uint TILE = 4;
        layout(binding = 0) uniform Sizes { uint first; {{ "uint second;" if op == "mul" else "" }} } sizes;
        void main() {}
    """,
}
# Uses the variants with form=tiled, by each kind of name.
CALLER = """
    const vkgen_k_tiled_push add = {.count = 2, .rows = 3};
    const vkgen_k_mul_tiled_push mul = {.scale = {1}, .count = 4, .rows = 5};
    const vkgen_k_mul_sizes_block sizes = {.second = 6};
    uint32_t a[3], b[3], c[3];
    assert(vkgen_k_tiled_grid(&add, NULL, a) && vkgen_k_mul_tiled_grid(&mul, NULL, b));
    assert(vkgen_find("k_mul_tiled")->layout->grid(&mul, NULL, c));
    printf("%u %u %u %u %u %u %d", a[0], a[1], b[0], b[1], c[1], sizes.second, VKGEN_K_TILED_SPEC_TILE);
"""


def names(project):
    return set(re.findall(r"\bvkgen_k_\w+", project.read("out/c/vkgen.h"), re.IGNORECASE))


def grid_function(project, variant):
    manifest = project.manifest()
    (interface,) = (each["interface"] for each in manifest["variants"] if each["name"] == variant)
    return manifest["interfaces"][interface]["grid_function"]


def test_a_filter_renames_nothing(project, tmp_path):
    project.write(FAMILY).build()
    whole, function = names(project), grid_function(project, "k_add_tiled")
    assert run_c(tmp_path, CALLER, project.out) == "2 3 4 5 5 6 2"
    project.build("form=tiled", "--out", "small")
    shutil.rmtree(project.out)
    (project.root / "small").rename(project.out)
    kept = {name for name in whole if not re.search("_flat_", name, re.I)} | {"VKGEN_K_FORM_FLAT"}
    # These stood for k_add_flat's, which is gone, and the variants that are left differ in them.
    assert names(project) == kept - {"vkgen_k_push", "vkgen_k_grid", "vkgen_k_sizes_block"}
    assert grid_function(project, "k_add_tiled") == function == "vkgen_k_tiled_grid"
    assert run_c(tmp_path, CALLER, project.out) == "2 3 4 5 5 6 2"


def test_an_appended_value_breaks_no_caller(project, tmp_path):
    project.write(FAMILY).edit("variants/k.yaml", "[add, mul]", "[add]")
    project.edit("variants/k.yaml", "    tiled: {grid: [count, rows]}\n", "")
    caller = "const vkgen_k_push push = {7}; uint32_t groups[3]; vkgen_k_grid(&push, NULL, groups);"
    caller += 'printf("%u %d %d", groups[0], (int)sizeof push, VKGEN_K_SPEC_TILE);'
    project.build()
    before = names(project)
    assert run_c(tmp_path, caller, project.out) == "7 4 1"
    project.write(FAMILY).edit("variants/k.yaml", "[add, mul]", "[add, mul, div]")
    project.build()
    assert names(project) > before
    assert run_c(tmp_path, caller, project.out) == "7 4 1"


def test_a_variant_without_a_rule_has_no_grid_function(starter, tmp_path):
    starter.write({"templates/t.comp": "#version 450\nvoid main() {}", "variants/t.yaml": "template: t.comp"}).build()
    body = 'printf("%d %d", !vkgen_find("t")->layout->grid, !vkgen_find("scale_halve_f16")->layout->grid);'
    assert run_c(tmp_path, body, starter.out) == "1 0"


def test_one_familys_value_does_not_take_another_familys_name(project, tmp_path):
    project.write(FAMILY | {"variants/k_add.yaml": "template: k.comp.j2\nparams: {op: div, form: flat}"}).build()
    assert run_c(tmp_path, 'printf("%d", (int)sizeof(vkgen_k_add_push));', project.out) == "20"


def test_every_macro_that_the_headers_bring_can_name_a_member_or_an_axis(project):
    glsl = "#version 450\nlayout(push_constant) uniform P {{ uint {}; }};\nvoid main() {{}}"
    project.write(
        {"templates/t.comp": glsl.format("a"), "variants/t.yaml": "template: t.comp\naxes: {op: [x]}"}
    ).build()
    include = ["-isystem", toolchain.install("lavapipe") / "include", project.out / "c/vkgen_vulkan.h"]
    defined = subprocess.check_output(["g++", "-dM", "-E", "-x", "c++", *include], text=True)
    include = ["-include", "math.h", *include]  # as the planner does
    defined += subprocess.check_output(["gcc", "-dM", "-E", "-D_GNU_SOURCE", *include], text=True)
    macros = sorted(set(re.findall(r"^#define (\w+)\s", defined, re.M)) - {"bool", "true", "false"})
    # GLSL itself reserves names with two underscores, and a few of Vulkan's stand for them all.
    macros = [name for at, name in enumerate(macros) if "__" not in name and (at % 50 == 0 or name[:3] != "VK_")]
    assert {"SIZE_MAX", "VKGEN_H", "VKGEN_T_OP_COUNT", "linux"} <= set(macros)
    yaml = "template: t.comp\naxes: {op: [x], SIZE_MAX: [1], INT8_MIN: [1], vkgen_dtype: [f16], dtype: [f32]}"
    project.write({"templates/t.comp": glsl.format(", ".join(macros)), "variants/t.yaml": yaml}).build()
    for language in (C99, CPP17, ["-x", "c++"]):
        subprocess.run(["gcc", *language, *STRICT, "-fsyntax-only", *include, *project.out.glob("c/*.c")], check=True)


@pytest.mark.parametrize(
    ("yaml", "options", "message"),
    [
        ("axes: {layout: [x]}", [], "the C name vkgen_vulkan_layout is also needed by vkgen itself"),
        ("", ["--prefix", "string"], "the prefix 'string' would make a header that hides C's own <string.h>"),
    ],
)
def test_names_that_would_not_compile_are_refused(project, yaml, options, message):
    project.write(
        {"templates/t.comp": "#version 450\nvoid main() {}", "variants/vulkan.yaml": f"template: t.comp\n{yaml}"}
    )
    assert message in project.errors(*options)


def test_a_name_that_the_planner_needs_is_refused(project):
    files = {"templates/t.comp": "#version 450\nvoid main() {}", "vkgen.yaml": "library: [copy_offset]"}
    project.write(files | {"variants/status.yaml": "template: t.comp\naxes: {code: [x]}"})
    errors = project.errors("status*", "--out", "small")
    assert "variants/status.yaml:2: error: the C name vkgen_status_code is also needed by vkgen itself" in errors
