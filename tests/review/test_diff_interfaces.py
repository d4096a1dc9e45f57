"""`diff` knows what breaks a caller of the C, or a pipeline."""

import json

import pytest

FILES = {
    "variants/k.yaml": "template: k.comp\ngrid: count\naxes: {op: [add, mul]}",
    "variants/g.yaml": "template: '*.{vert,frag}'\nprogram: shade",
    "templates/k.comp": """
        #version 450
        layout(push_constant) uniform P { uint count; };
        layout(constant_id = 1) const uint TILE = 4;
        layout(binding = 0) buffer Data { uint used; float values[]; } data;
        void main() {}
    """,
    "templates/a.vert": """
        #version 450
        layout(location = 0) in vec2 corner;
        void main() {}
    """,
    "templates/a.frag": """
        #version 450
        layout(location = 0) out vec4 pixel;
        layout(input_attachment_index = 0, binding = 0) uniform subpassInput before;
        void main() {}
    """,
}


@pytest.fixture
def breaking(project, git):
    project.write(FILES).build()
    git.commit()

    def after(file, old, new, *sides):
        project.edit(file, old, new)
        review = json.loads(project.run("diff", "--format", "json", *sides).stdout)
        return {change["kind"]: change["details"] for change in review["breaking"]}

    return after


@pytest.mark.parametrize(
    ("file", "old", "new", "wanted"),
    [
        ("templates/a.vert", "in vec2", "in vec3", {"inputs changed": ["corner: type vec2 -> vec3"]}),
        ("templates/a.vert", "corner", "place", {}),
        ("templates/a.frag", "location = 0", "location = 1", {"outputs changed": ["pixel: location 0 -> 1"]}),
        ("templates/a.frag", "index = 0", "index = 1", {"bindings changed": ["before: input_attachment_index 0 -> 1"]}),
        (
            "templates/k.comp",
            "float values",
            "int values",
            {"bindings changed": ["in data, values: type float[] -> int[]"]},
        ),
        ("variants/g.yaml", "shade", "paint", {"programs changed": ["shade is gone"]}),
        ("variants/k.yaml", "[add, mul]", "{add: , mul: , div: {grid: [1, count]}}", {}),
    ],
)
def test_what_is_breaking(breaking, file, old, new, wanted):
    assert breaking(file, old, new) == wanted


def test_a_c_name_that_is_gone_is_reported(breaking, project):
    gone = breaking("variants/k.yaml", "mul]}", "mul]}\nname: 'k_{{ op }}_v1'")
    assert "C names removed" not in gone  # an axis value's names stay
    project.build("--out", "renamed")
    gone = breaking("variants/k.yaml", "_v1", "_v2", "renamed")["C names removed"]
    assert sorted(gone) == [f"vkgen_k_{op}_v1_{end}" for op in ("add", "mul") for end in ("data_block", "grid", "push")]


def test_a_family_that_takes_an_axis_values_c_names_is_breaking(breaking, project):
    project.write({"variants/k_add.yaml": "template: a.vert\nname: other"})
    assert "vkgen_k_add_push" in breaking("variants/k.yaml", "add", "add")["C names removed"]


SIGNED = {
    "variants/s.yaml": """
        template: s.comp
        grid: 1
        inputs: {x: {strides: any}, bias: {optional: true}}
        scalars: {eps: 0.5, gain: 1}
    """,
    "templates/s.comp": "layout(binding = 0) buffer B { float t_out[]; };\nvoid main() {}",
}


@pytest.mark.parametrize(
    ("old", "new", "kind", "wanted"),
    [
        ("0.5", "0.25", "signatures", "s: eps: default 0.5 -> 0.25"),
        (", gain: 1", "", "signatures", "s: gain is gone"),
        ("{optional: true}", "f32", "signatures", "s: bias: optional true -> false"),
        (", bias: {optional: true}", "", "signatures", "s: the inputs were [x, bias], and are [x]"),
        ("grid: 1", "grid: 1\nprototype: [bias, x, args, out]", "prototypes", "*bias, const vkgen_tensor *x"),
        ("gain: 1", "gain: 1, more: 0", None, None),
        ("optional: true", "optional: true, strides: any", None, None),
    ],
)
def test_a_signature_that_breaks_callers(project, git, old, new, kind, wanted):
    project.write(SIGNED).build()
    git.commit()
    project.edit("variants/s.yaml", old, new)
    done = project.run("diff", "--format", "json", "--fail-on", "breaking", status=1 if kind else 0)
    review = json.loads(done.stdout)
    if kind:
        assert wanted in {each["kind"]: each["details"] for each in review["breaking"]}[f"{kind} changed"][0]
    else:
        assert [each["kind"] for each in review["other"]] == ["signatures changed"]


def test_all_that_an_edited_formula_changes_is_shown_at_its_line(project, git):
    project.write({"variants/k.yaml": "inputs: [x]\nformula: x * 2\naxes: {storage: [buffer]}"}).build()
    git.commit()
    project.edit("variants/k.yaml", "x * 2", "x * (1 + x)")
    text = project.run("diff").stdout
    assert "variants/k.yaml:2" in text and "fused.comp.j2" not in text and "no effect" not in text
    assert "for a whole family, write family=k" in project.run("lint", "k", status=2).stderr
