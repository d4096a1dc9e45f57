"""NumPy in, NumPy out, through the shipped planner and a Vulkan device."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from vkgen.device import launch
from vkgen.device.arrays import call_of
from vkgen.device.calls import Call
from vkgen.device.errors import DeviceError
from vkgen.device.native.library import Library
from vkgen.device.native.planner import SCRATCH, Plan, Planner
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
        self._gpu: Gpu | None = Gpu(device, *self.library.needs(), validate)
        self.device = self.gpu.adapter.description
        capabilities = self.gpu.capabilities
        self.planner = Planner(self.library, capabilities.minimal() if minimal else capabilities)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if (gpu := self._gpu) is not None:
            self._gpu = None
            gpu.close()
            gpu.raise_messages()

    @property
    def gpu(self) -> Gpu:
        if self._gpu is None:
            raise DeviceError("the Runner is closed")
        return self._gpu

    def run(self, family: str, /, **given: Any) -> Any:
        """Calls a family that has a signature. Gives a new array, or a tuple of them in the order of its outputs.

        Tensors, arguments and axes go by name; an axis that is left out has its first value, and dtypes come from the
        arrays. `storage` is "buffer" or "texture3d". With no `packing`, a buffer keeps its array's strides if the
        family takes them, and a texture is width packed.
        """
        results = self.execute(*call_of(self.library.op(family), self.planner, given))
        return results if len(results) > 1 else results[0]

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
