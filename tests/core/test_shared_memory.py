"""Shared memory as a function of the specialization constants."""

import itertools
import json
import random
import subprocess

from c_programs import run_c

from vkgen.spirv.interface import Interface
from vkgen.spirv.reader import Binary
from vkgen.spirv.reflect import reflect

HEAD = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shared_memory_block : require
layout(local_size_x = 8, local_size_x_id = 0) in;
layout(constant_id = 1) const uint U = 3;
layout(constant_id = 2) const int I = -2;
layout(constant_id = 3) const bool B = true;
struct Pair { vec3 a; double b; };
"""
FORMS = [
    *(f"({{}} {operator} {{}})" for operator in ["+", "-", "*", "&", "|", "^"]),
    "({} / ({} | 1))",
    "({} % (({} & 15) + 1))",  # SPIRV-Tools does not fold `i % i` to 0 for a negative i
    *(f"({{}} {operator} ({{}} & 7))" for operator in ("<<", ">>")),
    *(f"({{}} {operator} {{}} ? 5 : 2)" for operator in ["<", "<=", ">", ">=", "==", "!="]),
    *(
        "(B ? {} : {})",
        "((!B && B || B) ^^ {} > 2 ? 1 : {})",
        "(int({}) / (int({}) | 1))",
        "(int({}) >> 1)",
        "(-{} + ~{})",
    ),
]


def sizes_in_c(project, tmp_path, settings):
    rows = ", ".join("{" + ", ".join(f"{value % 2**32}u" for value in row) + "}" for row in settings)
    body = f"""
        const uint32_t ids[] = {{0, 1, 2, 3}}, values[][4] = {{{rows}}};
        for (size_t at = 0; at < vkgen_variant_count(); at++) for (int row = 0; row < {len(settings)}; row++)
          printf("%llu ", (unsigned long long)vkgen_shared_memory_size(vkgen_variant_at(at), 4, ids, values[row]));
    """
    return list(map(int, run_c(tmp_path, body, project.out).split()))


def interfaces(project):
    manifest = project.manifest()
    return [Interface.from_json(manifest["interfaces"][variant["interface"]]) for variant in manifest["variants"]]


def test_random_lengths_give_what_spirv_tools_folds_them_to(project, tmp_path, compiler_prefix):
    rng = random.Random(5)

    def length(depth):
        if not depth:
            return rng.choice(["gl_WorkGroupSize.x", "U", "I", "I", "3"])
        return rng.choice(FORMS).format(length(depth - 1), length(rng.randrange(depth)))

    def shader():
        types = rng.choices(["float", "uint8_t", "float16_t", "vec3", "mat3", "Pair", "bool"], k=3)
        lines = [f"shared {name} s{at}[({length(2)} & 63) + 1][U];" for at, name in enumerate(types)]
        return HEAD + "\n".join(lines) + "\nvoid main() {}"

    project.write({f"templates/s{number:02}.comp": shader() for number in range(30)})
    project.write({"variants/t.yaml": json.dumps({"template": "*.comp", "optimize": "none"})}).build()
    settings = [(32, 1, 5, 0), (7, 6, -9, 1), (1, 2, -(2**31) + 1, 1)]
    wanted = []
    for variant, (size, u, i, b) in itertools.product(project.manifest()["variants"], settings):
        defaults = f"0:{size} 1:{u} 2:{i} 3:{json.dumps(bool(b))}"
        passes = ["--set-spec-const-default-value", defaults, "--freeze-spec-const", "--fold-spec-const-op-composite"]
        command = [compiler_prefix / "bin/spirv-opt", *passes, project.out / variant["spirv"], "-o", "-"]
        folded = reflect(Binary(subprocess.check_output(command)))
        assert not folded.shared_memory_steps
        wanted.append(folded.shared_memory)
    assert len(set(wanted)) > 60
    assert sizes_in_c(project, tmp_path, settings) == wanted
    assert [each.shared_memory_at(dict(enumerate(row))) for each in interfaces(project) for row in settings] == wanted
    assert all(each.shared_memory_at({}) == each.shared_memory for each in interfaces(project))


def test_blocks_overlap_and_a_division_by_zero_is_past_any_limit(project, tmp_path):
    shaders = {
        "blocks": "shared X { float x[U]; }; shared Y { vec4 first; uint y[gl_WorkGroupSize.x]; };",
        "fixed": "shared vec3 a; shared float b;",
        "guarded": "shared float a[U > 0 ? 60 / U : 1];",
        "quotient": "shared float a[60 / U];",
    }
    project.write({f"templates/{name}.comp": f"{HEAD}{text}\nvoid main() {{}}" for name, text in shaders.items()})
    project.write({"variants/t.yaml": "template: '*.comp'\ntarget: vulkan1.2"}).build()
    settings = [(2, 30, 0, 0), (2, 0, 0, 0)]
    wanted = [120, 24, 16, 16, 8, 4, 8, 2**64 - 1]
    assert sizes_in_c(project, tmp_path, settings) == wanted
    assert [each.shared_memory_at(dict(enumerate(row))) for each in interfaces(project) for row in settings] == wanted
