"""Seeded fuzzing: any input gives a result or a clear error. FUZZ_ROUNDS makes it longer."""

import contextlib
import os
import random
import re
import struct
from pathlib import Path

from vkgen.errors import Location, ProjectError, Report
from vkgen.project.folders import LIBRARY
from vkgen.project.inputs import Inputs
from vkgen.project.settings import Settings
from vkgen.render.tidy import tidy
from vkgen.spec import document, grid, parser
from vkgen.spec.family import Context, Declaration, read_family
from vkgen.spec.search import Search
from vkgen.spec.signature.read import Strategies
from vkgen.spirv.reader import Binary, SpirvError
from vkgen.spirv.reflect import reflect
from vkgen.spirv.requirements import requirements

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1500))
EVERY_KEY = """\
template: t.comp.j2
x-a: &a {expr: "x", without: [packing], grid: n, optimize: none}
axes:
  op: {a: *a, b: {<<: *a, target: vulkan1.2}, c: }
  dtype: [f32, half]
  packing: width
params: {n: [1, {k: 2.5}]}
exclude: [{op: a, dtype: [f16]}]
include: [{op: {d: {expr: y}}, dtype: i8, packing: height}]
when: op != "b" or dtype.size > 2
name: "{{ op }}_{{ dtype }}"
defines: {A: "{{ n }}", B: }
grid: ["ceil_div(n, 4)", 1]
stage: comp
c: [a.c]
"""


def mutated(rng, items, pool):
    items = list(items)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(items))
        items[at : at + rng.choice([0, 1, 1, 1, 3])] = rng.choices(pool, k=rng.choice([0, 1, 1, 1]))
    return items


def test_variant_loader():
    rng, loaded = random.Random(1), 0
    seeds = [re.findall(r"\w+|\W", text) for text in (EVERY_KEY, (LIBRARY / "variants/binary.yaml").read_text())]
    pool = [
        *seeds[0],
        "~",
        "[]",
        "{}",
        "*a",
        "? ",
        "- ",
        "|",
        "!x ",
        '"\\0"',
        '"\\ud800"',
        "\x7f",
        "\u2028",
        "---\n",
        "%",
        "é",
    ]
    search = Search(Path(), (), Inputs([]))
    context = Context(Settings(), search, {}, Strategies(search))
    for _ in range(ROUNDS):
        with contextlib.suppress(ProjectError):
            text, report = "".join(mutated(rng, seeds[rng.random() < 0.1], pool)), Report()
            node = document.as_mapping(parser.parse(text, "f.yaml", report), "a variant file")
            report.raise_if_failed()
            family = read_family(Declaration("f", Location("f.yaml", 1), node, Path(), {}), context)
            assert family.variants
            loaded += 1
    assert ROUNDS / 50 < loaded < ROUNDS / 2


def test_grid_parser():
    rng, evaluated = random.Random(2), 0
    tokens = ["ceil_div", "(", "a", "+", "3", ",", "max", "(", "s.x", ",", "2", ")", ")", "*", "-", "b[1]", "%", "7"]
    for _ in range(ROUNDS * 4):
        with contextlib.suppress(grid.GridError):
            text = " ".join(mutated(rng, tokens, [*tokens, "0", "/", "1.5", "09", "9" * 19, "²", "**", "["]))
            assert isinstance(grid.parse(text).evaluate(len), int)
            evaluated += 1
    assert ROUNDS / 20 < evaluated < ROUNDS * 2


def test_spirv_reader(project):
    glsl = """
        #version 450
        #extension GL_EXT_shader_atomic_float : require
        layout(local_size_x_id = 0) in;
        layout(constant_id = 3) const int N = 2;
        struct S { mat3 m; float f[2]; };
        layout(push_constant) uniform P { S s[2]; uvec3 v; };
        layout(binding = 0) buffer B { float x[]; };
        layout(binding = 1, rgba8) uniform image2D images[N];
        layout(binding = 2) uniform sampler3D t;
        shared S tile[N * 2 + gl_WorkGroupSize.x];
        void main() { atomicAdd(x[0], 1); }
    """
    project.write({"templates/t.comp": glsl, "variants/t.yaml": "template: t.comp\noptimize: none"}).build()
    spirv = project.snapshot()["spirv/t.spv"]
    words = struct.unpack(f"<{len(spirv) // 4}I", spirv)
    rng, read = random.Random(3), 0
    for _ in range(ROUNDS * 2):
        changed = list(words)
        for _ in range(rng.randint(1, 5)):
            changed[rng.randrange(len(words))] = rng.choice([rng.choice(words), rng.randrange(60), 2**32 - 1])
        with contextlib.suppress(SpirvError):
            binary = Binary(
                struct.pack(f"<{len(words)}I", *changed)[: rng.choice([None] * 9 + [rng.randrange(len(spirv))])]
            )
            requirements(binary, reflect(binary), "comp", "vulkan1.1")
            read += 1
    assert ROUNDS / 10 < read < ROUNDS * 1.8


def test_tidy_changes_only_white_space_around_lines():
    rng = random.Random(4)
    pieces = [
        "{",
        "}",
        "(",
        ")",
        ";",
        "x",
        " ",
        "\n",
        "\n",
        "/*",
        "*/",
        "//",
        "#if",
        "#else",
        "#endif",
        "\\",
        "case 1:",
        "= {",
        ",",
    ]
    for _ in range(ROUNDS):
        lines = "".join(rng.choices(pieces, k=40)).split("\n")
        kept = tidy(lines)
        assert [text.strip() for _, text in kept if text.strip()] == [line.strip() for line in lines if line.strip()]
        for index, text in kept:  # a continued line stays continued, by the same line
            assert text.endswith("\\") == lines[index].endswith("\\")
            assert not text.endswith("\\") or index + 1 == len(lines) or (index + 1, lines[index + 1]) in kept
