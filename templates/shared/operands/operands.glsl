// The elements that a thread holds, for any number of operands. Include it after the constant VALUES.
//
// Operands are numbered: up to ELEMENT_OUTPUTS those written at each element, up to OUTPUTS those written once for each
// row, up to TENSORS the inputs, and up to OPERANDS the counters, which give an element's place and have no memory.
// Loops over them are unrolled, so that every test of an operand's number is gone before the kernel runs.
#include "lanes.glsl"

uint format_of(uint operand);

uint values[VALUES][OPERANDS];

// Comes between the formula and the stores. The loop runs at most once, but a compiler cannot tell: it would turn a
// branch into a choice between both sides' results, and so always round.
void round_outputs(uint first, uint end, uint count) {
  bool has_f16 = false;
  [[unroll]] for (uint operand = first; operand < end; operand++) {
    has_f16 = has_f16 || format_of(operand) == F16;
  }
  if (has_f16) {
    [[dont_unroll]] for (uint left = packs_to_nearest() ? 0 : 1 + (gl_NumWorkGroups.z >> 31); left > 0; left--) {
      [[unroll]] for (uint i = 0; i < count; i++) {
        [[unroll]] for (uint operand = first; operand < end; operand++) {
          uint rounded = floatBitsToUint(round_to_f16(uintBitsToFloat(values[i][operand])));
          values[i][operand] = format_of(operand) == F16 ? rounded : values[i][operand];
        }
      }
    }
  }
}
