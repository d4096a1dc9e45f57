// Logarithms, expm1, erf and remainders. Polynomials are minimax fits.
#ifndef SPECIAL_GLSL
#define SPECIAL_GLSL

#include "math.glsl"

// log(2^exponent * (1 + f)), for what split_exponent gives. GLSL's log has only an absolute bound near 1.
float log_of_parts(float exponent, float f) {
  float s = f / (2.0 + f), z = s * s;
  float series = z * (0.66666776 + z * (0.39977503 + z * 0.29874387));
  return 0.693147181 * exponent + (f - s * (f - series));
}

float logarithm(float x) {
  float exponent;
  float f = split_exponent(x, exponent);
  uint special = magnitude_bits(x) == 0u ? SIGN_BIT | INF_BITS : floatBitsToUint(x) == INF_BITS ? INF_BITS : NAN_BITS;
  return special_or(!is_positive_finite(x), special, log_of_parts(exponent, f));
}

float log_one_plus(float x) {
  return magnitude_bits(x) < floatBitsToUint(0.29) ? log_of_parts(0.0, x) : logarithm(1.0 + x);
}

float exp_minus_one(float x) {
  float series = 0.16666667 + x * (0.04166496 + x * (0.008333198 + x * (0.0014010702 + x * 1.9954023e-4)));
  return magnitude_bits(x) < floatBitsToUint(0.5) ? x + x * x * (0.50000006 + x * series) : exponential(x) - 1.0;
}

float error_function(float x) {
  float z = x * x;
  float high_terms = -0.026855126 + z * (0.005190734 + z * (-8.0307614e-4 + z * 7.920368e-5));
  float near = x * (1.12837917 + z * (-0.3761263 + z * (0.11283618 + z * high_terms)));
  float far = flip_sign(1.0 - 2.0 * normal_tail(1.41421356 * capped_magnitude(x, 8.0)), x);
  return special_or(is_nan(x), NAN_BITS, magnitude_bits(x) < floatBitsToUint(1.0) ? near : far);
}

// |x| as the result times 2^(exponent - 150).
uint significand(float x, out int exponent) {
  exponent = max(int(magnitude_bits(x) >> 23), 1);
  return magnitude_bits(x) - (uint(exponent - 1) << 23);
}

// Python's %, which has the sign of b. It is long division, so it is exact however large the quotient.
float modulo(float a, float b) {
  int a_exponent, b_exponent;
  uint rest = significand(a, a_exponent), divisor = max(significand(b, b_exponent), 1u);
  int places = max(a_exponent - b_exponent, 0);
  do {
    rest = (rest << min(places, 8)) % divisor;
    places -= 8;
  } while (places > 0);

  bool is_across = sign_bit(a) != sign_bit(b) && magnitude_bits(a) != 0u;
  float size = ldexp(float(is_across && rest != 0u ? divisor - rest : rest) * exp2(-24.0), b_exponent - 126);
  float result = magnitude_bits(a) >= magnitude_bits(b) ? flip_sign(size, b) : is_across ? a + b : a;
  return special_or(!is_finite(a) || is_nan(b) || magnitude_bits(b) == 0u, NAN_BITS, result);
}

int modulo(int a, int b) {
  return b == 0 ? 0 : a - floor_divide(a, b) * b;
}

#endif
