import functools

import numpy as np
import pytest

from vkgen.device import Runner
from vkgen.device.vulkan.api import vk

# Opcodes of SPIR-V, and instructions of GLSL.std.450.
EXT_INST, TYPE_FLOAT, CONSTANT, IS_NAN, IS_INF, ORDERED_LESS = 12, 22, 43, 156, 157, 184
FLOAT_COMPARISONS = range(180, 192)  # in pairs: ordered, unordered
N_CLAMP = 81
DROPS_NAN = {37: 79, 40: 80, 43: N_CLAMP}  # FMin, FMax and FClamp become NMin, NMax and NClamp
TRANSCENDENTAL = range(13, 33)  # Sin to InverseSqrt
INF_BITS, LARGEST_BITS, SIGN_BIT = 0x7F800000, 0x7F7FFFFF, 0x80000000


@functools.cache  # which also keeps the bytes alive for the driver
def with_fast_math(spirv):
    """The module as a compiler may leave it that takes every float to be finite."""
    words = np.frombuffer(spirv, np.uint32).tolist()
    result, at, f32 = words[:5], 5, None

    def emit(opcode, *operands):
        result.extend([opcode | (len(operands) + 1) << 16, *operands])

    def new_id():
        result[3] += 1
        return result[3] - 1

    lowest, highest = new_id(), new_id()
    while at < len(words):
        opcode, operands = words[at] & 0xFFFF, words[at + 1 : at + (words[at] >> 16)]
        at += 1 + len(operands)
        if opcode in (IS_NAN, IS_INF):
            opcode, operands = ORDERED_LESS, [*operands, operands[2]]
        elif opcode in FLOAT_COMPARISONS:
            opcode ^= 1
        elif opcode == CONSTANT and operands[0] == f32 and operands[2] & INF_BITS == INF_BITS:
            operands[2] = 0
        elif opcode == EXT_INST and operands[3] in DROPS_NAN:
            operands[3] = DROPS_NAN[operands[3]]
        elif opcode == EXT_INST and operands[3] in TRANSCENDENTAL and operands[0] == f32:
            emit(EXT_INST, f32, finite := new_id(), operands[2], N_CLAMP, operands[4], lowest, highest)
            operands[4] = finite
        emit(opcode, *operands)
        if opcode == TYPE_FLOAT and operands[1] == 32:
            f32 = operands[0]
            emit(CONSTANT, f32, lowest, SIGN_BIT | LARGEST_BITS)
            emit(CONSTANT, f32, highest, LARGEST_BITS)
    return np.array(result, np.uint32).tobytes()


@pytest.fixture
def fast_math(monkeypatch):
    """Pipelines that are made during the test behave as on a driver with fast math. Use a Runner of the test's own."""
    create_info = vk.VkShaderModuleCreateInfo

    def rewritten(codeSize, pCode):
        code = with_fast_math(pCode)
        return create_info(codeSize=len(code), pCode=code)

    monkeypatch.setattr(vk, "VkShaderModuleCreateInfo", rewritten)


@pytest.fixture(params=["strict", "fast math"])
def any_gpu(request, library_out):
    if request.param == "strict":
        yield request.getfixturevalue("gpu")
        return
    request.getfixturevalue("fast_math")
    with Runner(library_out, device="lavapipe") as runner:
        yield runner
