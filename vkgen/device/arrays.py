"""From a user's NumPy arrays and layout words to a Tensor, and to a Call."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from vkgen.device.calls import Call, Op
from vkgen.device.errors import PlanError
from vkgen.device.native.arguments import complete_arguments
from vkgen.device.native.planner import Planner
from vkgen.device.tensors import Array, Tensor
from vkgen.errors import suggest
from vkgen.spec.dtypes import TERMS, canonical
from vkgen.spec.signature.model import ANY, LAYOUT_KINDS, Operand


def term(kind: str, word: str) -> str:
    """The one spelling of a dtype, packing or storage."""
    if (name := canonical(kind, str(word))) not in TERMS[kind]:
        raise PlanError("argument", f"unknown {kind} '{word}'{suggest(str(word), TERMS[kind])}")
    return name


def dtype_name(dtype: Any) -> str:
    """vkgen's name for one of its own spellings, or for a NumPy type."""
    return term("dtype", dtype if isinstance(dtype, str) else np.dtype(dtype).name)


def describe(array: Array, storage: str, packing: str | None) -> Tensor:
    """With no packing, a buffer keeps the array's strides."""
    tensor = Tensor(array.shape, dtype_name(array.dtype), term("storage", storage), term("packing", packing or "width"))
    whole_elements = not any(stride % array.itemsize for stride in array.strides)
    if tensor.is_buffer and packing is None and whole_elements and not array.flags.c_contiguous:
        return tensor.strided([stride // array.itemsize for stride in array.strides])
    return tensor


def call_of(
    op: Op, planner: Planner, given: Mapping[str, Any], placed: Mapping[str, Tensor] | None = None
) -> tuple[Call, dict[str, Array]]:
    """The call that `Runner.run` stands for, and the arrays of its given tensors.

    `placed` are tensors that are on the device already, outputs too. The first texture sets the default layout.
    """
    signature, placed = op.signature, placed or {}
    textures = (placed[name] for name in signature.tensors if name in placed and not placed[name].is_buffer)
    if (texture := next(textures, None)) and not given.get("storage"):
        given = {**given, "storage": texture.storage, "packing": given.get("packing") or texture.packing}
    words, arrays, tensors = _Words(op, given), {}, {}
    for name, operand in signature.tensors.items():
        if operand in signature.results:
            continue
        if name in placed:
            tensors[name] = words.checked(operand, placed[name])
        elif given.get(name) is not None:
            array = np.asarray(given[name])
            arrays[name] = np.require(array, requirements="W") if operand.updated else array  # not broadcast
            tensors[name] = words.tensor(operand, arrays[name])
        elif not operand.optional:
            raise PlanError("argument", f"{op.name} needs the tensor '{name}'")
    rank = next((len(tensor.shape) for tensor in tensors.values()), 0)
    call = Call(op, words.choices(), tensors, complete_arguments(signature, given, rank))
    shapes = planner.result_shapes(call)
    results = {each.name: words.result(each, shapes[each.name]) for each in signature.results}
    call = call.changed(**{**results, **placed})
    if not isinstance(in_place := given.get("in_place") or {}, Mapping):
        raise PlanError("argument", 'in_place names an input for each such output, as in {"out": "a"}')
    for output, name in in_place.items():
        if output not in call.outputs or name not in signature.tensors[output].in_place or name not in tensors:
            raise PlanError("argument", f"this call of {op.name} cannot have {output} in the place of {name}")
        call = call.in_place(**{output: name})
    return call, arrays


class _Words:
    """The axis values and layouts that a caller names, with the defaults of the rest."""

    def __init__(self, op: Op, given: Mapping[str, Any]) -> None:
        self._op = op
        self._given = {name: value for name, value in given.items() if value is not None}
        self._dtypes: dict[str, str] = {}  # by axis, as the arrays have them
        signature = op.signature
        known = [name for name, operand in signature.tensors.items() if operand not in signature.results]
        known += [argument.name for argument in signature.arguments]
        known += [axis for axis in op.axes if axis not in signature.plan_chooses]
        known += ["storage", "packing", "in_place"]
        per_tensor = {f"{name}_{kind}" for name in signature.tensors for kind in LAYOUT_KINDS}
        for name in given:
            if name not in known and name not in per_tensor:
                raise PlanError("argument", f"{op.name} takes no '{name}'{suggest(name, known)}")

    def choices(self) -> dict[str, str]:
        named = {axis: self._given.get(axis, self._op.axes[axis][0]) for axis in self._op.signature.choices}
        return {axis: str(value).lower() if isinstance(value, bool) else str(value) for axis, value in named.items()}

    def tensor(self, operand: Operand, array: Array) -> Tensor:
        return self.checked(operand, describe(array, *self._layout(operand)))

    def checked(self, operand: Operand, tensor: Tensor) -> Tensor:
        if (named := self._named(operand, "dtype")) and dtype_name(named) != tensor.dtype:
            raise PlanError("argument", f"{operand.name} is an array of {tensor.dtype}, not {dtype_name(named)}")
        self._dtypes.setdefault(operand.dtype, tensor.dtype)
        return tensor

    def result(self, operand: Operand, shape: tuple[int, ...]) -> Tensor:
        values = self._op.axes.get(operand.dtype, [] if operand.dtype == ANY else [operand.dtype])
        usual = [self._dtypes.get(operand.dtype), *(each for each in self._dtypes.values() if each in values), *values]
        dtype = self._named(operand, "dtype") or next(filter(None, [*usual, *self._dtypes.values(), "f32"]))
        storage, packing = self._layout(operand)
        return Tensor(shape, dtype_name(dtype), term("storage", storage), term("packing", packing or "width"))

    def _named(self, operand: Operand, kind: str) -> Any:
        declared = getattr(operand, kind)
        return self._given.get(f"{operand.name}_{kind}") or (declared in self._op.axes and self._given.get(declared))

    def _layout(self, operand: Operand) -> tuple[str, str | None]:
        storage = self._setting(operand, "storage", "buffer") or "buffer"
        if term("storage", storage) != "buffer":
            return storage, self._setting(operand, "packing", "width")
        follows = self._named(operand, "packing") or (operand.storage != "buffer" and self._given.get("packing"))
        return storage, (follows or None) if operand.strided else "width"

    def _setting(self, operand: Operand, kind: str, usual: str) -> str | None:
        declared = getattr(operand, kind)
        if declared != ANY and declared not in self._op.axes:
            return str(declared)
        values = self._op.axes.get(declared, [usual])
        named: str | None = self._named(operand, kind) or self._given.get(kind)
        return named or (None if usual in values else values[0])
