"""Launches any compute variant by name, from its reflected interface and its `grid` rule."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vkgen.device.arrays import describe
from vkgen.device.errors import DeviceError, PlanError
from vkgen.device.guards import GUARD_BYTES, first_change, poison
from vkgen.device.native.constants import check_names, push_bytes, spec_bytes
from vkgen.device.native.library import Library
from vkgen.device.native.planner import Planner
from vkgen.device.tensors import Array, Bytes, Tensor
from vkgen.device.vulkan.gpu import Gpu
from vkgen.device.vulkan.job import Job
from vkgen.device.vulkan.shaders import Dispatch
from vkgen.emit.plan.bindings import buffer_scalars, other_elements
from vkgen.spec.dtypes import DTYPES
from vkgen.spirv.grammar import Op
from vkgen.spirv.interface import Binding
from vkgen.spirv.layout import SCALARS
from vkgen.spirv.reader import Binary


def prepare(
    library: Library,
    planner: Planner,
    name: str,
    push: Mapping[str, Any],
    spec: Mapping[str, Any],
    groups: Sequence[int] | None,
    local_size: Sequence[int] | None,
) -> Dispatch:
    shader = library.shader(library.find(name))
    interface = library.interface(name)
    if library.variants[name]["stage"] != "comp":
        raise PlanError("argument", f"{name} is not a compute shader")
    if not planner.supports(name):
        needs = [
            need for kind in ("features", "extensions", "subgroup_operations") for need in library.variants[name][kind]
        ]
        raise PlanError(
            "feature", f"the device lacks some of what {name} needs: {', '.join(needs) or 'its Vulkan version'}"
        )

    constants = dict(spec_bytes(interface.spec_constants, spec))
    for size, default, constant in zip(
        _three(local_size or shader.local_size), shader.local_size, shader.local_size_ids, strict=True
    ):
        if size < 1 or (size != default and constant < 0):
            raise PlanError("argument", f"the local size of {name} cannot be changed to {local_size}")
        value = size.to_bytes(4, "little")
        if local_size and constant >= 0 and constants.setdefault(constant, value) != value:
            raise PlanError("argument", f"the local size {local_size} gives the constant {constant} a second value")
    operands = tuple(binding.name for binding in shader.bindings)
    dispatch = Dispatch(
        shader, operands, push_bytes(interface.push_constants, push), tuple(constants.items()), (1, 1, 1)
    )
    if groups is None:
        groups = _grid(library, dispatch)
    dispatch = replace(dispatch, groups=_three(groups))
    for excess in planner.exceeded(dispatch):
        raise PlanError("limit", excess)
    return dispatch


def run(
    gpu: Gpu, library: Library, dispatch: Dispatch, given: Mapping[str, Array] | Sequence[Array], packing: str | None
) -> dict[str, Array]:
    name = dispatch.shader.name
    bindings = library.interface(name).bindings
    names = [binding.name for binding in bindings]
    if not isinstance(given, Mapping) and len(given) != len(names):
        raise PlanError("argument", f"{name} has {len(names)} bindings ({', '.join(names)}), not {len(given)}")
    arrays = given if isinstance(given, Mapping) else dict(zip(names, given, strict=True))
    check_names("binding", arrays, names)
    written = [binding.name for binding in bindings if binding.access != "read"]
    for key, array in arrays.items():
        if not isinstance(array, np.ndarray) or (key in written and not array.flags.writeable):
            raise PlanError("argument", f"binding '{key}' needs a {'writable ' * (key in written)}NumPy array")

    packing = packing or library.variants[name]["axes"].get("packing")
    # A kernel that asks for a buffer's length must not find the guard in it.
    guard = 0 if next(Binary(dispatch.shader.spirv).instructions([Op.ArrayLength]), None) else GUARD_BYTES
    with Job.on(gpu) as job:
        placed = {each.name: _place(gpu, job, each, arrays[each.name], packing, guard) for each in bindings}
        for key, (tensor, memory) in placed.items():
            poison(memory, key in written)
            memory[: tensor.nbytes] = 0
            tensor.write(memory, arrays[key])
        before = {key: memory.copy() for key, (_, memory) in placed.items()}
        job.run([dispatch], download=placed)
        for key, (tensor, memory) in placed.items():
            if (at := first_change(before[key], memory, tensor.nbytes if key in written else 0)) is not None:
                raise DeviceError(f"{name} wrote byte {at:,} of '{key}', which has {tensor.nbytes:,}")
        for key in written:
            tensor, memory = placed[key]
            arrays[key][...] = tensor.read(memory)
    return {key: arrays[key] for key in written}


def _three(counts: Sequence[int]) -> tuple[int, ...]:
    if not 1 <= len(counts) <= 3 or not all(0 <= count < 1 << 32 for count in counts):
        raise PlanError("argument", f"{list(counts)} is not one to three 32-bit counts")
    return (*map(int, counts), 1, 1)[:3]


def _grid(library: Library, dispatch: Dispatch) -> list[int]:
    rule, groups = library.find(dispatch.shader.name).layout.grid, library.ffi.new("uint32_t[3]")
    if not rule:
        raise PlanError("argument", f"{dispatch.shader.name} has no `grid` rule: pass groups=")
    if not rule(library.ffi.new("char[]", dispatch.push), dispatch.local_size, groups):
        problem = "it overflows, divides by zero, or is not one to three 32-bit counts"
        raise PlanError("argument", f"the `grid` rule fails on these push constants: {problem}")
    return list(groups)


def _check_elements(binding: Binding, tensor: Tensor) -> None:
    """Also refuses an array that is wider than a buffer's one type: NumPy's defaults are 64 bits wide."""
    dtype, scalars = DTYPES[tensor.dtype], set().union(*buffer_scalars(binding))
    is_wider = len(scalars) == 1 and SCALARS[min(scalars)][1] < dtype.size
    if held := min(scalars) if is_wider else other_elements(binding, dtype):
        raise PlanError(
            "argument", f"binding '{binding.name}' holds {held}, but its array is of {tensor.numpy_type.name}"
        )


def _place(gpu: Gpu, job: Job, binding: Binding, array: Array, packing: str | None, guard: int) -> tuple[Tensor, Bytes]:
    limits = gpu.adapter.limits
    if binding.dim is None:
        tensor = describe(array, "buffer", "width")
        limit = limits.maxUniformBufferRange if binding.type == "uniform_buffer" else limits.maxStorageBufferRange
        if tensor.nbytes > limit:
            raise PlanError("limit", f"binding '{binding.name}' is past the device's limit of {limit:,} bytes")
        _check_elements(binding, tensor)
        guard = min(guard, limit - tensor.nbytes)
        return tensor, job.add_buffer(binding.name, tensor.nbytes + guard or 16)

    tensor, dims = describe(array, "texture3d", packing), {"1d": 1, "2d": 2, "3d": 3}.get(binding.dim.lower(), 0)
    dtype = DTYPES[tensor.dtype]
    if not dims or array.ndim > 4 or any(side > 1 for side in tensor.extents[dims:]):
        raise PlanError("argument", f"binding '{binding.name}' is a {binding.dim} image, which cannot hold {tensor}")
    if dtype.format is None:
        raise PlanError("argument", f"binding '{binding.name}' is an image, and none holds {dtype}")
    _check_elements(binding, tensor)
    if max(tensor.extents) > (limit := getattr(limits, f"maxImageDimension{dims}D")):
        raise PlanError("limit", f"binding '{binding.name}' is past the device's limit of {limit:,} texels a side")
    return tensor, job.add_image(binding.name, tensor.nbytes, dtype.vk_format, tensor.extents[:dims])
