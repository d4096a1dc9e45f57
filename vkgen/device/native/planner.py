"""Calls the C planner that ships in `out/c/`, so that what is verified and timed is what users run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from vkgen.device.calls import Call
from vkgen.device.errors import PlanError
from vkgen.device.native import crashes
from vkgen.device.native.arguments import packed_arguments
from vkgen.device.native.library import Library
from vkgen.device.tensors import Tensor
from vkgen.device.vulkan.capabilities import Capabilities
from vkgen.device.vulkan.shaders import Dispatch
from vkgen.errors import suggest
from vkgen.spec.signature.model import MOST_DIMS
from vkgen.spirv.formats import PROPERTIES

SCRATCH = "scratch"


@dataclass(frozen=True)
class Allocation:
    extents: tuple[int, ...]
    format: int
    buffer_size: int


@dataclass(frozen=True)
class Plan:
    dispatches: tuple[Dispatch, ...]  # their operands are the names of tensors, and SCRATCH
    scratch_size: int

    @property
    def variants(self) -> list[str]:
        return [dispatch.shader.name for dispatch in self.dispatches]


class Planner:
    """Plans for one device's capabilities."""

    def __init__(self, library: Library, capabilities: Capabilities) -> None:
        self.capabilities = capabilities
        self.library = library
        self._extension_names = [library.ffi.new("char[]", name.encode()) for name in capabilities.extensions]
        self._extensions = library.ffi.new("char *[]", self._extension_names)
        self._features = library.new(
            "device_features",
            api_version=capabilities.api_version,
            subgroup_operations=capabilities.subgroup_operations,
            features=[name in capabilities.features for name in library.names("feature_name")],
            extensions=self._extensions,
            extension_count=len(self._extension_names),
            properties=sum(PROPERTIES[name] for name in capabilities.properties),
        )
        self._device = self._new_device() if library.has("tensor_allocation") else None

    def supports(self, variant: str) -> bool:
        return bool(self.library.call("variant_supported", self.library.find(variant), self._features))

    def exceeded(self, dispatch: Dispatch) -> Iterator[str]:
        """Each limit that the dispatch is past. It does not rely on the C planner's own checks."""
        yield from self.capabilities.exceeded(dispatch)
        values = {id: int.from_bytes(value, "little") for id, value in dispatch.spec}
        used = self.library.interface(dispatch.shader.name).shared_memory_at(values)
        if used > (limit := self.capabilities.limits["maxComputeSharedMemorySize"]):
            yield f"{used} is past maxComputeSharedMemorySize, {limit}"

    def allocation(self, tensor: Tensor) -> Allocation:
        allocation = self.library.new("allocation")
        self._check(self.library.call("tensor_allocation", self._device, self._tensor(tensor), allocation))
        return Allocation(tuple(allocation.extents), allocation.format, allocation.buffer_size)

    def result_shapes(self, call: Call) -> dict[str, tuple[int, ...]]:
        """Of the outputs that follow from the inputs. The call needs no outputs yet."""
        results = call.op.signature.results
        shapes = self.library.ffi.new(f"{self._name('tensor')}[]", len(results) + 1)
        family, in_c, _alive = self.marshal(call)
        with crashes.doing("the family's C crashed while finding the shapes of", call):
            self._check(family.shape(in_c, shapes))
        return {operand.name: tuple(shapes[at].sizes)[: shapes[at].rank] for at, operand in enumerate(results)}

    def plan(self, call: Call) -> Plan:
        plan = self.library.new("plan")
        family, in_c, _alive = self.marshal(call)
        with crashes.doing("the family's C crashed while planning", call):
            self._check(family.plan(self._device, in_c, plan), call)
        names = {self._operand(name): call.holder(name) for name in (*call.tensors, SCRATCH)}
        dispatches = (self._dispatch(plan.dispatches[index], names) for index in range(plan.dispatch_count))
        return Plan(tuple(dispatches), plan.scratch_size)

    def marshal(self, call: Call) -> tuple[Any, Any, list[Any]]:
        """The family's entry in the C table, the call as that takes it, and what must live for as long as it does."""
        library, op = self.library, call.op
        family = library.parts.of(op.name).entry
        tensors = {name: self._tensor(call.tensors[name]) for name in call.tensors}
        args = library.ffi.new("char[]", packed_arguments(family, op.signature, call.args))
        in_c = library.new("any_call", args=args)
        for name in tensors:
            in_c.tensors[self._operand(name)] = tensors[call.holder(name)]
        for index, axis in enumerate(op.signature.choices):
            if (value := call.axes.get(axis, op.axes[axis][0])) not in op.axes[axis]:
                raise PlanError("variant", f"{op.name} has no {axis} '{value}'{suggest(value, op.axes[axis])}")
            in_c.choices[index] = op.axes[axis].index(value)
        return family, in_c, [args, *tensors.values()]

    def _operand(self, name: str) -> int:
        return self.library.constant(f"operand_{name}")

    def _tensor(self, tensor: Tensor) -> Any:
        library = self.library
        if len(tensor.shape) > MOST_DIMS:
            raise PlanError("argument", f"too many dims: a tensor has at most {MOST_DIMS}")
        if any(abs(number) >> 63 for number in (*tensor.shape, *tensor.element_strides, tensor.offset)):
            raise PlanError("limit", f"{tensor} does not fit 64-bit sizes and strides")
        return library.new(
            "tensor",
            dtype=library.constant(f"dtype_{tensor.dtype}"),
            storage=library.constant(f"storage_{tensor.storage}"),
            packing=library.constant(f"packing_{tensor.packing}"),
            rank=len(tensor.shape),
            sizes=tensor.shape,
            strides=tensor.element_strides,
            offset=tensor.offset,
        )

    def _dispatch(self, dispatch: Any, names: dict[int, str]) -> Dispatch:
        shader = self.library.shader(dispatch.variant)
        spec = (
            (dispatch.spec_ids[i], dispatch.spec_values[i].to_bytes(4, "little")) for i in range(dispatch.spec_count)
        )
        return Dispatch(
            shader,
            tuple(names[dispatch.operands[index]] for index in range(len(shader.bindings))),
            self.library.ffi.buffer(dispatch.push)[: dispatch.push_size],
            tuple(spec),
            tuple(dispatch.groups),
            bool(dispatch.barrier),
        )

    def _new_device(self) -> Any:
        device = self.library.new("device", features=self._features[0])
        members = {name for name, _ in self.library.ffi.typeof(device).item.fields}
        for name, limit in self.capabilities.limits.items():
            if (member := re.sub(r"3D|[A-Z]", r"_\g<0>", name).lower()) in members:  # Vulkan's names, in snake case
                setattr(device, member, limit)
        return device

    def _check(self, status: Any, call: Call | None = None) -> None:
        if status.code:
            code, message = self._enum("status_code", status.code), self.library.text(status.message)
            raise PlanError(code, f"{message}: {call}" if call and code == "variant" else message)

    def _enum(self, name: str, value: int) -> str:
        """The last word of an enumerator: "limit" for VKGEN_ERROR_LIMIT."""
        return str(self.library.ffi.typeof(self._name(name)).elements[value].rpartition("_")[2].lower())

    def _name(self, name: str) -> str:
        return f"{self.library.prefix}_{name}"
