"""What `diff` says of each kind of change."""

import json
import re
import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
TEMPLATE, FAMILY = "templates/scale.comp.j2", "variants/scale.yaml"


def review(project, *args):
    return json.loads(project.run("diff", "--format", "json", *args).stdout)


def test_no_change(committed):
    done = committed.run("diff", "--exit-code")
    assert done.stdout == "From HEAD to the working tree: no changes in 9 variants\n"


def test_changes_that_differ_by_a_substituted_value_are_one_hunk(committed):
    committed.edit(TEMPLATE, "({{ expr }});", "(({{ expr }}) + {{ dtype.compute }}(bias));")
    text = committed.run("diff", "--exit-code", status=1).stdout
    assert text.startswith("From HEAD to the working tree: 9 of 9 binaries changed\n")
    assert re.search(r"size [\d,]+ -> [\d,]+ bytes \(\+", text)
    assert text.split("\n\n")[-1].splitlines() == [
        "templates/scale.comp.j2:13",
        "  in all 9 variants of scale",
        "      if (i < count) {",
        "        const float x = float(t_in[i]);",
        "  -     t_out[i] = float(x * 2);",
        "  +     t_out[i] = float((x * 2) + float(bias));",
        "      }",
        "    }",
    ]
    committed.run("diff", "--fail-on", "breaking")


def test_reach_is_described_by_axis(committed):
    committed.edit(TEMPLATE, "(i < count)", "(i < count{{ ' - 1' if dtype.is_float else '' }})")
    (hunk,) = review(committed)["hunks"]
    assert hunk["reach"] == ["6 variants of scale: dtype=f32,f16, every op"]


def test_a_reach_that_is_no_product_of_values_is_not_passed_off_as_one(committed):
    condition = "(op == 'twice') != (dtype == 'f32')"
    committed.edit(TEMPLATE, "(i < count)", f"(i < count{{{{ ' - 1' if {condition} else '' }}}})")
    assert review(committed)["hunks"][0]["reach"] == ["4 variants of scale, such as scale_twice_f16"]


def test_a_reach_that_is_one_value_or_another(committed):
    committed.edit(TEMPLATE, "(i < count)", "(i < count{{ ' - 1' if op == 'twice' or dtype == 'i32' else '' }})")
    assert review(committed)["hunks"][0]["reach"] == ["5 variants of scale: op=twice or dtype=i32"]


def test_new_variants_do_not_blur_a_reach(committed):
    committed.edit(FAMILY, "  dtype:", "    same: {expr: x}\n  dtype:")
    committed.edit(TEMPLATE, "i < count", "i <= count")
    assert review(committed)["hunks"][0]["reach"] == ["all 9 variants of scale"]


def test_text_that_is_computed_between_two_edits_does_not_part_them(scale, git):
    scale.edit(TEMPLATE, "i < count", "i < count * {{ 100 // dtype.size }} + 1")
    git.commit()
    scale.edit(TEMPLATE, "< count * {{ 100 // dtype.size }} + 1", "<= count * {{ 100 // dtype.size }} - 1")
    assert len(review(scale)["hunks"][0]["forms"]) == 1


def test_different_changes_on_one_line_are_all_shown(committed):
    committed.edit(FAMILY, "x * 2", "x + x")
    committed.edit(FAMILY, "x / 2", "x / 3")
    shown = [(hunk["line"], *(form["added"] for form in hunk["forms"])) for hunk in review(committed)["hunks"]]
    assert shown == [(4, ["    t_out[i] = float(x + x);"]), (5, ["    t_out[i] = float(x / 3);"])]
    assert "in 3 variants of scale: op=halve, every dtype" in committed.run("diff").stdout


def test_an_axis_value_s_spelling_does_not_fold_where_it_was_not_substituted(committed):
    committed.edit(TEMPLATE, "(i < count)", "(i < {{ 'int' if op == 'twice' else 'float' }}(count))")
    (hunk,) = review(committed)["hunks"]
    assert [len(form["variants"]) for form in hunk["forms"]] == [6, 3]


def test_the_same_edit_in_two_places_is_two_hunks(committed):
    committed.edit(TEMPLATE, "  if (i", "  barrier();\n  if (i")
    committed.edit(TEMPLATE, "  const uint i", "  barrier();\n  const uint i")
    assert [hunk["line"] for hunk in review(committed)["hunks"]] == [10, 12]


def test_a_removed_line_is_placed_where_it_stood(committed):
    committed.edit(TEMPLATE, "// Scales each element.\n", "")
    (hunk,) = review(committed)["hunks"]
    assert (hunk["file"], hunk["line"], hunk["forms"][0]["removed"]) == (TEMPLATE, 8, ["// Scales each element."])


def test_a_comment_has_no_effect_on_the_binaries(committed):
    committed.edit(TEMPLATE, "each element", "each {{ dtype }} by {{ op }}")
    assert committed.run("diff").stdout.startswith("From HEAD to the working tree: no effect on the binaries\n")
    committed.edit(TEMPLATE, "i < count", "i <= count")
    assert [len(hunk["binaries_changed"]) for hunk in review(committed)["hunks"]] == [0, 9]


def test_an_included_file_lists_the_binaries_that_it_changed(committed):
    committed.edit("templates/lib/clamp.glsl", "6.0", "7.0")
    found = review(committed)
    (hunk,) = found["hunks"]
    assert (hunk["file"], hunk["line"], len(hunk["variants"])) == ("templates/lib/clamp.glsl", 2, 9)
    assert hunk["binaries_changed"] == ["scale_limit_f32", "scale_limit_f16", "scale_limit_i32"]
    assert len(found["no_effect_on_binaries"]) == 6
    assert "binaries changed in 3 variants of scale: op=limit, every dtype" in committed.run("diff").stdout


def test_a_change_of_indentation_has_no_hunk(committed):
    committed.edit("templates/lib/clamp.glsl", "  return", "    return")
    found = review(committed)
    assert (found["changed"], len(found["no_effect_on_binaries"]), found["hunks"]) == (True, 9, [])


def test_a_file_two_includes_deep(scale, git):
    scale.write({"templates/lib/six.glsl": "#define SIX 6.0\n"})
    scale.edit("templates/lib/clamp.glsl", "float limited", '#include "six.glsl"\nfloat limited')
    scale.edit("templates/lib/clamp.glsl", "6.0", "SIX")
    git.commit()
    scale.edit("templates/lib/six.glsl", "6.0", "6.5")
    (hunk,) = review(scale)["hunks"]
    assert (hunk["file"], hunk["line"], len(hunk["binaries_changed"])) == ("templates/lib/six.glsl", 1, 3)


SUBGROUP = '{% do require("GL_KHR_shader_subgroup_arithmetic") %}subgroupAdd(count)'


@pytest.mark.parametrize(
    ("file", "old", "new", "kind", "detail"),
    [
        (TEMPLATE, '"uint count", "float bias"', '"float bias", "uint count"', "push", "count: offset 0 -> 4"),
        (TEMPLATE, '"float bias"', '"int bias"', "push", "bias: type float -> int"),
        (TEMPLATE, '"float bias"', '"float bias", "uvec3 more"', "push", "more is new at offset 16"),
        (TEMPLATE, '"read", storage="buffer"', '"read", storage="buffer", binding=5', "bind", "t_in: binding 1 -> 5"),
        (TEMPLATE, '"write"', '"read_write"', "bindings", "t_out: access write -> read_write"),
        (
            TEMPLATE,
            "(workgroup)",
            "(workgroup, specializable=false)",
            "local",
            "64 x 1 x 1 (ids 0, 1, 2) -> 64 x 1 x 1",
        ),
        (FAMILY, "64", "32", "local size", "64 x 1 x 1 (ids 0, 1, 2) -> 32 x 1 x 1 (ids 0, 1, 2)"),
        (TEMPLATE, "< count", "< double(count)", "newly required", "shaderFloat64"),
        (TEMPLATE, "< count", f"< {SUBGROUP}", "newly required", "subgroup arithmetic"),
        (FAMILY, "params:", "target: vulkan1.2\nparams:", "target", "vulkan1.1 -> vulkan1.2"),
        (FAMILY, "    halve", "    same: {expr: x}\n    halve", "enums", "scale: op=halve was 1, and is 2"),
        (FAMILY, "[f32, f16,", "[f16, f32,", "enums", "scale: the default key's dtype was f32, and is f16"),
        (FAMILY, "limit:", "relu6:", "variants renamed", "scale_limit_f32 -> scale_relu6_f32"),
        (FAMILY, "params:", "  way: [old, new]\nparams:", "variants renamed", "scale_twice_f32 -> scale_twice_f32_old"),
    ],
)
def test_breaking_changes(committed, file, old, new, kind, detail):
    committed.edit(file, old, new)
    found = json.loads(committed.run("diff", "--format", "json", "--fail-on", "breaking", status=1).stdout)
    assert any(change["kind"].startswith(kind) and detail in change["details"] for change in found["breaking"]), found


def test_specialization_constants(scale, git):
    scale.edit(TEMPLATE, "void main", '{{ spec_constant("uint", "A", 1) }}\nvoid main')
    git.commit()
    scale.edit(TEMPLATE, '{{ spec_constant("uint", "A", 1) }}', '{{ spec_constant("uint", "A", 2, id=9) }}')
    found = review(scale)
    assert [found[key][0]["details"] for key in ("breaking", "other")] == [["A: id 3 -> 9"], ["A: default 1 -> 2"]]


def test_removed_variants_come_first_and_an_appended_value_breaks_nothing(committed):
    committed.edit(FAMILY, "  dtype:", "    same: {expr: x}\n  dtype:")
    assert "New variants\n  3 variants of scale: op=same" in committed.run("diff", "--fail-on", "breaking").stdout
    committed.edit(FAMILY, ", i32]", "]")
    sections = committed.run("diff").stdout.split("\n\n")
    assert sections[1].startswith("Breaking\n  variants removed\n    3 variants of scale: dtype=i32, every op\n")
    assert "\n  C names removed\n    vkgen_scale_i32_push\n" in sections[1]
    assert sections[2].startswith("New variants")


def test_one_line_of_the_library_s_binary_template(project, git):
    template = "templates/vkgen/shared/fusion/fused.comp.j2"  # a project's file comes before the library's
    shutil.copytree(REPOSITORY / "templates/shared/fusion", (project.root / template).parent)
    project.write({"variants/binary.yaml": (REPOSITORY / "variants/binary.yaml").read_bytes()})
    project.build("--optimize", "none")
    git.commit()
    number = project.read(template).split("\n").index("void apply(uint i) {") + 1
    project.edit(template, "void apply(uint i) {", "void apply(uint i) { VALUE(i, T_A) ^= 1u;")
    (hunk,) = review(project, "--optimize", "none")["hunks"]
    assert (hunk["line"], len(hunk["forms"])) == (number, 1)
    assert len(hunk["variants"]) == len(project.manifest()["variants"])
    assert len(project.run("diff", "--optimize", "none").stdout.splitlines()) < 60
