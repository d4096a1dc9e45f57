"""Calls the C planner that ships in `out/c/`, so that what is verified and timed is what users run."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from vkgen.device.errors import PlanError
from vkgen.device.native.library import Library
from vkgen.device.operations import Binary, Copy, CopyOffset, Operation, Permute, Reduce, Unary
from vkgen.device.tensors import Tensor
from vkgen.device.vulkan.capabilities import Capabilities
from vkgen.device.vulkan.shaders import Dispatch

Shaped = TypeVar("Shaped", Binary, Reduce, Permute)


@dataclass(frozen=True)
class Allocation:
    extents: tuple[int, ...]
    format: int
    buffer_size: int


@dataclass(frozen=True)
class Plan:
    dispatches: tuple[Dispatch, ...]  # their operands are "out", "a", "b", "c" and "scratch"
    scratch_size: int

    @property
    def variants(self) -> list[str]:
        return [dispatch.shader.name for dispatch in self.dispatches]


class Planner:
    """Plans for one device's capabilities."""

    def __init__(self, library: Library, capabilities: Capabilities) -> None:
        self.capabilities = capabilities
        self._library = library
        self._ops: dict[str, list[str]] = {}
        self._extension_names = [library.ffi.new("char[]", name.encode()) for name in capabilities.extensions]
        self._extensions = library.ffi.new("char *[]", self._extension_names)
        self._features = library.new(
            "device_features",
            api_version=capabilities.api_version,
            subgroup_operations=capabilities.subgroup_operations,
            features=[name in capabilities.features for name in library.names("feature_name")],
            extensions=self._extensions,
            extension_count=len(self._extension_names),
        )
        self._device = self._new_device() if library.has("tensor_allocation") else None

    def supports(self, variant: str) -> bool:
        return bool(self._library.call("variant_supported", self._library.find(variant), self._features))

    def ops(self, family: str) -> list[str]:
        if family not in self._ops:
            self._ops[family] = self._library.names(f"{family}_op_name")
        return self._ops[family]

    def allocation(self, tensor: Tensor) -> Allocation:
        allocation = self._library.new("allocation")
        with _c_ranges():
            self._check(self._library.call("tensor_allocation", self._device, self._tensor(tensor), allocation))
        return Allocation(tuple(allocation.extents), allocation.format, allocation.buffer_size)

    def with_result_shape(self, operation: Shaped) -> Shaped:
        """Gives `out` the shape that the op requires."""
        self._require(operation.family)
        with _c_ranges():
            a, out = self._tensor(operation.a), self._tensor(operation.out)
            if isinstance(operation, Binary):
                argument = self._tensor(operation.b)
            elif isinstance(operation, Reduce):
                argument = self._reduce_args(operation)
            else:
                argument = _one_per_dim("dims", operation.dims, operation.a)
            self._check(self._library.call(f"{operation.family}_shape", a, argument, out))
        return replace(operation, out=operation.out.shaped(list(out.sizes)[: out.rank]))

    def plan(self, operation: Operation) -> Plan:
        self._require(operation.family)
        plan = self._library.new("plan")
        with _c_ranges():
            own = {name: self._tensor(tensor) for name, tensor in operation.tensors.items()}
            tensors = {name: own[operation.holder(name)] for name in own}
            arguments = [self._device, *self._arguments(operation, tensors), tensors["out"], plan]
            self._check(self._library.call(f"plan_{operation.family}", *arguments))
        dispatches = (self._dispatch(plan.dispatches[index], operation) for index in range(plan.dispatch_count))
        return Plan(tuple(dispatches), plan.scratch_size)

    def _arguments(self, operation: Operation, tensors: dict[str, Any]) -> list[Any]:
        """What the op's plan function takes between the device and the output."""
        a = tensors["a"]
        match operation:
            case Binary():
                return [self._op(operation), a, tensors["b"], operation.alpha]
            case Unary():
                return [self._op(operation), a]
            case Reduce():
                return [self._op(operation), a, self._reduce_args(operation), tensors.get("c", self._library.ffi.NULL)]
            case Permute():
                return [a, _one_per_dim("dims", operation.dims, operation.a)]
            case Copy():
                names = "src_offset", "dst_offset", "extent"
                return [a, *(_one_per_dim(name, getattr(operation, name), operation.a) for name in names)]
            case CopyOffset():
                names_in_c = (name for name, _ in self._library.ffi.typeof(self._name("copy_offset_args")).fields)
                members = {name: getattr(operation, name) for name in names_in_c}
                return [a, self._library.new("copy_offset_args", **members)]
        return [a]

    def _require(self, family: str) -> None:
        if not self._library.has(f"plan_{family}"):
            raise PlanError("variant", f"the library has no {family} family")

    def _op(self, operation: Binary | Unary | Reduce) -> int:
        ops = self.ops(operation.family)
        if operation.op not in ops:
            raise PlanError("variant", f"{operation.family} has no op '{operation.op}', only {', '.join(ops)}")
        return ops.index(operation.op)

    def _reduce_args(self, operation: Reduce) -> Any:
        return self._library.new(
            "reduce_args",
            dim_count=len(operation.dims),
            dims=operation.dims,
            keepdim=operation.keepdim,
            order_count=len(operation.order),
            order=operation.order,
            alpha=operation.alpha,
            beta=operation.beta,
        )

    def _tensor(self, tensor: Tensor) -> Any:
        library = self._library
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

    def _dispatch(self, dispatch: Any, operation: Operation) -> Dispatch:
        shader = self._library.shader(dispatch.variant)
        operands = (self._enum("operand", dispatch.operands[index]) for index in range(len(shader.bindings)))
        spec = (
            (dispatch.spec_ids[i], dispatch.spec_values[i].to_bytes(4, "little")) for i in range(dispatch.spec_count)
        )
        return Dispatch(
            shader,
            tuple(map(operation.holder, operands)),
            self._library.ffi.buffer(dispatch.push)[: dispatch.push_size],
            tuple(spec),
            tuple(dispatch.groups),
            bool(dispatch.barrier),
        )

    def _new_device(self) -> Any:
        device = self._library.new("device", features=self._features[0])
        members = {name for name, _ in self._library.ffi.typeof(device).item.fields}
        for name, limit in self.capabilities.limits.items():
            if (member := re.sub(r"3D|[A-Z]", r"_\g<0>", name).lower()) in members:  # Vulkan's names, in snake case
                setattr(device, member, limit)
        return device

    def _check(self, status: Any) -> None:
        if status.code:
            raise PlanError(self._enum("status_code", status.code), self._library.text(status.message))

    def _enum(self, name: str, value: int) -> str:
        """The last word of an enumerator: "scratch" for VKGEN_OPERAND_SCRATCH."""
        return str(self._library.ffi.typeof(self._name(name)).elements[value].rpartition("_")[2].lower())

    def _name(self, name: str) -> str:
        return f"{self._library.prefix}_{name}"


def _one_per_dim(name: str, values: Sequence[int], tensor: Tensor) -> list[int]:
    if len(values) != len(tensor.shape):
        raise PlanError("argument", f"{name} has {len(values)} entries, but the tensor has {len(tensor.shape)} dims")
    return [*values, 0]  # never an empty array, whose address cffi leaves undefined


@contextmanager
def _c_ranges() -> Iterator[None]:
    """Reports what does not fit the planner's structs."""
    try:
        yield
    except IndexError as error:
        raise PlanError("argument", "too many dims: a tensor has at most 6") from error
    except OverflowError as error:
        raise PlanError("argument", str(error)) from error
