// How the elementwise kernels on buffers share out their work. plan.c is the other side.
// Include it after the block that strategy.yaml declares, and LAYERS, the number of input elements in 32 bits.

layout(local_size_x = 128, local_size_x_id = 0) in;

const uint Z_LAYERS = LAYERS / Y_LAYERS;

#include "vkgen/shared/walk/walk.glsl"

// One word of the output, and the part of a row that it covers.
struct Word {
  uint row;
  int start; // the column of lane 0, which may lie before the row
};

uint row_offset(uint operand, uint row) {
  return origins[operand] + walk(operand, row, 1, RANK);
}

Word find_word(uint index, uint lanes) {
  uint row = RANK == 1 ? 0 : divide_by_dim(index, 0);
  return Word(row, int((index - row * extent.y) * lanes - row_offset(OUT, row) % lanes));
}

// The column nearest to a lane that is within the row.
uint nearest_column(Word word, uint lane) {
  return uint(clamp(word.start + int(lane), 0, int(extent.z) - 1));
}

bool in_row(Word word, uint lane) {
  return word.start + lane < extent.z;
}

// Workgroups count across the shorter side first, so that those which share cache lines run at about the same time.
uvec3 group_corner() {
  const uvec2 span = uvec2(TILE_Y * Y_LAYERS, TILE_Z * Z_LAYERS);
  if (span.x == 1) {
    return uvec3(0, 0, group_index() * span.y);
  }
  uvec2 groups = (extent.yz + span - 1) / span;
  uint across = min(groups.x, groups.y);
  uint slow = divide(group_index(), across_magic, ceil_log2(across)), fast = group_index() - slow * across;
  return uvec3(0, span * (groups.x < groups.y ? uvec2(fast, slow) : uvec2(slow, fast)));
}

uvec3 layer_corner(uint item) {
  return item % LAYERS * (Y_LAYERS > 1 ? uvec3(0, TILE_Y, 0) : uvec3(0, 0, TILE_Z));
}

uvec3 in_input_order(uint slot) {
  return uvec3(slot % TILE_X, slot / TILE_X % TILE_Y, slot / (TILE_X * TILE_Y));
}

uvec3 in_output_order(uint slot) {
  return uvec3(slot % TILE_X, slot / (TILE_X * TILE_Z), slot / TILE_X % TILE_Z);
}

// The second terms are constants, so a thread's items share most of their arithmetic.
uvec3 cell_to_read(uint item) {
  return in_input_order(gl_LocalInvocationIndex) + in_input_order(item / LAYERS * gl_WorkGroupSize.x);
}

uvec3 cell_to_write(uint item) {
  return in_output_order(gl_LocalInvocationIndex) + in_output_order(item / LAYERS * gl_WorkGroupSize.x);
}

// Where a thread's item is in the tensor.
uvec3 index_to_write(uint item) {
  return group_corner() + layer_corner(item) + cell_to_write(item);
}

// Past the tensor's edge, the nearest element is read.
uvec3 index_to_read(uint item, uint access) {
  uvec3 cell = access == STAGED ? cell_to_read(item) : cell_to_write(item);
  return min(group_corner() + layer_corner(item) + cell, extent - 1);
}

bool inside(uvec3 index) {
  return all(lessThan(index, extent));
}

// STAGE_CELLS includes padding after each row, which spreads a column over the banks of shared memory.
uint stage_index(uvec3 cell) {
  return cell.z * (STAGE_CELLS / TILE_Z) + cell.y * TILE_X + cell.x;
}

uint element_offset(uint operand, uvec3 index) {
  const uint first_y_dim = uint(TILE_X > 1);
  return origins[operand] + walk(operand, index.x, 0, first_y_dim) + walk(operand, index.y, first_y_dim, FIRST_Z_DIM) +
    walk(operand, index.z, FIRST_Z_DIM, RANK);
}
