// The kernel for products with few rows or few columns, which are bound by memory. Nothing is staged: threads at
// different depths multiply what they fetch, and add up their sums at the end.

const uint OWN_SUMS = STRATEGY == VECTORS ? OWN_ROWS * OWN_COLUMNS : 1, OUTPUTS = TILE_ROWS * TILE_COLUMNS;
const uint SUM_PITCH = DEPTH_SHARES + 1; // the gap is against bank conflicts
const uint SUM_CELLS = STRATEGY == VECTORS ? OUTPUTS * SUM_PITCH : 1;
const uint FOLDED = DEPTH_SHARES < 8 ? DEPTH_SHARES : 8; // the sums of an output that the first round of adding leaves

shared float sum_cells[SUM_CELLS];

float own_sums[OWN_SUMS];

// Among the thread's own lines and depths.
uvec2 element_at(uint side, uint item, uint element) {
  return item_offset(side, item) + element * uvec2(runs_across(side), !runs_across(side));
}

void multiply_fetched() {
  float a[STRATEGY == VECTORS ? OWN_ROWS * B_PIECE : 1], values[B_PIECE];
  [[unroll]] for (uint item = 0; item < A_ITEMS; item++) {
    unpack_piece(A, pieces[slot(A, item)], values);
    uvec2 first = element_at(A, item, 0), step = element_at(A, 0, 1);
    [[unroll]] for (uint i = 0; i < LANES; i++) {
      a[(first.x + i * step.x) * B_PIECE + first.y + i * step.y] = values[i];
    }
  }
  [[unroll]] for (uint item = 0; item < B_ITEMS; item++) {
    float scale = unpack_piece(B, pieces[slot(B, item)], values);
    uvec2 first = element_at(B, item, 0), step = element_at(B, 0, 1);
    [[unroll]] for (uint row = 0; row < OWN_ROWS; row++) {
      float block_sum = 0.0;
      [[unroll]] for (uint i = 0; i < B_PIECE; i++) {
        uvec2 at = first + i * step;
        if (IS_QUANTISED) {
          block_sum = fma(a[row * B_PIECE + i], values[i], block_sum);
        } else {
          uint own = row * OWN_COLUMNS + at.x;
          own_sums[own] = fma(a[row * B_PIECE + at.y], values[i], own_sums[own]);
        }
      }
      if (IS_QUANTISED) {
        own_sums[row * OWN_COLUMNS + item] = fma(block_sum, scale, own_sums[row * OWN_COLUMNS + item]);
      }
    }
  }
}

uint sum_cell(uvec2 at) {
  return (at.x * TILE_COLUMNS + at.y) * SUM_PITCH;
}

float add_cells(uint first, uint count, uint step) {
  float sum = 0.0;
  [[unroll]] for (uint i = 0; i < count; i++) {
    sum += sum_cells[first + i * step];
  }
  return sum;
}

// Leaves each output's total in the first of its cells.
void add_up_sums() {
  uvec3 share = vector_share();
  [[unroll]] for (uint own = 0; own < OWN_SUMS; own++) {
    uvec2 at = share.xy * uvec2(OWN_ROWS, OWN_COLUMNS) + uvec2(own / OWN_COLUMNS, own % OWN_COLUMNS);
    sum_cells[sum_cell(at) + share.z] = own_sums[own];
  }
  barrier();
  if (DEPTH_SHARES > FOLDED) {
    for (uint i = gl_LocalInvocationIndex; i < OUTPUTS * FOLDED; i += THREADS) {
      uint cell = i / FOLDED * SUM_PITCH + i % FOLDED;
      sum_cells[cell] = add_cells(cell, DEPTH_SHARES / FOLDED, FOLDED);
    }
    barrier();
  }
  for (uint i = gl_LocalInvocationIndex; i < OUTPUTS; i += THREADS) {
    sum_cells[i * SUM_PITCH] = add_cells(i * SUM_PITCH, FOLDED, 1);
  }
  barrier();
}

void multiply_vectors() {
  [[unroll]] for (uint own = 0; own < OWN_SUMS; own++) {
    own_sums[own] = 0.0;
  }
  for (uint k = depth_begin; k < depth_end; k += TILE_DEPTH) {
    fetch_pieces(B, k);
    fetch_pieces(A, k);
    multiply_fetched();
  }
  add_up_sums();

  // A tile that is thinner than a quad covers that whole side, so the lanes past it are not real.
  uvec2 along = uvec2(DOWN, !DOWN), shape = 1 + 3 * along;
  uvec2 tile = uvec2(TILE_ROWS, TILE_COLUMNS), grid = (tile + shape - 1) / shape;
  for (uint i = gl_LocalInvocationIndex; i < grid.x * grid.y; i += THREADS) {
    uvec2 at = uvec2(i / grid.y, i % grid.y) * shape;
    vec4 sums;
    [[unroll]] for (uint lane = 0; lane < 4; lane++) {
      sums[lane] = sum_cells[sum_cell(min(at + lane * along, tile - 1))];
    }
    Quad quad = find_quad(at);
    write_quad(quad, finish_quad(quad, sums));
  }
}
