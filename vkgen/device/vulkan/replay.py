"""Command buffers that are recorded once, over resources that stay on the device."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NamedTuple, cast

from vkgen.device.vulkan.commands import DEVICE, HOST, SHADER, TRANSFER, barrier, descriptor_sets, record
from vkgen.device.vulkan.gpu import Gpu
from vkgen.device.vulkan.resources import Resource
from vkgen.device.vulkan.shaders import Dispatch


class Bound(NamedTuple):
    """An operand of a dispatch that is replayed."""

    resource: Resource
    offset: int = 0  # bytes


class Transfer:
    """The commands that copy a whole resource from and to `host`."""

    def __init__(self, gpu: Gpu, scope: ExitStack, resource: Resource) -> None:
        staging, self.host = gpu.pool.staging_buffer(resource.size, scope)
        with gpu.recording(scope) as self.upload:
            barrier(self.upload, DEVICE, TRANSFER)
            resource.upload(self.upload, staging)
        with gpu.recording(scope) as self.download:
            barrier(self.download, DEVICE, TRANSFER)
            resource.download(self.download, staging)
            barrier(self.download, TRANSFER, HOST)


def record_once(gpu: Gpu, scope: ExitStack, dispatches: Sequence[Dispatch]) -> Any:
    """A command buffer that runs the dispatches after all earlier work. Their operands are `Bound`."""
    layouts = [gpu.pipelines.layout(dispatch.shader) for dispatch in dispatches]
    descriptors = sum(len(dispatch.operands) for dispatch in dispatches)
    pool = gpu.new_descriptor_pool(scope, sum(len(layout.sets) for layout in layouts) or 1, descriptors or 1)
    sets = [
        descriptor_sets(gpu, pool, each.shader, [resource.descriptor(offset) for resource, offset in _operands(each)])
        for each in dispatches
    ]
    with gpu.recording(scope) as commands:
        barrier(commands, DEVICE, SHADER)
        record(gpu, commands, dispatches, sets)
    return commands


def with_barriers(dispatches: Iterable[Dispatch]) -> Iterator[Dispatch]:
    """A barrier stands only where two dispatches share a resource that one of them writes."""
    used: set[Resource] = set()
    written: set[Resource] = set()
    for dispatch in dispatches:
        uses = [operand.resource for operand in _operands(dispatch)]
        writes = {resource for resource, binding in zip(uses, dispatch.shader.bindings, strict=True) if binding.written}
        if waits := not (written.isdisjoint(uses) and used.isdisjoint(writes)):
            used, written = set(), set()
        used.update(uses)
        written |= writes
        yield replace(dispatch, barrier=waits)


def _operands(dispatch: Dispatch) -> Sequence[Bound]:
    return cast(Sequence[Bound], dispatch.operands)
