"""Runs one call on poisoned memory, and finds the first thing that it got wrong."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from vkgen.device.calls import Call
from vkgen.device.checks.expected import Expected
from vkgen.device.checks.file import check_file
from vkgen.device.guards import GUARD_BYTES, first_change, poison
from vkgen.device.native.planner import SCRATCH, Plan
from vkgen.device.runner import Runner
from vkgen.device.tensors import Array, Bytes, Picks, Tensor
from vkgen.device.verify.driver_faults import DriverFault, half_store_fault, is_half_image, mend_half_stores
from vkgen.device.vulkan.job import Job


def check(runner: Runner, call: Call, plan: Plan, random: np.random.Generator, special: bool = False) -> str | None:
    """Describes a wrong element, a padding lane that is not zero, or a stray write. None if there is none.

    Raises DriverFault if all that is wrong is the driver's.
    """
    with Job.on(runner.gpu) as job:
        memory = runner.allocate(job, call, plan, GUARD_BYTES)
        for name, held in memory.items():
            poison(held, name in (*call.outputs, SCRATCH))
        for name in call.given:
            tensor = call.tensors[name]
            values = check_file(call.op, runner.library.out).values(call, name, tensor.size, random, special)
            tensor.write(memory[call.holder(name)], values.reshape(tensor.shape))
        before = {name: held.copy() for name, held in memory.items()}
        job.run(plan.dispatches, download=memory)

        fault = _first_fault(runner, call, plan, before, memory)
        images = [name for name in call.outputs if is_half_image(call.tensors[name])]
        if fault and images and (cause := half_store_fault(runner.gpu)):
            results = _expected(runner, call, before, {})
            for name in images:
                mend_half_stores(call.tensors[name], results[name], before[name], memory[name])
            if not (fault := _first_fault(runner, call, plan, before, memory)):
                raise DriverFault(cause)
        return fault


def _first_fault(
    runner: Runner, call: Call, plan: Plan, before: Mapping[str, Bytes], after: Mapping[str, Bytes]
) -> str | None:
    if fault := wrong_value(runner, call, before, after):
        return fault
    for name, held in after.items():
        if name in call.outputs:
            fault = _stray_write(name, call.tensors[name], before[name], held)
        elif (at := first_change(before[name], held, plan.scratch_size if name == SCRATCH else 0)) is not None:
            fault = f"stray write: byte {at} of {name} changed"
        if fault:
            return fault
    return None


def wrong_value(
    runner: Runner,
    call: Call,
    before: Mapping[str, Bytes],
    after: Mapping[str, Bytes],
    picks: Mapping[str, Picks] | None = None,
) -> str | None:
    """With `picks`, it looks at those indices of each tensor alone."""
    picks = picks or {}
    for name, expected in _expected(runner, call, before, picks).items():
        got = call.tensors[name].read(after[name], picks.get(name))
        if fault := _mismatch(name, got, expected, picks.get(name) or [None] * got.ndim):
            return fault
    return None


def _expected(
    runner: Runner, call: Call, before: Mapping[str, Bytes], picks: Mapping[str, Picks]
) -> dict[str, Expected]:
    def read(name: str) -> Array:
        return call.tensors[name].read(before[call.holder(name)], picks.get(name))

    results = check_file(call.op, runner.library.out).expected(replace(call, sample=picks), read)
    return dict(zip(call.outputs, results, strict=True))


def _mismatch(name: str, got: Array, expected: Expected, picks: Picks) -> str | None:
    exact = np.asarray(expected.values)
    if got.shape != exact.shape:
        return f"{name} has shape {list(got.shape)}, expected {list(exact.shape)}"
    wrong = ~expected.admits(got)
    if not wrong.any():
        return None
    first = np.unravel_index(np.argmax(wrong), wrong.shape)
    index = [int(at if indices is None else indices[at]) for at, indices in zip(first, picks, strict=True)]
    wanted = exact[first].astype(got.dtype) if got.dtype.kind in "iu" and exact.dtype.kind in "iu" else exact[first]
    return (
        f"{name}{index} is {got[first].item()!r}, expected {wanted.item()!r}"
        f" ({np.count_nonzero(wrong)} of {wrong.size} wrong)"
    )


def _stray_write(name: str, tensor: Tensor, before: Bytes, after: Bytes) -> str | None:
    allowed = before.copy()
    if not tensor.is_buffer:  # a texel that was written at all must have zeros in its padding lanes
        texel_bytes = 4 * tensor.numpy_type.itemsize
        allowed.reshape(-1, texel_bytes)[(before != after).reshape(-1, texel_bytes).any(axis=1)] = 0
    tensor.write(allowed, tensor.read(after))
    if (at := first_change(allowed, after)) is None:
        return None
    if tensor.is_buffer:
        return f"stray write: byte {at} of {name} changed, and is in none of its elements"
    texels = tensor.texels(after)
    z, y, x, lane = np.unravel_index(at // texels.itemsize, texels.shape)
    return f"padding lane {lane} of {name}'s texel ({x}, {y}, {z}) is {texels[z, y, x, lane].item()!r}, expected 0"
