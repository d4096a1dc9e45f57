// Functions with PyTorch's results for every argument, where GLSL's are undefined, overflow or drop NaN.
#include "floats.glsl"

// Both sides are tested, since a driver may turn a comparison and a choice into a max() that drops NaN.
float maximum(float a, float b) {
  return any(isnan(vec2(a, b))) ? NAN : max(a, b);
}

float minimum(float a, float b) {
  return any(isnan(vec2(a, b))) ? NAN : min(a, b);
}

double maximum(double a, double b) {
  return any(isnan(dvec2(a, b))) ? NAN : max(a, b);
}

double minimum(double a, double b) {
  return any(isnan(dvec2(a, b))) ? NAN : min(a, b);
}

int maximum(int a, int b) {
  return max(a, b);
}

int minimum(int a, int b) {
  return min(a, b);
}

// x, negated if the sign bit of `sign_source` is set.
float flip_sign(float x, float sign_source) {
  return uintBitsToFloat(floatBitsToUint(x) ^ (floatBitsToUint(sign_source) & 0x80000000u));
}

// Vulkan promises nothing for a divisor over 2^126, whose reciprocal is subnormal.
float true_divide(float a, float b) {
  float scale = abs(b) > exp2(126.0) ? 0.25 : 1.0;
  return (a * scale) / (b * scale);
}

float square_root(float x) {
  return x < 0.0 ? NAN : sqrt(x);
}

float inverse_square_root(float x) {
  float root = x < 0.0 ? NAN : inversesqrt(x);
  return x == 0.0 ? flip_sign(INF, x) : root;
}

float sigmoid(float x) {
  float e = exp(-abs(x));
  return (x < 0.0 ? e : 1.0) / (1.0 + e);
}

// Near zero the formula cancels, so a minimax polynomial takes over.
float hyperbolic_tangent(float x) {
  float e = exp(-2.0 * abs(x));
  float far = flip_sign((1.0 - e) / (1.0 + e), x);
  float s = x * x;
  float near = x * (1.0 + s * (-0.333331439 + s * (0.133258796 + s * (-0.0530455391 + s * 0.0172415828))));
  return abs(x) < 0.5 ? near : far;
}

// (1 + erf(x / sqrt(2))) / 2. The polynomial is a minimax fit, good to a relative 1.5e-7 far into the tail.
float normal_cdf(float x) {
  float t = 1.0 / (1.0 + 0.3 * abs(x));
  float high_terms = 0.128561797 + t * (-0.0536840085 + t * (0.206353943 + t * (-0.157203355 + t * 0.035674843)));
  float fit = 0.119629299 + t * (0.120753962 + t * (0.0999134478 + t * high_terms));
  float tail = t * fit * exp(-0.5 * x * x);
  return x < 0.0 ? tail : 1.0 - tail;
}

// C's pow.
float power(float a, float b) {
  float base = abs(a);
  float size = exp2(b * (base == 0.0 ? -INF : log2(base)));
  size = base == 1.0 ? 1.0 : size;
  float parity = fract(0.5 * min(abs(b), exp2(24.0))); // 0 for an even b, 0.5 for an odd one
  bool is_complex = a < 0.0 && !isinf(a) && parity != 0.0 && parity != 0.5;
  float result = is_complex || any(isnan(vec2(a, b))) ? NAN : parity == 0.5 ? flip_sign(size, a) : size;
  return a == 1.0 || b == 0.0 ? 1.0 : result;
}

// Wraps around. A negative exponent gives 0, unless the base is 1 or -1.
int power(int a, int b) {
  if (b < 0) {
    return a == 1 || a == -1 ? ((b & 1) == 0 ? 1 : a) : 0;
  }
  int result = 1;
  for (; b > 0; b >>= 1) {
    result *= (b & 1) == 0 ? 1 : a;
    a *= a;
  }
  return result;
}

// x as the sum of two floats of 12 bits each, whose products are exact.
vec2 split_digits(float x) {
  float high = uintBitsToFloat(floatBitsToUint(x) & 0xFFFFF000u);
  precise float low = x - high;
  return vec2(high, low);
}

// The floor of the exact quotient, up to 2^21: 1.0 by 0.1 gives 9, although their rounded quotient is 10.
float floor_divide(float a, float b) {
  float nearest = roundEven(true_divide(a, b));
  vec2 n = split_digits(-nearest), d = split_digits(b);
  precise float remainder = fma(n.y, d.y, fma(n.y, d.x, fma(n.x, d.y, fma(n.x, d.x, a))));
  bool too_high = flip_sign(nearest == 0.0 ? a : remainder, b) < 0.0;
  return isinf(a) && b != 0.0 ? NAN : too_high ? nearest - 1.0 : nearest;
}

// Division by zero gives 0. Only magnitudes are divided, as GLSL leaves negative remainders undefined.
int floor_divide(int a, int b) {
  uint dividend = a < 0 ? -uint(a) : uint(a);
  uint divisor = max(b < 0 ? -uint(b) : uint(b), 1u);
  bool negative = (a ^ b) < 0;
  uint size = (dividend + (negative ? divisor - 1u : 0u)) / divisor;
  return b == 0 ? 0 : int(negative ? -size : size);
}
