// Special values, and the 16-bit float formats. Narrowing rounds to nearest even, which Vulkan's own need not.
#ifndef FLOATS_GLSL
#define FLOATS_GLSL

const uint SIGN_BIT = 0x80000000u, INF_BITS = 0x7F800000u, NAN_BITS = 0x7FC00000u;

#define INF uintBitsToFloat(INF_BITS)
#define NAN uintBitsToFloat(NAN_BITS)

// A driver may compile as if no float were infinite or NaN: it folds isnan(), turns comparisons around, and drops a
// choice of such a constant. So special values are tested and chosen as integers, or else hidden from the compiler.
#define OPAQUE_BITS(bits) uintBitsToFloat((bits) | gl_NumWorkGroups.z >> 31)
#define OPAQUE(x) OPAQUE_BITS(floatBitsToUint(x))
#define OPAQUE_INF OPAQUE_BITS(INF_BITS)
#define OPAQUE_NAN OPAQUE_BITS(NAN_BITS)

// These are in the order of the magnitudes, with NaN above infinity.
uint magnitude_bits(float x) {
  return floatBitsToUint(x) & ~SIGN_BIT;
}

uint sign_bit(float x) {
  return floatBitsToUint(x) & SIGN_BIT;
}

bool is_nan(float x) {
  return magnitude_bits(x) > INF_BITS;
}

bool is_finite(float x) {
  return magnitude_bits(x) < INF_BITS;
}

float special_or(bool is_special, uint special_bits, float ordinary) {
  return uintBitsToFloat(is_special ? special_bits : floatBitsToUint(ordinary));
}

// The nearest value that f16 holds, so that any later conversion is exact.
float round_to_f16(float x) {
  uint exponent = max(floatBitsToUint(x) & INF_BITS, floatBitsToUint(exp2(-14.0)));
  float ulp = uintBitsToFloat(exponent - (10u << 23));
  float per_ulp = uintBitsToFloat((264u << 23) - exponent);
  return magnitude_bits(x) >= floatBitsToUint(65520.0) ? x * exp2(127.0) : roundEven(x * per_ulp) * ulp;
}

float from_f16(uint bits) {
  return unpackHalf2x16(bits).x;
}

uint to_f16(float x) {
  return packHalf2x16(vec2(round_to_f16(x), 0.0));
}

float from_bf16(uint bits) {
  return uintBitsToFloat(bits << 16);
}

uint to_bf16(float x) {
  uint bits = floatBitsToUint(x);
  uint rounded = (bits + 0x7FFFu + ((bits >> 16) & 1u)) >> 16;
  return is_nan(x) ? 0x7FC0u : rounded;
}

vec4 round_to_f16(vec4 v) {
  return vec4(round_to_f16(v.x), round_to_f16(v.y), round_to_f16(v.z), round_to_f16(v.w));
}

vec4 from_bf16(uvec4 bits) {
  return uintBitsToFloat(bits << 16);
}

uvec4 to_bf16(vec4 v) {
  return uvec4(to_bf16(v.x), to_bf16(v.y), to_bf16(v.z), to_bf16(v.w));
}

#endif
