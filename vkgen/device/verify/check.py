"""Runs one op on poisoned memory, and finds the first thing that it got wrong."""

from collections.abc import Mapping

import numpy as np

from vkgen.device.native.planner import Plan
from vkgen.device.operations import Copy, CopyOffset, Operation
from vkgen.device.runner import Runner
from vkgen.device.tensors import FLOATS, Array, Bytes, Picks, Tensor
from vkgen.device.verify import inputs, reference
from vkgen.device.vulkan.job import Job

GUARD_BYTES = 256
# Both are NaN in every float type. They differ in each byte, so that poison copied from an input shows.
_INPUT_POISON, _OUTPUT_POISON = 0xFFFF, 0x7FFE


def check(
    runner: Runner, operation: Operation, plan: Plan, random: np.random.Generator, special: bool = False
) -> str | None:
    """Describes a wrong element, a padding lane that is not zero, or a stray write. None if there is none."""
    with Job.on(runner.gpu) as job:
        memory = runner.allocate(job, operation, plan, GUARD_BYTES)
        for name, held in memory.items():
            poison(held, name)
        for name in initialized(operation):
            tensor = operation.tensors[name]
            values = inputs.values(operation, name, tensor.size, random, special)
            tensor.write(memory[operation.holder(name)], values.reshape(tensor.shape))
        before = {name: held.copy() for name, held in memory.items()}
        job.run(plan.dispatches, download=memory)

        if fault := wrong_value(operation, before, memory["out"]) or _stray_write(
            operation.out, before["out"], memory["out"]
        ):
            return fault
        for name in memory.keys() - {"out"}:
            kept = plan.scratch_size if name == "scratch" else 0
            if len(changed := np.flatnonzero(memory[name][kept:] != before[name][kept:])):
                return f"stray write: byte {kept + changed[0]} of {name} changed"
    return None


def poison(memory: Bytes, name: str) -> None:
    memory[: len(memory) & ~1].view(np.uint16)[:] = _OUTPUT_POISON if name in ("out", "scratch") else _INPUT_POISON


def initialized(operation: Operation) -> list[str]:
    """The tensors whose values the op may depend on."""
    unread = {"c"} if not getattr(operation, "beta", 0) else set()
    if not isinstance(operation, Copy | CopyOffset):
        unread.add("out")
    return [name for name in operation.tensors if name not in unread]


def wrong_value(
    operation: Operation, before: Mapping[str, Bytes], result: Bytes, picks: Picks | None = None
) -> str | None:
    def read(name: str, picks: Picks | None) -> Array:
        return operation.tensors[name].read(before[operation.holder(name)], picks)

    expected = reference.expected(operation, read, picks)
    got = operation.out.read(result, picks)
    if got.shape != expected.values.shape:
        return f"the result has shape {list(got.shape)}, expected {list(expected.values.shape)}"
    wrong = ~matches(got, expected, operation.out.dtype in FLOATS)
    if not wrong.any():
        return None
    first = np.unravel_index(np.argmax(wrong), wrong.shape)
    picks = picks or [None] * got.ndim
    index = [int(at if indices is None else indices[at]) for at, indices in zip(first, picks, strict=True)]
    return (
        f"out{index} is {got[first].item()!r}, expected {expected.values[first].item()!r}"
        f" ({np.count_nonzero(wrong)} of {wrong.size} wrong)"
    )


def matches(got: Array, expected: reference.Expected, is_float: bool) -> Array:
    """Whether each value is what some result within the allowed error rounds to."""
    with np.errstate(all="ignore"):
        if expected.error is None:
            bits = f"u{got.itemsize}"
            good = got.view(bits) == expected.values.view(bits)
        else:
            low, high = (np.asarray(expected.values + sign * expected.error).astype(got.dtype) for sign in (-1, 1))
            good = (low <= got) & (got <= high)
        return np.asarray(good | (np.isnan(got) & np.isnan(expected.values)) if is_float else good)


def _stray_write(tensor: Tensor, before: Bytes, after: Bytes) -> str | None:
    allowed = before.copy()
    if not tensor.is_buffer:  # a texel that was written at all must have zeros in its padding lanes
        texel_bytes = 4 * tensor.numpy_type.itemsize
        allowed.reshape(-1, texel_bytes)[(before != after).reshape(-1, texel_bytes).any(axis=1)] = 0
    tensor.write(allowed, tensor.read(after))
    if not len(wrong := np.flatnonzero(allowed != after)):
        return None
    if tensor.is_buffer:
        return f"stray write: byte {wrong[0]} of out changed, and is in none of its elements"
    texels = tensor.texels(after)
    z, y, x, lane = np.unravel_index(wrong[0] // texels.itemsize, texels.shape)
    return f"padding lane {lane} of out's texel ({x}, {y}, {z}) is {texels[z, y, x, lane].item()!r}, expected 0"
