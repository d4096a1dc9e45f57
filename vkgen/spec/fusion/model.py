"""A formula family's kernels, as values."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from vkgen.spec.dtypes import DType

if TYPE_CHECKING:
    from vkgen.formula import Formula

MOST_OPERANDS = 16  # as VKGEN_MAX_OPERANDS
SPLIT_AXIS = "row"


class Uniform(NamedTuple):
    """A value that is the same for all elements, and so a push constant."""

    kind: str  # real, whole or saturating for a scalar; int or bool for an argument; size or count
    value: str | int | None  # its name, or a size's dim

    @property
    def member(self) -> str:
        """With a prefix, so that no name of a user's meets one of a strategy's."""
        if self.kind == "size":
            return f"size_{self.value}".replace("-", "minus_")
        return "row_length" if self.kind == "count" else f"s_{self.value}"


class Outline(NamedTuple):
    """What the plan must know of a formula: the members of the C struct vkgen_formula, in their order."""

    element_outputs: int
    outputs: int
    tensors: int
    least_rank: int = 0
    has_rows: bool = False
    needs_elements: bool = False
    reads_position: bool = False
    is_online: bool = False
    stages: int = 0
    held_values: int = 1
    partial_bytes: int = 0
    indices: tuple[int, ...] = ()

    @property
    def operands(self) -> int:
        return self.tensors + len(self.indices) + self.reads_position


class Kernel(NamedTuple):
    """A formula on one choice of dtypes."""

    text: str
    formula: "Formula | None"  # None where the text is GLSL
    dtypes: Mapping[str, DType]  # by tensor, in the order of the operands
    types: Mapping[str, str]  # of the scalars and arguments
    outline: Outline


class Fusion(NamedTuple):
    axes: tuple[str, ...]  # those that choose a kernel
    kernels: Mapping[tuple[str | None, ...], Kernel]
    uniforms: tuple[Uniform, ...]
    defaults: Mapping[str, float]  # of the inputs that may be left out

    def kernel(self, axes: Mapping[str, str]) -> Kernel:
        return self.kernels[tuple(map(axes.get, self.axes))]

    @property
    def description(self) -> tuple[object, ...]:
        """All that the GLSL depends on, as plain values."""
        kernels = [(key, kernel._replace(formula=None), bool(kernel.formula)) for key, kernel in self.kernels.items()]
        return self.axes, kernels, self.uniforms, self.defaults

    @property
    def any_kernel(self) -> Kernel:
        """For what they all share: the tensors' order, and which outputs are reduced."""
        return next(iter(self.kernels.values()))

    @property
    def has_rows(self) -> bool:
        return any(kernel.outline.has_rows for kernel in self.kernels.values())


def block_name(strategy_block: str) -> str:
    return f"fused_{strategy_block}"


def strategy_block(has_rows: bool, is_buffer: bool) -> str:
    return ("words" if is_buffer else "brick") if has_rows else ("map" if is_buffer else "texels")
