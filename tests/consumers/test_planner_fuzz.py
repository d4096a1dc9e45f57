from pathlib import Path


def test_the_planner_survives_extreme_arguments_under_the_sanitizers(library_out, build_program, sanitizers, run):
    fuzzer = build_program(Path(__file__).with_name("fuzz_planner.c"), library_out / "c", ["-O1", "-g", *sanitizers])
    lines = run(fuzzer, 1, 700_000).stdout.splitlines()
    assert len(lines) == 7
    for line in lines:  # it reached sound plans and each kind of refusal
        _, planned, bad_argument, no_variant, _, past_limit = line.split()
        assert int(planned) > 2000 and min(int(bad_argument), int(no_variant), int(past_limit)) > 100, line
