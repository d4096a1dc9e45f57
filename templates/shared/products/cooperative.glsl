// The kernel for cooperative matrices. A step of both operands is staged with its runs as they come, and each subgroup
// multiplies a patch of OWN_ROWS by OWN_COLUMNS, in fragments of the device's shape.
//
// Quantised weights are staged as their integers, and each block's sum is scaled in f32. So no weight is rounded.

#define FRAGMENT_A coopmat<ELEMENT, gl_ScopeSubgroup, FRAGMENT_ROWS, FRAGMENT_DEPTH, gl_MatrixUseA>
#define FRAGMENT_B coopmat<ELEMENT, gl_ScopeSubgroup, FRAGMENT_DEPTH, FRAGMENT_COLUMNS, gl_MatrixUseB>
#define FRAGMENT_SUMS coopmat<float, gl_ScopeSubgroup, FRAGMENT_ROWS, FRAGMENT_COLUMNS, gl_MatrixUseAccumulator>
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
#define BY_COLUMNS gl_CooperativeMatrixLayoutColumnMajor

const uint PATCHES = ROW_SHARES * COLUMN_SHARES;
const uint ROW_FRAGMENTS = OWN_ROWS / FRAGMENT_ROWS, COLUMN_FRAGMENTS = OWN_COLUMNS / FRAGMENT_COLUMNS;

// A cell is a word. Each pitch has a gap of one, against bank conflicts.
const bool A_ACROSS = A_ACCESS == ACROSS_WORDS || A_ACCESS == ACROSS_SHIFTED;
const bool B_ACROSS = B_ACCESS == ACROSS_WORDS || B_ACCESS == ACROSS_SHIFTED;
const uint A_PITCH = (A_ACROSS ? TILE_ROWS : TILE_DEPTH) / LANES + 1;
const uint B_PITCH = (B_ACROSS ? TILE_COLUMNS : TILE_DEPTH) / LANES + 1;
const uint A_CELLS = (A_ACROSS ? TILE_DEPTH : TILE_ROWS) * A_PITCH;
const uint B_CELLS = (B_ACROSS ? TILE_DEPTH : TILE_COLUMNS) * B_PITCH;

// At the end, a patch's sums pass through the same cells, a strip of fragments at a time. Strips follow the quads.
const uint STRIP_LINES = DOWN ? FRAGMENT_COLUMNS : FRAGMENT_ROWS, LINE_QUADS = (DOWN ? OWN_ROWS : OWN_COLUMNS) / 4;
const uint STRIP_CELLS = STRIP_LINES * (LINE_QUADS + 1);
const uint CELLS = A_CELLS + B_CELLS > PATCHES * STRIP_CELLS ? A_CELLS + B_CELLS : PATCHES * STRIP_CELLS;
const uint SCALES = IS_QUANTISED ? B_PIECES : 1;

shared uvec4 cells[CELLS];
shared float scales[SCALES];

FRAGMENT_SUMS sums[ROW_FRAGMENTS * COLUMN_FRAGMENTS];
uvec2 patch_corner;

// From a side's first cell to the one at this line and depth. Sums of these let the compiler fold all but one.
uint cell_offset(uint side, uint line, uint k) {
  uint pitch = side == A ? A_PITCH : B_PITCH;
  return runs_across(side) ? k * pitch + line / LANES : line * pitch + k / LANES;
}

void stage_pieces(uint side) {
  uvec2 first = first_piece(side);
  if (stages_pieces(side)) {
    [[unroll]] for (uint item = 0; item < item_count(side); item++) {
      uvec2 offset = item_offset(side, item);
      uint cell = side * A_CELLS + cell_offset(side, first.x, first.y) + cell_offset(side, offset.x, offset.y);
      if (IS_QUANTISED && side == B) {
        float integers[B_PIECE];
        float scale = unpack_piece(B, pieces[slot(B, item)], integers);
        scales[first.y / B_PIECE * TILE_COLUMNS + first.x + offset.x] = scale;
        [[unroll]] for (uint i = 0; i < B_PIECE; i += LANES) {
          uvec4 word;
          [[unroll]] for (uint pair = 0; pair < 4; pair++) {
            word[pair] = exact_pair(vec2(integers[i + 2 * pair], integers[i + 2 * pair + 1]));
          }
          cells[cell + i / LANES] = word;
        }
      } else {
        cells[cell] = unpack_run(side, pieces[slot(side, item)]);
      }
    }
  }
}

void multiply_staged() {
  const uint SPAN = IS_QUANTISED ? B_PIECE / FRAGMENT_DEPTH : 1; // the fragments that share a scale
  uint a_first = cell_offset(A, patch_corner.x, 0), b_first = A_CELLS + cell_offset(B, patch_corner.y, 0);
  [[unroll]] for (uint k = 0; k < TILE_DEPTH; k += SPAN * FRAGMENT_DEPTH) {
    FRAGMENT_A a[ROW_FRAGMENTS * SPAN];
    [[unroll]] for (uint i = 0; i < ROW_FRAGMENTS * SPAN; i++) {
      uint cell = a_first + cell_offset(A, i / SPAN * FRAGMENT_ROWS, k + i % SPAN * FRAGMENT_DEPTH);
      if (A_ACROSS) {
        coopMatLoad(a[i], cells, cell, A_PITCH, BY_COLUMNS);
      } else {
        coopMatLoad(a[i], cells, cell, A_PITCH, BY_ROWS);
      }
    }
    [[unroll]] for (uint column = 0; column < COLUMN_FRAGMENTS; column++) {
      FRAGMENT_B b[SPAN];
      [[unroll]] for (uint i = 0; i < SPAN; i++) {
        uint cell = b_first + cell_offset(B, column * FRAGMENT_COLUMNS, k + i * FRAGMENT_DEPTH);
        if (B_ACROSS) {
          coopMatLoad(b[i], cells, cell, B_PITCH, BY_ROWS);
        } else {
          coopMatLoad(b[i], cells, cell, B_PITCH, BY_COLUMNS);
        }
      }
      FRAGMENT_SUMS scale;
      if (IS_QUANTISED) { // a stride of 0 repeats the row
        coopMatLoad(scale, scales, k / B_PIECE * TILE_COLUMNS + patch_corner.y + column * FRAGMENT_COLUMNS, 0, BY_ROWS);
      }
      [[unroll]] for (uint row = 0; row < ROW_FRAGMENTS; row++) {
        uint own = row * COLUMN_FRAGMENTS + column;
        if (IS_QUANTISED) {
          FRAGMENT_SUMS block_sum = FRAGMENT_SUMS(0.0);
          [[unroll]] for (uint i = 0; i < SPAN; i++) {
            block_sum = coopMatMulAdd(a[row * SPAN + i], b[i], block_sum);
          }
          sums[own] = block_sum * scale + sums[own];
        } else {
          sums[own] = coopMatMulAdd(a[row], b[0], sums[own]);
        }
      }
    }
  }
}

// The loads of several quads are in flight together.
void store_strip(uint strip, uint first_cell) {
  const uint QUADS = STRIP_LINES * LINE_QUADS;
  const uint TOGETHER = QUADS * PATCHES / THREADS < 4 || HAS_FEW_REGISTERS ? 1 : 4;
  for (uint first = gl_SubgroupInvocationID; first < QUADS; first += TOGETHER * gl_SubgroupSize) {
    Quad quads[TOGETHER];
    vec4 values[TOGETHER];
    [[unroll]] for (uint i = 0; i < TOGETHER; i++) {
      uint index = first + i * gl_SubgroupSize, line = index / LINE_QUADS;
      uvec2 at = uvec2(strip * STRIP_LINES + line, index % LINE_QUADS * 4);
      quads[i] = find_quad(patch_corner + (DOWN ? at.yx : at));
      values[i] = finish_quad(quads[i], uintBitsToFloat(cells[first_cell + index + line]));
    }
    [[unroll]] for (uint i = 0; i < TOGETHER; i++) {
      write_quad(quads[i], values[i]);
    }
  }
}

void store_patch() {
  uint first = gl_SubgroupID * STRIP_CELLS;
  for (uint strip = 0; strip < (DOWN ? COLUMN_FRAGMENTS : ROW_FRAGMENTS); strip++) {
    [[unroll]] for (uint own = 0; own < ROW_FRAGMENTS * COLUMN_FRAGMENTS; own++) {
      uint row = own / COLUMN_FRAGMENTS, column = own % COLUMN_FRAGMENTS;
      if (DOWN && column == strip) {
        coopMatStore(sums[own], cells, first + row * FRAGMENT_ROWS / 4, LINE_QUADS + 1, BY_COLUMNS);
      } else if (!DOWN && row == strip) {
        coopMatStore(sums[own], cells, first + column * FRAGMENT_COLUMNS / 4, LINE_QUADS + 1, BY_ROWS);
      }
    }
    subgroupBarrier();
    store_strip(strip, first);
    subgroupBarrier();
  }
}

// The workgroup is sized for the device's largest subgroups. If they are smaller, the spare ones store nothing.
void multiply_cooperatively() {
  uint own_patch = gl_SubgroupID % PATCHES;
  patch_corner = uvec2(own_patch % ROW_SHARES * OWN_ROWS, own_patch / ROW_SHARES * OWN_COLUMNS);
  [[unroll]] for (uint own = 0; own < ROW_FRAGMENTS * COLUMN_FRAGMENTS; own++) {
    sums[own] = FRAGMENT_SUMS(0.0);
  }
  multiply_steps();
  if (gl_SubgroupID < PATCHES) {
    store_patch();
  }
}
