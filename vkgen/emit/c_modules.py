"""The git-ignored C files that hold the SPIR-V, as words or packed."""

import math
from collections.abc import Mapping

from vkgen.caching.spool import Blob
from vkgen.caching.store import Cache, code_key, make_key
from vkgen.emit import packing
from vkgen.emit.c_names import c_words
from vkgen.project.folders import cache_folder
from vkgen.project.settings import Settings
from vkgen.spec.model import Family
from vkgen.spec.names import identifier

BYTES_PER_LINE = 24
_MOST_MODULES_PER_FILE = 16
_PACKED_MODULES_PER_FILE = 64  # more pack tighter; fewer are packed again after an edit


def module_ranges(count: int, is_packed: bool) -> list[range]:
    """Which of a family's variants share a file. It follows from their count alone."""
    size = _PACKED_MODULES_PER_FILE if is_packed else min(_MOST_MODULES_PER_FILE, math.isqrt(count)) or 1
    return [range(start, min(start + size, count)) for start in range(0, count, size)]


def module_files(family: Family, settings: Settings) -> list[tuple[str, range]]:
    stem = f"{settings.prefix}_{identifier(family.name)}_spirv"
    ranges = module_ranges(len(family.variants), settings.is_packed)
    return [(f"{stem}_{number}.c", variants) for number, variants in enumerate(ranges)]


def module_file(start: str, modules: Mapping[str, Blob], settings: Settings) -> bytes:
    """`modules` are by their C names."""
    prefix = settings.prefix
    extern = f"{prefix.upper()}_EXTERN"
    pieces: list[bytes | bytearray] = [f'{start}\n#include "{prefix}_types.h"\n'.encode()]
    if not settings.is_packed:
        for name, module in modules.items():
            array = f"const uint32_t {name}[{len(module) // 4}]"
            pieces += [f"\n{extern} {array};\n{array} = {{\n".encode(), c_words(module.read()), b"};\n"]
        return b"".join(pieces)
    names = list(modules)
    for number, (deflated, starts) in enumerate(packed_runs(list(modules.values()))):
        pieces += [f"\nstatic const uint8_t run_{number}[] = {{\n".encode(), c_bytes(deflated), b"\n};\n"]
        for index, offset in starts.items():
            struct = f"const {prefix}_packed_module {names[index]}"
            pieces.append(f"{extern} {struct};\n{struct} = {{run_{number}, {len(deflated)}, {offset}}};\n".encode())
    return b"".join(pieces)


def packed_runs(modules: list[Blob]) -> list[packing.Run]:
    cache = Cache(cache_folder())
    key = make_key("packed", code_key("emit/packing.py"), *(module.sha256 for module in modules))
    runs: list[packing.Run] | None = cache.load(key)
    if runs is None:
        cache.save(key, runs := list(packing.pack([module.read() for module in modules])))
    return runs


def hex_bytes(data: bytes, form: bytes) -> bytearray:
    """Each byte in the form, whose third and fourth characters take its digits. No Python loop runs over them."""
    text, digits = bytearray(form * len(data)), data.hex().encode()
    text[2 :: len(form)], text[3 :: len(form)] = digits[::2], digits[1::2]
    return text


def c_bytes(data: bytes) -> bytearray:
    """The lines of a `uint8_t` array."""
    text = hex_bytes(data, b"0x00, ")
    line = 6 * BYTES_PER_LINE
    text[line - 1 :: line] = b"\n" * (len(text) // line)
    return text.rstrip()
