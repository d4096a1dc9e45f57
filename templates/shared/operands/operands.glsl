// The elements that a thread holds, for any number of operands. Include it after the constant VALUES.
//
// Operands are numbered: up to ELEMENT_OUTPUTS those written at each element, up to OUTPUTS those written once for each
// row, up to TENSORS the inputs, and up to OPERANDS the counters, which give an element's place and have no memory.
// Loops over them are unrolled, so that every test of an operand's number is gone before the kernel runs.
#include "lanes.glsl"

uint format_of(uint operand);

// In vectors, since Mesa's Mali compiler leaves an array of over 16 entries in memory.
uvec4 values[VALUES][(OPERANDS + 3) / 4];
#define VALUE(i, operand) values[i][(operand) / 4][(operand) % 4]

// Whether the layout's stores round f16 to nearest even by themselves.
bool stores_round();

// Comes between the formula and the stores.
void round_outputs(uint first, uint end, uint count) {
  [[unroll]] for (uint operand = first; operand < end; operand++) {
    [[dont_flatten]] if (format_of(operand) == F16 && !stores_round()) {
      [[unroll]] for (uint i = 0; i < count; i++) {
        VALUE(i, operand) = floatBitsToUint(round_to_f16(uintBitsToFloat(VALUE(i, operand))));
      }
    }
  }
}
