import json
import os
import subprocess

import pytest

CHIP = "--chip", "navi21"
# Every one of `live` values is needed until the loop ends.
HOARD = {
    "templates/hoard.comp.j2": """
        #version 450
        #extension GL_EXT_control_flow_attributes : require
        {{ tensor("t_out", "read_write", storage="buffer") }}
        layout(push_constant) uniform Push { uint rounds; };
        layout(local_size_x = 64) in;
        void main() {
          const uint at = gl_GlobalInvocationID.x * {{ live }};
          {% for i in range(live) %}
          float v{{ i }} = float(t_out[at + {{ i }}]);
          {% endfor %}
          [[dont_unroll]] for (uint round = 0; round < rounds; round++) {
            {% for i in range(live) %}
            v{{ i }} = v{{ i }} {{ sign }} sqrt(v{{ (i + 1) % live }});
            {% endfor %}
          }
          {% for i in range(live) %}
          t_out[at + {{ i }}] = {{ dtype.scalar }}(v{{ i }});
          {% endfor %}
        }
    """,
    "variants/hoard.yaml": """
        template: hoard.comp.j2
        axes:
          op: {add: {sign: +}, mul: {sign: "*"}}
          dtype: {f32: {live: 4}, f16: {live: 40}}
    """,
}


def commit(project):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in ["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "first"]:
        subprocess.run(["git", *words], cwd=project.root, check=True)


@pytest.fixture
def hoard(project):
    project.write(HOARD).build()
    return project


def test_no_planned_pipeline_of_the_library_spills_on_amd(vkgen, library_out, radv):
    """On a share of it, which has every kernel's template in both storages."""
    groups = "op=add,exp,sum", "epilogue=none", "family!=binary,unary,reduce,conv2d,linear"
    share = " --or ".join(f"dtype=f16 {group}" for group in groups).split()
    done = vkgen("stats", *share, "--out", library_out, *CHIP, "--fail-on", "spills", "--json", env=radv)
    variants = {each["name"]: each for each in json.loads(done.stdout)["variants"]}
    assert all(each["registers"] and each["instructions"] and each["occupancy"] for each in variants.values())
    planned = variants["binary_add_f16_buffer"]["pipelines"]
    assert len({each["instructions"] for each in planned}) > 3 and all(each["constants"] for each in planned)


def test_variants_are_folded_worst_first_and_built_once(hoard, radv):
    header, worst, best, _, device, summary = hoard.run("stats", *CHIP, env=radv).stdout.splitlines()
    assert header.split() == ["registers", "spills", "scratch", "instructions", "shared", "occupancy", "variants"]
    assert worst.endswith("2 variants of hoard: dtype=f16, every op") and 40 <= int(worst.split()[0]) <= 64
    assert best.endswith("2 variants of hoard: dtype=f32, every op") and int(best.split()[0]) <= 16
    assert "NAVI21" in device and summary.startswith("4 variants in 4 pipelines: 0 spill")

    def compiled(*options):
        return json.loads(hoard.run("stats", "--json", *options, env=radv).stdout)["compiled"]

    assert [compiled(*CHIP), compiled("--chip", "vega10", "op=add")] == [0, 2]


def test_a_planted_blow_up_is_caught(hoard, radv):
    commit(hoard)
    gate = "diff", "--fail-on", "spills", *CHIP
    assert "Cost on Null hardware (RADV NAVI21)\n  no change" in hoard.run(*gate, env=radv).stdout

    hoard.edit("variants/hoard.yaml", "live: 40", "live: 100")
    (change,) = json.loads(hoard.run(*gate, "--format", "json", env=radv).stdout)["stats"]["changes"]
    assert change["kind"] == "more registers, or less occupancy"
    assert change["variants"] == ["hoard_add_f16", "hoard_mul_f16"]

    hoard.edit("variants/hoard.yaml", "live: 100", "live: 300")
    for old in "HEAD", "out":
        text = hoard.run(*gate, old, env=radv, status=1).stdout
        assert " to 256 registers, 0 to " in text and "2 now spill" in text
        assert "in 2 variants of hoard: dtype=f16, every op" in text
    hoard.run("diff", "--stats", *CHIP, env=radv)

    assert "behind its sources" in hoard.run("stats", *CHIP, env=radv, status=1).stderr
    hoard.build()
    assert ": 2 spill;" in hoard.run("stats", *CHIP, "--fail-on", "spills", env=radv, status=1).stdout


def test_the_old_side_is_what_was_committed_even_if_its_templates_no_longer_give_that(hoard, radv):
    """As when they include the shipped library, and that has changed."""
    hoard.edit("variants/hoard.yaml", "live: 40", "live: 100")
    commit(hoard)
    text = hoard.run("diff", "--stats", *CHIP, env=radv).stdout
    assert "more registers, or less occupancy" in text and "compiled from its GLSL" in text


def test_a_new_variant_that_spills_fails_the_gate(hoard, radv):
    commit(hoard)
    hoard.edit("variants/hoard.yaml", "f32: {live: 4}", "f32: {live: 4}, i32: {live: 300}")
    text = hoard.run("diff", "--fail-on", "spills", *CHIP, "--format", "markdown", env=radv, status=1).stdout
    assert "**spills more**" in text and "dtype=i32" in text


def test_a_change_to_the_planner_alone_has_its_cost(project, radv):
    files = {
        "variants/chain.yaml": """
            template: chain.comp.j2
            inputs: [x]
            constants: {STEPS: 1}
            plan: plan.c
            check: check.py
        """,
        "templates/chain.comp.j2": """
            #version 450
            #extension GL_EXT_control_flow_attributes : require
            layout(binding = 0) buffer Out { float t_out[]; };
            layout(binding = 1) readonly buffer X { float t_x[]; };
            {{ declare() }}
            void main() {
              [[unroll]] for (uint step = 0; step < STEPS; step++) t_out[step] = sin(t_x[step]);
            }
        """,
        "templates/plan.c": """
            vkgen_status vkgen_chain_plan(vkgen_planner *planner, const vkgen_chain_call *call) {
              vkgen_launch launch;
              VKGEN_TRY(vkgen_chain_begin(planner, call->key, &launch));
              vkgen_chain_params params = vkgen_chain_defaults();
              params.STEPS = 2;
              return vkgen_chain_dispatch(planner, &launch, &params);
            }
        """,
        "templates/check.py": "def reference(x):\n    return x\n",
    }
    commit(project.write(files))
    project.edit("templates/plan.c", "= 2", "= 16")
    options = "diff", "--stats", *CHIP, "--format", "json"
    report = json.loads(project.run(*options, env=radv).stdout)
    (variant,) = report["stats"]["variants"]
    assert variant["new"]["instructions"] > 3 * variant["old"]["instructions"]
    assert report["changed"] and not report["binaries_changed"]
    assert json.loads(project.run(*options, "--defaults", env=radv).stdout)["stats"]["variants"] == []


def test_a_crash_fails_one_variant(hoard, radv, tmp_path):
    """A stand-in for memcpy ends the driver's process when it meets one module."""
    module = (hoard.out / "spirv/hoard_add_f32.spv").read_bytes()
    source = f"""
        #include <stdlib.h>
        #include <string.h>
        static const unsigned char module[] = {{{",".join(map(str, module))}}};
        void *memcpy(void *to, const void *from, size_t size) {{
          if (size == sizeof module && getenv("RADV_FORCE_FAMILY") && !memcmp(from, module, size)) abort();
          return memmove(to, from, size);
        }}
    """
    command = [os.environ.get("CC", "cc"), "-shared", "-fPIC", "-fno-builtin", "-xc", "-", "-o", tmp_path / "crash.so"]
    subprocess.run(command, input=source, text=True, check=True)
    done = hoard.run("stats", *CHIP, "-j1", "--json", env=radv | {"LD_PRELOAD": tmp_path / "crash.so"}, status=1)
    report = json.loads(done.stdout)
    assert list(report["failed"]) == ["hoard_add_f32"] and "crashed" in report["failed"]["hoard_add_f32"]
    assert len(report["variants"]) == 3


def test_any_binding_is_taken_and_what_the_device_cannot_run_is_named(project, radv):
    files = {
        "templates/many.comp": """
            #version 450
            layout(set = 1, binding = 2, r32f) uniform imageBuffer texels[3];
            void main() { imageStore(texels[2], 0, vec4(1)); }
        """,
        "templates/half.comp": """
            #version 450
            #extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
            layout(binding = 0) buffer Data { float data[]; };
            void main() { data[0] = float(float16_t(data[1]) * float16_t(data[2])); }
        """,
        "templates/wide.comp": "#version 450\nlayout(local_size_x = 1024, local_size_y = 2) in;\nvoid main() {}\n",
        "templates/paint.frag": "#version 450\nvoid main() {}\n",
    }
    families = {f"variants/{name[10:-5]}.yaml": f"template: {name[10:]}" for name in files}
    project.write(files | families).build()
    report = json.loads(project.run("stats", "--chip", "hawaii", "--json", env=radv).stdout)
    assert [each["name"] for each in report["variants"]] == ["many"]
    assert report["skipped"] == {
        "half": "the device lacks shaderFloat16",
        "paint": "it is no compute shader",
        "wide": "at its defaults 2048 is past maxComputeWorkGroupInvocations, 1024",
    }


def test_it_says_what_is_missing(hoard, radv, swiftshader):
    assert "apt install mesa-vulkan-drivers" in hoard.run("stats", *CHIP, env=swiftshader, status=1).stderr
    assert "--chip navi21" in hoard.run("stats", "--device", "0", env=swiftshader, status=1).stderr
    assert "Unknown family: navi99" in hoard.run("stats", "--chip", "navi99", env=radv, status=1).stderr
    (hoard.out / "spirv/hoard_add_f32.spv").unlink()
    assert "run `vkgen build`" in hoard.run("stats", *CHIP, env=radv, status=1).stderr
