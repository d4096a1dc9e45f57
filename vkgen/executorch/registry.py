"""Writes `spv.cpp`, which registers the shaders with ExecuTorch's runtime."""

import functools
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from vkgen.caching.spool import Blob, read_part
from vkgen.compiler.shaders import BuiltVariant
from vkgen.emit.c_names import c_words
from vkgen.emit.writer import Content, bytes_of
from vkgen.errors import Diagnostic, Report, suggest
from vkgen.executorch.front import SUBGROUP_SIZE_COMMENT
from vkgen.render.banner import banner
from vkgen.render.model import FrontEnd
from vkgen.spec.model import Family
from vkgen.spec.tally import Tally

NAME = "spv.cpp"

# ExecuTorch takes a shader's facts from how the lines of its own file start, and its runtime relies on that.
_FACT = re.compile(
    rf"\n((?:layout\(set|#extension | \* TILE_SIZE = \(| \* REGISTER_FOR = \('|{SUBGROUP_SIZE_COMMENT})[^\n]*)"
)
_DESCRIPTOR_TYPES = {
    "STORAGE_IMAGE": r"image[123]D\b",
    "COMBINED_IMAGE_SAMPLER": r"sampler[123]D\b",
    "STORAGE_BUFFER": r"\bbuffer\b",
    "UNIFORM_BUFFER": r"\buniform\b",
}
# In the order of ShaderInfo's flags.
_EXTENSIONS = (
    "GL_EXT_shader_explicit_arithmetic_types_int16",
    "GL_EXT_shader_16bit_storage",
    "GL_EXT_shader_8bit_storage",
    "GL_EXT_integer_dot_product",
    "GL_EXT_shader_explicit_arithmetic_types_int64",
    "GL_EXT_shader_explicit_arithmetic_types_float64",
)
_DISPATCH_KEYS = ("CATCHALL", "ADRENO", "MALI", "OVERRIDE")

_OPENING = f"""\
{banner("ExecuTorch's shader templates")}

#include <executorch/backends/vulkan/runtime/api/ShaderRegistry.h>

#include <cstdint>

namespace {{

using namespace vkcompute;

"""
_WORD_BYTES = len(c_words(bytes(4)))
_ARRAY_END = b"};\n\n"
_BEFORE_CALLS = b"void register_shaders() {\n"
_CLOSING = """\
}

const api::ShaderRegisterInit register_at_start(&register_shaders);

} // namespace
"""


class _LineError(Exception):
    """A message, and the line of GLSL that it is about."""


class Section(NamedTuple):
    """One family's share of the file."""

    arrays: Content
    calls: Content
    sizes: tuple[int, int]  # of both, in bytes

    def text(self) -> tuple[bytes, bytes]:
        return bytes_of(self.arrays), bytes_of(self.calls)


def joined(sections: Collection[Section]) -> list[Content]:
    """The whole file, which is tens of megabytes, in pieces that are made one at a time."""
    arrays, calls = [each.arrays for each in sections], [each.calls for each in sections]
    return [_OPENING.encode(), arrays, _BEFORE_CALLS, calls, _CLOSING.encode()]


def stored_sections(file: Path, sizes: Mapping[str, tuple[int, int]]) -> dict[str, Section]:
    """As they lie in the file that was written with these sizes."""
    arrays_at = len(_OPENING.encode())
    calls_at = arrays_at + sum(size for size, _ in sizes.values()) + len(_BEFORE_CALLS)
    found = {}
    for name, (arrays, calls) in sizes.items():
        found[name] = Section(
            functools.partial(read_part, file, arrays_at, arrays),
            functools.partial(read_part, file, calls_at, calls),
            (arrays, calls),
        )
        arrays_at, calls_at = arrays_at + arrays, calls_at + calls
    return found


def sections(
    shaders: Sequence[BuiltVariant], families: Sequence[Family], front: FrontEnd, report: Report
) -> dict[str, Section]:
    by_name, tally = {family.name: family for family in families}, Tally(families)
    arrays: dict[str, list[tuple[bytes, Blob]]] = {family.name: [] for family in families}
    all_calls: dict[str, list[str]] = {family.name: [] for family in families}
    names = set()
    for variant, source, module in shaders:
        calls = all_calls[variant.family]
        name = f"{variant.name}_".replace(".", "_").replace("_spv", "")[:-1]  # as ExecuTorch derives it
        if not name.isidentifier() or name in names:
            problem = "is taken" if name in names else "is no C++ identifier"
            report.error(f"'{variant.name}' is registered as '{name}', which {problem}; rename it", variant.location)
        names.add(name)
        try:
            facts, dispatch = _facts(tuple(_FACT.findall(f"\n{source.text}")))
        except _LineError as error:
            message, line = error.args
            origins = front.origins(by_name[variant.family], variant, source.path)
            tally.add(variant, [Diagnostic(message, origins[source.text.split("\n").index(line)][0])])
            continue
        arrays[variant.family].append((f"const uint32_t {name}_bin[] = {{\n".encode(), module.spirv))
        info = f'vkapi::ShaderInfo(\n      "{name}", {name}_bin, {len(module.spirv)},\n      {facts})'
        calls.append(f"  api::shader_registry().register_shader({info});\n")
        if dispatch:
            calls.append(f'  api::shader_registry().register_op_dispatch({dispatch}, "{name}");\n')
    report.add(*tally.diagnostics())
    return {name: _section(arrays[name], "".join(all_calls[name]).encode()) for name in by_name}


def _section(arrays: list[tuple[bytes, Blob]], calls: bytes) -> Section:
    size = sum(len(start) + len(spirv) // 4 * _WORD_BYTES + len(_ARRAY_END) for start, spirv in arrays)
    return Section([functools.partial(_array, *each) for each in arrays], calls, (size, len(calls)))


def _array(start: bytes, spirv: Blob) -> bytes:
    return b"".join([start, c_words(spirv.read()), _ARRAY_END])


@functools.lru_cache(maxsize=4096)
def _facts(lines: tuple[str, ...]) -> tuple[str, str | None]:
    """In C++: ShaderInfo's arguments after the code, and the operator and key to dispatch on, if any."""
    descriptors, required = [], ""
    tile_size, subgroup_size, dispatch = [1, 1, 1], [0], None
    for line in lines:
        if line.startswith("layout"):
            descriptors.append(_descriptor_type(line))
        elif re.match(r"#extension \w+\s*:\s*require", line):
            required += line
        elif line.startswith(" * TILE_SIZE"):
            tile_size = _numbers(r".*?= \((\d+), (\d+), (\d+)\)", line, "TILE_SIZE = (x, y, z)")
        elif line.startswith(SUBGROUP_SIZE_COMMENT):
            subgroup_size = _numbers(r".*?= (\d+)", line, "REQUIRED_SUBGROUP_SIZE = n")
        elif re.match(r" \* REGISTER_FOR = \('\w+'\s*,\s*\['\w+'.*\]\)", line):
            dispatch = _dispatch(line)
    flags = ["true" if extension in required else "false" for extension in _EXTENSIONS]
    rest = ", ".join(["{{{}, {}, {}}}".format(*tile_size), *flags, str(*subgroup_size)])
    return f"{{{', '.join(descriptors)}}},\n      {rest}", dispatch


@functools.lru_cache(maxsize=4096)
def _descriptor_type(line: str) -> str:
    for name, pattern in _DESCRIPTOR_TYPES.items():
        if re.search(pattern, line):
            return f"VK_DESCRIPTOR_TYPE_{name}"
    raise _LineError("the line of a layout must also say whether it is an image, a sampler, a buffer or uniform", line)


def _numbers(pattern: str, line: str, form: str) -> list[int]:
    match = re.match(pattern, line)
    if not match:
        raise _LineError(f"this comment must read {form}", line)
    return [int(number) for number in match.groups()]


def _dispatch(line: str) -> str:
    """Of several keys ExecuTorch registers the last alone."""
    operator, *_, key = re.findall(r"'(\w+)'", line)
    if key.upper() not in _DISPATCH_KEYS:
        raise _LineError(f"unknown dispatch key '{key}'{suggest(key, _DISPATCH_KEYS)}", line)
    return f'"{operator}", api::DispatchKey::{key.upper()}'
