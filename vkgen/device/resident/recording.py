"""Calls on device tensors, gathered into one command buffer."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from vkgen.device.arrays import call_of
from vkgen.device.calls import Call, Op
from vkgen.device.errors import DeviceError, PlanError
from vkgen.device.native.planner import SCRATCH, Planner
from vkgen.device.resident.tensor import DeviceTensor, Memory
from vkgen.device.tensors import Array, Tensor
from vkgen.device.vulkan.api import vulkan_errors
from vkgen.device.vulkan.gpu import Gpu
from vkgen.device.vulkan.replay import Bound, Transfer, record_once, with_barriers
from vkgen.device.vulkan.resources import Buffer
from vkgen.device.vulkan.shaders import Dispatch


def new_tensor(gpu: Gpu, planner: Planner, layout: Tensor, values: Array | None = None) -> DeviceTensor:
    with vulkan_errors():
        tensor = DeviceTensor(Memory(gpu, layout, planner.allocation(layout)))
    if values is not None:
        tensor.write(values)
    return tensor


class Recording:
    """What `Runner.record` gives. It keeps every tensor that its calls use."""

    def __init__(self, gpu: Gpu, planner: Planner) -> None:
        self.dispatches: list[Dispatch] = []
        self._gpu, self._planner = gpu, planner
        self._scope = gpu.scope_of(self)
        self._commands: Any = None
        self._made: set[Memory] = set()
        self._needed: dict[Memory, DeviceTensor] = {}  # those that must have values beforehand
        self._transfers: dict[Memory, Transfer] = {}

    def add(self, op: Op, given: Mapping[str, Any]) -> tuple[DeviceTensor, ...]:
        """Plans a call, and gives the tensors that will hold its outputs."""
        tensors = {name: value for name, value in given.items() if isinstance(value, DeviceTensor)}
        call, arrays = self._call(op, given, tensors)
        plan = self._planner.plan(call)
        for name, layout in call.tensors.items():
            if name not in tensors and name not in call.shared:
                tensors[name] = new_tensor(self._gpu, self._planner, layout, arrays.get(name))
        tensors |= {output: tensors[name] for output, name in call.shared.items()}
        bound: dict[Hashable, Bound] = {name: tensor.bound()[1] for name, tensor in tensors.items()}
        if plan.scratch_size:
            with vulkan_errors():
                bound[SCRATCH] = Bound(Buffer(self._gpu, self._scope, plan.scratch_size))
        for dispatch in plan.dispatches:
            self.dispatches.append(replace(dispatch, operands=tuple(bound[name] for name in dispatch.operands)))
        read = (tensors[name] for name in call.given)
        self._needed |= {tensor.memory: tensor for tensor in read if tensor.memory not in self._made}
        self._made.update(tensors[name].memory for name in call.outputs)
        return tuple(tensors[name] for name in call.outputs)

    def finish(self) -> None:
        self.dispatches = list(with_barriers(self.dispatches))
        with vulkan_errors():
            self._commands = record_once(self._gpu, self._scope, self.dispatches)

    def replay(
        self, inputs: Mapping[DeviceTensor, ArrayLike] | None = None, outputs: Sequence[DeviceTensor] = ()
    ) -> list[Array]:
        """Writes `inputs`, runs the calls and reads `outputs`, all in one submission."""
        self._gpu.require_open()
        if self._commands is None:
            raise DeviceError("the recording is closed, or its `with` block has not ended without an error")
        with vulkan_errors():
            uploads = [self._staged(tensor, values) for tensor, values in (inputs or {}).items()]
            downloads = [self._transfer(tensor) for tensor in outputs]
            filled = {tensor.memory for tensor in inputs or ()}
            for tensor in (*self._needed.values(), *(each for each in outputs if each.memory not in self._made)):
                if tensor.memory not in filled:
                    tensor.require_values()
            distinct = dict.fromkeys(transfer.download for transfer in downloads)
            self._gpu.submit(*dict.fromkeys(uploads), self._commands, *distinct)
        for memory in (*self._made, *filled):
            memory.is_filled = True
        return [tensor.unstage(transfer.host) for tensor, transfer in zip(outputs, downloads, strict=True)]

    def close(self) -> None:
        """Frees its commands and scratch buffers now, and lets go of its tensors."""
        self._scope.close()
        self._commands, self._needed, self._made, self._transfers = None, {}, set(), {}

    def _call(self, op: Op, given: Mapping[str, Any], tensors: Mapping[str, DeviceTensor]) -> tuple[Call, Any]:
        for tensor in tensors.values():
            self._require_own(tensor)
        layouts = {name: tensor.bound()[0] for name, tensor in tensors.items()}
        rest = {name: value for name, value in given.items() if name not in tensors}
        call, arrays = call_of(op, self._planner, rest, layouts)
        for output in call.shared.keys() & tensors.keys():
            raise PlanError("argument", f"{output} is given, so it cannot be named in in_place")
        for output in tensors.keys() & call.outputs:
            for name, other in tensors.items():
                if name == output or call.shared.get(output) == name or not tensors[output].overlaps(other):
                    continue
                in_place = name in op.signature.tensors[output].in_place and output not in call.shared
                if not in_place or other.layout != tensors[output].layout:
                    raise PlanError("argument", f"{output} overlaps {name}, which {op.name} does not allow")
                call = call.in_place(**{output: name})
        return call, arrays

    def _staged(self, tensor: DeviceTensor, values: ArrayLike) -> Any:
        if not tensor.is_whole:
            raise PlanError("argument", f"{tensor!r} is part of a tensor; set it with its write()")
        transfer = self._transfer(tensor)
        tensor.stage(transfer.host, values)
        return transfer.upload

    def _transfer(self, tensor: DeviceTensor) -> Transfer:
        if tensor.memory not in self._transfers:
            self._require_own(tensor)
            self._transfers[tensor.memory] = tensor.transfer(self._scope)
        return self._transfers[tensor.memory]

    def _require_own(self, tensor: DeviceTensor) -> None:
        if tensor.memory.gpu is not self._gpu:
            raise PlanError("argument", f"{tensor!r} is another Runner's")
