import pytest

from vkgen.errors import ProjectError
from vkgen.executorch.helpers import variables
from vkgen.executorch.template import Template


def render(text, **params):
    return Template(text, "t.glsl").render(variables(params))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        ('a "b" $5', 'a "b" $5\n'),
        ("${N} and ${N + 1}\n", "2 and 3\n"),
        ("$M = N * 2\n${M}\n", "4\n"),
        ("{\n  $for i in range(N):\n    x${i};\n  y;\n}\n", "{\n  x0;\n  x1;\n  y;\n}\n"),
        ("$if N == 1:\n  a\n$elif N == 2:\n  $if N:\n    b\n      c\n$else:\n  d\n", "b\n  c\n"),
        ("$if not N:\n  a\n\n  b\n\nc\n", "\nc\n"),
        ("$if N:\n  a\n\n$else:\n  b\n", "a\n\n"),
        ("#define A \\\n  ${N} \\\n  b\n", "#define A \\\n  2 \\\n  b\n"),
        (r'"\\n" \t \d é', '"\\n" \t \\d é\n'),
        ("a\n// NOLINT\nb\n", "a\nb\n"),
        ("$SIZES = [\n$N, 4]\n${SIZES[1]}\n", "4\n"),
        ("$print(N, file=OUT_STREAM)\n", "2\n"),
    ],
)
def test_syntax(text, expected):
    assert render(text, N=2) == expected


def test_each_rendered_line_is_traced_to_its_own():
    template = Template('a\nb\n$for i in range(2):\n  c\n\n${"d" + chr(10) + "e"}\n', "t.glsl")
    assert template.trace({}) == [1, 2, 4, 4, 5, 6, 6]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\nb\n${DTYP}\n", "t.glsl:3: error: 'DTYP' is not defined; did you mean 'DTYPE'?"),
        ("a\n${DTYPE\n", "t.glsl:2: error: '${' has no '}' on its line"),
        ("a\n$if DTYPE:\nb\n", "t.glsl:3: error: this line must be indented"),
        ("a\n\n$if DTYPE = 1:\n  b\n", "t.glsl:3: error: invalid Python"),
        ("a\n${texel_type('flaot')}\n", "t.glsl:2: error: ValueError: unknown dtype 'flaot'; did you mean 'float'?"),
        ("$def f():\n  $return 1 // 0\n${f()}\n", "t.glsl:2: error: ZeroDivisionError"),
        ("${chr(0xD800)}\n", "t.glsl: error: UnicodeEncodeError"),
        ("a\n$raise SystemExit(0)\n", "t.glsl:2: error: SystemExit"),
        ("$IMAGE_FORMAT['half'] = 'r8'\n", "t.glsl:1: error: TypeError"),
    ],
)
def test_faults_name_their_line(text, message):
    with pytest.raises(ProjectError) as raised:
        render(text, DTYPE="half")
    assert str(raised.value).startswith(message)


@pytest.mark.parametrize(
    ("text", "is_pure"),
    [
        ("// we import nothing and open no file\n${max(1, 2)}\n", True),
        ("$import os\n", False),
        ("$if True:\n  $from os import environ\n", False),
        ("${[open(name).read() for name in NAMES]}\n", False),
        ("${__import__('time').time()}\n", False),
    ],
)
def test_a_template_that_can_reach_outside_is_known(text, is_pure):
    assert Template(text, "t.glsl").is_pure == is_pure


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("buffer_scalar_type('bool'), buffer_scalar_type('int32'), buffer_scalar_type('int16')", "uint8_t int int16_t"),
        (
            "buffer_gvec_type('half', 2), buffer_gvec_type('half', 1), buffer_gvec_type('int64', 4)",
            "f16vec2 float16_t ivec4",
        ),
        ("texel_type('half'), gvec_type('uint8', 3), texel_component_type('int8')", "vec4 uvec3 int"),
        ("accum_vec_type('half'), accum_scalar_type('bool')", "vec4 uint"),
        ("texel_load_type('half', 'buffer'), texel_load_component_type('half', 'texture3d')", "f16vec4 float"),
        ("IMAGE_T[2]['int'], SAMPLER_T[3]['bool'], IMAGE_FORMAT['double']", "iimage2D usampler3D rgba32f"),
        ("get_pos[2]('p'), get_pos[3]('p'), macro_define('PRECISION')", "p.xy p #define PRECISION highp"),
        ("get_higher_precision_dtype('int64', 'half'), get_higher_precision_dtype('uint', 'int')", "half int32"),
        ("define_active_storage_type('texture2d'),", "#define USING_TEXTURE2D"),
        ("define_required_extensions('texture3d', 'half'),", ""),
        (
            "define_required_extensions('buffer', ['float', 'int8']), define_explicit_type_extensions('double')",
            "#extension GL_EXT_shader_8bit_storage : require "
            "#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require "
            "#extension GL_EXT_shader_explicit_arithmetic_types_float64 : require",
        ),
        (
            "layout_declare_tensor(B, 'r', 'a', 'int8', 'texture2d'), layout_declare_tensor(7, 'rw', 'b', 'half', "
            "'texture3d'), layout_declare_tensor(B, 'w', 'c', 'half', 'buffer', is_scalar_array=False)",
            "layout(set = 0, binding = 0) uniform PRECISION isampler2D a; "
            "layout(set = 0, binding = 7, rgba16f) uniform PRECISION restrict image3D b; "
            "layout(set = 0, binding = 1) buffer PRECISION restrict writeonly cBuffer { f16vec4 c[]; };",
        ),
        (
            "layout_declare_ubo(B, 'int', 'a', 'vec2', 'b'),",
            "layout(set = 0, binding = 0) uniform PRECISION restrict readonly a_b_UBO { int a; vec2 b; };",
        ),
        (
            "layout_declare_spec_const(C, 'int', 'a', 0), layout_declare_spec_const(C, 'bool', 'b')",
            "layout(constant_id = 3) const int a = 0; layout(constant_id = 4) const bool b;",
        ),
    ],
)
def test_helpers(call, expected):
    assert render(f"${{' '.join([{call}])}}").split() == expected.split()
