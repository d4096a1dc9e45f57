"""What glslc builds, vkgen builds, to the same bytes."""

import random
import re
import subprocess

import pytest

from vkgen.project.folders import PACKAGE
from vkgen.render import glsl

BODY = [
    "layout(local_size_x = 8) in;",
    "layout(binding = 0) buffer Dst { float dst[]; };",
    "void main() { dst[0] = gain() * float(N) + OFFSET; dst[1] = float(LINE); }",
]
GAPS = ["", " ", "\t", " /* a */ ", "/* a\n b */", " \\\n ", '/* " */', "/* // */", "/\\\n* a *\\\n/", "/*\udcf6\x1b*/"]
ENDS = ["", " ", " // a", " /* a\n#version 100\n*/", " // /* a", ' // "', " // \udc95\\\n"]
FILLERS = [
    "",
    "// größe \udcb3\udcdf",
    '// gone: \\\n#include "absent.glsl"',
    '/*\n#include "absent.glsl"\n*/',
    '#if 0\n#include "absent.glsl"\n#version 310 es\n#endif',
    '#ifdef __cplusplus\n#include "host.h"\n#include "../../outside.h"\n#include "a.j2"\n#endif',
    '# /**/ if 0\n#include <vector>\nit is "/*" here\n#\\\nendif',
    '#pragma note "/* \\" //"',
    '#if 0\nnot a directive: #include "absent.glsl"\n#endif',
    "#",
]
HEADERS = {
    "host.h": '#pragma once\n#include <cstdint>\n#include "host.h"\n',
    "lib/offset.glsl": "#define OFFSET 4.0 \\\n\n",
    "offset.glsl": "#error the one beside the includer wins\n",
}


def laid_out(rng):
    """One shader and its header, each directive spelled in one of the ways that the language allows."""

    def directive(word, rest):
        cut = rng.randrange(1, len(word))
        word = rng.choice([word, word, f"{word[:cut]}\\\n{word[cut:]}"])
        return f"{rng.choice(GAPS)}#{rng.choice(GAPS)}{word}{rng.choice(GAPS)}{rest}{rng.choice(ENDS)}"

    def filled(*lines):
        return "\n".join(part for line in lines for part in (*rng.sample(FILLERS, 2), line))

    version = rng.choice(["#version 450", "# version  460 core", "#version 310 es"])
    before = "" if version.endswith("es") else rng.choice(["", "\n", "// a \\\n b\n", "/*\n#version 100\n*/ "])
    name = rng.choice(['"lib/NAME.glsl"', '"lib/../lib/NAME.glsl"', '"lib/NA\\\nME.glsl"'])
    include = rng.choice([directive("include", name), directive("include", name), "#include <lib/NAME.glsl>"])
    line = f"#define LINE {rng.choice(['__LINE__', '1'])}"
    shader = before + version + rng.choice(ENDS) + "\n" + filled(include, line, *BODY) + rng.choice(["", "\n"])
    header = filled(directive("include", '"offset.glsl"'), f"float gain() {{ return float({line[13:]}); }}")
    return shader, header + rng.choice(["", "\n"])


def glslc(prefix, folder, *arguments):
    command = [prefix / "bin/glslc", "--target-env=vulkan1.1", *arguments, "-o", "-"]
    done = subprocess.run(command, cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_many_layouts_of_one_shader(project, compiler_prefix, tmp_path):
    rng, names = random.Random(11), [f"k{number}" for number in range(40)]
    (tmp_path / "outside.h").write_text("#error outside\n")
    project.write({f"templates/{name}": text for name, text in HEADERS.items()})
    for name in names:
        shader, header = laid_out(rng)
        shader = shader.replace("NAME", name).replace("NA\\\nME", f"k\\\n{name[1:]}")
        line_end = rng.choice(["\n", "\r\n"])
        files = {f"templates/{name}.comp": shader, f"templates/lib/{name}.glsl": header}
        project.write({path: glsl.encode(text.replace("\n", line_end)) for path, text in files.items()})
        project.write({f"variants/{name}.yaml": f"template: {name}.comp\noptimize: none\ndefines: {{N: 3}}"})
    project.build()

    # Given several files, glslc writes each module into the current folder.
    flags = [compiler_prefix / "bin/glslc", "--target-env=vulkan1.1", "-c"]
    for folder, arguments in {
        "typed": ["-DN=3", "-I", project.root / "templates", *project.root.glob("templates/*.comp")],
        "generated": ["-I", project.out / "glsl/include", *project.out.glob("glsl/k*/*.comp")],
    }.items():
        (tmp_path / folder).mkdir()
        subprocess.run([*flags, *arguments], cwd=tmp_path / folder, check=True)
        for name in names:
            expected = (tmp_path / folder / f"{name}.comp.spv").read_bytes()
            assert next(project.out.glob(f"spirv/**/{name}.spv")).read_bytes() == expected, (folder, name)


@pytest.mark.parametrize(
    ("stage", "text"),
    [
        ("comp", "#if 0\n#version 460\n#endif\nvoid main() {}\n"),
        ("frag", '#version 330\n// no continuation before 4.20: \\\n#include "main.glsl"\n'),
        ("comp", '#version 450\n#include "same.glsl"\n#include "other.glsl"\nvoid main() { A + B; }\n'),
    ],
    ids=["a version in a dead branch", "an old version", "two headers of one name"],
)
def test_same_bytes(project, compiler_prefix, stage, text):
    headers = {"templates/main.glsl": "void main() {}\n", "templates/same.glsl": "#define A 1\n"}
    headers |= {"inc/same.glsl": "#define B 2\n", "inc/other.glsl": '#include "same.glsl"\n'}
    project.write({f"templates/k.{stage}": text, "variants/k.yaml": f"template: k.{stage}", **headers})
    project.write({"vkgen.yaml": "include_paths: inc\noptimize: none"}).build()
    expected = glslc(compiler_prefix, project.root, "-Iinc", f"templates/k.{stage}")
    assert list(project.snapshot("out/spirv").values()) == [expected]


def test_a_users_own_glslc_takes_a_comment_inside_an_include(project, compiler_prefix):
    project.write({"templates/k.comp": '#include /* a */ "a.glsl"\n', "templates/a.glsl": "void main() {}"})
    project.write({"variants/k.yaml": "template: k.comp"}).build("--compiler", compiler_prefix / "bin/glslc")
    assert list(project.snapshot("out/glsl/include")) == ["a.glsl"]


@pytest.mark.parametrize("directive", ["#line 100", "#line 1 7", '#line 3 "other.glsl"', "# /**/ line \\\n 100"])
@pytest.mark.parametrize("file", ["k.comp", "a.glsl"])
def test_a_line_directive_moves_no_message(project, directive, file):
    files = {"k.comp": '#include "a.glsl"\n', "a.glsl": "void main() {}\n"}
    files[file] += f"{directive}\n\nint x = missing_name;\n// one\n// two\n"
    project.write({f"templates/{name}": text for name, text in files.items()})
    errors = project.write({"variants/k.yaml": "template: k.comp"}).errors()
    line = 4 + directive.count("\n")
    assert f"templates/{file}:{line}: error: 'missing_name': undeclared identifier" in errors


@pytest.mark.parametrize(
    ("name", "message"),
    [("gian.glsl", "cannot find 'gian.glsl'; did you mean 'gain.glsl'?"), ("../../outside.h", "outside the project")],
)
def test_an_include_in_a_live_branch_gets_its_full_message(project, tmp_path, name, message):
    (tmp_path / "outside.h").write_text("")
    project.write(
        {"templates/k.comp": f'#if 1\n#include "{name}"\n#endif\nvoid main() {{}}', "templates/gain.glsl": ""}
    )
    first_line = project.write({"variants/k.yaml": "template: k.comp"}).errors().split("\n")[0]
    assert first_line.startswith("templates/k.comp:2: error: ")
    assert message in first_line


@pytest.mark.parametrize("name", ["k.comp", "k.comp.j2"])
def test_comments_in_other_encodings_come_out_as_they_went_in(project, name):
    comment = b"// " + "größe".encode("latin-1") + "尺寸".encode("gbk") + "寸法".encode("shift-jis")
    project.write({f"templates/{name}": comment + b'\n#include "a.glsl"\n', "variants/k.yaml": f"template: {name}"})
    project.write({"templates/a.glsl": comment + b"\nvoid main() {}\n"}).build()
    assert [comment in content for content in project.snapshot("out/glsl").values()] == [True, True]
    project.build("--check")
    project.run("lint")


def test_a_comment_in_a_macros_value_swallows_no_line(render):
    text = render("X", "defines:\n  X: |\n    1 + // one\n    2")[0]
    assert glsl.tokens(next(glsl.directives(text)).rest) == ["X", "1", "+", "2"]


def test_no_pattern_has_a_possessive_group():
    """Python matches those wrongly before 3.11.5, and Debian 12 has 3.11.2: there vkgen would find no directive."""
    sources = {path.name: path.read_text("utf-8") for path in PACKAGE.rglob("*.py")}
    assert "glsl.py" in sources
    assert [name for name, text in sources.items() if re.search(r"(?<!\\)\)([*+?]|\{[\d,]+\})\+", text)] == []
