// Functions with PyTorch's results for every argument, where GLSL's are undefined, overflow or drop NaN.
#include "floats.glsl"

float maximum(float a, float b) {
  return isnan(a) || a > b ? a : b;
}

float minimum(float a, float b) {
  return isnan(a) || a < b ? a : b;
}

double maximum(double a, double b) {
  return isnan(a) || a > b ? a : b;
}

double minimum(double a, double b) {
  return isnan(a) || a < b ? a : b;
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
  float size = exp2(b * log2(base));
  size = base == 0.0 ? (b < 0.0 ? INF : 0.0) : size;
  size = isinf(base) ? (b < 0.0 ? 0.0 : INF) : size;
  size = base == 1.0 ? 1.0 : size;
  bool whole = floor(b) == b;
  bool odd = whole && floor(0.5 * b) != 0.5 * b;
  bool undefined = isnan(a) || isnan(b) || (a < 0.0 && !isinf(a) && !whole);
  float result = undefined ? NAN : odd ? flip_sign(size, a) : size;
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

// The floor of the exact quotient: 1.0 by 0.1 gives 9, although their rounded quotient is 10.
float floor_divide(float a, float b) {
  float quotient = true_divide(a, b);
  if (abs(quotient) >= exp2(24.0) || isnan(quotient)) {
    return b != 0.0 && isinf(a) ? NAN : quotient;
  }
  uvec2 bits = floatBitsToUint(abs(vec2(a, b)));
  uvec2 exponents = max(bits >> 23, 1u);
  uvec2 digits = bits - ((exponents - 1u) << 23);
  int scale = int(exponents.x - exponents.y);

  // The remainder of a close guess is small, so it is exact although both of its terms wrap around.
  int whole = 0;
  bool exact = a == 0.0;
  if (scale >= 0 && !exact && !isinf(b)) {
    whole = int(abs(quotient));
    int divisor = int(digits.y);
    int remainder = int(digits.x << scale) - whole * divisor;
    int correction = int(roundEven(float(remainder) / float(divisor)));
    remainder -= correction * divisor;
    whole += correction - int(remainder < 0);
    exact = remainder == 0;
  }
  float result_sign = flip_sign(flip_sign(1.0, a), b);
  return flip_sign(float(whole + int(result_sign < 0.0 && !exact)), result_sign);
}

// Division by zero gives 0. Only magnitudes are divided, as GLSL leaves negative remainders undefined.
int floor_divide(int a, int b) {
  uint dividend = a < 0 ? -uint(a) : uint(a);
  uint divisor = max(b < 0 ? -uint(b) : uint(b), 1u);
  bool negative = (a ^ b) < 0;
  uint size = (dividend + (negative ? divisor - 1u : 0u)) / divisor;
  return b == 0 ? 0 : int(negative ? -size : size);
}
