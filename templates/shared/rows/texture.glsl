// Rows in textures. texture.c is the other side. Include it after PACKING.
//
// A workgroup covers a brick in each round. Along each dim it has 2^THREAD_BITS threads, and each of those takes
// PACK_COUNTS texels: items along the dims in REDUCED_DIMS, and slots along the rest. These constants have a byte for
// each dim. Along the reduced dims, a workgroup's index counts the parts.

const uint LANES = 4;

#include "rows.glsl"
#include "vkgen/shared/bricks/texels.glsl"

#define REDUCED unpack_dims(REDUCED_DIMS)
#define KEPT not(REDUCED)

shared uint results[RESULT_CELLS];

uvec4 first_index;

// The elements that the threads cover at once.
uvec4 span() {
  return uvec4(1) << (unpack_bytes(THREAD_BITS) + 2 * PACKING);
}

uvec4 brick_size() {
  return span() * unpack_bytes(PACK_COUNTS);
}

void place_thread() {
  uvec4 threads = uvec4(1) << unpack_bytes(THREAD_BITS);
  uvec4 thread = uvec4(gl_LocalInvocationIndex) >> unpack_bytes(THREAD_SHIFTS) & (threads - 1);
  worker = flatten(thread, threads, REDUCED);
  team = flatten(thread, threads, KEPT);
  part = PASS == ALL_PASSES ? 0 : flatten(brick_index(), uvec4(1), REDUCED);
  first_index = mix(uvec4(0), brick_index() * brick_size(), KEPT) + (thread << (2 * PACKING));
}

uvec4 slot_index(uint slot) {
  return first_index + unflatten(slot, unpack_bytes(PACK_COUNTS), KEPT) * span();
}

uvec4 pack_index(uint round, uint pack) {
  uvec4 corner = RESIDENT ? uvec4(0) : unflatten(round, (sizes + brick_size() - 1) / brick_size(), REDUCED);
  return slot_index(pack / ITEMS) + corner * brick_size() +
    unflatten(pack % ITEMS, unpack_bytes(PACK_COUNTS), REDUCED) * span();
}

// Only along the RAGGED_DIMS do bricks hang over the tensor's edge.
bool is_within(uvec4 index, uint dims) {
  return all(mix(bvec4(true), lessThan(index, sizes), unpack_dims(dims & RAGGED_DIMS)));
}

void load_pack(uint round, uint pack, uint operands) {
  uvec4 index = pack_index(round, pack);
  [[unroll]] for (uint lane = 0; lane < LANES; lane++) {
    is_element[pack * LANES + lane] = is_within(index + lane * PACKING, REDUCED_DIMS);
  }
  [[unroll]] for (uint operand = OUTPUTS; operand < OPERANDS; operand++) {
    if (bool(operands >> operand & 1u)) {
      load_lanes(operand, index, pack * LANES);
    }
  }
}

void store_pack(uint round, uint pack) {
  uvec4 index = pack_index(round, pack);
  if (is_within(index, ~0u)) {
    store_lanes(index, pack * LANES);
  }
}

uvec4 row_index(uint row) {
  return slot_index(row / SLOT_ROWS) + row % SLOT_ROWS * PACKING;
}

bool has_row(uint row) {
  return is_within(row_index(row), ~REDUCED_DIMS);
}

uint row_number(uint row) {
  return flatten(min(row_index(row), sizes - 1), sizes, KEPT);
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
        results[row * TEAMS + team] = values[row][operand];
      }
    }
    barrier();
    [[unroll]] for (uint row = 0; row < ROWS; row++) {
      uvec4 index = reorder(row_index(row), OUT_DIMS, 0);
      if (worker == 0 && part == 0 && has_row(row) && along(PACKING, index) % 4 == 0) {
        uvec4 cells = min(row * TEAMS + team + LANE * LANE_GAP, RESULT_CELLS - 1);
        uvec4 bits = uvec4(results[cells.x], results[cells.y], results[cells.z], results[cells.w]);
        write_texel(operand, index, reorder(sizes, OUT_DIMS, 1), bits);
      }
    }
  }
}
