// Elements as memory holds them, in the lanes of a word, and as 32 bits that GLSL can compute with.
#ifndef LANES_GLSL
#define LANES_GLSL

#include "vkgen/lib/floats.glsl"

// Formats. The low three bits are the size. What needs no conversion, such as f32, counts as unsigned.
const uint U8 = 1, U16 = 2, U32 = 4, I8 = 8 | U8, I16 = 8 | U16, F16 = 16 | U16, BF16 = 32 | U16;

uint bit_width(uint format) {
  return (format & 7u) * 8;
}

// Neither indexes the word, after which NVIDIA's compiler often leaves all of a kernel's values in memory.
uint cell_at(uvec4 word, uint at) {
  return at == 0 ? word.x : at == 1 ? word.y : at == 2 ? word.z : word.w;
}

uvec4 in_cell(uint at, uint bits) {
  return mix(uvec4(0), uvec4(bits), equal(uvec4(0, 1, 2, 3), uvec4(at)));
}

uint get_lane(uint format, uvec4 word, uint lane) {
  uint width = bit_width(format), cell = cell_at(word, lane * width / 32), low = lane * width % 32;
  if (format == F16) {
    vec2 pair = unpackHalf2x16(cell);
    return floatBitsToUint(low == 0 ? pair.x : pair.y);
  }
  uint top = cell << (32 - width - low);
  bool is_signed = format == I8 || format == I16;
  return format == BF16 ? top & 0xFFFF0000u : is_signed ? uint(int(top) >> (32 - width)) : top >> (32 - width);
}

// Most devices round to nearest even as they pack f16, though Vulkan lets them truncate. This asks the device itself,
// with operands that no compiler knows: two ties, an overflow, and a subnormal just past a tie.
#define OPAQUE_ZERO (gl_NumWorkGroups.z >> 31)
#define F16_PROBE uintBitsToFloat(uvec4(0x3F803000u, 0x3F801000u, 0x477FF000u, 0x34200001u) | OPAQUE_ZERO)

uvec2 pack_f16(vec4 v) {
  return uvec2(packHalf2x16(v.xy), packHalf2x16(v.zw));
}

// There and back, in a way that a compiler cannot drop.
vec4 through_f16(vec4 v) {
  uvec2 pairs = pack_f16(v) | OPAQUE_ZERO;
  return vec4(unpackHalf2x16(pairs.x), unpackHalf2x16(pairs.y));
}

bool packs_to_nearest() {
  return pack_f16(F16_PROBE) == uvec2(0x3C003C02u, 0x00037C00u);
}

bool returns_nearest() {
  return floatBitsToUint(through_f16(F16_PROBE)) == uvec4(0x3F804000u, 0x3F800000u, INF_BITS, 0x34400000u);
}

// An f16 must have been rounded, unless the device packs to nearest.
uint narrow(uint format, uint bits) {
  float x = uintBitsToFloat(bits);
  uint low_bits = bits & ~0u >> (32 - bit_width(format));
  return format == F16 ? packHalf2x16(vec2(x, 0)) : format == BF16 ? to_bf16(x) : low_bits;
}

// The word that starts `skip` bits into `low` and runs on into `high`. Words have `width` bits: 32, 64 or 128.
uvec4 straddle(uvec4 low, uvec4 high, uint width, uint skip) {
  low = width == 128 ? low : width == 64 ? uvec4(low.xy, high.xy) : uvec4(low.x, high.xxx);
  low = mix(low, uvec4(low.zw, high.xy), bvec4(skip & 64u));
  high.xy = mix(high.xy, high.zw, bvec2(skip & 64u));
  low = mix(low, uvec4(low.yzw, high.x), bvec4(skip & 32u));
  high.x = bool(skip & 32u) ? high.y : high.x;
  skip %= 32;
  return (low >> skip) | ((uvec4(low.yzw, high.x) << 1) << (31 - skip)); // a shift by 32 would be undefined
}

#endif
