"""Macros, templates and stages that differ by variant, globs, switches, and parameters that nothing reads."""

import re

import pytest

from vkgen.caching.store import Cache
from vkgen.errors import Report
from vkgen.render.native import NativeFrontEnd
from vkgen.spec.parameters import check_parameters

EMPTY = "#version 450\nvoid main() {}"
STORE = "#version 450\nlayout(binding = 0) buffer B { float y; };\nvoid main() { y = VALUE; }"


@pytest.fixture
def macros(project, load):
    """Each variant's #define lines."""

    def macros(yaml, files=None):
        loaded = load(f"template: t.comp\n{yaml}", {"templates/t.comp": EMPTY, **(files or {})})
        sources = NativeFrontEnd(loaded, Cache(project.cache)).render(loaded.families[0])
        return [re.findall(r"#define (.*)", source.text) for source in sources]

    return macros


@pytest.fixture
def unread(load):
    def unread(yaml, template, files=None):
        report = Report()
        check_parameters(
            load(f"template: t.comp.j2\n{yaml}", {"templates/t.comp.j2": template, **(files or {})}), report
        )
        return [str(each) for each in report.diagnostics]

    return unread


def test_defines_template_and_stage_on_an_axis_value_apply(project):
    family = """
        template: a.comp
        defines: {VALUE: 1.0}
        axes:
          mode:
            slow: {}
            fast: {defines: {VALUE: 2.0}}
            other: {template: b.comp}
            vertex: {template: c.glsl, stage: vertex}
    """
    templates = {"a.comp": STORE, "b.comp": STORE.replace("VALUE", "VALUE + 2.0"), "c.glsl": EMPTY}
    project.write({"variants/k.yaml": family} | {f"templates/{name}": text for name, text in templates.items()}).build()
    stored = [project.run("show", f"k_{mode}", "--spirv").stdout for mode in ("slow", "fast", "other")]
    assert [re.findall(r"OpConstant %float (\d)", text) for text in stored] == [["1"], ["2"], ["3"]]
    last = project.manifest()["variants"][-1]
    assert (last["stage"], last["glsl"]) == ("vert", "glsl/k/k_vertex.vert")
    assert re.findall(r'(0x\w+), "main"', project.read("out/c/vkgen_k_variants.c")) == ["0x20"] * 3 + ["0x1"]
    project.edit("variants/k.yaml", "2.0", "7.0")
    project.build()
    assert "#define VALUE 7.0" in project.read("out/glsl/k/k_fast.comp")


def test_the_same_words_stay_parameters_where_the_template_reads_them(render):
    template = "// {{ stage }} {{ defines.N }} {{ when }}\n{% include template %}"
    values = "{x: {stage: load, defines: {N: 3}, when: 0, template: x.j2}, y: {stage: mesh, defines: {N: 4}, when: 1, "
    files = {"templates/x.j2": "// x", "templates/y.j2": "// y"}
    assert render(template, f"axes: {{v: {values}template: y.j2}}}}}}", files) == [
        "// load 3 0\n// x",
        "// mesh 4 1\n// y",
    ]


def test_macros_override_from_the_project_to_the_include_entry(macros):
    yaml = (
        "defines: {B: family, C: family, D: family}\n"
        "axes: {v: {x: {defines: {C: x, D: x}}, y: {defines: {A: null, B: ~}}}, w: 1}\n"
        "include: {v: x, w: 2, defines: {D: entry}}"
    )
    assert macros(yaml, {"vkgen.yaml": "defines: {A: project, B: project}"}) == [
        ["A project", "B family", "C x", "D x"],
        ["C family", "D family"],
        ["A project", "B family", "C x", "D entry"],
    ]


def test_an_include_entry_gives_settings_to_a_variant_that_exists(macros, faults):
    assert macros("axes: {v: [x, y, z]}\ninclude: {v: y, defines: {N: 1}}") == [[], ["N 1"], []]
    twice = "axes: {v: x}\ninclude:\n- {v: x, defines: {N: 1}}\n- {v: x, defines: {N: 2}}"
    assert faults(macros, twice) == ["variants/f.yaml:5: the variant f_x exists already; remove this entry"]


def test_computed_names_and_undefined_macros(macros):
    yaml = """axes: {dtype: [half, q4_0]}
defines:
  "DATA_{{ dtype | upper }}": 1
  "{{ 'PLAIN' if dtype == 'f16' }}":
  SIZE: "{{ dtype.size if dtype in dtypes else none }}"
  TEXT: "null"
"""
    assert macros(yaml) == [["DATA_F16 1", "PLAIN", "SIZE 2", "TEXT null"], ["DATA_Q4_0 1", "TEXT null"]]


def test_faults_in_macros(macros, faults):
    assert faults(macros, "axes:\n  a: {x: {defines: {N: 1}}}\n  b: {y: {defines: {N: 2}}}") == [
        "variants/f.yaml:4: the axes 'a' and 'b' give N different values; set it on one of them"
    ]
    assert faults(macros, "axes: {a: x-y}\ndefines: {'A_{{ a }}': 1}") == [
        "variants/f.yaml:3: 'A_x-y' is not a name for a macro"
    ]


def test_the_command_line_defines_macros_and_a_prelude_comes_first(project):
    files = {"vkgen.yaml": "prelude: src/pre.glsl\ndefines: {N: 1}", "src/pre.glsl": "#define VALUE (N + 1)"}
    project.write(files | {"src/k.comp": STORE, "variants/k.yaml": "template: src/k.comp"})
    assert "OpConstant %float 2" in project.run("show", "k", "--spirv").stdout
    assert "OpConstant %float 5" in project.run("show", "k", "--spirv", "-DN=4").stdout
    project.build("-D", "TEXT={{ x }}", "-DFLAG")
    assert "#define N 1\n#define TEXT {{ x }}\n#define FLAG\n" in project.read("out/glsl/k/k.comp")
    project.build()
    assert "FLAG" not in project.read("out/glsl/k/k.comp")
    assert "'nope' comes from 'N' in -D N" in project.errors("-DN=nope")
    assert "'1X' is not a name for a macro" in project.build("-D1X", status=2).stderr


@pytest.mark.parametrize("dtype", ["q4_0", "q8", "iq2_xxs", "mxfp4", "fp8", "int4", "u64", "vec4", "e4m3", "tf32"])
def test_a_dtype_of_the_projects_own(load, dtype):
    assert list(load(f"template: t.comp\naxes: {{dtype: [float, {dtype}]}}").families[0].axes["dtype"].values) == [
        "f32",
        dtype,
    ]


@pytest.mark.parametrize("dtype", ["fp61", "f61", "f3", "bf61", "pf16", "flaot", "flaot32", "hlaf", "unit8", "halff"])
def test_a_misspelt_dtype(load, faults, dtype):
    assert f"unknown dtype '{dtype}'" in faults(load, f"template: t.comp\naxes: {{dtype: [q4_0, {dtype}]}}")[0]


def test_a_glob_gives_a_variant_for_each_file_and_follows_the_folder(project):
    files = {f"shaders/{name}": EMPTY for name in ("sky/a.vert", "sky/a.frag", "b.frag", "lib.glsl", ".b.frag")}
    project.write(files | {"variants/s.yaml": 'template: "**/*"'})

    def built():
        project.build()
        return [(variant["name"], variant["stage"]) for variant in project.manifest()["variants"]]

    first = [("s_shaders_b_frag", "frag"), ("s_shaders_sky_a_frag", "frag"), ("s_shaders_sky_a_vert", "vert")]
    assert built() == built() == first
    project.write({"shaders/z/c.comp": EMPTY})
    assert built() == [*first, ("s_shaders_z_c_comp", "comp")]


def test_globs_with_alternatives_names_and_other_axes(load, faults):
    files = {f"templates/g/{name}": "" for name in ("x/a.vert", "x/a.frag", "b.comp", "c.comp")}

    def variants(yaml):
        return {variant.name: variant.template.text for variant in load(yaml, files).variants()}

    assert variants('template: "g/**/*.{vert,frag}"\naxes: {n: [1, 2]}\nexclude: {file: x_a_frag, n: 2}') == {
        "f_x_a_frag_1": "g/x/a.frag",
        "f_x_a_vert_1": "g/x/a.vert",
        "f_x_a_vert_2": "g/x/a.vert",
    }
    assert list(variants('template: ["g/*.comp", "g/*/*.vert"]\nname: "{{ folder }}{{ stem }}"')) == ["b", "c", "xa"]
    assert variants('axes: {v: {all: {template: "g/*.comp"}, one: {template: g/x/a.vert}}}') == {
        "f_b_comp_all": "g/b.comp",
        "f_one": "g/x/a.vert",
        "f_c_comp_all": "g/c.comp",
    }
    assert variants('template: "g/{{ v }}.comp"\naxes: {v: [b, c]}') == {"f_b": "g/b.comp", "f_c": "g/c.comp"}
    assert faults(variants, 'template: "*.geom"') == ["variants/f.yaml:1: no shader matches '*.geom'"]


def test_several_families_in_one_file_share_its_other_keys(load):
    project = load("""
        axes: {dtype: [f32, f16]}
        optimize: none
        families:
          a: {template: a.comp}
          b: {template: b.comp, axes: {dtype: f16}, optimize: size}
    """)
    assert [(each.name, each.optimize) for each in project.variants()] == [
        ("a_f32", "none"),
        ("a_f16", "none"),
        ("b_f16", "size"),
    ]


def test_a_switch_decides_which_variants_exist_and_list_says_so(project):
    project.write(
        {
            "templates/t.comp": EMPTY,
            "variants/a.yaml": 'template: t.comp\naxes:\n  v: {x: , y: {when: enabled("WIDE")}}',
            "variants/b.yaml": 'template: t.comp\nwhen: enabled("WIDE")',
        }
    ).build()
    assert [variant["name"] for variant in project.manifest()["variants"]] == ["a_x"]
    listed = project.run("list", "-DWIDE=OFF").stdout
    assert 'enabled("WIDE"); false here: enabled("WIDE") (variants/a.yaml:3)' in listed
    assert project.run("list", "--names", "-DWIDE").stdout.split() == ["a_x", "a_y", "b"]


def test_what_counts_as_reading_a_parameter(unread):
    yaml = "params: {a: 1, b: 1, c: 1, d: 1, e: 1, dtype: f16, x-note: 1, spare: 1}\nwhen: c\ndefines: {D: '{{ d }}'}"
    template = '{% import "m.j2" as m with context %}{{ "}}" ~ a }}{# {{ spare }} #} spare {{ f(spare=e.spare) }}'
    assert unread(yaml, template, {"templates/m.j2": "{% if b %}{% endif %}"}) == [
        "variants/f.yaml:2: warning: nothing reads the parameter 'spare'"
    ]
    assert unread("params: {spare: 1}", "{% include 'a' ~ '.j2' %}") == []


def test_a_slip_is_an_error_and_a_spare_parameter_a_warning(unread):
    assert unread("axes:\n  v:\n    x: {tile_x: 1, tile_y: 2}\n    y: {tile_x: 1, defins: {A: 1}}", "{{ tile_x }}") == [
        "variants/f.yaml:4: warning: nothing reads the parameter 'tile_y'",
        "variants/f.yaml:5: error: nothing reads the parameter 'defins'; did you mean 'defines'?",
    ]


def test_a_slip_is_one_for_a_variable_that_has_a_default(unread):
    template = "{% set scaled = 1 %}{{ scaled }}{{ bias | default(0) }}"
    assert unread("params: {scale: 1, bais: 1}", template) == [
        "variants/f.yaml:2: warning: nothing reads the parameter 'scale'",
        "variants/f.yaml:2: error: nothing reads the parameter 'bais'; did you mean 'bias'?",
    ]
    base = {"variants/g.yaml": "template: t.comp.j2\nparams: {finish: a}"}
    assert unread("extends: g\nparams: {finsh: b}", "{{ finish }}", base) == [
        "variants/f.yaml:3: error: nothing reads the parameter 'finsh'; did you mean 'finish'?"
    ]


def test_a_parameter_that_only_a_formula_or_a_check_file_reads(unread):
    yaml = "axes: {v: {x: {formula: a * slope, check: c.py, slope: 2, ulps: 3}}}"
    assert unread(yaml, "", {"templates/c.py": "bound = params['ulps']"}) == []


def test_a_misspelt_parameter_stops_the_build(project):
    mean = "average: {start: 0, combine: a + b, finsh: a / count}"
    project.write({"variants/reduce.yaml": f"extends: vkgen/reduce\naxes:\n  op:\n    {mean}"})
    errors = project.errors("reduce_average_f32_f32_buffer_single_shared", "--out", "some")
    assert "variants/reduce.yaml:4: error: nothing reads the parameter 'finsh'; did you mean 'finish'?" in errors


def test_a_variant_can_depend_on_an_extension_of_the_compiler(project, compiler_prefix):
    values = {"have": "GL_KHR_cooperative_matrix", "mesh": "GL_EXT_mesh_shader", "lack": "GL_VENDOR_future"}
    listed = "".join(f'\n    {value}: {{when: has_extension("{name}")}}' for value, name in values.items())
    project.write({"templates/t.comp": EMPTY, "variants/a.yaml": f"template: t.comp\naxes:\n  v:{listed}"})
    assert project.run("list", "--names").stdout.split() == ["a_have", "a_mesh"]
    assert 'false here: has_extension("GL_VENDOR_future")' in project.run("list").stdout
    older = project.root / "glslc"
    older.write_text(
        "#!/bin/sh\n"
        'for word; do [ -f "$word" ] && sed -i s/GL_KHR_cooperative_matrix/GL_KHR_unknown/ "$word"; done\n'
        f'exec {compiler_prefix}/bin/glslc "$@"\n'
    )
    older.chmod(0o700)
    project.build("--compiler", "./glslc")
    assert [variant["name"] for variant in project.manifest()["variants"]] == ["a_mesh"]
