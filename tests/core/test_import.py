"""`vkgen import`: an existing build becomes variant files that give the same modules."""

import itertools
import json
import random
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from vkgen.errors import Report
from vkgen.importing.glslc import read_compiles
from vkgen.importing.log import read_commands
from vkgen.importing.project import import_compiles
from vkgen.project.request import Request

SHADER = """
    #version 450
    #include "gain.glsl"
    layout(binding = 0) buffer B { TYPE y[]; };
    void main() {
    #ifdef FAST
      y[1] = TYPE(GAIN);
    #endif
      y[0] = TYPE(LANES);
    }
"""
TREE = {
    "src/scale.comp": SHADER,
    "src/inc/gain.glsl": "#define GAIN 3",
    "src/other/gain.glsl": "#define GAIN 4",
    "src/quad.glsl": "#version 450\n#pragma shader_stage(vertex)\nvoid main() { gl_Position = vec4(X); }",
    "src/k.comp": "#version 450\nvoid main() {}",
}


def scale_commands():
    types = {"f32": "float", "i32": "int", "u32": "uint", "f64": "double"}
    for (name, type), fast in itertools.product(types.items(), (0, 1)):
        if (name, fast) != ("f64", 1):
            flags = f"-DTYPE={type} '-DLANES=(2 + 2)' {'-DFAST -O' * fast} --target-env=vulkan1.2"
            yield f"glslc src/scale.comp -Isrc/inc {flags} -o spv/scale_{name}{'_fast' * fast}.spv"


def read(text, file="build.log"):
    report = Report()
    compiles = read_compiles(read_commands(text, file, Path("/p"), report), report)
    return compiles, [str(each) for each in report.diagnostics]


def test_the_modules_are_glslcs(project, compiler_prefix):
    others = [
        "glslc src/scale.comp -I src/other -DTYPE=int -DLANES=1 -DFAST -Os -o spv/louder.spv",
        "glslc src/quad.glsl -DX=True -DTrue=2 -DTEXT={{x}} -o spv/quad.vert.spv",
    ]
    script = "\n".join(["mkdir spv", *scale_commands(), *others])
    project.write(TREE | {"build.log": script})
    subprocess.run(["sh", "-e", "build.log"], cwd=project.root, env={"PATH": f"{compiler_prefix}/bin:/bin"}, check=True)
    assert "9 variants in 3 families" in project.run("import", "build.log").stderr
    project.build()
    assert project.snapshot("out/spirv") == project.snapshot("spv")
    family = yaml.safe_load(project.read("variants/scale.yaml"))
    assert {axis: list(values) for axis, values in family["axes"].items()} == {
        "type": ["f32", "i32", "u32", "f64"],
        "fast": ["base", "fast"],
    }
    assert family["exclude"] == [{"type": "f64", "fast": "fast"}]


@pytest.mark.parametrize("seed", range(12))
def test_any_names_and_macros_come_back(project, monkeypatch, seed):
    monkeypatch.chdir(project.write(TREE).root)
    rng = random.Random(seed)
    words = ["", "", "a", "B", "f16", "half", "4", "007", "base", "true", "no", "null", "x-y", "q4_0", "file", "none"]
    texts = [None, None, "", "1", "True", "null", "a, b", "'x'", '"y"', "{{ z }}", "a: b", "[[u]]", "é", "a\\b", "0x1"]
    slots = [rng.sample(words[: 8 + seed], rng.randint(1, 4)) for _ in range(rng.randint(1, 4))]
    lines, wanted = [], {}
    for point in itertools.product(*slots):
        name = "_".join(["k", *filter(None, point)])
        macros = {
            m: random.Random(str((m, point[n : n + 2]))).choice(texts) for n, m in enumerate(["DTYPE", "IF", "C"])
        }
        if name not in wanted and (not wanted or rng.random() < 0.8):
            wanted[name] = sorted(f"#define {m} {text}".strip() for m, text in macros.items() if text is not None)
            flags = [f"-D{m}={text}" for m, text in macros.items() if text is not None] + ["-O"] * (len(name) % 3 > 1)
            lines.append(shlex.join(["glslc", "src/k.comp", "-o", f"{name}.spv", *flags]))
    report = Report()
    compiles = read_compiles(read_commands("\n".join(lines), "log", project.root, report), report)
    import_compiles(Request(project.root), compiles, report)
    project.build()
    built = {each["name"]: project.read(f"out/{each['glsl']}").split("\n") for each in project.manifest()["variants"]}
    assert {name: sorted(line for line in text if "#define" in line) for name, text in built.items()} == wanted


@pytest.mark.parametrize(
    "text",
    [
        "[3/9] cd /p/b && /sdk/bin/glslc -DN=1 ../s/k.comp -o k.spv && cmake -E touch done",
        "make[1]: Entering directory '/p/b'\n\x1b[32m+ glslc -D N=1 \\\n  ../s/k.comp -ok.spv 2>&1 | tee log\x1b[0m",
        "cd b\n12:01:07 ccache glslc -c -DN=1 -MD -MF k.d -x glsl /p/s/k.comp -o - > k.spv # it's fine",
        '"C:\\Vulkan SDK\\glslc.exe" "-DN=1" --target-spv=spv1.0 s\\k.comp -o b\\k.spv',
        '[1/2] cmd.exe /C "cd /D b && "C:\\Vulkan SDK\\glslc.exe" -DN=1 ..\\s\\k.comp -o k.spv"',
        "#12 3.141 /bin/sh -c 'cd b && glslc -DN=1 ../s/k.comp -o k.spv'",
        "-- Found glslc: /bin/glslc\ngen --glslc /bin/glslc s/k.comp\nglslc isn't here\nglslc --version\n"
        "glslc -o - probe.comp\ncd b; glslc -DN=1 ../s/k.comp -o k.spv; glslc -DN=1 ../s/k.comp -o k.spv",
        json.dumps([{"directory": "/p/b", "command": "glslc\xa0-DN=1 ../s/k.comp -o k.spv"}, {"command": "cc -c a.c"}]),
        json.dumps([{"directory": "/p/b", "arguments": ["/bin/glslc", "-DN=1", "../s/k.comp", "-o", "k.spv"]}]),
    ],
)
def test_logs_as_builds_write_them(text):
    (module,), messages = read(text)
    assert (module.name, module.source, module.output, module.macros, messages) == (
        "k",
        Path("/p/s/k.comp"),
        Path("/p/b/k.spv"),
        {"N": "1"},
        [],
    )


def test_a_command_that_cannot_be_read_is_named():
    _, messages = read("$(GLSLC) a.comp -o a.spv\nglslc @arguments.txt")
    assert messages == [f"build.log:{at}: warning: cannot read a glslc command here; it is left out" for at in (1, 2)]


def test_flags_that_are_lost_are_named():
    text = "glslc a.vert -o a.spv -g -fubo-binding-base vert 4\nglslc -c b.frag c.frag -g --target-spv=spv1.4"
    compiles, messages = read(text)
    assert [each.name for each in compiles] == ["a", "b.frag", "c.frag"]
    assert messages == [
        "build.log:1: warning: cannot carry over -g, in 2 commands; build with --debug",
        "build.log:1: error: cannot carry over -fubo-binding-base vert 4, in 1 command; the modules may differ",
        "build.log:2: error: cannot carry over --target-spv=spv1.4, in 1 command; the modules may differ",
    ]


def test_a_flag_that_changes_modules_is_dropped_only_on_request(project):
    project.write(TREE | {"build.log": "glslc src/k.comp -fnan-clamp -o k.spv"})
    assert "import with --drop=-fnan-clamp" in project.run("import", "build.log", status=1).stderr
    assert not (project.root / "variants").exists()
    project.run("import", "build.log", "--drop=-fnan-clamp")


def test_outputs_of_one_name():
    compiles, messages = read("glslc a.vert -o x/main.spv\nglslc b.vert -o y/main.spv\nglslc c.vert -o y/main.spv")
    assert [each.name for each in compiles] == ["x_main", "y_main"]
    assert messages[0] == "build.log:3: error: build.log:2 writes /p/y/main.spv too, with other arguments; keep one"


def test_nothing_is_run_or_overwritten(project):
    log = "touch ran; glslc src/k.comp '-DX=$(touch ran)' -o k.spv && touch ran"
    project.write(TREE | {"build.log": log, "variants/k.yaml": "# mine"})
    assert "variants/k.yaml: error: this file exists" in project.run("import", "build.log", status=1).stderr
    assert project.read("variants/k.yaml") == "# mine"
    assert sorted(path.name for path in project.root.iterdir()) == ["build.log", "src", "variants"]


def test_a_project_that_would_change_the_modules_keeps_nothing(project):
    project.write(TREE | {"build.log": "glslc src/k.comp -o k.spv", "vkgen.yaml": "defines: {N: 1}"})
    assert "k would have the macros {'N': '1'}, and not {}" in project.run("import", "build.log", status=1).stderr
    assert not (project.root / "variants").exists()
    project.write({"vkgen.yaml": "target: vulkan1.3"}).run("import", "build.log")
    assert project.read("variants/k.yaml") == "template: src/k.comp\ntarget: vulkan1.0\noptimize: none\n"


def test_sources_outside_the_project_need_an_include_path(project, new_project):
    tree = new_project("tree").write(TREE).root
    project.write({"build.log": f"glslc {tree}/src/k.comp -o k.spv"})
    assert "is outside the project" in project.run("import", "build.log", status=1).stderr
    project.run("import", "build.log", "-I", tree / "src")
    project.build("-I", tree / "src")
    assert list(project.snapshot("out/spirv")) == ["k.spv"]


def test_recording_a_generator_compiles_nothing_and_keeps_its_modules(project):
    generator = f"""
        import shlex, subprocess, sys
        for line in {list(scale_commands())}:
            words = shlex.split(line)
            subprocess.run([sys.argv[1] if "i32" in line else "glslc", *words[1:]], check=True)
            assert open(words[-1], "rb").read()
    """
    project.write(TREE | {"generate.py": generator, "spv/scale_f32.spv": "an earlier build's"})
    assert (
        "7 variants in 1 family"
        in project.run("import", "--record", "--", sys.executable, "generate.py", "{glslc}").stderr
    )
    assert project.snapshot("spv") == {"scale_f32.spv": b"an earlier build's"}
    assert 'LANES: "(2 + 2)"' in project.read("variants/scale.yaml")
    assert "failed with status 1" in project.run("import", "--record", "false", status=1).stderr


def test_a_second_log_adds_to_the_first(project):
    for log, names in [("first", "ab"), ("first", "ab"), ("second", "cd")]:
        sources = {f"src/{name}.comp": TREE["src/k.comp"] for name in names}
        project.write(sources | {log: "\n".join(f"glslc -c {source}" for source in sources)}).run("import", log)
    assert project.run("list", "--names").stdout.split() == ["a.comp", "b.comp", "c.comp", "d.comp"]
