import os
import subprocess

import pytest

SCALE_TEMPLATE = """
    #version 450
    {{ tensor("t_out", "write", storage="buffer") }}
    {{ tensor("t_in", "read", storage="buffer") }}
    {{ push_constants("uint count", "float bias") }}
    {{ local_size(workgroup) }}
    #include "lib/clamp.glsl"

    // Scales each element.
    void main() {
      const uint i = gl_GlobalInvocationID.x;
      if (i < count) {
        const {{ dtype.compute }} x = {{ dtype.compute }}(t_in[i]);
        t_out[i] = {{ dtype.scalar }}({{ expr }});
      }
    }
"""
SCALE_FAMILY = """
    template: scale.comp.j2
    axes:
      op:
        twice: {expr: x * 2}
        halve: {expr: x / 2}
        limit: {expr: limited(x)}
      dtype: [f32, f16, i32]
    params: {workgroup: 64}
"""
CLAMP = """
    float limited(float x) {
      return min(x, 6.0);
    }
"""


@pytest.fixture
def scale(project):
    """Nine small variants, of which three call a function from an included file."""
    files = {"templates/scale.comp.j2": SCALE_TEMPLATE, "variants/scale.yaml": SCALE_FAMILY}
    return project.write(files | {"templates/lib/clamp.glsl": CLAMP})


class Repository:
    def __init__(self, root):
        self.root = root
        self("init", "-q", "-b", "main")

    def __call__(self, *args, input=None):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        command = ["git", *identity, *map(str, args)]
        options = {"capture_output": True, "text": True, "check": True}
        return subprocess.run(command, cwd=self.root, env=environment, input=input, **options).stdout.strip()

    def commit(self):
        self("add", "-A")
        self("commit", "-q", "--allow-empty", "-m", "A change")


@pytest.fixture
def git(project):
    """A repository of which the project is a subfolder."""
    (project.root.parent / ".gitignore").write_text("/*cache/\n/clone/\n")
    return Repository(project.root.parent)


@pytest.fixture
def committed(scale, git):
    scale.build()
    git.commit()
    return scale
