import json

import pytest

from vkgen.errors import ProjectError
from vkgen.executorch.variant_file import expand


def variants(loops, entries="[{NAME: k}]"):
    text = (
        "t:\n  parameter_names_with_default_values: {A: 0, B: 0}\n"
        f"  generate_variant_forall: {loops}\n  shader_variants: {entries}\n"
    )
    ((_, _, defaults, listed),) = expand(text, "t.yaml")
    merged = [defaults | own | each for _, own, expansions in listed for each in expansions]
    return [(each["NAME"], each["A"], each["B"]) for each in merged]


def test_values_and_ranges_multiply_in_file_order():
    assert variants("{A: [{VALUE: x, SUFFIX: ''}, {VALUE: y}], B: [{RANGE: [1, 2], SUFFIX: n}, {RANGE: [5, 5]}]}") == [
        ("k_n_1", "x", 1),
        ("k_n_2", "x", 2),
        ("k_5", "x", 5),
        ("k_y_n_1", "y", 1),
        ("k_y_n_2", "y", 2),
        ("k_y_5", "y", 5),
    ]


def test_combinations():
    rows = "[{parameter_values: [x, 1]}, {parameter_values: ['', 2]}, {parameter_values: [z, 3], suffix: last}]"
    assert variants(f"{{combination1: {{parameter_names: [A, B], combos: {rows}}}}}") == [
        ("k_x_1", "x", 1),
        ("k_2", "", 2),
        ("k_last", "z", 3),
    ]


def test_an_entry_pins_a_parameter_or_brings_its_own_loops():
    entries = (
        "[{NAME: a, A: 9}, {NAME: b, generate_variant_forall: {B: [{VALUE: 7}]}}, "
        "{NAME: c, generate_variant_forall: ~}]"
    )
    assert variants("{A: [{VALUE: 1}]}", entries) == [("a", 9, 0), ("b_7", 0, 7), ("c", 0, 0)]


def test_scalars_follow_yaml_1_1():
    values = "{A: [{VALUE: on}, {VALUE: 'on'}, {VALUE: 010}, {VALUE: 1e-5}, {VALUE: 1.50}]}"
    assert [value for _, value, _ in variants(values)] == [True, "on", 8, "1e-5", 1.5]


@pytest.mark.parametrize(
    ("loops", "entries", "message"),
    [
        ("", "[{NAME: k, C: 1}]", "t.yaml:4: error: 'C' has no default value"),
        ("", "[{A: 1}]", "t.yaml:4: error: 'NAME' is missing here"),
        ("", "[{NAME: k, A: 1, A: 2}]", "t.yaml:4: error: duplicate key 'A'"),
        ("{A: [x]}", "[{NAME: k}]", "t.yaml:3: error: a value of A must be a mapping"),
        ("{A: [{SUFFIX: x}]}", "[{NAME: k}]", "t.yaml:3: error: a value of A needs VALUE or RANGE"),
        ("{A: [{RANGE: [1]}]}", "[{NAME: k}]", "t.yaml:3: error: RANGE must be [first, last]"),
        ("{A: [{VALUE: int}]}", "[{NAME: k}]", "t.yaml:3: error: write int32"),
        ("{A: [{VALUE: 0x_}]}", "[{NAME: k}]", "t.yaml:3: error: '0x_' is not a valid number"),
        ("{A: [{RANGE: [1, 9999]}], B: [{RANGE: [1, 9999]}]}", "[{NAME: k}]", "t.yaml:4: error: 'k' has more than"),
    ],
)
def test_faults_name_their_line(loops, entries, message):
    with pytest.raises(ProjectError) as raised:
        variants(loops, entries)
    assert str(raised.value).startswith(message)


def test_list_filters_by_parameter(tree):
    listed = json.loads(tree.run("list", "--executorch", "glsl", "--json", "DTYPE=half", "STORAGE=buffer").stdout)
    axes = {"NAME": "twice", "DTYPE": "half", "STORAGE": "buffer"}
    assert listed == [{"name": "twice_half", "family": "scale", "axes": axes}]


def test_show_gives_parameters_glsl_and_interface(tree):
    shown = " ".join(tree.run("show", "--executorch", "glsl", "thrice_half").stdout.split())
    for part in ("FACTOR 3", "value = 3 * base()", "result: storage_image", "OpImageWrite"):
        assert part in shown


def test_lint_points_into_the_template(tree):
    tree.edit(
        "glsl/scale.glsl", "void main", "#define T ${buffer_scalar_type(DTYPE)}\n#if T == float16_t\n#endif\nvoid main"
    )
    done = tree.run("lint", "--executorch", "glsl", status=None)
    assert "glsl/scale.glsl:10: " in done.stdout + done.stderr


def test_no_project_file_can_run_these_templates(tree):
    tree.write(
        {
            "templates/a.comp": "$open('ran', 'w')\n",
            "variants/a.yaml": "template: a.comp\nexecutorch: templates\n",
            "vkgen.yaml": "executorch: templates\n",
        }
    )
    errors = tree.errors()
    assert "vkgen.yaml:1: error: unknown key 'executorch'" in errors
    assert "variants/a.yaml:2: error: unknown key 'executorch'" in errors
    assert not (tree.root / "ran").exists()
