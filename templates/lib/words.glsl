// 16-byte words of a buffer. Include it after the constant LANES, the number of elements in a word.

const uint LANE_BITS = 128 / LANES;
const uint LANE_MASK = ~0u >> (32 - LANE_BITS);

uint get_lane(uvec4 word, uint lane) {
  uint bit = lane * LANE_BITS;
  return (word[bit / 32] >> (bit % 32)) & LANE_MASK;
}

// The lane must hold zeros.
void set_lane(inout uvec4 word, uint lane, uint bits) {
  uint bit = lane * LANE_BITS;
  word[bit / 32] |= bits << (bit % 32);
}

uvec4 fill_lanes(uint bits) {
  return uvec4(bits * (~0u / LANE_MASK));
}

// The word that starts at `lane` of `low` and runs on into `high`.
uvec4 straddle(uvec4 low, uvec4 high, uint lane) {
  uint skip = lane * LANE_BITS;
  low = mix(low, uvec4(low.zw, high.xy), bvec4(skip & 64u));
  high.xy = mix(high.xy, high.zw, bvec2(skip & 64u));
  low = mix(low, uvec4(low.yzw, high.x), bvec4(skip & 32u));
  high.x = bool(skip & 32u) ? high.y : high.x;
  skip %= 32;
  return (low >> skip) | ((uvec4(low.yzw, high.x) << 1) << (31 - skip)); // a shift by 32 would be undefined
}
