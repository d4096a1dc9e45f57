// Rows in textures. texture.c is the other side. Include it after PACKING.
//
// A workgroup covers a brick in each round. Along each dim it has 2^THREAD_BITS threads, and each of those takes
// PACK_COUNTS texels: items along the dims in REDUCED_DIMS, and slots along the rest. These constants have a byte for
// each dim. Along the reduced dims, a workgroup's index counts the parts.

const uint LANES = 4;
uvec2 operand_dims = uvec2(FIRST_OPERAND_DIMS, LAST_OPERAND_DIMS);

#include "rows.glsl"
#include "vkgen/shared/bricks/texels.glsl"

shared uint results[RESULT_CELLS];

uvec4 row_indices[ROWS], pack_indices[PACKS];

// The elements that the threads cover at once, and that all their packs do.
#define SPAN (uvec4(1) << (unpack_bytes(THREAD_BITS) + 2 * PACKING))
#define BRICK_SIZE (SPAN * unpack_bytes(PACK_COUNTS))

// Only along the RAGGED_DIMS do bricks hang over the tensor's edge.
bool is_within(uvec4 index, uint dims) {
  return all(mix(bvec4(true), lessThan(index, sizes), unpack_dims(dims & RAGGED_DIMS)));
}

void place_thread() {
  uvec4 threads = uvec4(1) << unpack_bytes(THREAD_BITS), brick = brick_index();
  uvec4 thread = uvec4(gl_LocalInvocationIndex) >> unpack_bytes(THREAD_SHIFTS) & (threads - 1);
  bvec4 reduced = unpack_dims(REDUCED_DIMS), kept = not(reduced);
  worker = flatten(thread, threads, reduced);
  team = flatten(thread, threads, kept);
  part = PASS == ALL_PASSES ? 0 : flatten(brick, uvec4(1), reduced);

  uvec4 first = mix(uvec4(0), brick * BRICK_SIZE, kept) + (thread << (2 * PACKING));
  [[unroll]] for (uint row = 0; row < ROWS; row++) {
    uvec4 slot = unflatten(row / SLOT_ROWS, unpack_bytes(PACK_COUNTS), kept);
    row_indices[row] = first + slot * SPAN + row % SLOT_ROWS * PACKING;
    has_row[row] = is_within(row_indices[row], ~REDUCED_DIMS);
    row_numbers[row] = flatten(min(row_indices[row], sizes - 1), sizes, kept);
  }
}

void load_pack(uint round, uint pack, uint operands) {
  bvec4 reduced = unpack_dims(REDUCED_DIMS);
  uvec4 brick_size = BRICK_SIZE, corner = unflatten(round, (sizes + brick_size - 1) / brick_size, reduced) * brick_size;
  uvec4 item = unflatten(pack % ITEMS, unpack_bytes(PACK_COUNTS), reduced);
  uvec4 index = row_indices[pack / ITEMS * SLOT_ROWS] + item * SPAN + (RESIDENT ? uvec4(0) : corner);
  pack_indices[pack] = index;
  [[unroll]] for (uint lane = 0; lane < LANES; lane++) {
    is_element[pack * LANES + lane] = is_within(index + lane * PACKING, REDUCED_DIMS);
  }
  [[unroll]] for (uint operand = OUTPUTS; operand < OPERANDS; operand++) {
    if (bool(operands >> operand & 1u)) {
      load_lanes(operand, index, pack * LANES);
    }
  }
}

void store_packs() {
  [[unroll]] for (uint pack = 0; pack < PACKS; pack++) {
    if (is_within(pack_indices[pack], ~0u)) {
      store_lanes(pack_indices[pack], pack * LANES);
    }
  }
}

// Without the reduced dims, an output may pack another dim than the inputs do: byte d of OUT_DIMS names the dim that
// becomes its dim d. So its texels are gathered through shared memory, where their lanes lie LANE_GAP apart.
void store_rows() {
  [[unroll]] for (uint operand = ELEMENT_OUTPUTS; operand < OUTPUTS; operand++) {
    if (operand > ELEMENT_OUTPUTS) {
      barrier();
    }
    [[unroll]] for (uint row = 0; row < ROWS; row++) {
      if (worker == 0) {
        results[row * TEAMS + team] = VALUE(row, operand);
      }
    }
    barrier();
    [[unroll]] for (uint row = 0; row < ROWS; row++) {
      uvec4 index = reorder(row_indices[row], OUT_DIMS, 0);
      if (worker == 0 && part == 0 && has_row[row] && along(PACKING, index) % 4 == 0) {
        // Not LANE * LANE_GAP, which the validation layer specializes into an invalid module.
        uvec4 gaps = uvec4(0, LANE_GAP, 2 * LANE_GAP, 3 * LANE_GAP);
        uvec4 cells = min(row * TEAMS + team + gaps, RESULT_CELLS - 1);
        uvec4 bits = uvec4(results[cells.x], results[cells.y], results[cells.z], results[cells.w]);
        write_texel(operand, index, reorder(sizes, OUT_DIMS, 1), bits, true);
      }
    }
  }
}
