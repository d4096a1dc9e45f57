// From an index to an offset in a strided buffer. Include it after RANK, OPERANDS and the push constant `table`.
//
// Dims are numbered from the innermost. A dim's step is its stride less the span of the dim inside it,
// so that an offset is a sum over quotients and needs no remainder.
#include "vkgen/lib/divide.glsl"

// The table has the shifts, each operand's first element, the magic numbers, and each operand's steps.
// What the push constants have no room for comes as specialization constants. WHOLE_TABLE then lists both, in vectors.
#ifdef WHOLE_TABLE
uvec4 whole_table[] = WHOLE_TABLE;
#define TABLE(i) whole_table[(i) / 4][(i) % 4]
#else
#define TABLE(i) table[i]
#endif

uint origin_of(uint operand) {
  return TABLE(1 + operand);
}

uint step_of(uint operand, uint dim) {
  return TABLE(OPERANDS + RANK + operand * RANK + dim);
}

uint divide_by_dim(uint index, uint dim) {
  return divide(index, TABLE(1 + OPERANDS + dim), (table[0] >> (5 * dim)) & 31u);
}

// The operand's offset at `index`, which counts through the dims from `first` up to `end`.
uint walk(uint operand, uint index, uint first, uint end) {
  uint offset = 0;
  [[unroll]] for (uint dim = first; dim < end; dim++) {
    offset += index * step_of(operand, dim);
    index = dim + 1 < end ? divide_by_dim(index, dim) : 0;
  }
  return offset;
}

// A long row of workgroups is folded into x and y. The last few may have nothing to do.
uint group_index() {
  return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
}
