// A workgroup computes one tile of the product, over one part of the depth. plan.c is the other side.
//
// A family defines the functions below, which say where the elements are. The one at `step` along a line is at
// line_start(line) + line_step(step). A step is a depth in A and B, and a column in OUT and RESIDUAL.
void select_batch(uint batch);
ivec3 line_start(uint side, uint line);
ivec3 line_step(uint side, uint step, uint lane); // for step + lane; `lane` is 0 unless a run starts at `step`
bool may_be_padded(uint side);
bool is_padding(uint side, ivec3 place); // it counts as 0
uint bias_index(uint column);

uvec2 tile_corner; // row and column
uint depth_begin, depth_end;
int part_offset; // of this part's sums in the scratch buffer

uint ceil_div(uint a, uint b) {
  return (a + b - 1) / b;
}

// Neighbouring workgroups run across a band of the shorter side, so that they find each other's loads in the cache.
uvec2 tile_position(uint index, uvec2 counts) {
  const uint BAND = 16;
  uint shorter = min(counts.x, counts.y), band_size = BAND * max(counts.x, counts.y);
  uint band = shorter > BAND ? index / band_size : 0;
  uint rest = index - band * band_size, width = min(shorter - band * BAND, BAND);
  uvec2 position = uvec2(band * BAND + rest % width, rest / width);
  return counts.x <= counts.y ? position : position.yx;
}

bool find_tile() {
  uvec2 counts = uvec2(ceil_div(rows, TILE_ROWS), ceil_div(columns, TILE_COLUMNS));
  uint tiles = counts.x * counts.y, batch = group_index() < tiles ? 0 : group_index() / tiles;
  tile_corner = tile_position(group_index() - batch * tiles, counts) * uvec2(TILE_ROWS, TILE_COLUMNS);
  select_batch(batch);

  uint part_depth = IS_PARTIAL ? ceil_div(ceil_div(depth, TILE_DEPTH), gl_NumWorkGroups.z) * TILE_DEPTH : depth;
  uint part = IS_PARTIAL ? gl_WorkGroupID.z : 0;
  depth_begin = part * part_depth;
  depth_end = min(depth_begin + part_depth, depth);
  part_offset = int(part * batches * rows * columns);
  return batch < batches;
}

// The quad that starts at this row and column of the tile. Lanes past the end repeat real places.
Quad find_quad(uvec2 at) {
  uvec2 along = uvec2(DOWN, !DOWN), last = uvec2(rows, columns) - 1;
  uvec2 first = min(tile_corner + at, last & ~(3 * along));
  uvec2 left = OUT_IS_ALIGNED && !OUT_IS_TEXTURE ? 3 * along : (last - first) * along;
  Quad quad;
  quad.count = first == tile_corner + at ? min(left.x + left.y + 1, 4) : 0;
  [[unroll]] for (uint lane = 0; lane < (OUT_IS_ALIGNED ? 1 : 4); lane++) {
    uvec2 own = first + min(lane * along, left);
    quad.places[lane] = line_start(OUT, own.x) + line_step(OUT, own.y, 0) + ivec3(0, 0, part_offset);
    quad.residuals[lane] = HAS_RESIDUAL ? line_start(RESIDUAL, own.x).z + line_step(RESIDUAL, own.y, 0).z : 0;
    quad.biases[lane] = bias_index(own.y);
  }
  return quad;
}
