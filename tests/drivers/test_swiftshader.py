import json
import subprocess

import pytest

from vkgen.project.folders import PACKAGE

DEVICE = "--device", "swiftshader"
FAULT = "storing (inf, 1, 2, 3) to an rgba16f image gives (nan, 1.00195, 2, 3)"
DOUBLE = {
    "variants/double.yaml": """
        template: double.comp.j2
        inputs: [x]
        axes: {dtype: [f16], storage: [texture3d], packing: [width]}
        fill: {width: "ceil_div(x.size, 4)"}
        grid: [width]
        check: check.py
    """,
    "templates/double.comp.j2": """
        #version 450
        {{ tensor("t_out", "write") }}
        {{ tensor("t_x", "read") }}
        {{ push_constants("uint width") }}
        void main() {
          const ivec3 at = ivec3(gl_GlobalInvocationID);
          imageStore(t_out, at, 2 * texelFetch(t_x, at, 0));
        }
    """,
    "templates/check.py": """
        import numpy as np

        def reference(x):
            return 2 * x

        def cases(draw):
            yield draw.dense(x=(8,))

        def values(call, name, count, random, special):
            return np.array([np.inf, 1, 2, 3, 4, 5, 6, 7])
    """,
}


def test_a_share_of_the_library_passes(vkgen, library_out, swiftshader):
    share = ["op=div,sqrt,amax", "dtype=f32,f16", "packing=channels", "--or", "op=pow,tanh,mean", "dtype=f32,bf16"]
    share += ["storage=buffer", "--or", "family=permute,copy", "dtype=f32", "packing=width"]
    done = vkgen("verify", *share, "--out", library_out, *DEVICE, "--random", "0", "-j1", "--json", env=swiftshader)
    report = json.loads(done.stdout)
    assert report["passed"] and report["cases"] > 50
    assert set(report["driver_faults"].values()) == {FAULT}
    assert all("/f16/" in case for case in report["driver_faults"])


@pytest.mark.parametrize(
    ("planted", "message"),
    [
        ("2 * texelFetch(t_x, at, 0)", None),
        ("2 * texelFetch(t_x, at, 0) + at.x", "out[4] is 9.0, expected 8.0"),  # in the texel beside the infinity's
        ("min(2 * texelFetch(t_x, at, 0), 100)", "out[0] is 100.0, expected inf"),
    ],
)
def test_only_what_the_driver_spoils_is_excused(project, swiftshader, planted, message):
    project.write(DOUBLE).edit("templates/double.comp.j2", "2 * texelFetch(t_x, at, 0)", planted)
    project.build()
    options = "verify", "--random", "0", "-j1"
    text = project.run(*options, *DEVICE, env=swiftshader, status=1 if message else 0).stdout
    assert (message or f"Wrong only where the driver is, as {FAULT}") in text
    if not message:
        assert "0 wrong, 1 spoiled by the driver" in text
        assert "spoiled" not in project.run(*options, "--device", "lavapipe").stdout


def test_the_probe_is_compiled_from_its_source(compiler_prefix):
    source = PACKAGE / "device/verify/half_store.comp"
    command = [compiler_prefix / "bin/glslc", "-O", "--target-env=vulkan1.1", source, "-o", "-"]
    assert subprocess.check_output(command) == source.with_suffix(".spv").read_bytes()
