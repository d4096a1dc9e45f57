// How the elementwise kernels on buffers share out their work. vkgen_plan_map.c is the other side.

layout(local_size_x = 128, local_size_x_id = 0) in;

// WORDS: a thread writes 16-byte words of the output's rows. TILES: it writes single elements, with any strides.
const uint WORDS = 0, TILES = 1;
layout(constant_id = 3) const uint STRATEGY = TILES;
layout(constant_id = 4) const uint RANK = 1;  // after merging dims
layout(constant_id = 5) const uint ITEMS = 1; // words or elements for each thread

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

layout(push_constant) uniform Push {
  uint steps[18]; // for each operand and dim
  uint magics[6];
  uint shifts;
  uint origins[3]; // each operand's first element
  uvec3 extent;    // WORDS: words in all, words in a row, elements in a row. TILES: the three sides
  uint alpha_bits; // binary ops only
};

#include "walk.glsl"

// One word of the output, and the part of a row that it covers.
struct Word {
  uint row;
  int start; // the column of lane 0, which may lie before the row
  bool exists;
};

uint row_offset(uint operand, uint row) {
  return origins[operand] + walk(operand, row, 1, RANK);
}

Word find_word(uint item, uint lanes) {
  uint wanted = (group_index() * ITEMS + item) * gl_WorkGroupSize.x + gl_LocalInvocationIndex;
  uint index = min(wanted, extent.x - 1);
  uint row = RANK == 1 ? 0 : divide_by_dim(index, 0);
  uint start = (index - row * extent.y) * lanes - row_offset(OUT, row) % lanes;
  return Word(row, int(start), wanted == index);
}

// The column nearest to a lane that is within the row.
uint nearest_column(Word word, uint lane) {
  return uint(clamp(word.start + int(lane), 0, int(extent.z) - 1));
}

bool in_row(Word word, uint lane) {
  return word.start + lane < extent.z;
}

uvec3 tile_corner() {
  uint tiles_along_z = (extent.z + TILE_Z - 1) / TILE_Z;
  uint y = TILE_Y == 1 ? 0 : group_index() / tiles_along_z;
  return uvec3(0, y * TILE_Y, (group_index() - y * tiles_along_z) * TILE_Z);
}

uvec3 in_input_order(uint slot) {
  return uvec3(slot % TILE_X, slot / TILE_X % TILE_Y, slot / (TILE_X * TILE_Y));
}

uvec3 in_output_order(uint slot) {
  return uvec3(slot % TILE_X, slot / (TILE_X * TILE_Z), slot / TILE_X % TILE_Z);
}

// The second terms are constants, so a thread's items share most of their arithmetic.
uvec3 cell_to_read(uint item) {
  return in_input_order(gl_LocalInvocationIndex) + in_input_order(item * gl_WorkGroupSize.x);
}

uvec3 cell_to_write(uint item) {
  return in_output_order(gl_LocalInvocationIndex) + in_output_order(item * gl_WorkGroupSize.x);
}

// STAGE_CELLS includes padding after each row, which spreads a column over the banks of shared memory.
uint stage_index(uvec3 cell) {
  return cell.z * (STAGE_CELLS / TILE_Z) + cell.y * TILE_X + cell.x;
}

// Past the tensor's edge, the offset of the nearest element.
uint element_offset(uint operand, uvec3 index) {
  const uint first_y_dim = uint(TILE_X > 1);
  index = min(index, extent - 1);
  return origins[operand] + walk(operand, index.x, 0, first_y_dim) + walk(operand, index.y, first_y_dim, FIRST_Z_DIM) +
    walk(operand, index.z, FIRST_Z_DIM, RANK);
}
