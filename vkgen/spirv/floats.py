"""The floating-point types of SPIR-V, and the values of their bit patterns."""

import math
import struct

from vkgen.spirv.grammar import FPEncoding

IEEE_NAMES = {16: "float16_t", 32: "float", 64: "double"}
ENCODED_NAMES = {
    FPEncoding.BFloat16KHR: "bfloat16_t",
    FPEncoding.Float8E4M3EXT: "floate4m3_t",
    FPEncoding.Float8E5M2EXT: "floate5m2_t",
    FPEncoding.Float6E2M3EXT: "floate2m3_t",
    FPEncoding.Float6E3M2EXT: "floate3m2_t",
    FPEncoding.Float4E2M1EXT: "floate2m1_t",
    FPEncoding.Float8UnsignedE8M0EXT: "floatue8m0_t",
    FPEncoding.MXInt8EXT: "floatmxint8_t",
}
NAMES = frozenset([*IEEE_NAMES.values(), *ENCODED_NAMES.values()])

# Types that are the upper bits of an IEEE type: its format, and how many bits they lack.
_TRUNCATED = {
    "double": ("<d", 0),
    "float": ("<f", 0),
    "float16_t": ("<e", 0),
    "bfloat16_t": ("<f", 16),
    "floate5m2_t": ("<e", 8),
}
# Types without infinities: the bits of their exponent and of their fraction.
_FINITE = {"floate4m3_t": (4, 3), "floate2m3_t": (2, 3), "floate3m2_t": (3, 2), "floate2m1_t": (2, 1)}


def from_bits(name: str, bits: int) -> float:
    if name in _TRUNCATED:
        form, shift = _TRUNCATED[name]
        number: float = struct.unpack(form, (bits << shift).to_bytes(struct.calcsize(form), "little"))[0]
        return number
    if name == "floatue8m0_t":
        return math.nan if bits == 0xFF else math.ldexp(1, bits - 127)
    if name == "floatmxint8_t":
        return int.from_bytes([bits], signed=True) / 64
    if name == "floate4m3_t" and bits & 0x7F == 0x7F:
        return math.nan
    exponent_bits, fraction_bits = _FINITE[name]
    upper, fraction = divmod(bits, 1 << fraction_bits)
    is_negative, exponent = divmod(upper, 1 << exponent_bits)
    bias = (1 << exponent_bits - 1) - 1
    size = math.ldexp(fraction + (bool(exponent) << fraction_bits), max(exponent, 1) - bias - fraction_bits)
    return -size if is_negative else size


def to_bits(name: str, number: float) -> int:
    """For a number that the type holds exactly."""
    if name in _TRUNCATED:
        form, shift = _TRUNCATED[name]
        return int.from_bytes(struct.pack(form, number), "little") >> shift
    return next(bits for bits in range(256) if repr(from_bits(name, bits)) == repr(number))
