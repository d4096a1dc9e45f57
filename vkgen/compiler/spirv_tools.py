"""The validator, optimiser and disassembler of SPIRV-Tools, through its C API."""

import contextlib
import ctypes
from collections.abc import Sequence
from ctypes import POINTER, byref, c_bool, c_char_p, c_int, c_size_t, c_uint32, c_void_p

from vkgen.compiler.model import CompileError
from vkgen.compiler.native import Library

_ENVIRONMENTS = {"vulkan1.0": 1, "vulkan1.1": 18, "vulkan1.2": 23, "vulkan1.3": 25, "vulkan1.4": 26}
_INDENT_AND_FRIENDLY_NAMES = 1 << 3 | 1 << 6


class _Span(ctypes.Structure):
    """spv_binary_t, whose length counts words, and spv_text_t, whose length counts bytes."""

    _fields_ = (("data", c_void_p), ("length", c_size_t))


class _Diagnostic(ctypes.Structure):
    _fields_ = (("position", c_size_t * 3), ("error", c_char_p))


_Consumer = ctypes.CFUNCTYPE(None, c_int, c_char_p, c_void_p, c_char_p)
_SWITCH = (None, c_void_p, c_bool)
_FEATURE_SWITCHES = {
    "maintenance8": "ValidatorOptionsSetAllowOffsetTextureOperand",
    "maintenance9": "ValidatorOptionsSetAllowVulkan32BitBitwise",
    "scalarBlockLayout": "ValidatorOptionsSetScalarBlockLayout",
    "uniformBufferStandardLayout": "ValidatorOptionsSetUniformBufferStandardLayout",
    "workgroupMemoryExplicitLayoutScalarBlockLayout": "ValidatorOptionsSetWorkgroupScalarBlockLayout",
}
_VALIDATOR_SIGNATURES = {
    "ContextCreate": (c_void_p, c_int),
    "ValidatorOptionsCreate": (c_void_p,),
    "ValidatorOptionsSetFriendlyNames": _SWITCH,
    "ValidateWithOptions": (c_int, c_void_p, c_void_p, c_void_p, c_void_p),
    "DiagnosticDestroy": (None, c_void_p),
    "BinaryToText": (c_int, c_void_p, c_char_p, c_size_t, c_uint32, c_void_p, c_void_p),
    "TextDestroy": (None, c_void_p),
}
_OPTIMIZER_SIGNATURES = {
    "ValidatorOptionsCreate": (c_void_p,),
    "ValidatorOptionsSetFriendlyNames": _SWITCH,
    "ValidatorOptionsSetSkipBlockLayout": _SWITCH,
    "ValidatorOptionsSetBeforeHlslLegalization": _SWITCH,
    "OptimizerOptionsCreate": (c_void_p,),
    "OptimizerOptionsSetValidatorOptions": (None, c_void_p, c_void_p),
    "OptimizerCreate": (c_void_p, c_int),
    "OptimizerSetMessageConsumer": (None, c_void_p, _Consumer),
    "OptimizerRegisterPassFromFlag": (c_bool, c_void_p, c_char_p),
    "OptimizerRun": (c_int, c_void_p, c_char_p, c_size_t, c_void_p, c_void_p),
    "OptimizerDestroy": (None, c_void_p),
    "BinaryDestroy": (None, c_void_p),
}


class SpirvTools:
    def __init__(self, path: str) -> None:
        api = self._api = Library(path, "spv", _VALIDATOR_SIGNATURES)
        self._contexts = {target: api.ContextCreate(number) for target, number in _ENVIRONMENTS.items()}
        self._path = path
        self._options: dict[tuple[tuple[str, ...], bool], int] = {}

    def _options_for(self, features: tuple[str, ...], with_names: bool) -> int:
        if (features, with_names) not in self._options:
            options = self._options[features, with_names] = self._api.ValidatorOptionsCreate()
            self._api.ValidatorOptionsSetFriendlyNames(options, with_names)  # they cost more than validation itself
            for switch in map(_FEATURE_SWITCHES.__getitem__, features):
                with contextlib.suppress(OSError):  # an older validator has neither the switch nor the rule
                    getattr(Library(self._path, "spv", {switch: _SWITCH}), switch)(options, True)
        return self._options[features, with_names]

    def validate(self, spirv: bytes, target: str, features: Sequence[str], with_names: bool = False) -> str | None:
        """The validator's complaint, if it has one, on a device with these features."""
        if not self._contexts[target]:
            return f"this build of SPIRV-Tools is too old for {target}"
        binary, diagnostic = _Span(ctypes.cast(c_char_p(spirv), c_void_p), len(spirv) // 4), POINTER(_Diagnostic)()
        options = self._options_for(tuple(features), with_names)
        if not self._api.ValidateWithOptions(self._contexts[target], options, byref(binary), byref(diagnostic)):
            return None
        complaint: str = diagnostic.contents.error.decode(errors="replace") if diagnostic else "no reason given"
        self._api.DiagnosticDestroy(diagnostic)
        return complaint

    def disassemble(self, spirv: bytes, target: str) -> str:
        text = POINTER(_Span)()
        context = self._contexts[target]
        self._api.BinaryToText(context, spirv, len(spirv) // 4, _INDENT_AND_FRIENDLY_NAMES, byref(text), None)
        assembly = ctypes.string_at(text.contents.data, text.contents.length).decode(errors="replace")
        self._api.TextDestroy(text)
        return assembly


class Optimizer:
    """Runs what shaderc runs after its front end, so that optimising need not parse the GLSL a second time."""

    def __init__(self, path: str) -> None:
        api = self._api = Library(path, "spv", _OPTIMIZER_SIGNATURES)
        lenient = api.ValidatorOptionsCreate()
        api.ValidatorOptionsSetFriendlyNames(lenient, False)
        api.ValidatorOptionsSetSkipBlockLayout(lenient, True)
        api.ValidatorOptionsSetBeforeHlslLegalization(lenient, True)
        self._options = api.OptimizerOptionsCreate()
        api.OptimizerOptionsSetValidatorOptions(self._options, lenient)
        self._messages: list[bytes] = []
        self._consumer = _Consumer(lambda _level, _source, _position, message: self._messages.append(message))

    def optimize(self, spirv: bytes, target: str, level: str) -> bytes:
        api, result = self._api, POINTER(_Span)()
        self._messages.clear()
        optimizer = api.OptimizerCreate(_ENVIRONMENTS[target])
        try:
            api.OptimizerSetMessageConsumer(optimizer, self._consumer)
            for flag in (b"--strip-debug", b"-Os" if level == "size" else b"-O"):
                api.OptimizerRegisterPassFromFlag(optimizer, flag)
            if api.OptimizerRun(optimizer, spirv, len(spirv) // 4, byref(result), self._options):
                raise CompileError("optimize", b"\n".join(self._messages).decode(errors="replace"))
            return ctypes.string_at(result.contents.data, 4 * result.contents.length)
        finally:
            api.BinaryDestroy(result)
            api.OptimizerDestroy(optimizer)
