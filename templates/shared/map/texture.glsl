// Elementwise kernels on textures. Include it after the operands' numbers and PACKING.

layout(local_size_x = 128, local_size_x_id = 0) in;

const uint VALUES = ITEMS * 4;

#include "vkgen/shared/bricks/bricks.glsl"
#include "vkgen/shared/operands/operands.glsl"
#include "vkgen/shared/bricks/texels.glsl"

// Sets the outputs in values[i] from the rest of it.
void apply(uint i);

// All loads come before the first store, so that they are in flight together.
void main() {
  uvec4 first = first_index();
  [[unroll]] for (uint item = 0; item < ITEMS; item++) {
    [[unroll]] for (uint operand = OUTPUTS; operand < OPERANDS; operand++) {
      load_lanes(operand, item_index(first, item), item * 4);
    }
  }
  [[unroll]] for (uint i = 0; i < VALUES; i++) {
    apply(i);
  }
  round_outputs(0, OUTPUTS, VALUES);
  [[unroll]] for (uint item = 0; item < ITEMS; item++) {
    uvec4 index = item_index(first, item);
    if (RAGGED_DIMS == 0 || inside(index, sizes)) {
      store_lanes(index, item * 4);
    }
  }
}
