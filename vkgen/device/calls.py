"""A built family that has a signature, and a call of it as a value: its tensors and arguments, with no data."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from vkgen.device.tensors import Picks, Tensor
from vkgen.spec.signature.model import Signature


@dataclass(frozen=True, eq=False)
class Op:
    name: str
    signature: Signature
    axes: Mapping[str, list[str]]
    check: Mapping[str, Any] | None  # its entry in the manifest

    @classmethod
    def from_json(cls, name: str, family: Mapping[str, Any]) -> Self:
        return cls(name, Signature.from_json(family["signature"]), family["axes"], family.get("check"))


@dataclass(frozen=True)
class Call:
    op: Op
    axes: Mapping[str, str]  # at least those that the caller gives
    tensors: Mapping[str, Tensor]  # in the signature's order, without the inputs that are left out
    args: Mapping[str, Any]  # every argument and scalar; a list is a tuple
    shared: Mapping[str, str] = field(default_factory=dict)  # for an output that is an input itself, that input
    sample: Mapping[str, Picks] = field(default_factory=dict)  # the indices that are read, where a check reads a part

    def __str__(self) -> str:
        defaults = {argument.name: argument.default for argument in self.op.signature.arguments}
        words = [f"{axis}={self.axes[axis]}" for axis in self.op.signature.choices if axis in self.axes]
        words += [f"{name}={value}" for name, value in self.args.items() if value != defaults[name]]
        words += [f"{output} is {name}" for output, name in self.shared.items()]
        tensors = [f"{name}: {tensor}" for name, tensor in self.tensors.items()]
        return "; ".join([" ".join([self.op.name, *words]), *tensors])

    @property
    def outputs(self) -> list[str]:
        return [operand.name for operand in self.op.signature.outputs]

    @property
    def given(self) -> list[str]:
        """The tensors whose values the op may depend on."""
        results = {operand.name for operand in self.op.signature.results}
        return [name for name in self.tensors if name not in results]

    @property
    def params(self) -> dict[str, Any]:
        """The parameters that the variant file gives these axis values."""
        check = self.op.check or {}
        params = dict(check.get("params", {}))
        for axis, value in self.axes.items():
            params |= check.get("value_params", {}).get(axis, {}).get(value, {})
        return params

    def holder(self, name: str) -> str:
        """The tensor whose memory the named one uses."""
        return next((output for output, other in self.shared.items() if other == name), name)

    def changed(self, **given: Any) -> Self:
        """With other tensors or arguments."""
        declared = self.op.signature.tensors
        tensors = {name: given.get(name, self.tensors.get(name)) for name in declared}
        args = {**self.args, **{name: value for name, value in given.items() if name not in declared}}
        return replace(self, tensors={name: each for name, each in tensors.items() if each is not None}, args=args)

    def in_place(self, **inputs: str) -> Self:
        """With each named output in the memory of an input, as in `in_place(out="a")`."""
        call = self.changed(**{output: self.tensors[name] for output, name in inputs.items()})
        return replace(call, shared={**self.shared, **inputs})
