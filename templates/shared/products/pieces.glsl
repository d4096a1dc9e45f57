// How a workgroup's threads share out the loads of one step through the depth. A piece is a run, or a block.

const uint ROW_SHARES = TILE_ROWS / OWN_ROWS, COLUMN_SHARES = TILE_COLUMNS / OWN_COLUMNS;
const uint DEPTH_SHARES = TILE_DEPTH / B_PIECE;

// With VECTORS a thread fetches what it multiplies itself: B_PIECE elements of each of its own lines.
const uint A_PIECES = TILE_ROWS * TILE_DEPTH / LANES, B_PIECES = TILE_COLUMNS * DEPTH_SHARES;
const uint A_ITEMS = STRATEGY == VECTORS ? OWN_ROWS * B_PIECE / LANES : (A_PIECES + THREADS - 1) / THREADS;
const uint B_ITEMS = STRATEGY == VECTORS ? OWN_COLUMNS : (B_PIECES + THREADS - 1) / THREADS;

Line lines[A_ITEMS + B_ITEMS];
Fetched pieces[A_ITEMS + B_ITEMS];

uint item_count(uint side) {
  return side == A ? A_ITEMS : B_ITEMS;
}

uint slot(uint side, uint item) {
  return side == A ? item : A_ITEMS + item;
}

uint piece_size(uint side) {
  return side == A ? LANES : B_PIECE;
}

// This and what follows count lines, then depth.
uvec2 piece_shape(uint side) {
  return runs_across(side) ? uvec2(LANES, 1) : uvec2(1, piece_size(side));
}

uvec2 piece_grid(uint side) {
  return uvec2(side == A ? TILE_ROWS : TILE_COLUMNS, TILE_DEPTH) / piece_shape(side);
}

// A small tile has fewer pieces than there are threads. The others fetch some again, and stage none.
bool stages_pieces(uint side) {
  uint count = side == A ? A_PIECES : B_PIECES;
  return count >= THREADS || gl_LocalInvocationIndex < count;
}

// With VECTORS: a thread's share of the rows, the columns and the depth. Neighbours follow the larger operand's memory.
uvec3 vector_share() {
  const uint LINE_SHARES = ROW_SHARES * COLUMN_SHARES;
  uint thread = gl_LocalInvocationIndex;
  bool across = access_of(TILE_ROWS > TILE_COLUMNS ? A : B) >= ACROSS_WORDS;
  uint line = across ? thread % LINE_SHARES : thread / DEPTH_SHARES;
  return uvec3(line % ROW_SHARES, line / ROW_SHARES, across ? thread / LINE_SHARES : thread % DEPTH_SHARES);
}

// Where a thread's first piece starts in the tile.
uvec2 first_piece(uint side) {
  if (STRATEGY == VECTORS) {
    uvec3 share = vector_share();
    return uvec2(share[side] * (side == A ? OWN_ROWS : OWN_COLUMNS), share.z * B_PIECE);
  }
  uvec2 grid = piece_grid(side);
  uint thread = gl_LocalInvocationIndex % min(grid.x * grid.y, THREADS);
  uint together = runs_across(side) ? grid.x : min(THREADS / grid.y, grid.x);
  if (access_of(side) >= ACROSS_WORDS) {
    return uvec2(thread % together, thread / together) * piece_shape(side);
  }
  uint line = thread / grid.y;
  if (grid.y == 4 && together >= 8) { // two lines that are staged at once must be four apart, or their banks overlap
    line = line & ~7u | line % 2 * 4 | line / 2 % 4;
  }
  return uvec2(line, thread % grid.y) * piece_shape(side);
}

// From there to another. With TILES, pieces along lines are at one depth, and so share the arithmetic that finds it.
uvec2 item_offset(uint side, uint item) {
  uvec2 shape = piece_shape(side), grid = piece_grid(side);
  if (STRATEGY == VECTORS) {
    return uvec2(item / (B_PIECE / shape.y), item % (B_PIECE / shape.y)) * shape;
  }
  return runs_across(side) ? uvec2(0, item * (THREADS / grid.x)) : uvec2(item * (THREADS / grid.y), 0);
}

void find_lines(uint side) {
  uvec2 first = first_piece(side);
  [[unroll]] for (uint item = 0; item < item_count(side); item++) {
    lines[slot(side, item)] = find_line(side, first.x + item_offset(side, item).x);
  }
}

void fetch_pieces(uint side, uint k) {
  uint first = first_piece(side).y;
  [[unroll]] for (uint item = 0; item < item_count(side); item++) {
    pieces[slot(side, item)] = fetch_piece(side, lines[slot(side, item)], k, first + item_offset(side, item).y);
  }
}

void stage_pieces(uint side);
void multiply_staged();

// For the kernels that stage a step in shared memory. Given the registers, the next is fetched while one is multiplied.
// The last is then fetched twice, since a branch would wait for its loads.
void multiply_steps() {
  if (!HAS_FEW_REGISTERS) {
    fetch_pieces(B, depth_begin);
    fetch_pieces(A, depth_begin);
  }
  for (uint k = depth_begin; k < depth_end; k += TILE_DEPTH) {
    if (HAS_FEW_REGISTERS) {
      fetch_pieces(B, k);
    }
    stage_pieces(B);
    if (HAS_FEW_REGISTERS) {
      fetch_pieces(A, k);
    }
    stage_pieces(A);
    barrier();
    if (!HAS_FEW_REGISTERS) {
      uint next = k + TILE_DEPTH < depth_end ? k + TILE_DEPTH : k;
      fetch_pieces(B, next);
      fetch_pieces(A, next);
    }
    multiply_staged();
    barrier();
  }
}
