// How the elementwise kernels on buffers share out their work. vkgen_plan_map.c is the other side.
// Include it after the constant LAYERS, the number of input elements in 32 bits.

layout(local_size_x = 128, local_size_x_id = 0) in;

// WORDS: a thread writes one 16-byte word of an output row. TILES: it writes ITEMS single elements, with any strides.
const uint WORDS = 0, TILES = 1;
layout(constant_id = 3) const uint STRATEGY = TILES;
layout(constant_id = 4) const uint RANK = 1; // after merging dims
layout(constant_id = 5) const uint ITEMS = 4;

// How an input is read. With WORDS: its words line up with the output's, straddle them, or repeat one element.
// With TILES: straight, or in its own order and then through shared memory.
const uint DIRECT = 0, STRADDLED = 1, REPEATED = 2, STAGED = 3;
layout(constant_id = 6) const uint A_ACCESS = DIRECT;
layout(constant_id = 7) const uint B_ACCESS = DIRECT;

// TILES sees each tensor as three sides: x is a short dim that is innermost in all of them, y the dims that a staged
// input runs along, and z those that the output runs along. A tile's sides are powers of two.
layout(constant_id = 8) const uint TILE_X = 1;
layout(constant_id = 9) const uint TILE_Y = 1;
layout(constant_id = 10) const uint TILE_Z = 128;
layout(constant_id = 11) const uint FIRST_Z_DIM = 0;
layout(constant_id = 12) const uint STAGE_CELLS = 1;

// Narrow elements share a 32-bit cell of shared memory, so a workgroup takes LAYERS tiles, side by side along y or z.
layout(constant_id = 13) const uint Y_LAYERS = 1;
const uint Z_LAYERS = LAYERS / Y_LAYERS;

layout(push_constant) uniform Push {
  uint steps[18]; // for each operand and dim
  uint magics[5];
  uint shifts;
  uint across_magic; // see group_corner
  uint origins[3]; // each operand's first element
  uvec3 extent;    // WORDS: words in all, words in a row, elements in a row. TILES: the three sides
  uint alpha_bits; // binary ops only
};

#include "walk.glsl"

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
