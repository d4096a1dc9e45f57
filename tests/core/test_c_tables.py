"""The generated C, compiled and run."""

import itertools
import json
import random
import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest
import ziglang
from c_programs import C99, CPP17, STRICT, run_c

from vkgen.spec import grid
from vkgen.spirv.formats import DESCRIPTOR_TYPES, IMAGE_FORMATS, SUBGROUP_OPERATIONS

CLANG = [sys.executable, "-m", "ziglang", "clang"]

AWKWARD = {
    "variants/odd.yaml": """
        template: odd.comp.j2
        axes:
          class: [count, a-b, "1.5"]
          key: [x]
          packing: [height]
          tile: [1, 2]
          storage: {texture3d: , buffer: {without: [packing, tile]}}
        exclude: {class: a-b, tile: 2}
        grid: ["ceil_div(new, local_size_x)", "size.y * s[1].n", "big / 2"]
    """,
    "variants/bare.yaml": "template: bare.comp\ngrid: 1",
    "templates/bare.comp": "#version 450\nvoid main() {}",
    "templates/odd.comp.j2": """
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        struct S { vec2 v; uint n; };
        {{ push_constants("uint new", "uvec3 size", "int register", "S s[2]",
                          "mat3 m", "vec3 points[2]", "uint64_t big") }}
        {{ spec_constant("float", "SCALE", -1.5, id=4 if storage.is_buffer else 3) }}
        {{ buffer("x", "write", "float") }}
        void main() { x[0] = SCALE + new; }
    """,
}


def expected_row(out, manifest, variant):
    interface = manifest["interfaces"][variant["interface"]]
    access = {"read": 1, "write": 2, "read_write": 3}

    def bits(constant):
        return int.from_bytes(
            struct.pack("<f" if constant["type"] == "float" else "<q", constant["default"])[:4], "little"
        )

    return {
        "name": variant["name"],
        "stage": 0x20,
        "bindings": [
            [
                b["name"],
                b["set"],
                b["binding"],
                DESCRIPTOR_TYPES[b["type"]],
                b["count"],
                access[b["access"]],
                IMAGE_FORMATS.get(b.get("format"), 0),
            ]
            for b in interface["bindings"]
        ],
        "constants": [[each["name"], each["id"], 4, bits(each)] for each in interface["spec_constants"]],
        "push": interface["push_constants"]["size"],
        "shared": interface["shared_memory"],
        "local": interface["local_size"],
        "ids": [-1 if each is None else each for each in interface["local_size_ids"]],
        "api": 1 << 22 | int(variant["target"][-1]) << 12,
        "subgroups": sum(SUBGROUP_OPERATIONS[name] for name in variant["subgroup_operations"]),
        "features": variant["features"],
        "extensions": variant["extensions"],
        "spirv": (out / variant["spirv"]).read_bytes().hex(),
    }


def key_checks(manifest):
    """C that looks up each variant by its key."""
    for variant in manifest["variants"]:
        family = variant["family"]
        yield f"{{ vkgen_{family}_key key = vkgen_{family}_default_key();"
        for axis, value in variant["axes"].items():
            kind = axis.rpartition("_")[2]
            owner = kind if kind in ("dtype", "packing", "storage") else f"{family}_{axis}"
            yield f"key.{axis} = {f'vkgen_{owner}_{value}'.upper()};"
        yield f'if (vkgen_{family}_find(key) != vkgen_find("{variant["name"]}")) return 1; }}'


def test_the_librarys_tables_equal_its_manifest_and_modules(library_out, library_modules, tmp_path):
    manifest = json.loads((library_out / "manifest.json").read_text())
    code = [file for file in library_out.glob("c/*.c") if "_spirv_" not in file.name]
    subprocess.run(["gcc", *C99, *STRICT, "-c", *code], cwd=tmp_path, check=True)
    objects = [*tmp_path.glob("*.o"), *library_modules]
    (tmp_path / "keys.c").write_text(
        "\n".join(['#include "vkgen.h"', "int main(void) {", *key_checks(manifest), "return 0; }"])
    )
    outputs = []
    for source in (Path(__file__).parent / "dump_tables.c", tmp_path / "keys.c"):
        subprocess.run(["gcc", f"-I{library_out / 'c'}", source, *objects], cwd=tmp_path, check=True)
        outputs.append(subprocess.check_output([tmp_path / "a.out"], text=True))
    rows = [json.loads(line) for line in outputs[0].splitlines()]
    assert len(rows) == len(manifest["variants"]) > 700
    for row, variant in zip(rows, manifest["variants"], strict=True):
        assert row == expected_row(library_out, manifest, variant)


@pytest.mark.parametrize("language", [C99, CPP17], ids=["c99", "c++17"])
@pytest.mark.parametrize("compiler", [["gcc"], CLANG], ids=["gcc", "clang"])
def test_no_warnings(project, library_out, tmp_path, compiler, language):
    project.write(AWKWARD).build()
    if compiler is CLANG:  # the bare driver does not know where the system's headers are
        search = subprocess.run(["gcc", "-E", "-v", "-xc", "-"], input="", capture_output=True, text=True).stderr
        system = [folder for folder in re.findall(r"^ (/\S+)$", search, re.M) if "/gcc/" not in folder]
        compiler = [
            *compiler,
            *(f"-isystem{folder}" for folder in [Path(ziglang.__file__).parent / "lib/include", *system]),
        ]
    for out in (project.out, library_out):
        files = [file for file in (out / "c").glob("*.c") if "_spirv_" not in file.name]
        files += sorted(out.glob("c/*_spirv_*.c"), key=lambda file: file.stat().st_size)[:8]  # all have one form
        subprocess.run([*compiler, *language, *STRICT, "-fsyntax-only", *files], cwd=tmp_path, check=True)


def test_lookups_push_structs_and_requirements(project, tmp_path):
    project.write(AWKWARD).build()
    body = """
        vkgen_odd_key key = vkgen_odd_default_key();
        puts(vkgen_odd_find(key)->name);
        key.class_ = VKGEN_ODD_CLASS_A_B;
        key.tile = VKGEN_ODD_TILE_2;
        assert(!vkgen_odd_find(key));
        key.tile = VKGEN_ODD_TILE_1;
        key.packing = VKGEN_PACKING_WIDTH;
        assert(!vkgen_odd_find(key));
        key.storage = VKGEN_STORAGE_BUFFER;
        key.tile = (vkgen_odd_tile)77;
        puts(vkgen_odd_find(key)->name);
        key.class_ = (vkgen_odd_class)-1;
        assert(!vkgen_odd_find(key) && !vkgen_odd_class_name(key.class_));
        printf("%s %d %d\\n", vkgen_odd_class_name(VKGEN_ODD_CLASS_COUNT), VKGEN_ODD_CLASS_COUNT_,
               VKGEN_ODD_BUFFER_SPEC_SCALE);

        vkgen_odd_push push = {.new_ = 100, .size = {0, 3, 0}, .s = {[1] = {.n = 5}}, .big = 9};
        const uint32_t local_size[3] = {8, 1, 1};
        uint32_t groups[3];
        assert(vkgen_odd_grid(&push, local_size, groups));
        printf("%u %u %u at %d\\n", groups[0], groups[1], groups[2], (int)offsetof(vkgen_odd_push, register_));
        push.big = UINT64_MAX;
        assert(!vkgen_odd_grid(&push, local_size, groups) && groups[0] == 0);

        vkgen_device_features device = {0};
        const vkgen_variant *bare = vkgen_bare_find(vkgen_bare_default_key()), *odd = vkgen_variant_at(1);
        assert(!vkgen_variant_supported(bare, &device));
        device.api_version = 1 << 22 | 1 << 12;
        assert(vkgen_variant_supported(bare, &device) && !vkgen_variant_supported(odd, &device));
        device.features[VKGEN_FEATURE_SHADER_INT64] = true;
        assert(vkgen_variant_supported(odd, &device));
    """
    assert run_c(tmp_path, body, project.out).splitlines() == [
        "odd_count_x_height_1_texture3d",
        "odd_a-b_x_buffer",
        "count 3 4",
        "13 15 4 at 28",
    ]


def test_a_push_block_is_checked_statically(project, tmp_path):
    glsl = "#version 450\nlayout(push_constant) uniform P { uint a; uvec3 b; };\nvoid main() {}"
    project.write({"templates/t.comp": glsl, "variants/t.yaml": "template: t.comp"}).build()
    body = 'printf("%d %d %u", (int)offsetof(vkgen_t_push, b), (int)sizeof(vkgen_t_push),'
    body += 'vkgen_find("t")->layout->push_size);'
    assert run_c(tmp_path, body, project.out) == "16 28 28"
    project.edit("out/c/vkgen.h", "  uint8_t padding_4[12];\n", "")
    with pytest.raises(subprocess.CalledProcessError):
        run_c(tmp_path, "", project.out)


def test_grid_rules_give_the_same_in_c_and_python(project, tmp_path):
    rng = random.Random(1)

    def expression(depth):
        if not depth:
            return rng.choice(["a", "b", "c", "local_size_x", "3", "-b", "4294967296"])
        form = rng.choice(
            [
                "({} + {})",
                "{} - {}",
                "{} * {}",
                "{} / ({})",
                "{} % {}",
                "min({}, {})",
                "max({}, {})",
                "ceil_div({}, {})",
            ]
        )
        return form.format(expression(depth - 1), expression(rng.randrange(depth)))

    rules = [expression(rng.randint(1, 3)) for _ in range(60)]
    glsl = "#version 450\nlayout(push_constant) uniform P { uint a; int b; uint c; };\nvoid main() {}"
    axes = {"rule": {f"r{number}": {"grid": rule} for number, rule in enumerate(rules)}}
    project.write(
        {"templates/t.comp": glsl, "variants/t.yaml": json.dumps({"template": "t.comp", "axes": axes})}
    ).build()
    manifest = project.manifest()
    inputs = list(itertools.product([0, 7, 2**32 - 1], [-5, 0, 2**31 - 1], [1, 2**32 - 1]))
    body = [f"const vkgen_t_push pushes[] = {{{', '.join(f'{{{a}u, {b}, {c}u}}' for a, b, c in inputs)}}};"]
    body += ["const uint32_t local_size[3] = {64, 1, 1}; uint32_t groups[3];"]
    wanted = []
    for rule, variant in zip(rules, manifest["variants"], strict=True):
        function = manifest["interfaces"][variant["interface"]]["grid_function"]
        body += [
            f"for (int i = 0; i < {len(inputs)}; i++)",
            f'printf("%lld\\n", {function}(&pushes[i], local_size, groups) ? groups[0] : -1LL);',
        ]
        for values in inputs:
            try:
                count = grid.parse(rule).evaluate((dict(zip("abc", values, strict=True)) | {"local_size_x": 64}).get)
            except grid.GridError:
                count = -1
            wanted.append(count if 0 <= count < 2**32 else -1)
    assert list(map(int, run_c(tmp_path, "\n".join(body), project.out).split())) == wanted
    assert len(set(wanted)) > 20


def test_two_prefixes_link_into_one_program(starter, tmp_path):
    starter.build("--prefix", "one", "--out", "one", "dtype=f16")
    starter.build("--prefix", "two", "--out", "two")
    body = 'printf("%d %d %s", (int)one_variant_count(), (int)two_variant_count(),'
    body += "two_scale_find(two_scale_default_key())->name);"
    assert run_c(tmp_path, body, starter.root / "one", starter.root / "two") == "2 4 scale_double_f32"


def test_a_filtered_library_embeds_nothing_else_and_still_finds_nothing(starter, tmp_path):
    starter.write(AWKWARD).build("op=halve", "dtype=f16", "--out", "small")
    files = starter.snapshot("small")
    shaders = sorted(name for name in files if name.startswith(("glsl", "spirv")))
    assert shaders == ["glsl/scale/scale_halve_f16.comp", "spirv/scale_halve_f16.spv"]
    assert sum(text.count(b"0x07230203") for text in files.values()) == 1
    body = "assert(!VKGEN_HAS_ODD && !vkgen_odd_find(vkgen_odd_default_key()));"
    body += "assert(!vkgen_scale_find(vkgen_scale_default_key()));"
    assert run_c(tmp_path, body + "puts(vkgen_variant_at(0)->name);", starter.root / "small") == "scale_halve_f16\n"


def test_identical_modules_are_stored_once(starter):
    starter.edit("variants/scale.yaml", "x * 0.5", "x * 2.0")
    starter.build()
    assert sum(text.count(b"0x07230203") for text in starter.snapshot("out/c").values()) == 2


def test_a_body_edit_leaves_the_header_and_the_file_names(starter):
    starter.build()
    before = starter.snapshot("out/c")
    starter.edit("templates/scale.comp.j2", "if (i < count) {", "if (double(i) < 7.0lf) {")
    starter.build()
    after = starter.snapshot("out/c")
    assert starter.manifest()["variants"][0]["features"] == ["shaderFloat64"]
    assert after.keys() == before.keys()
    assert [after[name] == before[name] for name in ("vkgen.h", "vkgen_types.h", "vkgen_scale_variants.c")] == [
        True,
        True,
        False,
    ]


def test_twenty_megabytes_of_spirv_stay_inside_host_compilers_limits(project):
    # With --debug a module holds its source, which is the quick way to a large one.
    glsl = "#version 450\n" + f"// {'x' * 97}\n" * 2000 + "void main() {}"
    project.write({"templates/t.comp": glsl, "variants/t.yaml": f"template: t.comp\naxes: {{n: {list(range(100))}}}"})
    project.build("--debug", "--optimize", "none")
    assert sum(variant["size"] for variant in project.manifest()["variants"]) > 20_000_000
    for name, text in project.snapshot("out/c").items():
        assert len(text) < (50_000 if name.endswith(".h") else 8_000_000)
        assert max(map(len, text.splitlines())) < 200  # MSVC allows 16,380 in a string literal
        assert b"0x07230203" not in text or re.search(rb"const uint32_t \w+\[\d+\] = \{\n0x07230203", text)


def test_a_c_name_that_two_families_need_is_refused(project):
    project.write({"templates/t.comp": "void main() {}", "variants/a.yaml": "template: t.comp\naxes: {b_c: [x]}"})
    errors = project.write({"variants/a_b.yaml": "template: t.comp\naxes: {c: [x]}"}).errors()
    assert (
        "variants/a_b.yaml:2: error: the C name VKGEN_A_B_C_X is also needed by the family 'a' of variants/a.yaml"
        in errors
    )


def test_a_static_library_gives_only_the_families_that_are_looked_up(project):
    project.write({"templates/k.comp": "#version 450\nvoid main() {}\n"})
    project.write({f"variants/{name}.yaml": "template: k.comp\n" for name in ("used", "unused")})
    calls = "vkgen_variant_supported(vkgen_used_find(vkgen_used_default_key()), &(vkgen_device_features){0})"
    project.write({"main.c": f'#include "out/c/vkgen.h"\nint main(void) {{ return {calls}; }}\n'}).build()
    subprocess.run("cc -c out/c/*.c && ar rc lib.a *.o && cc main.c lib.a", shell=True, cwd=project.root, check=True)
    program = (project.root / "a.out").read_bytes()
    assert b"vkgen_spirv_used" in program and b"vkgen_spirv_unused" not in program
