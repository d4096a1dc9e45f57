// Special values, and the 16-bit float formats. Narrowing rounds to nearest even, which Vulkan's own need not.
#ifndef FLOATS_GLSL
#define FLOATS_GLSL

#define INF uintBitsToFloat(0x7F800000u)
#define NAN uintBitsToFloat(0x7FC00000u)

// The nearest value that f16 holds, so that any later conversion is exact.
float round_to_f16(float x) {
  uint exponent = max(floatBitsToUint(x) & 0x7F800000u, floatBitsToUint(exp2(-14.0)));
  float ulp = uintBitsToFloat(exponent - (10u << 23));
  float per_ulp = uintBitsToFloat((264u << 23) - exponent);
  return abs(x) >= 65520.0 ? x * INF : roundEven(x * per_ulp) * ulp;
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
  return isnan(x) ? 0x7FC0u : rounded;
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
