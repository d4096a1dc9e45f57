import random
import struct
from pathlib import Path

from vkgen.device.checks.suites import suites_for

MOST_CALLS = 512


def stored(planner, call):
    """As fuzz_planner.c reads it."""
    ffi = planner.library.ffi
    family, in_c, _alive = planner.marshal(call)
    pieces = [struct.pack("=I", list(planner.library.ops).index(call.op.name)), ffi.buffer(in_c.choices)[:]]
    for index in range(family.tensor_count):
        tensor = in_c.tensors[family.tensors[index].operand]
        pieces += [struct.pack("=I", bool(tensor)), ffi.buffer(tensor)[:] if tensor else b""]
    return b"".join([*pieces, ffi.buffer(in_c.args, family.args_size)[:]])


def test_the_planner_survives_extreme_arguments_under_the_sanitizers(
    gpu, library_modules, build_program, sanitizers, run, tmp_path
):
    library, choice = gpu.library, random.Random(0)
    with (tmp_path / "calls").open("wb") as file:
        for family in library.ops:
            suites = suites_for(library, {name: v for name, v in library.variants.items() if v["family"] == family})
            some = choice.sample(suites, min(len(suites), 24))
            calls = [case.call for suite in some for case in suite.cases(gpu.planner, 0, 4) if case]
            file.writelines(stored(gpu.planner, call) for call in choice.sample(calls, min(len(calls), MOST_CALLS)))

    source = Path(__file__).with_name("fuzz_planner.c")
    fuzzer = build_program(source, library.out / "c", ["-O1", "-g", *sanitizers], made=library_modules)
    lines = run(fuzzer, 1, 50_000, tmp_path / "calls").stdout.splitlines()
    assert [line.split()[0] for line in lines] == list(library.ops)
    for line in lines:  # it reached sound plans and each kind of refusal
        _, planned, bad_argument, no_variant, _, past_limit = line.split()
        assert int(planned) > 2000 and min(int(bad_argument), int(no_variant), int(past_limit)) > 100, line
