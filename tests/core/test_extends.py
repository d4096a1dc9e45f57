"""Building on the shipped library: `extends`, `library` and `init`."""

import json
import tarfile
from pathlib import Path

import pytest

from vkgen.project.folders import LIBRARY
from vkgen.spec.filters import Filter

BASE = """
    template: t.comp.j2
    axes:
      op: {a: {expr: 1, tile: 2}, b: {expr: 2}}
      dtype: [f32, f16]
    exclude: {op: b, dtype: f16}
    include: {op: a, dtype: u8}
    when: dtype != "i8"
"""


def names(project, family="f"):
    return [variant.name for variant in project.variants() if variant.family == family]


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        ("", "a_f32 a_f16 b_f32 a_u8"),
        ("axes: {op: {c: {expr: 3}}}", "a_f32 a_f16 b_f32 c_f32 c_f16 a_u8"),
        ("axes: {dtype: [i32, i8]}", "a_f32 a_f16 a_i32 b_f32 b_i32 a_u8"),
        ("axes: {dtype: [float]}", "a_f32 b_f32 a_u8"),
        ("axes: {dtype: [f16, i32], op: b}", "b_i32"),
        ("exclude: {op: a}", "b_f32"),
        ("axes: {dtype: i8}\nwhen: op == 'b'", "b_f32 a_u8"),
    ],
)
def test_a_family_adds_values_or_narrows(load, own, expected):
    assert names(load(f"extends: base\n{own}", {"variants/base.yaml": BASE})) == [f"f_{x}" for x in expected.split()]


def test_a_value_overrides_some_parameters_and_keeps_its_number(load):
    family = load("extends: base\naxes: {op: {c: , a: {expr: 9}}}", {"variants/base.yaml": BASE}).families[1]
    assert family.params_of({"op": "a"}) == {"expr": 9, "tile": 2}
    assert list(family.axes["op"].values) == ["a", "b", "c"]
    assert [str(value.location) for value in family.axes["op"].values.values()][1:] == [
        "variants/base.yaml:3",
        "variants/f.yaml:2",
    ]


def test_faults(load, faults):
    assert faults(load, "extends: unary") == [
        "variants/f.yaml:1: there is no family 'unary' to extend; did you mean 'vkgen/unary'?"
    ]
    assert faults(load, "extends: vkgen/unary\naxes:\n  dtype: [i32,\n    int]") == [
        "variants/f.yaml:4: dtype already has the value 'i32', on line 3"
    ]
    assert "in a circle: g -> f -> g" in faults(load, "extends: g", {"variants/g.yaml": "extends: f"})[0]


def test_a_new_op_builds_from_the_librarys_template_whatever_the_project_has(project):
    project.run("init")
    assert [path.name for path in project.root.rglob("*.comp*")] == []
    project.edit("vkgen.yaml", "- unary", "- unary: op=relu dtype!=bf16,f16 storage=buffer")
    shipped = json.loads(project.run("list", "--json", "family=unary").stdout)
    assert [variant["name"] for variant in shipped] == ["unary_relu_f32_buffer"]
    family = "extends: vkgen/unary\naxes:\n  op:\n    softsign: {expr: a / (1 + abs(a))}"
    project.write({"variants/unary.yaml": family, "templates/unary.comp.j2": "a namesake"})
    project.build("family=unary", "--out", "out")
    assert [each["name"] for each in project.manifest()["variants"]] == [
        "unary_relu_f32_buffer",
        "unary_softsign_f32_buffer",
    ]
    assert "a / (1 + abs(a))" in project.read("out/glsl/unary/unary_softsign_f32_buffer.comp")
    assert "excluded by vkgen.yaml:" in project.run("list", "family=unary", "op=exp").stdout


@pytest.mark.parametrize(
    "library",
    [
        "{copy: dtype=f32 storage=buffer}",
        "[copy dtype=float storage=buffer]",
        "[{copy: [dtype=f32, storage!=texture3d]}]",
        "\n  copy: {dtype: [f32], storage: buffer}",
        "\n  - copy: '*_f32_buffer'",
    ],
)
def test_the_forms_of_a_library_filter(load, library):
    assert names(load("template: t.comp", {"vkgen.yaml": f"library: {library}"}), "copy") == ["copy_f32_buffer"]


def test_faults_of_the_library_setting(load, faults):
    assert faults(load, "template: t.comp", {"vkgen.yaml": "library:\n  unary: op=relux"}) == [
        "vkgen.yaml:2: in the filter of unary: no variant has op=relux; did you mean 'relu'?"
    ]
    files = {"vkgen.yaml": "library: copy", "variants/copy.yaml": "template: t.comp"}
    assert "or start this file with 'extends: vkgen/copy'" in faults(load, "template: t.comp", files)[0]


@pytest.mark.parametrize(
    ("words", "matches"),
    [("op!=a", False), ("op!=b,c", True), ("family!=f", False), ("family!=g", True), ("packing!=width", True)],
)
def test_a_negated_filter(words, matches):
    assert Filter.parse(words.split()).matches("f_a", "f", {"op": "a"}, ["op"]) == matches


def test_a_project_that_the_first_release_started_has_the_same_variants(project):
    """The archive holds what `vkgen init` wrote in 0.1.0, and what `vkgen list --json` printed there."""
    with tarfile.open(Path(__file__).with_name("project-0.1.0.tar.xz")) as archive:
        project.write({each.name: archive.extractfile(each).read() for each in archive if each.isfile()})
    assert json.loads(project.run("list", "--json").stdout) == json.loads(project.read("variants.json"))
    sample = ["dtype=f16", "packing=height"]
    done = project.build(*sample, "op=mean,add,gelu", "--or", *sample, "family!=reduce,binary,unary", "--out", "some")
    assert "warning" not in done.stderr
    assert len({variant["family"] for variant in project.manifest("some")["variants"]}) == 7


def test_init_names_every_shipped_family(project):
    project.run("init")
    families = {variant["family"] for variant in json.loads(project.run("list", "--json").stdout)}
    assert families == {path.stem for path in LIBRARY.glob("variants/*.yaml")}


def test_init_on_a_full_disk_leaves_nothing_behind(project):
    import resource  # not on Windows

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    project.write({"notes.txt": "mine"})
    done = project.run("init", "--minimal", "a/b", status=1, preexec_fn=fill_disk, env={"PYTHONDONTWRITEBYTECODE": 1})
    assert "File too large; nothing was written" in done.stderr
    assert [path.name for path in project.root.iterdir()] == ["notes.txt"]
    project.run("init", "--minimal", "a/b")
    assert len(project.run("-C", "a/b", "list", "--names").stdout.split()) == 4


@pytest.mark.parametrize(
    ("family", "axis", "message"),
    [
        ("reduce", "dtype: [i8]", "dtype=i8: it takes only f32, f16, bf16, i32, f64"),
        ("reduce", "op: {l2: {formula: sum(a * a)}}", "op=l2: an op here has `start` and `combine`"),
        ("pool2d", "op: {min: {start: 0.0, finish: a, combine: 'least(a, b)'}}", "op=min: 'least': no matching"),
    ],
)
def test_a_fault_that_an_added_value_brings_is_shown_at_that_value(project, family, axis, message):
    project.write({"variants/k.yaml": f"extends: vkgen/{family}\naxes:\n  {axis}"})
    errors = project.errors(message.partition(":")[0], "storage=buffer", "--out", "some")
    assert f"variants/k.yaml:3: error: the inherited template cannot build {message}" in errors
