"""Launches any compute variant by name, from its reflected interface and its `grid` rule."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vkgen.device.arrays import describe
from vkgen.device.errors import PlanError
from vkgen.device.native.constants import check_names, push_bytes, spec_bytes
from vkgen.device.native.library import Library
from vkgen.device.native.planner import Planner
from vkgen.device.tensors import Array, Bytes, Tensor
from vkgen.device.vulkan.gpu import Gpu
from vkgen.device.vulkan.job import Job
from vkgen.device.vulkan.shaders import Dispatch
from vkgen.spec import grid
from vkgen.spec.dtypes import DTYPES
from vkgen.spirv.interface import Binding, Interface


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
    described = _described(library, name)
    interface = Interface.from_json(described)
    if library.variants[name]["stage"] != "comp":
        raise PlanError("argument", f"{name} is not a compute shader")
    if not planner.supports(name):
        needs = [
            need for kind in ("features", "extensions", "subgroup_operations") for need in library.variants[name][kind]
        ]
        raise PlanError(
            "feature", f"the device lacks some of what {name} needs: {', '.join(needs) or 'its Vulkan version'}"
        )

    constants = spec_bytes(interface.spec_constants, spec)
    for size, default, constant in zip(
        _three(local_size or shader.local_size), shader.local_size, shader.local_size_ids, strict=True
    ):
        if size < 1 or (size != default and constant < 0):
            raise PlanError("argument", f"the local size of {name} cannot be changed to {local_size}")
        if size != default:
            constants.append((constant, size.to_bytes(4, "little")))
    operands = tuple(binding.name for binding in shader.bindings)
    dispatch = Dispatch(shader, operands, push_bytes(interface.push_constants, push), tuple(constants), (1, 1, 1))
    if groups is None:
        if not described.get("grid"):
            raise PlanError("argument", f"{name} has no `grid` rule: pass groups=")
        groups = _grid(described["grid"], push, dispatch.local_size)
    dispatch = replace(dispatch, groups=_three(groups))
    for excess in planner.capabilities.exceeded(dispatch):
        raise PlanError("limit", excess)
    return dispatch


def run(
    gpu: Gpu, library: Library, dispatch: Dispatch, given: Mapping[str, Array] | Sequence[Array], packing: str | None
) -> dict[str, Array]:
    name = dispatch.shader.name
    bindings = Interface.from_json(_described(library, name)).bindings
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
    with Job.on(gpu) as job:
        placed = {binding.name: _place(gpu, job, binding, arrays[binding.name], packing) for binding in bindings}
        for key, (tensor, memory) in placed.items():
            memory[:] = 0
            tensor.write(memory, arrays[key])
        job.run([dispatch], download=written)
        for key in written:
            tensor, memory = placed[key]
            arrays[key][...] = tensor.read(memory)
    return {key: arrays[key] for key in written}


def _described(library: Library, name: str) -> Any:
    return library.interfaces[library.variants[name]["interface"]]


def _three(counts: Sequence[int]) -> tuple[int, ...]:
    if not 1 <= len(counts) <= 3 or not all(0 <= count < 1 << 32 for count in counts):
        raise PlanError("argument", f"{list(counts)} is not one to three 32-bit counts")
    return (*map(int, counts), 1, 1)[:3]


def _grid(rule: Sequence[str], push: Mapping[str, Any], local_size: Sequence[int]) -> list[int]:
    known = {**push, **dict(zip(grid.LOCAL_SIZE, local_size, strict=True))}

    def lookup(path: str) -> int:
        value: Any = known
        for step in re.findall(r"\w+", path):  # as in `sizes.x`, `sizes[2]` or `shape.width`
            value = value[step if isinstance(value, Mapping) else int(step) if step.isdecimal() else _component(step)]
        return int(value)

    try:
        return [grid.parse(text).evaluate(lookup) for text in rule]
    except grid.GridError as error:
        raise PlanError("argument", f"the `grid` rule fails on these push constants: {error}") from error


def _component(letter: str) -> int:
    return "xyzwrgbastpq".index(letter) % 4


def _place(gpu: Gpu, job: Job, binding: Binding, array: Array, packing: str | None) -> tuple[Tensor, Bytes]:
    limits = gpu.adapter.limits
    if binding.dim is None:
        tensor = describe(array, "buffer", "width")
        limit = limits.maxUniformBufferRange if binding.type == "uniform_buffer" else limits.maxStorageBufferRange
        if tensor.nbytes > limit:
            raise PlanError("limit", f"binding '{binding.name}' is past the device's limit of {limit:,} bytes")
        return tensor, job.add_buffer(binding.name, tensor.nbytes or 16)

    tensor, dims = describe(array, "texture3d", packing), {"1d": 1, "2d": 2, "3d": 3}.get(binding.dim.lower(), 0)
    dtype = DTYPES[tensor.dtype]
    if not dims or array.ndim > 4 or any(side > 1 for side in tensor.extents[dims:]):
        raise PlanError("argument", f"binding '{binding.name}' is a {binding.dim} image, which cannot hold {tensor}")
    if dtype.format is None or binding.format not in (None, dtype.format):
        raise PlanError(
            "argument", f"binding '{binding.name}' is an image of {binding.format or 'texels'}, not {dtype}"
        )
    if max(tensor.extents) > (limit := getattr(limits, f"maxImageDimension{dims}D")):
        raise PlanError("limit", f"binding '{binding.name}' is past the device's limit of {limit:,} texels a side")
    return tensor, job.add_image(binding.name, tensor.nbytes, dtype.vk_format, tensor.extents[:dims])
