// Include it after `source`, LANES, ELEMENT, and FILL, which is the constant's bits.
#include "vkgen/lib/divide.glsl"

const uint LANE_MASK = ~0u >> (32 - 128 / LANES);

// Whether x has an element for this unit of out, and where.
bool find(uint unit, out uint offset) {
  bool is_inside = true;
  offset = origin;
  [[unroll]] for (uint dim = 0; dim < RANK; dim++) {
    uint rest = dim + 1 < RANK ? divide(unit, magics[min(dim, 4)], ceil_log2(sizes[min(dim, 4)])) : 0;
    uint place = source(dim, unit - rest * sizes[min(dim, 4)]);
    is_inside = is_inside && place < x_sizes[dim];
    offset += place * x_strides[dim];
    unit = rest;
  }
  return is_inside;
}

// All loads come before the first store, so that they are in flight together.
void main() {
  uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  uint first = group * ITEMS * gl_WorkGroupSize.x + gl_LocalInvocationIndex;
  uvec4 units[ITEMS];
  [[unroll]] for (uint item = 0; item < ITEMS; item++) {
    uint offset;
    units[item] = uvec4((FILL & LANE_MASK) * (~0u / LANE_MASK));
    if (find(min(first + item * gl_WorkGroupSize.x, count - 1), offset)) {
      units[item] = WORDS ? t_x_words[offset] : uvec4(uint(t_x[offset]));
    }
  }
  [[unroll]] for (uint item = 0; item < ITEMS; item++) {
    uint unit = first + item * gl_WorkGroupSize.x;
    if (unit < count && WORDS) {
      t_out_words[unit] = units[item];
    } else if (unit < count) {
      t_out[unit] = ELEMENT(units[item].x & LANE_MASK);
    }
  }
}
