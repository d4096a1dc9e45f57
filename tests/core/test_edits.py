"""An edit is built without the other families, and still gives a clean build's output."""

import json
import os
import random
import shutil

import pytest

from vkgen import build
from vkgen.cli import main
from vkgen.render.jinja import Templates

SHADER = """\
#version 450
#include "%s.glsl"
layout(local_size_x = 8) in;
layout(push_constant) uniform Push { uint count; };
{{ tensor("t_out", "write", storage="buffer") }}
void main() { t_out[0] = {{ dtype.scalar }}(GAIN * {{ factor }} + 1.0 + count); }
"""
AXES = "axes: {dtype: [f32, f16], factor: [2, 3]}\ngrid: [count]\n"
OUTPUTS = {
    "{{ family }}.h": "{% for each in variants %}{{ spirv_words(each) }}{% endfor %}",
    "all.txt": "{% for each in manifest.variants %}{{ each.sha256 }} {% endfor %}",
    "names.txt": "{{ variants | map(attribute='name') | join(' ') }} {% do variants[0].features.append('mine') %}",
    "levels.txt": "{% for each in variants %}{{ each.optimize }} {{ each.interface }} {% endfor %}",
    "sizes.txt": "{{ variants | sum(attribute='size') }}",
    "{{ part }}.json": "{{ variants | json }}",
    "{{ variant }}.bin": "{{ spirv_raw('b_f32_2') }}",
}
FILES = {
    "vkgen.yaml": f"outputs: {json.dumps({name: f'{number}.j2' for number, name in enumerate(OUTPUTS)})}",
    **{f"templates/{number}.j2": text for number, text in enumerate(OUTPUTS.values())},
    "templates/first.glsl": "const float GAIN = 1.0;\n",
    "templates/second.glsl": "const float GAIN = 1.0;\n",
    "templates/third.glsl": "const float GAIN = 3.0;\n",
    "templates/a.comp.j2": SHADER % "first",
    "templates/b.comp.j2": SHADER % "first",
    "templates/sub/c.comp.j2": SHADER % "second",
    "variants/a.yaml": f"template: a.comp.j2\n{AXES}",
    "variants/b.yaml": "extends: a\ntemplate: b.comp.j2",
    # `a_2` takes C names that `a` would have for its value 2, and `c_4` those that `c` may come to want.
    "variants/more.yaml": AXES + "families: {c: {template: sub/c.comp.j2}, a_2: {template: b.comp.j2}}",
    "variants/c_4.yaml": "template: a.comp.j2\naxes: {dtype: [f32], factor: [5]}",
}
TEMPLATES = [name for name in FILES if name.endswith(".comp.j2")]
WITH_AXES = ["variants/a.yaml", "variants/more.yaml"]
SWAPS = [
    (TEMPLATES, "+ 1.0 ", "+ 7.0 "),
    (TEMPLATES, "* {{ factor }} ", "* {{ 2 }} "),  # two variants come to share a module
    (TEMPLATES, "void main() {", "void main( ) { // a comment\n"),
    (TEMPLATES, "uint count; }", "uint count; {{ 'float more;' if factor == 2 else '' }} }"),
    (TEMPLATES, "= 8) in;", "= 8)  in; layout(set = 1, binding = 0) uniform Extra { vec4 extra; };"),
    (TEMPLATES[:2], "first.glsl", "third.glsl"),
    (TEMPLATES, "#version 450\n", "#version 450 \n#extension GL_unknown : warn\n"),
    (["templates/first.glsl", "templates/second.glsl"], "= 1.0", "= 5.0"),
    (WITH_AXES, "[2, 3]", "[2, 3, 4]"),
    (WITH_AXES, "[f32, f16]", "[f32]"),
    (WITH_AXES, "grid: [count]", "optimize: none\ngrid: [count + 1]"),
    (["variants/b.yaml"], "extends: a\n", "extends: c\n"),
    (["variants/more.yaml"], "{c: {", "{d: {template: a.comp.j2}, c : {"),
]


@pytest.fixture
def run(project, monkeypatch, capsys):
    """Builds in this process. Gives the messages, and the families that each pass generated."""
    monkeypatch.setenv("VKGEN_CACHE_DIR", str(project.cache))
    monkeypatch.chdir(project.write(FILES).root)
    passes, separate_output = [], build.separate_output

    def noting(part, *args, **options):
        passes.append([family.name for family in part.families])
        return separate_output(part, *args, **options)

    monkeypatch.setattr(build, "separate_output", noting)

    def run(*words, status=None):
        passes.clear()
        assert main(["build", "-j1", *words], standalone_mode=False) == status, capsys.readouterr().err
        return capsys.readouterr().err.splitlines()[: None if status else -1], list(passes)

    return run


def everything(project):
    return project.snapshot(), project.read("out/.vkgen/sources.json"), sorted(project.read("out.d").split())


def assert_clean(project, run, messages):
    edited = everything(project)
    shutil.rmtree(project.out)
    assert run("--depfile", "out.d")[0] == messages
    assert everything(project) == edited


def test_only_the_edited_families_are_generated(project, run):
    assert run()[1] == [["a", "a_2", "b", "c", "c_4"]]
    assert run()[1] == []
    for name, old, new, families in [
        ("templates/sub/c.comp.j2", "+ 1.0", "+ 2.0", ["c"]),
        ("templates/second.glsl", "1.0", "2.0", ["c"]),
        ("templates/sub/c.comp.j2", "uint count;", "float first; uint count;", ["c"]),
        ("templates/sub/c.comp.j2", "second.glsl", "third.glsl", ["c"]),
        ("variants/b.yaml", "extends: a", "extends: a\nexclude: [{factor: 3}]", ["b"]),
        ("variants/a.yaml", "[count]", "[count * 2]", ["a", "a_2", "b"]),
    ]:
        project.edit(name, old, new)
        messages, passes = run("--depfile", "out.d")
        assert passes == [families]
        assert_clean(project, run, messages)


def test_only_the_own_outputs_that_read_a_change_run(project, run, monkeypatch):
    run()
    ran, run_template = [], Templates.run
    monkeypatch.setattr(
        Templates, "run", lambda self, *args: ran.append(args[0].path.name) or run_template(self, *args)
    )
    project.edit("templates/sub/c.comp.j2", "+ 1.0", "+ sin(float(count))")
    run()
    assert [name for name in ran if name != "c.comp.j2"] == ["0.j2", "1.j2", "4.j2", "5.j2"]
    assert "mine" not in project.read("out/custom/a_0.json")


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("extends: a\nname: 'c_{{ dtype }}_{{ factor }}'", "the variant 'c_f32_2' is already defined"),
        ("families: {b: {extends: a}, c: {extends: a}}", "the family 'c' is already defined"),
    ],
)
def test_an_edit_that_collides_with_another_family_fails(project, run, new, message):
    run()
    project.edit("variants/b.yaml", "extends: a", new)
    assert message in "\n".join(run(status=1)[0])


def test_an_edit_to_a_signature_or_a_program_reaches_the_joined_files(project, run):
    stage = "#version 450\nlayout(push_constant) uniform Push { vec4 tint; };\nvoid main() {}"
    files = {
        "variants/d.yaml": "template: 'd.{vert,frag}*'\nprogram: both",
        "templates/d.vert": stage,
        "templates/d.frag": stage,
    }
    files["variants/f.yaml"] = "inputs: [x]\nformula: x + 1\naxes: {dtype: [f32], storage: [buffer]}"
    project.write(files | {"variants/g.yaml": "extends: f\nformula: x * x"})
    run()
    for name, old, new, is_quick in [
        ("variants/g.yaml", "x * x", "x * x + 2", True),
        ("variants/g.yaml", "formula: x", "inputs: [x, y]\nformula: y", False),
        ("templates/d.vert", "{}", "{ gl_Position = tint; }", True),
        ("templates/d.frag", "vec4 tint;", "vec4 tint; float more;", False),
        ("variants/d.yaml", "both", "pair", False),
    ]:
        project.edit(name, old, new)
        messages, passes = run("--depfile", "out.d")
        assert (len(passes) == 1) == is_quick
        assert_clean(project, run, messages)


def test_an_edit_beside_a_damaged_output_mends_both(project, run):
    run()
    clean = project.read("out/glsl/a/a_f32_2.comp")
    project.write({"out/glsl/a/a_f32_2.comp": "edited by hand"}).edit("templates/sub/c.comp.j2", "+ 1.0", "+ 2.0")
    run()
    assert project.read("out/glsl/a/a_f32_2.comp") == clean


def test_a_build_system_may_touch_the_manifest(project, run):
    manifest = project.out / "manifest.json"
    run()
    for old, new in [("+ 1.0", "+ 2.0"), ("+ 2.0", "+ 3.0")]:
        os.utime(manifest, (1, 1))
        assert run()[1] == []
        project.edit("templates/sub/c.comp.j2", old, new)
        assert run()[1] == [["c"]]
    clean = manifest.read_bytes()
    manifest.write_bytes(clean.replace(b"a_f32_2", b"a_f32_9"))
    run()
    assert manifest.read_bytes() == clean


@pytest.mark.parametrize(("embed", "seed"), [("words", 17), ("packed", 18)])
def test_a_seeded_series_of_edits_gives_a_clean_builds_output(project, run, embed, seed):
    project.edit("vkgen.yaml", "outputs:", f"embed: {embed}\noutputs:")
    rng, quick = random.Random(seed), 0
    run("--depfile", "out.d")
    for names, one, other in rng.sample(SWAPS * 2, 2 * len(SWAPS)):
        name = rng.choice(names)
        project.edit(name, *((one, other) if one in project.read(name) else (other, one)))
        messages, passes = run("--depfile", "out.d")
        quick += passes != [[*project.manifest()["families"]]] and len(passes) == 1
        if rng.random() < 0.5:  # else the next edit builds on this one's record
            assert_clean(project, run, messages)
    assert_clean(project, run, messages)
    assert quick >= 10
