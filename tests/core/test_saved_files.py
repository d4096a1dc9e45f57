"""Files as people save and type them give a clean file's output, or a message that names the cause."""

import os

import pytest

FILES = {
    "vkgen.yaml": "prefix: mine\n",
    "variants/t.yaml": "template: t.comp.j2\naxes:\n  dtype: [f16]\n  packing: [width]\n"
    "defines:\n  LONG: |\n    1 +\n    2\n",
    "variants/plain.yaml": "template: plain.comp\n",
    "templates/plain.comp": "#version 450\n#define TWICE(x) \\\n  x + x\nvoid main() { TWICE(1); }\n",
    "templates/t.comp.j2": '#version 450\n#include "a.glsl"\n{% if dtype %}\n'
    "void main() {\n  SUM + LONG;  // größe 尺寸\n}\n{% endif %}\n",
    "templates/a.glsl": "#define SUM 1 + \\\n  2\n",
}
WAYS = {
    "bom": lambda name, text: "\ufeff" + text,
    "crlf": lambda name, text: text.replace("\n", "\r\n"),
    "cr": lambda name, text: text.replace("\n", "\r"),
    "no final newline": lambda name, text: text.rstrip(),
    "blank lines at the end": lambda name, text: text + "\n \n" * (not name.endswith("t.yaml")),
    "tabs": lambda name, text: text.replace("\n  ", "\n\t") if name.endswith(".j2") else text.replace(": ", ":\t"),
    "document markers": lambda name, text: f"# größe\n---\n{text}...\n" if name.endswith(".yaml") else text,
    "other spellings": lambda name, text: text.replace("f16", "F16").replace("width", "WIDTH_PACKED"),
    "single values": lambda name, text: text.replace("[f16]", "half").replace("[width]", "width"),
    "anchors": lambda name, text: text.replace(
        "axes:\n  dtype: [f16]", "x-common: &common {dtype: [f16], packing: [height]}\naxes:\n  <<: *common"
    ),
}


@pytest.fixture
def clean(new_project):
    project = new_project("clean").write(FILES)
    project.build()
    return project.snapshot()


@pytest.mark.parametrize("way", WAYS)
def test_same_output(project, clean, way):
    files = {name: WAYS[way](name, text) for name, text in FILES.items()}
    assert files != FILES
    project.write({name: text.encode() for name, text in files.items()}).build()
    assert project.snapshot() == clean


def test_yml_and_leftovers(project, clean):
    project.write({name.replace(".yaml", ".yml"): text for name, text in FILES.items()})
    leftovers = [
        ".DS_Store",
        "._t.yaml",
        ".t.yaml.swp",
        "t.yaml~",
        "#t.yaml#",
        "t.yaml.orig",
        "t_BACKUP_12.yaml",
        "Thumbs.db",
        "README.md",
    ]
    project.write({f"variants/{name}": b"\0\5\x16\xff" for name in leftovers})
    os.symlink("someone@somewhere.123", project.root / "variants/.#t.yaml")
    project.build()
    assert project.snapshot() == clean


def test_folders_and_files_with_other_alphabets(project):
    project.write({"templates/größe/形.comp": '#include "é.glsl"\nvoid main() {}', "templates/größe/é.glsl": "// é"})
    project.write({"variants/t.yaml": "template: größe\\形.comp"}).build()
    assert list(project.snapshot("out/glsl/include")) == ["größe/é.glsl"]
    assert "from templates/größe/形.comp." in project.read("out/glsl/t/t.comp")


def test_axis_values_keep_their_spelling(load, render):
    values = ["on", "no", "010", "1.10", "1e3", "null", "0x10", "1_000", "-0"]
    yaml = f"axes: {{v: [{', '.join(values)}]}}\nexclude: {{v: -0}}"
    assert render("{{ v }}", yaml) == values[:-1]
    assert [variant.name for variant in load(f"template: t.comp\n{yaml}").variants()] == [
        f"f_{value}" for value in values[:-1]
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "1: the file is empty; a family needs at least 'template: NAME.comp.j2', or a 'formula'"),
        (
            b"# only a comment\n",
            "1: the file is empty; a family needs at least 'template: NAME.comp.j2', or a 'formula'",
        ),
        ("template: t.comp\n# größe".encode("cp1252"), "2: byte 0xf6 is not UTF-8; save the file as UTF-8"),
        ("template: t.comp".encode("utf-16"), "1: byte 0xff is not UTF-8; save the file as UTF-8"),
        ("template: t.comp".encode("utf-16-le"), "1: control character 0x00 is not text; save the file as UTF-8"),
        (
            "template: t.comp  # \xa0\nparams: {a:\xa01}".encode(),
            "2: a no-break space, as pasted text can have, is no space to YAML; type a plain one",
        ),
        (b"template:t.comp", "1: a variant file must be a mapping (key: value), not 'template:t.comp'"),
        (
            b"template: t.comp\naxes:\n  dtype: f32, f16",
            "3: the dtype value 'f32, f16' must be made of at most 100 ASCII letters, digits and _ . + -",
        ),
        (
            b"template: t.comp\ngrid: [ceil_div(n, 4)]",
            "2: in the grid expression 'ceil_div(n': '(' was never closed",
        ),
    ],
)
def test_message(load, faults, content, message):
    assert faults(load, content) == [f"variants/f.yaml:{message}"]


def test_a_copy_that_a_file_manager_made_is_named(starter):
    starter.write({"variants/scale copy.yaml": starter.read("variants/scale.yaml")})
    assert "variants/scale copy.yaml: error: the family name 'scale copy' must be made of" in starter.errors()
