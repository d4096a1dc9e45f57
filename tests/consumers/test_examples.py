import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
EXAMPLES = REPOSITORY / "examples"
TUTORIAL = (REPOSITORY / "docs/tutorial.md").read_text(encoding="utf-8")


def tutorial_blocks():
    """Each fenced block, with its language and the file that the text before it ends by naming."""
    return re.findall(r"(?:`([\w./-]+)`:\n\n)?^```(\w+)\n(.*?)^```", TUTORIAL, re.MULTILINE | re.DOTALL)


def test_the_runtime_is_right_and_clean_under_validation_and_sanitizers(
    tmp_path, vkgen, run, vulkan_prefix, validated_lavapipe, like_moltenvk, sanitizers
):
    flags = " ".join(["-g", "-Wall", "-Wextra", "-Werror", *sanitizers])
    run(
        "cmake", "-G", "Ninja", "-S", EXAMPLES / "runtime", "-B", tmp_path,
        f"-Dvkgen_DIR={vkgen('--cmake-dir').stdout.strip()}",
        f"-DCMAKE_PREFIX_PATH={vulkan_prefix}",
        f"-DCMAKE_C_FLAGS={flags}",
    )  # fmt: skip
    run("cmake", "--build", tmp_path)
    # Lavapipe's LLVM leaks. The program itself allocates only Vulkan objects, which the layer tracks.
    environment = validated_lavapipe | like_moltenvk | {"ASAN_OPTIONS": "detect_leaks=0"}
    done = run(tmp_path / "runtime", "--validate", env=environment)
    device, *rows = done.stdout.splitlines()
    assert device.startswith("llvmpipe") and not done.stderr
    assert [row.split()[:2] + row.split()[-1:] for row in rows] == [
        [storage, packing, "ok"] for storage in ("buffer", "texture3d") for packing in ("width", "height", "channels")
    ]

    # The recorder's edges, on the example's device code and library.
    (header,), (kernels,) = tmp_path.rglob("vkgen_vulkan.h"), tmp_path.rglob("libkernels.a")
    run(
        os.environ.get("CC", "cc"), *flags.split(), "-I", header.parent, "-I", EXAMPLES / "runtime",
        "-isystem", vulkan_prefix / "include", Path(__file__).with_name("record_plans.c"), EXAMPLES / "runtime/gpu.c",
        kernels, "-L", vulkan_prefix / "lib", "-lvulkan", "-lm", "-o", tmp_path / "record_plans",
    )  # fmt: skip
    done = run(tmp_path / "record_plans", env=environment)
    assert done.stdout + done.stderr == "no b: refused\n200, 4 pools, 1 pipeline\n400, 4 pools, 1 pipeline\n"


def test_the_manifest_alone_launches_a_variant(tmp_path, vkgen, run, validated_lavapipe):
    vkgen("-C", EXAMPLES / "custom-op", "build", "--out", tmp_path / "out")
    for folder in ("c", "glsl"):
        shutil.rmtree(tmp_path / "out" / folder)
    script = EXAMPLES / "manifest-only/launch.py"
    assert not re.search(r"(import|from) vkgen\b(?!\.$)", script.read_text(encoding="utf-8"), re.MULTILINE)
    values = range(-150, 150)  # more than one workgroup
    done = run(
        sys.executable, script, tmp_path / "out", "activation_leaky_relu_f32", "count=300", "slope=0.5",
        f"t_a={','.join(map(str, values))}", f"t_out={','.join('0' * 300)}",
        env=validated_lavapipe | {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation"},
    )  # fmt: skip
    assert done.stdout == f"t_out = {[float(max(value, value / 2)) for value in values]}\n"


@pytest.mark.parametrize(("name", "text"), [(name, text) for name, _, text in tutorial_blocks() if name])
def test_the_tutorial_shows_the_example_as_it_is(name, text):
    assert text == (EXAMPLES / "custom-op" / name).read_text(encoding="utf-8")


def test_the_tutorial_works_from_an_empty_folder(tmp_path, run):
    commands = 0
    for name, language, text in tutorial_blocks():
        if name:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        elif language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n|\n)*)", text, re.MULTILINE):
                done = run(*shlex.split(command), cwd=tmp_path)
                pattern = ".*".join(re.escape(part.strip()) for part in shown.split("..."))
                assert re.fullmatch(pattern, (done.stdout + done.stderr).strip(), re.DOTALL), done
                commands += 1
        elif language == "c":
            program = f'#include <assert.h>\n#include "vkgen_plan.h"\nint main(void) {{\n{text}}}\n'
            (tmp_path / "main.c").write_text(program, encoding="utf-8")
            run(os.environ.get("CC", "cc"), "-Iout/c", "main.c", *tmp_path.glob("out/c/*.c"), "-omain", cwd=tmp_path)
            run(tmp_path / "main")
    assert commands == TUTORIAL.count("\n$ ") > 0
