"""`embed: packed`, and `list --sizes`."""

import functools
import random
import re
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest

from vkgen.caching.spool import Spool
from vkgen.device import Runner
from vkgen.emit import packing
from vkgen.emit.c_modules import module_file
from vkgen.project.settings import Settings

FUZZER = Path(__file__).with_name("fuzz_unpack.c")
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
EMPTY = "void main() {}"
ONE = "layout(binding = 0) buffer B { int x; };\nvoid main() { x = {{ n }} + {{ 1000 if n == 70 else 0 }}; }"


@pytest.fixture
def packed(project, library_out):
    project.write({"vkgen.yaml": "embed: packed\nlibrary: [binary, 'reduce op=sum dtype=f32']"})
    project.build()
    return project


def test_the_library_unpacks_to_its_bytes_and_survives_damage(packed, build_program, sanitizers):
    modules = b"".join((packed.out / variant["spirv"]).read_bytes() for variant in packed.manifest()["variants"])
    program = build_program(FUZZER, packed.out / "c", ["-O1", *sanitizers])
    done = subprocess.run([program, "6000"], capture_output=True, check=True)
    assert done.stdout == modules
    assert min(map(int, done.stderr.split())) > 600  # the damage is neither always seen nor never

    sources = "".join(file.read_text() for file in packed.out.glob("c/*_spirv_*.c"))
    assert sources.count("0x") < len(modules) / 10
    for compiler in (["cc", "-std=c99"], ["c++", "-xc++"]):
        files = [packed.out / "c" / f"vkgen_{name}.c" for name in ("unpack", "binary_variants", "binary_spirv_0")]
        subprocess.run([*compiler, *STRICT, "-fsyntax-only", *files], check=True)


def random_module(rng):
    words = [0x07230203, *(rng.getrandbits(32) for _ in range(4))]
    for _ in range(rng.choice([1, 30, 3000])):
        operands = [
            rng.choice([rng.getrandbits(rng.choice([3, 8, 17, 32])), rng.choice(words), 2**32 - 1])
            for _ in range(rng.choice([0, 1, 3, 13, 14, 15, 200] if len(words) < 2000 else [2]))
        ]
        words += [(len(operands) + 1) << 16 | rng.choice([54, 61, 0xFFFF]), *operands]
    words += words[5:]  # matches from far back
    return struct.pack(f"<{len(words)}I", *words)


def test_any_words_and_every_kind_of_block(project, tmp_path, sanitizers, monkeypatch):
    def deflate(level, strategy, data, *_):
        deflater = zlib.compressobj(level, wbits=-zlib.MAX_WBITS, strategy=strategy)
        return deflater.compress(data) + deflater.flush()

    project.write({"vkgen.yaml": "embed: packed", "variants/t.yaml": "template: t.comp", "templates/t.comp": EMPTY})
    project.build()
    monkeypatch.setenv("VKGEN_CACHE_DIR", str(project.cache))
    rng, spool, sources, modules = random.Random(1), Spool(), [], {}
    ways = [(9, zlib.Z_DEFAULT_STRATEGY), (0, zlib.Z_DEFAULT_STRATEGY), (9, zlib.Z_FIXED), (9, zlib.Z_HUFFMAN_ONLY)]
    for way, (level, strategy) in enumerate(ways):
        monkeypatch.setattr(packing.zlib, "compress", functools.partial(deflate, level, strategy))
        own = {f"m{way}_{number}": spool.keep(random_module(rng)) for number in range(8)}
        sources.append(tmp_path / f"{way}.c")
        sources[-1].write_bytes(module_file("", own, Settings(embed="packed")))
        modules |= own
    table = ", ".join(f"{{.packed = &{name}, .spirv_size = {len(module)}}}" for name, module in modules.items())
    sources.append(tmp_path / "table.c")
    sources[-1].write_text(f"""
        #include "vkgen_types.h"
        extern const vkgen_packed_module {", ".join(modules)};
        static const vkgen_variant all[] = {{{table}}};
        size_t vkgen_variant_count(void) {{ return {len(modules)}; }}
        const vkgen_variant *vkgen_variant_at(size_t index) {{ return &all[index]; }}
    """)
    c = project.out / "c"
    command = ["cc", "-O1", *sanitizers, "-I", c, FUZZER, c / "vkgen_unpack.c", *sources, "-o", tmp_path / "fuzzer"]
    subprocess.run(command, check=True)
    printed = subprocess.run([tmp_path / "fuzzer", "1000"], capture_output=True, check=True).stdout
    assert printed == b"".join(module.read() for module in modules.values())


def test_the_runner_unpacks(packed):
    with Runner(packed.out, device="lavapipe") as gpu:
        assert gpu.run("binary", op="add", a=np.float32([1, 2]), b=np.float32([3, 4])).tolist() == [4, 6]


def test_an_edit_repacks_its_neighbourhood_to_a_clean_builds_bytes(project, new_project):
    files = {"vkgen.yaml": "embed: packed", "variants/t.yaml": f"template: t.comp.j2\naxes: {{n: {list(range(140))}}}"}
    project.write(files | {"templates/t.comp.j2": ONE}).build()
    before = project.snapshot("out/c")
    project.edit("templates/t.comp.j2", "1000", "2000")
    project.build()
    after = project.snapshot("out/c")
    assert sorted(name for name in after if after[name] != before[name]) == ["vkgen_t_spirv_1.c", "vkgen_t_variants.c"]
    clean = new_project("clean").write(files | {"templates/t.comp.j2": ONE.replace("1000", "2000")})
    clean.build()
    assert clean.snapshot() == project.snapshot()


def test_sizes_are_those_of_a_build(packed):
    lines = packed.run("list", "--sizes").stdout.splitlines()
    count, size, _, _, small = (
        int(each.strip("%").replace(",", "")) for each in next(line for line in lines if "in all" in line).split()[2:7]
    )
    variants = packed.manifest()["variants"]
    assert (count, size) == (len(variants), sum(variant["size"] for variant in variants))
    assert small == sum(file.read_text().count("0x") for file in packed.out.glob("c/*_spirv_*.c"))
    assert re.search(r"^  op=pow +16 ", packed.run("list", "--sizes", "family=binary").stdout, re.MULTILINE)
