// Elementwise kernels on buffers, with any strides. plan.c is the other side.
// Include it after the operands' numbers and LAYERS, the number of the widest input's elements in 32 bits.
//
// With WORDS a thread takes ITEMS words of the first output's lines, and `extent` counts the words in all, the words in
// a line, and its elements. With TILES it takes ITEMS single elements, and `extent` has the three sides: x is a short
// dim that is innermost in all tensors, y the dims that a staged input runs along, and z those that the output does.

layout(local_size_x = 128, local_size_x_id = 0) in;

const uint VALUES = ITEMS * LANES;

#include "vkgen/shared/operands/operands.glsl"
#include "vkgen/shared/walk/walk.glsl"
#include "vkgen/shared/walk/words.glsl"
#include "tiles.glsl"

// Sets the outputs in values[i] from the rest of it.
void apply(uint i);

uint word_index(uint item) {
  return (group_index() * ITEMS + item) * gl_WorkGroupSize.x + gl_LocalInvocationIndex;
}

uint line_of(uint index) {
  return RANK == 1 ? 0 : divide_by_dim(index, 0);
}

uint line_offset(uint operand, uint index) {
  return origin_of(operand) + walk(operand, line_of(index), 1, RANK);
}

Word find_word(uint index) {
  uint lead = RAGGED ? line_offset(0, index) % LANES : 0;
  return Word(int((index - line_of(index) * extent.y) * LANES - lead), extent.z, !RAGGED);
}

void load_words() {
  [[unroll]] for (uint item = 0; item < ITEMS; item++) {
    uint index = min(word_index(item), extent.x - 1);
    Word word = find_word(index);
    [[unroll]] for (uint operand = OUTPUTS; operand < OPERANDS; operand++) {
      load_lanes(operand, line_offset(operand, index), step_of(operand, 0), word, item * LANES);
    }
  }
}

void store_words() {
  [[unroll]] for (uint item = 0; item < ITEMS; item++) {
    uint index = min(word_index(item), extent.x - 1);
    if (word_index(item) < extent.x) {
      [[unroll]] for (uint operand = 0; operand < OUTPUTS; operand++) {
        store_lanes(operand, line_offset(operand, index), step_of(operand, 0), find_word(index), item * LANES);
      }
    }
  }
}

// All loads come before the first store, so that they are in flight together.
void main() {
  if (STRATEGY == WORDS) {
    load_words();
  } else {
    load_tiles();
  }
  [[unroll]] for (uint i = 0; i < VALUES; i++) {
    apply(i);
  }
  round_outputs(0, OUTPUTS, VALUES);
  if (STRATEGY == WORDS) {
    store_words();
  } else {
    store_tiles();
  }
}
