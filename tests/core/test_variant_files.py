"""What a variant file means, and what is said when it is wrong."""

import pytest

T = "template: t.comp.j2\n"


def names(project):
    return [variant.name for variant in project.variants()]


def test_axes_exclude_and_include(load):
    project = load("""
        template: t.comp.j2
        axes:
          op: {double: {expr: a}, halve: {expr: b}}
          dtype: [f32, f16]
          packing: [width, height]
        exclude:
          - {op: halve, dtype: f16, packing: [width, height]}
          - {dtype: f32, packing: height}
        include:
          - {op: double, dtype: i32, packing: width}
          - {op: halve, dtype: f16, packing: height}
          - {op: {negate: {expr: c}}, dtype: f32, packing: width}
    """)
    assert names(project) == [
        "f_double_f32_width",
        "f_double_f16_width",
        "f_double_f16_height",
        "f_halve_f32_width",
        "f_double_i32_width",
        "f_halve_f16_height",
        "f_negate_f32_width",
    ]
    assert project.families[0].params_of({"op": "negate"}) == {"expr": "c"}


def test_when_and_name(load):
    text = T + 'axes: {tile: [2, 4, 8], dtype: [f32, i8]}\nwhen: tile * dtype.size <= 8\nname: "t{{ tile }}{{ dtype }}"'
    assert names(load(text)) == ["t2f32", "t2i8", "t4i8", "t8i8"]


def test_without_drops_axes_and_a_dropped_axis_drops_none(load):
    project = load("""
        template: t.comp.j2
        axes:
          lanes: [1, 4]
          packing: {width: {without: lanes}, height: }
          storage: {texture3d: , buffer: {without: [packing]}}
    """)
    assert sorted(names(project)) == [
        "f_1_buffer",
        "f_1_height_texture3d",
        "f_4_buffer",
        "f_4_height_texture3d",
        "f_width_texture3d",
    ]


def test_a_setting_comes_from_the_value_the_family_the_command_line_then_the_project(project):
    project.write(
        {
            "vkgen.yaml": "target: vulkan1.0\noptimize: size",
            "templates/t.comp": "#version 450\nvoid main() {}",
            "variants/a.yaml": "template: t.comp\ntarget: vulkan1.2\naxes: {v: {x: {target: vulkan1.3}, y: }}",
            "variants/b.yaml": "template: t.comp",
        }
    )

    def settings(*args):
        project.build(*args)
        return [(variant["target"][-1], variant["optimize"]) for variant in project.manifest()["variants"]]

    assert settings() == [("3", "size"), ("2", "size"), ("0", "size")]
    assert settings("--target", "vulkan1.1", "--optimize", "none") == [("3", "none"), ("2", "none"), ("1", "none")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (T + "axis: {a: [1]}", "2: unknown key 'axis'; did you mean 'axes'?"),
        (T + "axes: {a: [1]}\naxes: {b: [1]}", "3: duplicate key 'axes', first given on line 2; remove or rename one"),
        (
            "axes: {a: [1]}",
            "1: 'template' is missing; a family needs at least 'template: NAME.comp.j2', or a 'formula'",
        ),
        (
            "template: t.glsl",
            "1: cannot tell the shader stage of 't.glsl'; add 'stage: comp', or name the file NAME.comp",
        ),
        (T + "axes:\n  dtype: [f33]", "3: unknown dtype 'f33'; did you mean 'f32'?"),
        (T + "axes:\n  dtype: [f16,\n    half]", "4: dtype already has the value 'f16', on line 3"),
        (T + "axes:\n  op: []", "3: the axis 'op' has no values"),
        (T + "axes: [a, b]", "2: axes must be a mapping (key: value), not a list"),
        (T + "axes: {op: [add]}\nexclude:\n- {opp: add}", "4: unknown axis 'opp'; did you mean 'op'?"),
        (T + "axes: {op: [add]}\nexclude:\n- {op: ad}", "4: the axis 'op' has no value 'ad'; did you mean 'add'?"),
        (T + "axes: {op: [add]}\nexclude:\n- {op: add}", "4: the family's rules leave no variant"),
        (T + "axes: {a: [1], b: [2]}\ninclude:\n- {a: 3}", "4: this include entry needs a value for b"),
        (T + "axes: {a: [1]}\ninclude:\n- {a: 1}", "4: the variant f_1 exists already; remove this entry"),
        (T + "axes: {a: [1]}\ninclude:\n- {a: [2, 3]}", "4: an include entry is one variant, so a takes one value"),
        (
            T + "axes:\n  a: {x: {p: 1}}\n  b: {y: {p: 2}}",
            "4: the axes 'a' and 'b' both set the parameter 'p'; rename one",
        ),
        (T + "axes: {a: [1]}\nparams: {a: 2}", "3: the parameter 'a' has the name of an axis; rename it"),
        (
            T + "axes:\n  a: {x: {without: b}}\n  b: {y: {without: a}}",
            "3: axes drop each other in a circle: a -> b -> a",
        ),
        (T + "axes:\n  a: {x: {optimise: none}}", "3: unknown key 'optimise'; did you mean 'optimize'?"),
        (
            T + "axes:\n  a: {x: {optimize: none}}\n  b: {y: {optimize: size}}",
            "4: b=y sets 'optimize', and so does another axis's value",
        ),
        (T + "axes: {op: [add]}\nwhen: opp == 1", "3: in 'when': 'opp' is undefined; did you mean 'op'?"),
        (T + "target: vulkan2", "2: unknown target 'vulkan2'; did you mean 'vulkan1.2'?"),
        (
            T + "grid: [a +]",
            "2: in the grid expression 'a +': invalid syntax",
        ),
        (T + "grid: [1, 1, 1, 1]", "2: grid takes one to three expressions, not 4"),
        (T + "defines: {1X: 2}", "2: '1X' is not a name for a macro"),
        (T + "defines:\n  X: {{ x }}", "3: a key must be plain text"),
        (T + "axes:\n\top: [a]", "3: YAML does not allow a tab as indentation; use spaces"),
        (T + "---\naxes: {a: [1]}", "3: a second YAML document starts here; a file holds one"),
        (T + "name: nul", "2: the variant name 'nul' cannot be a file's name on Windows; choose another"),
    ],
)
def test_fault(load, faults, text, message):
    assert faults(load, text) == [f"variants/f.yaml:{message}"]


def test_names_that_are_one_in_c_are_refused_with_each_source(project):
    project.write(
        {f"variants/{file}.yaml": f"{T}name: {name}" for file, name in [("x", "a-b"), ("y", "a_b"), ("z", "A_b")]}
    )
    lines = [line for line in project.run("list", status=1).stderr.splitlines() if "error" in line]
    assert [line.partition(" of ")[0] for line in lines] == [
        "variants/y.yaml:2: error: the variant 'a_b' collides with 'a-b'",
        "variants/z.yaml:2: error: the variant 'A_b' collides with 'a-b'",
    ]
    assert all("variants/x.yaml:2" in line for line in lines)


def test_one_run_reports_the_faults_of_every_stage(project):
    errors = project.write(
        {
            "vkgen.yaml": "prefx: a",
            "variants/a.yaml": T + "axs: {}\noptimize: fast",
            "variants/b.yaml": "template: b.comp.j2",
            "variants/c.yaml": "template: c.comp",
            "variants/d.yaml": "template: d.comp\ngrid: cont",
            "templates/b.comp.j2": b"\n\n\nx\n{{ nothing }}",
            "templates/c.comp": "#version 450\nvoid main() { x; }",
            "templates/d.comp": "#version 450\nlayout(push_constant) uniform P { uint count; };\nvoid main() {}",
        }
    ).errors()
    assert [line.partition(": error")[0] for line in errors.splitlines() if ": error" in line] == [
        "templates/b.comp.j2:5",
        "templates/c.comp:2",
        "variants/a.yaml:2",
        "variants/a.yaml:3",
        "variants/d.yaml:2",
        "vkgen.yaml:1",
    ]
    assert "'cont' in the grid is no push constant; did you mean 'count'?" in errors
