// Sums about one center, moved to another.
#ifndef MOMENTS_GLSL
#define MOMENTS_GLSL

#include "math.glsl"

// From the sum of exp(x - from) to that of exp(x - to), where `from` is the largest x. While that is -infinity the sum
// is NaN, which is right only if no larger x comes.
float moved_exponentials(float total, float from, float to) {
  uint bits = floatBitsToUint(from);
  float moved = special_or(bits == (SIGN_BIT | INF_BITS), 0u, total * exponential(from - to));
  return special_or(bits == floatBitsToUint(to), floatBitsToUint(total), moved);
}

// From the sum of (x - from)^2 to that of (x - to)^2, where `from` is the mean of the `count` elements.
float moved_squares(float total, int count, float from, float to) {
  return special_or(count == 0, 0u, total + (from - to) * (from - to) * float(count));
}

#endif
