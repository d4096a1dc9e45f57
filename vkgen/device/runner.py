"""NumPy in, NumPy out, through the shipped planner and a Vulkan device."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from vkgen.device import launch
from vkgen.device.arrays import call_of, describe
from vkgen.device.calls import Call
from vkgen.device.errors import DeviceError
from vkgen.device.native.library import Library
from vkgen.device.native.planner import SCRATCH, Plan, Planner
from vkgen.device.resident.recording import Recording, new_tensor
from vkgen.device.resident.tensor import DeviceTensor
from vkgen.device.shorthands import Shorthands
from vkgen.device.tensors import Array, Bytes
from vkgen.device.vulkan.gpu import Gpu
from vkgen.device.vulkan.job import Job


class Runner(Shorthands):
    """Compiles and loads `out/c/`, and opens a device. Use it in a `with` block, and from one thread at a time.

    `device` is an index, part of a name, or "lavapipe"; the default is the best GPU, else lavapipe. With `minimal`,
    ops are planned for the least that Vulkan 1.1 guarantees. With `validate`, a message from the validation layer
    raises DeviceError.
    """

    def __init__(
        self,
        out: str | PathLike[str] = "out",
        *,
        device: str | int | None = None,
        minimal: bool = False,
        validate: bool = False,
    ) -> None:
        self.library = Library(Path(out))
        self._recording: Recording | None = None
        self._gpu = Gpu(device, *self.library.needs(), validate)
        self.device = self.gpu.adapter.description
        capabilities = self.gpu.capabilities
        self.planner = Planner(self.library, capabilities.minimal() if minimal else capabilities)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._gpu.close()
        self._gpu.raise_messages()

    @property
    def gpu(self) -> Gpu:
        self._gpu.require_open()
        return self._gpu

    def run(self, family: str, /, **given: Any) -> Any:
        """Calls a family that has a signature. Gives a new array, or a tuple of them in the order of its outputs.

        Tensors, arguments and axes go by name; an axis that is left out has its first value, and dtypes come from the
        arrays. `storage` is "buffer" or "texture3d". With no `packing`, a buffer keeps its array's strides if the
        family takes them, and a texture is width packed.

        Given a DeviceTensor, and inside `record`, it gives DeviceTensors. One may then be given as an output, too.
        """
        op = self.library.op(family)
        results: tuple[Any, ...]
        if self._recording:
            results = self._recording.add(op, given)
        elif any(isinstance(value, DeviceTensor) for value in given.values()):
            with closing(Recording(self.gpu, self.planner)) as once:
                results = once.add(op, given)
                once.finish()
                once.replay()
        else:
            results = self.execute(*call_of(op, self.planner, given))
        return results if len(results) > 1 else results[0]

    def upload(self, array: ArrayLike, *, storage: str = "buffer", packing: str = "width") -> DeviceTensor:
        """A dense copy on the device, which lasts for as long as it is referred to."""
        array = np.asarray(array)
        return new_tensor(self.gpu, self.planner, describe(array, storage, packing), array)

    @contextmanager
    def record(self) -> Iterator[Recording]:
        """In the block, `run` plans its calls and makes their outputs, and runs nothing until they are replayed."""
        if self._recording:
            raise DeviceError("another recording is being made")
        self._recording = recording = Recording(self.gpu, self.planner)
        try:
            yield recording
        finally:
            self._recording = None
        recording.finish()

    def launch(
        self,
        name: str,
        bindings: Mapping[str, Array] | Sequence[Array] = (),
        push: Mapping[str, Any] | None = None,
        spec: Mapping[str, Any] | None = None,
        *,
        groups: Sequence[int] | None = None,
        local_size: Sequence[int] | None = None,
        packing: str | None = None,
    ) -> dict[str, Array]:
        """Runs any compute variant once. Updates the arrays that it writes in place, and returns them by name.

        `groups` defaults to the family's `grid` rule. An image's array is a tensor, packed as the variant's `packing`
        axis says, else by width.
        """
        dispatch = launch.prepare(self.library, self.planner, name, push or {}, spec or {}, groups, local_size)
        return launch.run(self.gpu, self.library, dispatch, bindings, packing)

    def execute(self, call: Call, arrays: Mapping[str, Array]) -> tuple[Array, ...]:
        """Runs a call whose tensors are described in full. `arrays` holds the values of the given ones."""
        plan = self.planner.plan(call)
        with Job.on(self.gpu) as job:
            memory = self.allocate(job, call, plan)
            for name, array in arrays.items():
                call.tensors[name].write(memory[call.holder(name)], array)
            job.run(plan.dispatches, download=call.outputs)
            return tuple(np.array(call.tensors[name].read(memory[name]), order="C") for name in call.outputs)

    def allocate(self, job: Job, call: Call, plan: Plan, guard: int = 0) -> dict[str, Bytes]:
        """Adds the call's tensors and scratch to the job, with `guard` more bytes bound at the end of each buffer."""
        memory = {SCRATCH: job.add_buffer(SCRATCH, plan.scratch_size + guard)} if plan.scratch_size else {}
        for name, tensor in call.tensors.items():
            if call.holder(name) != name:
                continue
            allocation = self.planner.allocation(tensor)
            if tensor.is_buffer and allocation.buffer_size >= tensor.nbytes:
                memory[name] = job.add_buffer(name, allocation.buffer_size + guard)
            elif not tensor.is_buffer and allocation.extents == tensor.extents:
                memory[name] = job.add_image(name, tensor.nbytes, allocation.format, allocation.extents)
            else:
                raise DeviceError(f"the planner gave {allocation}, which does not hold {tensor}")
        return memory
