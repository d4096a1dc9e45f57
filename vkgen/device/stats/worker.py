"""The process that holds the driver, which may crash. It imports no NumPy, so that a bare emulated Python can run it.

It reads pickles from stdin and answers each on stdout: first what to open, then one pipeline after another.
"""

import contextlib
import os
import pickle
import signal
import sys
from collections.abc import Mapping, Set
from typing import Any

from vkgen.device.errors import DeviceError
from vkgen.device.stats.cost import Statistics
from vkgen.device.vulkan.api import vk, vulkan_errors
from vkgen.device.vulkan.instance import Instance
from vkgen.device.vulkan.pipelines import Pipelines
from vkgen.device.vulkan.shaders import Shader, Specialization

_EXTENSION = "VK_KHR_pipeline_executable_properties"
_VALUE_MEMBERS = ("b32", "i64", "u64", "f64")  # by VkPipelineExecutableStatisticFormatKHR


class _Compiler:
    def __init__(self, choice: str | None, features: Set[str], extensions: Mapping[str, int]) -> None:
        self._instance = Instance(choice, validate=False)
        self.adapter = adapter = self._instance.adapter
        self.capabilities = adapter.capabilities(features, {**extensions, _EXTENSION: 0})
        if _EXTENSION not in self.capabilities.extensions:
            raise DeviceError(f"{adapter.description.name} gives no statistics, as it lacks {_EXTENSION}")
        wanted = vk.VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR(pipelineExecutableInfo=vk.VK_TRUE)
        self._device = adapter.new_device(self.capabilities, wanted)
        address = vk.lib.vkGetDeviceProcAddr(self._device, b"vkGetPipelineExecutableStatisticsKHR")
        self._query = vk.ffi.cast("PFN_vkGetPipelineExecutableStatisticsKHR", address)

    def statistics(self, shader: Shader, spec: Specialization) -> Statistics:
        pipelines = Pipelines(self._device, vk.VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR)
        with contextlib.closing(pipelines):
            executable = vk.VkPipelineExecutableInfoKHR(pipeline=pipelines.specialized(shader, spec))
            # Not through the binding, which leaves out each statistic's sType.
            count = vk.ffi.new("uint32_t *")
            self._query(self._device, vk.ffi.addressof(executable), count, vk.ffi.NULL)
            blank = {"sType": vk.VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR}
            found = vk.ffi.new("VkPipelineExecutableStatisticKHR[]", [blank] * count[0])
            if self._query(self._device, vk.ffi.addressof(executable), count, found):
                raise DeviceError("the driver gave no statistics")
        return {vk.ffi.string(each.name).decode(): getattr(each.value, _VALUE_MEMBERS[each.format]) for each in found}


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops it
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # drivers print
    compiler = None
    with contextlib.suppress(EOFError):
        while request := pickle.load(sys.stdin.buffer):
            reply: Any
            try:
                with vulkan_errors():
                    if compiler:
                        reply = compiler.statistics(*request)
                    else:
                        compiler = _Compiler(*request)
                        reply = compiler.adapter.description, compiler.adapter.compiler_id, compiler.capabilities
            except DeviceError as error:
                reply = error
            pickle.dump(reply, replies)
            replies.flush()


if __name__ == "__main__":
    serve()
