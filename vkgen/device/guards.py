"""Poison, which shows what a kernel left unwritten, read from outside a tensor, or wrote outside one."""

import numpy as np

from vkgen.device.tensors import Array, Bytes

GUARD_BYTES = 256
# Both are NaN in every float type. They differ in each byte, so that poison copied from an input shows.
_INPUT_POISON, _OUTPUT_POISON = b"\xff\xff", b"\xfe\x7f"


def poison(memory: Bytes, is_written: bool) -> None:
    fill(memory, np.frombuffer(_OUTPUT_POISON if is_written else _INPUT_POISON, np.uint8))


def is_unwritten_nan(values: Array) -> Array:
    """Where floats still hold an output's poison, which no arithmetic on ordinary NaN gives."""
    unsigned = f"u{values.itemsize}"
    return np.asarray(np.isnan(values) & (values.view(unsigned) == np.frombuffer(_OUTPUT_POISON * 4, unsigned)[0]))


def fill(memory: Bytes, pattern: Bytes) -> None:
    pattern = np.tile(pattern, max(1, 4096 // len(pattern)))  # NumPy copies long rows faster
    whole = len(memory) - len(memory) % len(pattern)
    memory[:whole].reshape(-1, len(pattern))[:] = pattern
    memory[whole:] = pattern[: len(memory) - whole]


def first_change(before: Bytes, after: Bytes, start: int = 0) -> int | None:
    changed = np.flatnonzero(before[start:] != after[start:])
    return start + int(changed[0]) if len(changed) else None
