import pytest

SCALE = """
    #version 450 core
    #define PRECISION ${PRECISION}
    ${define_required_extensions(STORAGE, DTYPE)}
    layout(std430) buffer;
    ${layout_declare_tensor(B, "w", "result", DTYPE, STORAGE)}
    ${layout_declare_ubo(B, "int", "count")}
    layout(local_size_x_id = 0) in;
    #include "outer.glslh"
    void main() {
      const float value = ${FACTOR} * base() * count;
      $if STORAGE == "buffer":
        result[0] = ${buffer_scalar_type(DTYPE)}(value);
      $else:
        imageStore(result, ivec3(0), vec4(value));
    }
"""
SCALE_VARIANTS = """
    scale:
      parameter_names_with_default_values: {DTYPE: float, STORAGE: buffer, FACTOR: 2}
      generate_variant_forall:
        DTYPE: [{VALUE: half}, {VALUE: float}]
      shader_variants:
        - NAME: twice
        - {NAME: thrice, FACTOR: 3, STORAGE: texture3d}
"""


@pytest.fixture
def tree(project):
    """A small tree under glsl/, and `tree.generate(...)`, which builds it into out/."""
    project.write(
        {
            "glsl/scale.glsl": SCALE,
            "glsl/scale.yaml": SCALE_VARIANTS,
            "glsl/outer.glslh": '#include "inner.h"\nfloat base() { return BASE; }\n',
            "glsl/inner.h": "#define BASE ${1 + 0.5}\n",
        }
    )

    def generate(*flags, **options):
        return project.run("executorch", "-i", "glsl", "-o", "out", *flags, **options).stderr

    project.generate = generate
    return project
