from pathlib import Path

from vkgen.project.folders import LIBRARY

WIDE = {"LP_NATIVE_VECTOR_WIDTH": "512"}


def test_the_header_finds_the_matrices_that_the_runner_does(
    vkgen, gpu, build_program, vulkan_prefix, validated_lavapipe, run, tmp_path
):
    vkgen("-C", LIBRARY, "build", "matmul_f16_buffer_single_cooperative", "--out", tmp_path / "out")
    flags = ["-Wall", "-Wextra", "-Werror", "-isystem", vulkan_prefix / "include"]
    source = Path(__file__).with_name("query_matrices.c")
    program = build_program(source, tmp_path / "out/c", flags, ["-L", vulkan_prefix / "lib", "-lvulkan"])
    limits = gpu.planner.capabilities.limits
    for minor, expected in (3, [*limits["f16MatrixShape"], 0, limits["maxSubgroupSize"]]), (1, [0] * 5):
        done = run(program, minor, env=validated_lavapipe)
        assert (done.stdout + done.stderr).split() == list(map(str, expected))
    assert run(program, 3, env=validated_lavapipe | WIDE).stdout.split() == ["0", "0", "0", "0", "16"]


def test_lavapipes_faulty_matrices_for_wide_subgroups_are_not_used(vkgen, library_out):
    options = "--out", library_out, "--device", "lavapipe", "--random", "0", "-j", "1"
    report = vkgen("verify", "matmul_f16_buffer_single_*", *options, env=WIDE).stdout
    assert "lacks: matmul_f16_buffer_single_cooperative" in report and "Passed" in report
