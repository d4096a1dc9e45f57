import shutil

import pytest


@pytest.mark.parametrize(
    "edit",
    [
        lambda tree: tree.edit("glsl/inner.h", "0.5", "0.25"),
        lambda tree: tree.edit("glsl/scale.glsl", "* count", "/ count"),
        lambda tree: tree.edit("glsl/scale.yaml", "FACTOR: 2", "FACTOR: 2.5"),
        lambda tree: tree.edit("glsl/scale.yaml", "thrice", "triple"),
        lambda tree: tree.write({"glsl/sub/new.glsl": "#version 450\nvoid main() {}\n"}),
    ],
)
def test_a_build_after_an_edit_equals_a_clean_one(tree, edit):
    tree.generate("--optimize")
    before = tree.snapshot()
    edit(tree)
    tree.generate("--optimize")
    rebuilt = tree.snapshot()
    shutil.rmtree(tree.out)
    assert "0 cached" in tree.generate("--optimize", "--force-rebuild")
    assert tree.snapshot() == rebuilt != before


def test_an_edit_that_changes_no_module_leaves_spv_cpp_alone(tree):
    tree.generate("--optimize")
    written = (tree.out / "spv.cpp").stat().st_mtime_ns
    assert "(0 compiled, 4 cached); out is up to date" in tree.generate("--optimize")
    tree.edit("glsl/inner.h", "#define", "// A comment\n#define")
    assert "1 file written" in tree.generate("--optimize")
    assert (tree.out / "spv.cpp").stat().st_mtime_ns == written


def test_damaged_output_is_mended(tree):
    tree.generate()
    before = tree.snapshot()
    (tree.out / "twice_half.spv").write_bytes(b"junk")
    (tree.out / "spv.cpp").unlink()
    tree.generate()
    assert tree.snapshot() == before


@pytest.mark.parametrize(
    "template", ["#define BASE ${open('base').read()}\n", "$import os\n#define BASE ${os.environ['BASE']}\n"]
)
def test_a_template_that_reads_from_outside_runs_every_time(tree, template):
    tree.write({"glsl/inner.h": template})
    for value in ("1.0", "2.0"):
        tree.write({"base": value}).generate(env={"BASE": value})
        assert tree.read("out/inner.h") == f"#define BASE {value}\n"


def test_one_variant_cannot_change_the_next_ones_parameters(tree):
    tree.edit("glsl/scale.yaml", "FACTOR: 2", "FACTOR: 2, SEEN: []")
    tree.edit("glsl/scale.glsl", "void main", "$SEEN.append(NAME)\n// ${SEEN}\nvoid main")
    tree.generate()
    assert "// ['thrice_float']" in tree.read("out/thrice_float.glsl")


def test_only_files_that_vkgen_wrote_are_removed(tree):
    others = {"notes.txt": b"mine", "old.spv": b"mine", "shader_cache/thrice_half.spv": b"mine"}
    tree.write({f"out/{name}": content for name, content in others.items()}).generate()
    tree.write({"out/thrice_float.spv": b"mine"})
    tree.edit("glsl/scale.yaml", "thrice", "triple")
    assert "3 removed" in tree.generate()
    after = tree.snapshot()
    assert {name for name, content in after.items() if content == b"mine"} == {*others, "thrice_float.spv"}
    assert "thrice_half.spv" not in after


def test_output_among_the_sources_is_not_read_back(tree):
    for _ in range(2):
        assert "4 variants" in tree.run("-C", "glsl", "executorch", "-o", "build").stderr


@pytest.mark.parametrize("out", ["glsl", "."])
def test_output_may_not_cover_the_sources(tree, out):
    before = tree.snapshot("glsl")
    assert "could be overwritten" in tree.run("executorch", "-i", "glsl", "-o", out, status=1).stderr
    assert tree.snapshot("glsl") == before


def test_edits_give_a_clean_builds_output(tree):
    shader = '#version 450\n#include "value.glslh"\nlayout(set = 0, binding = 0) buffer D { int d; };\n'
    files = {f"glsl/{name}.glsl": shader + "void main() { d = VALUE + 1; }\n" for name in ("first", "middle", "z")}
    tree.write(files | {"glsl/value.glslh": "#define VALUE 1\n", "glsl/unused.glslh": "// 1\n"}).generate()
    for name, old, new in [
        ("middle.glsl", "+ 1;", "+ 1; d *= d;"),  # its section of the registry grows
        ("z.glsl", "void main", "/*\n * TILE_SIZE = (4, 2, 1)\n */\nvoid main"),
        ("value.glslh", "1", "2"),
        ("unused.glslh", "1", "2"),
        ("first.glsl", '#include "value.glslh"', '#include "unused.glslh"\n#define VALUE 3'),
        ("unused.glslh", "// 2", "#define d renamed"),
    ]:
        tree.edit(f"glsl/{name}", old, new)
        tree.generate()
    edited = tree.snapshot()
    shutil.rmtree(tree.out)
    tree.generate()
    assert tree.snapshot() == edited
