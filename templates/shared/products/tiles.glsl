// The portable kernel for large products. A step of both operands is staged as floats, and each thread adds outer
// products to its sums. Those are squares of 4 by 4, spread over the tile.

const uint COLUMN_SQUARES = OWN_COLUMNS / 4, SQUARES = STRATEGY == TILES ? OWN_ROWS / 4 * COLUMN_SQUARES : 1;
const uint PITCH = (TILE_ROWS + TILE_COLUMNS) / 4 + 1; // one depth's cells: A's, B's, and a gap against bank conflicts
const uint TILE_CELLS = STRATEGY == TILES ? TILE_DEPTH * PITCH : 1;

shared vec4 tile_cells[TILE_CELLS];

mat4 squares[SQUARES]; // a column of one is a quad

uint tile_cell(uint side, uvec2 at) {
  return at.y * PITCH + (side == A ? 0 : TILE_ROWS / 4) + at.x / 4;
}

void stage_pieces(uint side) {
  uvec2 first = first_piece(side);
  if (stages_pieces(side)) {
    [[unroll]] for (uint item = 0; item < item_count(side); item++) {
      float values[B_PIECE];
      float scale = unpack_piece(side, pieces[slot(side, item)], values);
      uvec2 at = first + item_offset(side, item);
      uint cell = tile_cell(side, at);
      [[unroll]] for (uint i = 0; i < piece_size(side); i += runs_across(side) ? 4 : 1) {
        if (runs_across(side)) {
          tile_cells[cell + i / 4] = vec4(values[i], values[i + 1], values[i + 2], values[i + 3]);
        } else {
          tile_cells[cell + i * PITCH][at.x % 4] = values[i] * scale; // exact, unless the scale is an f32
        }
      }
    }
  }
}

// Its first row and column. Neighbouring threads follow the quads.
uvec2 square_corner(uint square) {
  uint thread = gl_LocalInvocationIndex;
  uvec2 share = DOWN ? uvec2(thread % ROW_SHARES, thread / ROW_SHARES)
                     : uvec2(thread / COLUMN_SHARES, thread % COLUMN_SHARES);
  return 4 * (share + uvec2(square / COLUMN_SQUARES * ROW_SHARES, square % COLUMN_SQUARES * COLUMN_SHARES));
}

void multiply_staged() {
  const uint UNROLLED = HAS_FEW_REGISTERS ? 1 : 16;
  uvec2 first = square_corner(0);
  for (uint outer = 0; outer < TILE_DEPTH; outer += UNROLLED) {
    uint a_cell = tile_cell(A, uvec2(first.x, outer)), b_cell = tile_cell(B, uvec2(first.y, outer));
    [[unroll]] for (uint inner = 0; inner < UNROLLED; inner++) {
      [[unroll]] for (uint square = 0; square < SQUARES; square++) {
        vec4 a = tile_cells[a_cell + inner * PITCH + square / COLUMN_SQUARES * ROW_SHARES];
        vec4 b = tile_cells[b_cell + inner * PITCH + square % COLUMN_SQUARES * COLUMN_SHARES];
        [[unroll]] for (uint quad = 0; quad < 4; quad++) {
          squares[square][quad] = fma(DOWN ? a : b, vec4(DOWN ? b[quad] : a[quad]), squares[square][quad]);
        }
      }
    }
  }
}

// With few registers, the quads of a square take turns.
void store_square(uvec2 corner, mat4 sums) {
  const uint TOGETHER = HAS_FEW_REGISTERS ? 1 : 4;
  for (uint first = 0; first < 4; first += TOGETHER) {
    Quad quads[TOGETHER];
    [[unroll]] for (uint i = 0; i < TOGETHER; i++) {
      quads[i] = find_quad(corner + (first + i) * uvec2(!DOWN, DOWN));
      sums[i] = finish_quad(quads[i], sums[i]);
    }
    [[unroll]] for (uint i = 0; i < TOGETHER; i++) {
      write_quad(quads[i], sums[i]);
    }
    sums = mat4(sums[1], sums[2], sums[3], sums[3]);
  }
}

void multiply_tiles() {
  [[unroll]] for (uint square = 0; square < SQUARES; square++) {
    squares[square] = mat4(0);
  }
  multiply_steps();
  [[unroll]] for (uint square = 0; square < SQUARES; square++) {
    store_square(square_corner(square), squares[square]);
  }
}
