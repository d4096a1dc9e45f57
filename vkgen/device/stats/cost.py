"""What one pipeline costs, in the same words for every driver."""

from collections.abc import Mapping
from typing import NamedTuple, Self

Statistics = Mapping[str, int | float]  # by the driver's own names

# The names that drivers give each measure, in lower case: those of RADV, Turnip, NVIDIA and Mesa's Intel driver.
_NAMES = {
    "registers": ("vgprs", "registers used", "register count"),
    "spills": ("spilled vgprs", "stp count", "spill count"),
    "scratch": ("scratch size", "local memory size", "scratch memory size"),
    "instructions": ("instructions", "instruction count"),
    "code_size": ("code size", "binary size"),
    "shared_memory": ("lds size", "shared memory size", "workgroup memory size"),
    "occupancy": ("subgroups per simd", "max waves per core"),
}


class Cost(NamedTuple):
    """None where the driver does not say."""

    registers: int | None
    spills: int | None  # registers, or the stores that spill them
    scratch: int | None  # bytes of private memory: spills, and arrays that did not stay in registers
    instructions: int | None
    code_size: int | None  # bytes
    shared_memory: int | None  # bytes
    occupancy: int | None  # subgroups that a core can hold at once

    @classmethod
    def of(cls, statistics: Statistics) -> Self:
        # NVIDIA leaves other bits in the upper half of its local memory size.
        values = {name.lower(): int(value) & 0xFFFFFFFF for name, value in statistics.items()}
        return cls(*(next((values[n] for n in (*_NAMES[field], field) if n in values), None) for field in cls._fields))

    @property
    def spilled(self) -> tuple[int, int]:
        return self.spills or 0, self.scratch or 0

    @property
    def pressure(self) -> tuple[int, ...]:
        """Larger is worse."""
        return *self.spilled, -(self.occupancy or 0), self.registers or 0

    @property
    def length(self) -> int:
        return self.instructions or self.code_size or 0
