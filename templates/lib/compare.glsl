// Comparisons, signs, casts and orders that hold for NaN on any driver.
#ifndef COMPARE_GLSL
#define COMPARE_GLSL

#include "math.glsl"

const int LOWEST_INT = -0x7FFFFFFF - 1, HIGHEST_INT = 0x7FFFFFFF;

bool is_less(float a, float b) {
  return are_ordered(a, b) && a < b;
}

bool is_at_most(float a, float b) {
  return are_ordered(a, b) && a <= b;
}

bool is_greater(float a, float b) {
  return is_less(b, a);
}

bool is_at_least(float a, float b) {
  return is_at_most(b, a);
}

bool is_equal(float a, float b) {
  return are_ordered(a, b) && a == b;
}

bool is_unequal(float a, float b) {
  return !is_equal(a, b);
}

// Both sides are worked out, so there is no branch.
bool where(bool condition, bool a, bool b) {
  return condition ? a : b;
}

int where(bool condition, int a, int b) {
  return condition ? a : b;
}

float where(bool condition, float a, float b) {
  return condition ? a : b;
}

double where(bool condition, double a, double b) {
  return condition ? a : b;
}

bool to_bool(float x) {
  return magnitude_bits(x) != 0u;
}

// Toward zero, and at most to the ends of the range. NaN gives 0.
int to_int(float x) {
  int end = sign_bit(x) == 0u ? HIGHEST_INT : LOWEST_INT;
  return magnitude_bits(x) < floatBitsToUint(exp2(31.0)) ? int(x) : is_nan(x) ? 0 : end;
}

int to_int(double x) {
  return is_nan(x) ? 0 : int(clamp(x, double(LOWEST_INT), double(HIGHEST_INT)));
}

// NaN gives 0, as in PyTorch.
float signum(float x) {
  return to_bool(x) && !is_nan(x) ? flip_sign(1.0, x) : 0.0;
}

// An int in the order of the floats: -infinity is the lowest int, and NaN of either sign is above infinity.
int to_rank(float x) {
  int bits = floatBitsToInt(x);
  return (bits ^ (bits >> 31 & HIGHEST_INT)) - 0x7FFFFF;
}

float from_rank(int rank) {
  int bits = rank + 0x7FFFFF;
  return intBitsToFloat(bits ^ (bits >> 31 & HIGHEST_INT));
}

// Also in that order, but the two zeros tie, and so do all NaNs.
int tying_rank(float x) {
  const int NAN_RANK = int(INF_BITS) - 0x7FFFFF;
  uint bits = floatBitsToUint(x), signed_size = int(bits) < 0 ? SIGN_BIT - bits : bits;
  return min(int(signed_size - 0x800000u), NAN_RANK); // a negative NaN wraps around
}

// The position with the higher rank, or the first of the two.
int best_position(int rank_a, int position_a, int rank_b, int position_b) {
  bool b_wins = rank_b > rank_a || (rank_b == rank_a && position_b < position_a);
  return b_wins ? position_b : position_a;
}

#endif
