"""The schemas that editors get agree with the command line."""

import json
import re

import jsonschema
import pytest
import yaml

from vkgen.errors import ProjectError
from vkgen.project.folders import LIBRARY
from vkgen.project.schemas import schema_text
from vkgen.spec.dtypes import TERMS
from vkgen.spec.family import KEYS

T = "template: t.comp\n"
FAMILY, SETTINGS = (jsonschema.Draft202012Validator(json.loads(schema_text(name))) for name in ("family", "settings"))


def verdicts(load, family, settings=""):
    """Whether the schemas accept the files, and whether vkgen does."""
    by_schema = FAMILY.is_valid(yaml.safe_load(family)) and SETTINGS.is_valid(yaml.safe_load(settings))
    try:
        load(family, {"vkgen.yaml": settings, "templates/t.comp": ""})
    except ProjectError:
        return by_schema, False
    return by_schema, True


def test_the_schemas_know_every_key_and_accept_the_library():
    assert set(FAMILY.schema["properties"]) == set(KEYS)
    for path in LIBRARY.glob("variants/*.yaml"):
        FAMILY.validate(yaml.safe_load(path.read_text()))
    for path in LIBRARY.glob("templates/**/strategy.yaml"):
        jsonschema.validate(yaml.safe_load(path.read_text()), json.loads(schema_text("strategy")))
    for axis, terms in TERMS.items():
        FAMILY.validate({"axes": {axis: [each.upper() for term in terms.values() for each in term.spellings]}})


@pytest.mark.parametrize("options", [[], ["--minimal"]])
def test_init_points_each_file_at_a_schema_that_accepts_it(project, options):
    project.run("init", *options)
    for path in project.root.rglob("*.yaml"):
        name = re.match(r"# yaml-language-server: \$schema=(.*)", path.read_text())[1]
        schema = (path.parent / name).read_text()
        jsonschema.validate(yaml.safe_load(path.read_text()), json.loads(schema))
        assert project.run("schema", "settings" if path.stem == "vkgen" else "family").stdout == schema


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("extends: vkgen/copy\naxes: {dtype: f32}", "library: {copy: storage=buffer}"),
        ("template: ['*.comp']\nwhen: [true, 1 < 2]", "library: [copy dtype=f32, {permute: {dtype: f32}}]"),
        (T + "families: {a: , b: {optimize: none}}", "defines: {'F(x)': x, N: null}\nprelude: t.comp"),
        (T + "axes: {dtype: {q4_0: {defines: {'A_{{ dtype }}': 1}}, half: }, packing: [W, {h: {}}]}", ""),
        (T + "inputs: [x, {y: i32}]\noutputs: {z: {in_place: x}}\nscalars: {e: 1e-5, top: inf}\ngrid: 1", ""),
        (T + "axes: {a: 1}\ninclude: {a: 2, defines: {N: null}, stage: vert}\nlint:", ""),
    ],
)
def test_both_accept(load, family, settings):
    assert verdicts(load, family, settings) == (True, True)


@pytest.mark.parametrize(
    "keys",
    [
        "axis: {}",
        "axes: {a: []}",
        "axes: {a: }",
        "axes: {a: {}}",
        "axes: {a: [x, x]}",
        "axes: {a: [x y]}",
        "axes: {a b: [x]}",
        "axes: {dtype: [fp61]}",
        "axes: {dtype: {f33: {}}}",
        "axes: {packing: depth}",
        "axes: {storage: [{image: {}}]}",
        "axes: {a: {x: {optimise: none}}}",
        "axes: {a: {x: {target: vulkan2}}}",
        "axes: {a: {x: 1}}",
        "axes: {a: [1, 2]}\nexclude: {a: []}",
        "axes: {a: 1}\ninclude: {a: [2, 3]}",
        "defines: {1X: 1}",
        "defines: {X: [1]}",
        "grid: [1, 1, 1, 1]",
        "name: ''",
        "extends: vkgen/unry",
        "families: {}",
        "families: {a b: }",
        "families: {a: {axis: 1}}",
        "families: {a: {families: {b: }}}",
        "lint: {ignore: barier}",
        "inputs: [1x]",
        "inputs: {x: {updated: true}}",
        "inputs: [x]\nscalars: {eps: small}",
        "inputs: [x]\narguments: {n: 1.5}",
        "inputs: [x]\narguments: {n: {type: long}}",
        "inputs: [x]\nstrides: some",
        "push: {n: mat4}",
        "push: {n: 'vec3[2]'}",
        "constants: {N: text}",
        "blocks: {b: {pushs: {}}}",
    ],
)
def test_both_reject_a_family(load, keys):
    assert verdicts(load, T + keys) == (False, False)


@pytest.mark.parametrize(
    "settings", ["library: binry", "library: [{binry: op=add}]", "defines: {a b: 1}", "prefix: 1a"]
)
def test_both_reject_settings(load, settings):
    assert verdicts(load, T, settings) == (False, False)
