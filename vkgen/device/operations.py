"""The library's ops as values: their tensors and arguments, with no data."""

from dataclasses import dataclass, fields
from typing import ClassVar

from vkgen.device.tensors import Tensor


@dataclass(frozen=True, kw_only=True)
class Operation:
    family: ClassVar[str]

    a: Tensor
    out: Tensor
    alias: str | None = None  # the input that is `out` itself

    def __str__(self) -> str:
        arguments = [
            f"{field.name}={value}"
            for field in fields(self)
            if not isinstance(value := getattr(self, field.name), Tensor | None) and value != field.default
        ]
        tensors = [f"{name}: {tensor}" for name, tensor in self.tensors.items()]
        return "; ".join([" ".join([self.family, *arguments]), *tensors])

    @property
    def tensors(self) -> dict[str, Tensor]:
        """By their names in the planner."""
        found = {name: getattr(self, name, None) for name in ("a", "b", "c", "out")}
        return {name: tensor for name, tensor in found.items() if tensor is not None}

    def holder(self, name: str) -> str:
        """The tensor whose memory the named one uses."""
        return "out" if name == self.alias else name


@dataclass(frozen=True, kw_only=True)
class Binary(Operation):
    family = "binary"

    op: str
    b: Tensor
    alpha: float = 1.0


@dataclass(frozen=True, kw_only=True)
class Unary(Operation):
    family = "unary"

    op: str


@dataclass(frozen=True, kw_only=True)
class Reduce(Operation):
    family = "reduce"

    op: str
    dims: tuple[int, ...]
    keepdim: bool = False
    order: tuple[int, ...] = ()
    alpha: float = 1.0
    beta: float = 0.0
    c: Tensor | None = None


@dataclass(frozen=True, kw_only=True)
class Permute(Operation):
    family = "permute"

    dims: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class Copy(Operation):
    family = "copy"

    src_offset: tuple[int, ...]
    dst_offset: tuple[int, ...]
    extent: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class CopyOffset(Operation):
    family = "copy_offset"

    range: tuple[int, ...]
    src_offset: tuple[int, ...]
    dst_offset: tuple[int, ...]
    calc_out_pos_using_src_chnl: bool = False
    calc_in_pos_using_dst_chnl: bool = False


@dataclass(frozen=True, kw_only=True)
class Convert(Operation):
    family = "convert"


FAMILIES = tuple(kind.family for kind in (Binary, Unary, Reduce, Permute, Copy, CopyOffset, Convert))
