from pathlib import Path

SHADE = {
    "variants/shade.yaml": """
        program: triangle
        axes:
          part: {vert: {template: shade.vert}, frag: {template: shade.frag}}
    """,
    "templates/shade.vert": """
        #version 450
        layout(location = 3) in vec2 corner;
        layout(location = 1) in vec3 tint;
        layout(location = 2) out vec3 color;
        layout(set = 1, binding = 4) uniform Scene { float light; mat2 turn; } scene;
        layout(push_constant) uniform Push { vec2 shift; };
        void main() { color = tint; gl_Position = vec4(scene.turn * corner + shift, 0, 1); }
    """,
    "templates/shade.frag": """
        #version 450
        layout(location = 2) in vec3 color;
        layout(location = 0) out vec4 pixel;
        layout(set = 1, binding = 4) uniform Scene { float light; } scene;
        layout(push_constant) uniform Push { layout(offset = 16) vec4 screen; };
        void main() { pixel = vec4(color * scene.light, 1) * screen; }
    """,
}
# Mirrored by the uniform block, and moved down by a push constant.
PICTURE = """
    ........
    ........
    ########
    .#######
    ..######
    ...#####
    ....####
    .....###
"""


def test_a_triangle_is_drawn_from_the_tables_alone(project, build_program, vulkan_prefix, validated_lavapipe, run):
    project.write(SHADE).build()
    flags = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-isystem", vulkan_prefix / "include"]
    source = Path(__file__).with_name("draw_triangle.c")
    program = build_program(source, project.out / "c", flags, ["-L", vulkan_prefix / "lib", "-lvulkan"])
    done = run(program, env=validated_lavapipe)
    # Any message from the validation layer would be among these lines.
    pixels = ["cc6633" if mark == "#" else "000000" for mark in "".join(PICTURE.split())]
    assert (done.stdout + done.stderr).splitlines() == pixels
