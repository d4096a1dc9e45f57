// Sine and cosine of any float. GLSL's own are good only to 2^-11, and only within pi of zero.
#ifndef TRIGONOMETRY_GLSL
#define TRIGONOMETRY_GLSL

#include "math.glsl"

// The bits of 2 / pi, after a word of zeros.
const uint TWO_OVER_PI[8] = uint[](
    0u, 0xA2F9836Eu, 0x4E441529u, 0xFC2757D1u, 0xF534DDC0u, 0xDB629599u, 0x3C439041u, 0xFE5163ABu);

uint two_over_pi_from(uint bit) {
  uint word = bit / 32u, shift = bit % 32u;
  return (TWO_OVER_PI[word] << shift) | (TWO_OVER_PI[word + 1u] >> 1 >> (31u - shift));
}

// Multiplies by the 96 bits of 2 / pi that decide the quadrant and the place in it; earlier bits add whole turns.
float reduce_large_angle(float angle, out uint quadrant) {
  uint digits = (floatBitsToUint(angle) & 0x7FFFFFu) | 0x800000u, first_bit = (floatBitsToUint(angle) >> 23) - 120u;
  uint high, middle, from_low, dropped, carry;
  umulExtended(digits, two_over_pi_from(first_bit + 64u), from_low, dropped);
  umulExtended(digits, two_over_pi_from(first_bit + 32u), high, middle);
  middle = uaddCarry(middle, from_low, carry);
  high += digits * two_over_pi_from(first_bit) + carry;

  quadrant = (high + (1u << 29)) >> 30;
  uvec2 place = uvec2(high << 2 | middle >> 30, middle << 2);
  bool is_before = place.x >= SIGN_BIT;
  vec2 size = vec2(is_before ? ~place : place);
  return (size.x + size.y * exp2(-32.0)) * (is_before ? -1.57079633 : 1.57079633) * exp2(-32.0);
}

// An angle that is not negative, less the nearest multiple of pi / 2, whose first pieces have exact products.
float reduce_angle(float angle, out uint quadrant) {
  if (floatBitsToUint(angle) >= floatBitsToUint(4096.0)) {
    return reduce_large_angle(angle, quadrant);
  }
  float n = roundEven(angle * 0.636619772);
  quadrant = uint(n);
  const vec4 PIECES = vec4(1.57080078125, -4.453584551811218e-6, -8.706138032721356e-10, 6.2233722e-14);
  precise float rest = angle - n * PIECES.x - n * PIECES.y - n * PIECES.z - n * PIECES.w;
  return rest;
}

// sin(|x| + quarter_turns * pi / 2)
float turned_sine(float x, uint quarter_turns) {
  uint quadrant;
  float r = reduce_angle(uintBitsToFloat(magnitude_bits(x)), quadrant), z = r * r;
  quadrant += quarter_turns;
  float odd = r + r * z * (-0.16666655 + z * (0.008332188 + z * -1.9517995e-4));
  float even = 1.0 + z * (-0.5 + z * (0.041666646 + z * (-0.0013887301 + z * 2.4430661e-5)));
  float result = (quadrant & 1u) == 0u ? odd : even;
  return special_or(!is_finite(x), NAN_BITS, (quadrant & 2u) == 0u ? result : -result);
}

float sine(float x) {
  return flip_sign(turned_sine(x, 0u), x);
}

float cosine(float x) {
  return turned_sine(x, 1u);
}

#endif
