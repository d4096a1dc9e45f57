// Functions with PyTorch's results for every argument, where GLSL's are undefined, overflow or drop NaN.
// Only + - * / and rounding are trusted with NaN, and those and min and max with infinity; floats.glsl says why.
#ifndef MATH_GLSL
#define MATH_GLSL

#include "floats.glsl"

// Whether neither is NaN. One addition is cheaper than two tests.
bool are_ordered(float a, float b) {
  return floatBitsToUint(abs(a) + abs(b)) <= INF_BITS;
}

float maximum(float a, float b) {
  return special_or(!are_ordered(a, b), NAN_BITS, max(a, b));
}

float minimum(float a, float b) {
  return special_or(!are_ordered(a, b), NAN_BITS, min(a, b));
}

bool is_nan(double x) {
  return is_nan(float(x));
}

double maximum(double a, double b) {
  return is_nan(a) || is_nan(b) ? a + b : max(a, b);
}

double minimum(double a, double b) {
  return is_nan(a) || is_nan(b) ? a + b : min(a, b);
}

int maximum(int a, int b) {
  return max(a, b);
}

int minimum(int a, int b) {
  return min(a, b);
}

float relu(float x) {
  bool is_negative_number = floatBitsToInt(x) <= int(SIGN_BIT | INF_BITS);
  return special_or(is_negative_number, 0u, x);
}

// x, negated if the sign bit of `sign_source` is set.
float flip_sign(float x, float sign_source) {
  return uintBitsToFloat(floatBitsToUint(x) ^ sign_bit(sign_source));
}

// The lesser of |x| and `limit`, which is also the result for NaN.
float capped_magnitude(float x, float limit) {
  return uintBitsToFloat(min(magnitude_bits(x), floatBitsToUint(limit)));
}

bool is_positive_finite(float x) {
  return floatBitsToUint(x) - 1u < INF_BITS - 1u;
}

// Vulkan promises nothing for a divisor over 2^126, whose reciprocal is subnormal.
float scaled_divide(float a, float b) {
  float scale = abs(b) > exp2(126.0) ? 0.25 : 1.0;
  return (a * scale) / (b * scale);
}

// A driver that sees x / x may make it 1 for zero, infinity and NaN too.
float true_divide(float a, float b) {
  bool is_undefined = floatBitsToUint(a) == floatBitsToUint(b) && !is_positive_finite(abs(b));
  return special_or(is_undefined, NAN_BITS, scaled_divide(a, b));
}

double true_divide(double a, double b) {
  const uint INF_HIGH_BITS = 0x7FF00000u;
  uvec2 bits = unpackDouble2x32(b);
  bool is_undefined = unpackDouble2x32(a) == bits && (b == 0.0 || (bits.y & INF_HIGH_BITS) == INF_HIGH_BITS);
  return is_undefined ? packDouble2x32(uvec2(1u, INF_HIGH_BITS | 0x80000u)) : a / b;
}

float square_root(float x) {
  uint bits = floatBitsToUint(x);
  return special_or(!is_positive_finite(x), bits > SIGN_BIT ? NAN_BITS : bits, sqrt(x));
}

float inverse_square_root(float x) {
  uint bits = floatBitsToUint(x);
  bool has_root = bits <= INF_BITS || bits == SIGN_BIT;
  return special_or(!is_positive_finite(x), has_root ? bits ^ INF_BITS : NAN_BITS, inversesqrt(x));
}

float exponential(float x) {
  return special_or(!is_finite(x), floatBitsToUint(relu(x)), exp(x));
}

float sigmoid(float x) {
  float e = exp(-capped_magnitude(x, 128.0));
  return special_or(is_nan(x), NAN_BITS, (x < 0.0 ? e : 1.0) / (1.0 + e));
}

// Near zero the formula cancels, so a minimax polynomial takes over. NaN goes that way too.
float hyperbolic_tangent(float x) {
  float e = exp2(-2.88539008 * capped_magnitude(x, 16.0));
  float far = flip_sign((1.0 - e) / (1.0 + e), x);
  float s = x * x;
  float near = x * (1.0 + s * (-0.333331439 + s * (0.133258796 + s * (-0.0530455391 + s * 0.0172415828))));
  const uint FAR_BITS = floatBitsToUint(0.5);
  return magnitude_bits(x) - FAR_BITS <= INF_BITS - FAR_BITS ? far : near;
}

// erfc(size / sqrt(2)) / 2. The polynomial is a minimax fit, good to a relative 1.5e-7 far into the tail.
float normal_tail(float size) {
  float t = 1.0 / (1.0 + 0.3 * size);
  float high_terms = 0.128561797 + t * (-0.0536840085 + t * (0.206353943 + t * (-0.157203355 + t * 0.035674843)));
  float fit = 0.119629299 + t * (0.120753962 + t * (0.0999134478 + t * high_terms));
  return t * fit * exp2(-0.721347520 * size * size);
}

float normal_cdf(float x) {
  float tail = normal_tail(capped_magnitude(x, 16.0));
  return special_or(is_nan(x), NAN_BITS, x < 0.0 ? tail : 1.0 - tail);
}

// The last product passes NaN on, which saves a test.
float gelu(float x) {
  float tail = normal_tail(capped_magnitude(x, 16.0));
  return x * (sign_bit(x) != 0u ? tail : 1.0 - tail);
}

float silu(float x) {
  return x * sigmoid(x);
}

// x as the sum of two floats of 12 bits each, whose products are exact. No device has to fuse a multiply and an add.
vec2 split_digits(float x) {
  float high = uintBitsToFloat(floatBitsToUint(x) & 0xFFFFF000u);
  precise float low = x - high;
  return vec2(high, low);
}

// |x| as 2^exponent * (1 + the result), with the second factor between sqrt(1/2) and sqrt(2).
float split_exponent(float x, out float exponent) {
  const int SQRT_HALF_BITS = 0x3F3504F3;
  int bits = int(magnitude_bits(x));
  bits = bits < 1 << 23 ? floatBitsToInt(float(bits)) - (149 << 23) : bits; // normalizes a subnormal
  int whole = (bits - SQRT_HALF_BITS) >> 23;
  exponent = float(whole);
  return intBitsToFloat(bits - (whole << 23)) - 1.0;
}

// log2 |x| to about 30 bits, as a head of 12 bits plus a tail. log(1 + f) is 2 atanh(f / (2 + f)): the series runs on
// the first 12 bits of that quotient, and the addition theorem gives the rest.
vec2 long_log2(float x) {
  const float SCALE = 2.88539008, SCALE_HEAD = 2.8857421875, SCALE_TAIL = -3.52105722e-4; // 2 / log(2)
  float exponent;
  float f = split_exponent(x, exponent);
  float s = split_digits(f / (2.0 + f)).x, z = s * s;
  vec2 digits = split_digits(f);
  precise float residual = f - 2.0 * s - s * digits.x - s * digits.y;
  float rest = residual / (2.0 + f - s * f);
  float series = 0.9617967 + z * (0.5770789 + z * (0.4119212 + z * 0.33663595));
  float large = SCALE_HEAD * s, small = s * (z * series + SCALE_TAIL) + SCALE * rest;
  float head = split_digits(exponent + large + small).x;
  precise float tail = exponent - head + large + small;
  return vec2(head, tail);
}

// 2^(head + tail), for a sum within 160 of zero. The sum is cut into a whole number, 2048ths and a rest, so that the
// two largest terms of the series are exact, and only the last addition rounds by much.
float long_exp2(float head, float tail) {
  const float LOG_2 = 0.693147181, LOG_2_HEAD = 0.693115234375, LOG_2_TAIL = 3.19461849e-5;
  float steps = roundEven((head + tail) * 2048.0);
  int whole = (int(steps) + 1024) >> 11;
  float coarse = steps * exp2(-11.0) - float(whole);
  precise float fine = head - steps * exp2(-11.0) + tail;
  float r = coarse + fine;
  float series = 0.2402265 + r * (0.055503618 + r * (0.0096180625 + r * (0.001339043 + r * 1.5462894e-4)));
  float small = LOG_2_TAIL * coarse + LOG_2 * fine + r * r * series;
  precise float fraction = 1.0 + LOG_2_HEAD * coarse + small;
  int half_whole = whole >> 1; // in two steps, as 2^whole may not be a float
  float scaled = intBitsToFloat(floatBitsToInt(fraction) + (half_whole << 23));
  return scaled * intBitsToFloat((whole - half_whole + 127) << 23);
}

// C's pow, from `size`, which is |a|^b unless a case is special, and its logarithm to base 2.
float finish_power(float a, float b, float size, float size_log) {
  bool is_in_range = magnitude_bits(size_log) < floatBitsToUint(160.0);
  if (is_in_range && is_positive_finite(a)) {
    return size;
  }
  const uint ONE_BITS = floatBitsToUint(1.0);
  uint base = magnitude_bits(a);
  bool is_ordinary = is_positive_finite(uintBitsToFloat(base));
  uint extreme = base == ONE_BITS ? ONE_BITS : (base > ONE_BITS) == (sign_bit(b) == 0u) ? INF_BITS : 0u;

  float count = capped_magnitude(b, exp2(24.0)); // from there on, every float is even
  uint whole = uint(count);
  bool is_whole = floatBitsToUint(float(whole)) == floatBitsToUint(count);
  uint result = is_in_range && is_ordinary ? floatBitsToUint(size) : extreme;
  result |= is_whole ? sign_bit(a) & (whole << 31) : 0u;
  result = !are_ordered(a, b) || (sign_bit(a) != 0u && is_ordinary && !is_whole) ? NAN_BITS : result;
  return uintBitsToFloat(floatBitsToUint(a) == ONE_BITS || magnitude_bits(b) == 0u ? ONE_BITS : result);
}

float power(float a, float b) {
  vec2 logarithm = long_log2(a), exponent = split_digits(b);
  float head = exponent.x * logarithm.x, tail = exponent.y * logarithm.x + b * logarithm.y;
  return finish_power(a, b, long_exp2(head, tail), head);
}

// Good to 13 bits or more, at a third of the cost: for a result that is about to be rounded to f16 or bf16.
float short_power(float a, float b) {
  float exponent;
  float f = split_exponent(a, exponent);
  float s = f / (2.0 + f), z = s * s;
  float size_log = b * (exponent + s * (2.88539008 + z * (0.9617983 + z * (0.5767497 + z * 0.43108007))));
  return finish_power(a, b, exp2(size_log), size_log);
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

// The floor of the exact quotient, up to 2^21: 1.0 by 0.1 gives 9, although their rounded quotient is 10.
float floor_divide(float a, float b) {
  float nearest = roundEven(true_divide(a, b));
  float scale = abs(b) < 1.0 ? exp2(64.0) : 0.25; // keeps the products normal
  vec2 n = split_digits(-nearest), d = split_digits(b * scale);
  precise float remainder = fma(n.y, d.y, fma(n.y, d.x, fma(n.x, d.y, fma(n.x, d.x, a * scale))));
  bool too_high = flip_sign(magnitude_bits(nearest) == 0u ? a : remainder, b) < 0.0;
  return special_or(!is_finite(a) && magnitude_bits(b) != 0u, NAN_BITS, too_high ? nearest - 1.0 : nearest);
}

// Division by zero gives 0. Only magnitudes are divided, as GLSL leaves negative remainders undefined.
int floor_divide(int a, int b) {
  uint dividend = a < 0 ? -uint(a) : uint(a);
  uint divisor = max(b < 0 ? -uint(b) : uint(b), 1u);
  bool negative = (a ^ b) < 0;
  uint size = (dividend + (negative ? divisor - 1u : 0u)) / divisor;
  return b == 0 ? 0 : int(negative ? -size : size);
}

#endif
