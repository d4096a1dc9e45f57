// From an index to an offset in a strided buffer. Include it after the push constants `steps`, `magics` and `shifts`.
//
// Dims are numbered from the innermost. A dim's step is its stride less the span of the dim inside it,
// so that an offset is a sum over quotients and needs no remainder.
#include "vkgen/lib/divide.glsl"

const uint OUT = 0, A = 1, B = 2; // operands
const uint MAX_RANK = 6;

uint divide_by_dim(uint index, uint dim) {
  return divide(index, magics[dim], (shifts >> (5 * dim)) & 31u);
}

// The operand's offset at `index`, which counts through the dims from `first` up to `end`.
uint walk(uint operand, uint index, uint first, uint end) {
  uint offset = 0;
  [[unroll]] for (uint dim = first; dim < end; dim++) {
    offset += index * steps[operand * MAX_RANK + dim];
    index = dim + 1 < end ? divide_by_dim(index, dim) : 0;
  }
  return offset;
}

// A long row of workgroups is folded into x and y. The last few may have nothing to do.
uint group_index() {
  return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
}
