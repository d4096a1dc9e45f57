"""What keeps the library within a phone's registers. `scripts/phone_stats.py` measures the outcome."""

import numpy as np
import pytest

from vkgen.device.stats.library import named
from vkgen.device.stats.planned import planned
from vkgen.review.diff.sides import read_folder
from vkgen.spirv.grammar import Op


def opcodes(spirv):
    words, at = np.frombuffer(spirv, np.uint32).tolist(), 5
    while at < len(words):
        yield words[at] & 0xFFFF
        at += words[at] >> 16


@pytest.mark.parametrize("name", ["softmax_f16_buffer", "layer_norm_f32_width_texture3d"])
def test_a_formulas_rows_are_written_with_no_early_return(library_out, name):
    """The optimiser makes a switch of such a function, in which Mesa's Mali compiler unrolls no loop."""
    found = set(opcodes((library_out / f"spirv/{name}.spv").read_bytes()))
    assert Op.LoopMerge in found and Op.Switch not in found


def items(constants):
    return constants["ITEMS"] * constants.get("SLOTS", 1)


def runs_of_f32(constants):
    staged = (constants["TILE_ROWS"] + constants["TILE_COLUMNS"]) * constants["TILE_DEPTH"]
    return 0 if constants["STRATEGY"] else staged / 4 / constants["THREADS"]


@pytest.mark.parametrize(
    ("name", "load", "most"),
    [
        ("softmax_f16_buffer", items, 4),
        ("softmax_f16_width_texture3d", items, 2),
        ("unary_gelu_f16_width_texture3d", items, 2),
        ("pad_f16_buffer", items, 2),
        ("conv2d_none_f32_buffer_single_portable", runs_of_f32, 2),
    ],
)
def test_a_thread_has_few_loads_in_flight(gpu, library_out, name, load, most):
    variant = read_folder(library_out).variants[name]
    (specs,) = planned(library_out, [variant], gpu.planner.capabilities, seed=0, more=10).values()
    assert most / 2 < max(load(named(variant, spec)) for spec in specs) <= most
