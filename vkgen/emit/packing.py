"""`embed: packed`. `c_templates/vkgen_unpack.c.j2` reads what this writes.

Variants of one shader differ little, but their ids shift, which hides that from a compressor. So each module first
becomes a string of LEB128 numbers in which most ids are relative, and then neighbours are deflated together.

An instruction's first word is `opcode * 16 + min(length, 15)`, and then its length if that is 15 or more.
Any other word is `distance * 2 + 1` if it repeats the word that far back, `word * 4 + 2` as it is, or
`zigzag(step) * 4` if it lies that step from the last word that was given in this way.
"""

import array
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vkgen.spirv.grammar import Op

FORMAT = 1  # it stands in C names, so that git-ignored data never meets a decoder of another format
# A module is reached by inflating its run from the start: longer runs are smaller, and slower to unpack.
_MOST_RUN_BYTES = 160_000
_HEADER_WORDS = 5
_LONG_INSTRUCTION = 15
# These three were tuned on the library and on ggml's shaders; the decoder does not know them.
_SMALL = 64  # below it a word is likely a literal
_NEAR = 64  # further back, a type or a constant goes by its id, which variants tend to share
_LARGE = 1 << 17  # from here on a word is likely text or a float


class Run(NamedTuple):
    deflated: bytes
    starts: dict[int, int]  # by a module's index: where it starts in the inflated bytes


def pack(modules: Sequence[bytes]) -> Iterator[Run]:
    run, starts = bytearray(), dict[int, int]()
    # Modules of like size tend to be alike, and DEFLATE sees only 32 KB back.
    for index in sorted(range(len(modules)), key=lambda index: len(modules[index])):
        numbers = _as_numbers(modules[index])
        if starts and len(run) + len(numbers) > _MOST_RUN_BYTES:
            yield Run(zlib.compress(run, 9, -zlib.MAX_WBITS), starts)
            run, starts = bytearray(), {}
        starts[index] = len(run)
        run += numbers
    if starts:
        yield Run(zlib.compress(run, 9, -zlib.MAX_WBITS), starts)


def _as_numbers(spirv: bytes) -> bytearray:
    result = bytearray()
    put = result.append
    last_seen: dict[int, int] = {}
    declared: set[int] | None = None  # the words before the first function
    next_instruction, newest = _HEADER_WORDS, 0
    for at, word in enumerate(array.array("I", spirv)):
        if at == next_instruction:
            length, opcode = word >> 16, word & 0xFFFF
            next_instruction += length
            if declared is None and opcode == Op.Function:
                declared = set(last_seen)
            number = opcode << 4 | length
            if length >= _LONG_INSTRUCTION:
                result += _leb128(opcode << 4 | _LONG_INSTRUCTION)
                number = length
        elif word < _SMALL:
            number = word << 2 | 2
        else:
            seen = last_seen.get(word)
            last_seen[word] = at
            if seen is None and word < _LARGE:
                step, newest = word - newest, word
                number = (step << 1 if step >= 0 else ~(step << 1)) << 2
            elif seen is not None and (at - seen < _NEAR or (declared is not None and word not in declared)):
                number = (at - seen) << 1 | 1
            else:
                number = word << 2 | 2
        while number > 0x7F:  # _leb128, inline: this runs for each word
            put(number & 0x7F | 0x80)
            number >>= 7
        put(number)
    return result


def _leb128(number: int) -> bytes:
    return bytes([number]) if number <= 0x7F else bytes([number & 0x7F | 0x80]) + _leb128(number >> 7)
