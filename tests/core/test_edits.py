"""An edit to GLSL is built without the other families, and still gives a clean build's output."""

import random
import shutil

import pytest

from vkgen import build
from vkgen.cli import main

SHADER = """\
#version 450
#include "%s.glsl"
layout(local_size_x = 8) in;
layout(push_constant) uniform Push { uint count; };
{{ tensor("t_out", "write", storage="buffer") }}
void main() { t_out[0] = {{ dtype.scalar }}(GAIN * {{ factor }} + 1.0 + count); }
"""
AXES = "axes: {dtype: [f32, f16], factor: [2, 3]}\ngrid: [count]\n"
FILES = {
    "vkgen.yaml": "outputs: {'{{ family }}.h': modules.j2, all.txt: digests.j2}",
    "templates/modules.j2": "{% for each in variants %}{{ spirv_words(each) }}{% endfor %}",
    "templates/digests.j2": "{% for each in manifest.variants %}{{ each.sha256 }} {% endfor %}",
    "templates/first.glsl": "const float GAIN = 1.0;\n",
    "templates/second.glsl": "const float GAIN = 1.0;\n",
    "templates/a.comp.j2": SHADER % "first",
    "templates/b.comp.j2": SHADER % "first",
    "templates/sub/c.comp.j2": SHADER % "second",
    "variants/a.yaml": f"template: a.comp.j2\n{AXES}",
    "variants/b.yaml": "extends: a\ntemplate: b.comp.j2",
    "variants/more.yaml": AXES + "families: {c: {template: sub/c.comp.j2}, a_2: {template: b.comp.j2}}",
}
TEMPLATES = [name for name in FILES if name.endswith(".comp.j2")]
SWAPS = [
    (TEMPLATES, "+ 1.0 ", "+ 7.0 "),
    (TEMPLATES, "* {{ factor }} ", "* {{ 2 }} "),  # two variants come to share a module
    (TEMPLATES, "void main() {", "void main( ) { // a comment\n"),
    (TEMPLATES, "uint count; }", "uint count; {{ 'float more;' if factor == 2 else '' }} }"),
    (TEMPLATES, "first.glsl", "second.glsl"),
    (TEMPLATES, "#version 450\n", "#version 450 \n#extension GL_unknown : warn\n"),
    (["templates/first.glsl", "templates/second.glsl"], "= 1.0", "= 5.0"),
    (["variants/a.yaml"], "[2, 3]", "[2, 3, 4]"),
]


@pytest.fixture
def run(project, monkeypatch, capsys):
    """Builds in this process. Gives the messages, and the families that each pass generated."""
    monkeypatch.setenv("VKGEN_CACHE_DIR", str(project.cache))
    monkeypatch.chdir(project.write(FILES).root)
    passes, output_files = [], build.output_files

    def noting(part, *args, **options):
        passes.append([family.name for family in part.families])
        return output_files(part, *args, **options)

    monkeypatch.setattr(build, "output_files", noting)

    def run(*words):
        passes.clear()
        assert not main(["build", "-j1", *words], standalone_mode=False), capsys.readouterr().err
        return capsys.readouterr().err.splitlines()[:-1], list(passes)

    return run


def everything(project):
    return project.snapshot(), project.read("out/.vkgen/sources.json"), sorted(project.read("out.d").split())


def test_only_the_edited_families_are_generated(project, run):
    assert run()[1] == [["a", "a_2", "b", "c"]]
    project.edit("templates/sub/c.comp.j2", "+ 1.0", "+ 2.0")
    times = {path: path.stat().st_mtime_ns for path in project.out.glob("custom/*")}
    assert run()[1] == [["c"]]
    assert {path.name for path in times if path.stat().st_mtime_ns != times[path]} == {"c.h", "all.txt"}
    assert run()[1] == []
    project.edit("templates/second.glsl", "1.0", "2.0")
    assert run()[1] == [["c"]]
    project.write({"templates/sub/second.glsl": "const float GAIN = 9.0;"})  # another include: the manifest lists them
    assert run()[1] == [["c"], ["a", "a_2", "b", "c"]]


def test_an_edit_beside_a_damaged_output_mends_both(project, run):
    run()
    clean = project.read("out/glsl/a/a_f32_2.comp")
    project.write({"out/glsl/a/a_f32_2.comp": "edited by hand"}).edit("templates/sub/c.comp.j2", "+ 1.0", "+ 2.0")
    run()
    assert project.read("out/glsl/a/a_f32_2.comp") == clean


@pytest.mark.parametrize("embed", ["words", "packed"])
def test_a_seeded_series_of_edits_gives_a_clean_builds_output(project, run, embed):
    project.edit("vkgen.yaml", "outputs:", f"embed: {embed}\noutputs:")
    rng, quick = random.Random(17), 0
    run("--depfile", "out.d")
    for swaps in [rng.sample(SWAPS, rng.choice([1, 1, 2])) for _ in range(10)] + [[swap] for swap in SWAPS]:
        for names, one, other in swaps:
            name = rng.choice(names)
            project.edit(name, *((one, other) if one in project.read(name) else (other, one)))
            messages, passes = run("--depfile", "out.d")
            quick += len(passes) == 1 and len(passes[0]) < 4
        edited = everything(project)
        shutil.rmtree(project.out)
        assert run("--depfile", "out.d")[0] == messages
        assert everything(project) == edited
    assert quick >= 5
