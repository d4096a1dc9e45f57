"""What templates print, and where their faults are said to be."""

import subprocess
import textwrap

import pytest

from vkgen.render.tidy import tidy

MAIN = "#version 450\nlayout(binding = 0) buffer Values { float x[]; };\n"


@pytest.mark.parametrize(
    ("template", "yaml", "printed"),
    [
        ("{{ n * 2 }} {{ n == '4' }} {{ n == 4 }}", "axes: {n: [4]}", ["8 true true"]),
        ("{{ flag }}{% if flag %}!{% endif %}", "axes: {flag: [true, False]}", ["true!", "false"]),
        (
            "{{ eps }} {{ eps * 2 }} {{ b }} {{ s }} {{ n + 1 }}",
            "params: {eps: 1e-5, b: true, s: on, n: 010}",
            ["1e-05 2e-05 true on 11"],
        ),
        ("{{ p }}", "params: {p: 1}\naxes: {a: {x: {p: 2}, y: }}", ["2", "1"]),
        (
            "{{ dtype }} {{ dtype == 'half' }} {{ dtype.vector }} {{ dtype.format }}",
            "axes: {dtype: half}",
            ["f16 true f16vec4 rgba16f"],
        ),
        ("{{ out_dtype.size }} {{ packing.axis }}", "axes: {out_dtype: [i8], packing: [height]}", ["1 y"]),
        ("{{ axes['tile-size'] + 1 }} {{ range }}", "axes: {tile-size: [3], range: [r]}", ["4 r"]),
        ("{% do items.append(a) %}{{ items | join }}", "params: {items: [0]}\naxes: {a: [1, 2]}", ["01", "02"]),
        ("{% for a, b in [(1, 2)] %}{{ a }}{{ b }}{{ loop.last }}{% endfor %}", "", ["12true"]),
        (
            "x",
            "defines: {A: '{{ n + 1 }}', 'F(x)': (x), E: , R: 1.10}\naxes: {n: [1]}",
            ["#define A 2\n#define F(x) (x)\n#define E\n#define R 1.10\n\nx"],
        ),
    ],
)
def test_variables(render, template, yaml, printed):
    assert render(template, yaml) == printed


def test_helpers_number_bindings_afresh_in_each_variant_even_in_an_imported_file(render):
    macros = {"templates/m.j2": "{% set first = next_binding() %}{% do require('GL_X') %}"}
    template = """
        {% import "m.j2" as m %}
        // {{ m.first }}
        {{ tensor("a", "read") }}
        {{ tensor("b", "write") }}
        {{ buffer("words", "read", "uint", binding="a") }}
        {{ spec_constant("bool", "FAST", true) }}
    """
    texture, buffer = render(template, "axes: {dtype: [u8], storage: [texture3d, buffer]}", macros)
    assert texture.splitlines() == [
        "#extension GL_X : require",
        "",
        "// 0",
        "layout(set = 0, binding = 1) uniform usampler3D a;",
        "layout(set = 0, binding = 2, rgba8ui) uniform writeonly uimage3D b;",
        "layout(set = 0, binding = 1, std430) readonly buffer words_block { uint words[]; };",
        "layout(constant_id = 3) const bool FAST = true;",
    ]
    assert buffer.splitlines()[:5] == [
        "#extension GL_X : require",
        "#extension GL_EXT_shader_8bit_storage : require",
        "",
        "// 0",
        "layout(set = 0, binding = 1, std430) readonly buffer a_block { uint8_t a[]; };",
    ]


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("a\n{{ dtyp }}", "2: 'dtyp' is undefined; did you mean 'dtype'?"),
        ("{{ dtype.scalr }}", "1: 'f64' has no 'scalr'; did you mean 'scalar'?"),
        ("{{ [dtyp] }}", "1: 'dtyp' is undefined; did you mean 'dtype'?"),
        ("a\n{% if %}", "2: Expected an expression, got 'end of statement block'"),
        ("{{ tensor }}", "1: cannot print a function that is not called"),
        (
            "{{ dtype.format }}",
            "1: this expression has no value (None); to call a function for its effect, use {% do %}",
        ),
        ("{{ tensor('t', 'read') }}", "1: a texture cannot hold f64; exclude this combination, or use a buffer"),
        ("{{ buffer('t', 'reed', 'int') }}", "1: unknown access 'reed'; did you mean 'read'?"),
        ("{% do fail('no f64') %}", "1: no f64"),
        ("a\n{% import 't.com.j2' as m %}", "2: cannot find 't.com.j2'; did you mean 't.comp.j2'?"),
        ('a\n\n\n#include "gone.glsl"', "4: cannot find 'gone.glsl'"),
        (
            "{% if fused %}{% endif %}",
            "1: 'off' is text, not a boolean: compare it (== \"off\"), or write false in the YAML",
        ),
    ],
)
def test_fault(render, faults, template, message):
    assert faults(render, template, "axes: {dtype: [f64], fused: [off]}") == [f"templates/t.comp.j2:{message}"]


def test_a_compiler_error_is_shown_once_at_the_template_line(project):
    template = MAIN + textwrap.dedent("""\
        {% for i in range(3) %}
        const int c{{ i }} = {{ i }};


        {% endfor %}
        void main() {
          {% if dtype == "bf16" %}
            acum = {{ n }};
          {% endif %}
        }
    """)
    project.write(
        {
            "templates/r.comp.j2": template,
            "variants/r.yaml": "template: r.comp.j2\naxes: {n: [1, 2], dtype: [f32, bf16]}",
        }
    )
    assert project.errors() == textwrap.dedent("""\
        templates/r.comp.j2:10: error: 'acum': undeclared identifier
          10 |     acum = {{ n }};
          in 2 of 4 variants (dtype=bf16), such as r_1_bf16
    """)


@pytest.mark.parametrize(
    ("files", "body", "place"),
    [
        (
            {"m.j2": "{% macro f() %}\nx[0] = 1;\nx[1] = oops;\n{% endmacro %}"},
            "{% import 'm.j2' as m %}{{ m.f() }}",
            "m.j2:3",
        ),
        (
            {"m.j2": "{# #}\n{% macro f(a) %}oops + {{ a }}{% endmacro %}"},
            "{% import 'm.j2' as m %}x[0] = {{ m.f(1) | trim }};",
            "m.j2:2",
        ),
        (
            {"m.j2": "{% macro f(a) %}1 + {{ a }}{% endmacro %}"},
            "{% import 'm.j2' as m %}x[0] = {{ m.f('oops') }};",
            "t.comp.j2:4",
        ),
        ({"m.j2": "{% macro f() %}\n\n{{ oops }}{% endmacro %}"}, "{% import 'm.j2' as m %}{{ m.f() }}", "m.j2:3"),
        ({"part.j2": "// a\noops;\n"}, "{% include 'part.j2' %}", "part.j2:2"),
        (
            {"lib/a.glsl": '#include "b.glsl"', "lib/b.glsl": "// b\n// c\noops;"},
            '#include "lib/a.glsl"',
            "lib/b.glsl:3",
        ),
        ({}, "}\n{{ push_constants('uint a', 'uint b = oops', 'uint c') }}\nvoid f() {", "t.comp.j2:5"),
    ],
)
def test_errors_point_through_macros_and_includes(project, files, body, place):
    project.write({f"templates/{name}": text for name, text in files.items()})
    project.write(
        {"templates/t.comp.j2": f"{MAIN}void main() {{\n{body}\n}}\n", "variants/t.yaml": "template: t.comp.j2"}
    )
    errors = project.errors()
    assert errors.startswith(f"templates/{place}: error:")
    assert errors.count("error:") == 1


def test_an_error_in_a_parameter_names_it(starter):
    starter.edit("variants/scale.yaml", "x * 0.5", "y * 0.5")
    assert "'y' comes from 'expr' in variants/scale.yaml" in starter.errors()


def test_includes_are_found_in_order_written_once_and_compile_with_glslc(project, compiler_prefix, tmp_path):
    (tmp_path / "extra").mkdir()
    (tmp_path / "extra/e.glsl").write_text("const int E = 8;")
    project.write(
        {
            "vkgen.yaml": "include_paths: shared",
            "variants/t.yaml": "template: sub/t.comp\naxes: {n: [1, 2]}",
            "templates/sub/t.comp": MAIN
            + '#include "a.glsl"\n// #include "no.glsl"\n#if 0\n#include "no.glsl"\n#endif\n#include <e.glsl>\n'
            + "void main() { x[0] = A + B + C + E; }",
            "templates/sub/a.glsl": '#ifndef HAS_A\n#define HAS_A\n#include "b.glsl"\nconst int A = 1;\n#endif',
            "templates/a.glsl": "not this one",
            "templates/b.glsl": '#include "c.glsl"\n#include "sub/a.glsl"\nconst int B = 2;  // a cycle, guarded',
            "shared/b.glsl": "nor this one",
            "shared/c.glsl": "const int C = 4;",
        }
    ).build("-I", tmp_path / "extra")
    assert sorted(project.snapshot("out/glsl/include")) == ["b.glsl", "c.glsl", "e.glsl", "sub/a.glsl"]
    command = [
        compiler_prefix / "bin/glslc",
        "-O",
        "--target-env=vulkan1.1",
        "-I",
        "out/glsl/include",
        "out/glsl/t/t_1.comp",
        "-o",
        "-",
    ]
    assert subprocess.check_output(command, cwd=project.root) == project.snapshot()["spirv/t_1.spv"]


def test_plain_glsl_is_taken_as_it_is(project):
    text = "// Licence\n#version 450\nvoid main() {{\n\n\n\t\t}}  // {{ not_jinja }} {% nor this %}\n"
    project.write({"templates/p.comp": text, "variants/p.yaml": "template: p.comp"}).build()
    assert project.read("out/glsl/p/p.comp") == f"// Generated by vkgen from templates/p.comp. Do not edit.\n\n{text}"


def test_tidy():
    wanted = textwrap.dedent("""\
        /* a { comment
         * goes on */
        const int table[] = {
          1, 2,
          3,
        };

        #define TWICE(x) \\
              x; x
        void f(int a,
               int b) {
          // note }
          if (a > 0)
            b = 1;
          else
            b = 2;
          switch (a) {
            case 0:
              b++;
              break;
            default: {
              b--;
            }
          }
        #if A
          if (a) {
        #else
          if (b) {
        #endif
            [[unroll]]
            for (;;) {}
          } else {
            b = a +
                1;
          }
        }""").split("\n")
    ragged = [line if line.endswith("x; x") else "      " + line for line in wanted]
    ragged[6:6] = ["", "  "]
    ragged[-1:-1] = [""]
    assert [text for _, text in tidy(ragged)] == wanted
    flat = [line.strip() for line in wanted[11:24]]
    assert [text for _, text in tidy(["{", *flat])][1:] == wanted[11:24]
