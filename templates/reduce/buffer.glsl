// Reductions on buffers. buffer.c is the other side. Include it after Value, Word, LANES, START and combine.

layout(local_size_x = 128, local_size_x_id = 0) in;

const uint OUT = 0, A = 1, OPERANDS = 2;

#include "vkgen/shared/operands/lanes.glsl"
#include "vkgen/shared/walk/patches.glsl"
#include "vkgen/shared/walk/walk.glsl"

#define Cell Value
#include "vkgen/lib/workers.glsl"

Value load_element(uint offset);
Word load_word(uint index);
Value lane_value(Word word, uint lane);
void store(uint index, Value result);

// Combines the lanes of a word that belong to the row.
Value combine_word(uint row_start, uint word_in_row) {
  uint word = row_start / LANES + word_in_row;
  Word bits = load_word(UNIT == WORD ? word : min(word, (row_start + row_length - 1) / LANES));
  Value result;
  [[unroll]] for (uint lane = 0; lane < LANES; lane++) {
    bool in_row = UNIT == WORD || word * LANES + lane - row_start < row_length;
    Value value = in_row ? lane_value(bits, lane) : START;
    result = lane == 0 ? value : combine(result, value);
  }
  return result;
}

Value load(uint starts[OUTPUTS], uint i, uint unit) {
  Value value;
  if (UNIT == COLUMNS) {
    value = lane_value(load_word((starts[0] + walk(A, unit, 0, REDUCED_RANK)) / LANES), i);
  } else if (UNIT == ELEMENT) {
    value = load_element(starts[i] + walk(A, unit, 0, REDUCED_RANK));
  } else {
    uint row = REDUCED_RANK == 1 ? 0 : divide_by_dim(unit, 0);
    value = combine_word(starts[i] + walk(A, row, 1, REDUCED_RANK), unit - row * row_words);
  }
  return value;
}

void load_round(inout Value results[OUTPUTS], uint starts[OUTPUTS], uint first, bool is_last) {
  [[unroll]] for (uint item = 0; item < ITEMS; item++) {
    uint unit = first + (item << bitCount(worker_mask));
    bool exists = !is_last || unit < unit_count;
    [[unroll]] for (uint i = 0; i < OUTPUTS; i++) {
      Value value = load(starts, i, exists ? unit : first);
      results[i] = combine(results[i], exists ? value : START);
    }
  }
}

// The output at a place in the order in which threads take them.
uint output_index(uint place) {
  return PATCHES ? index_in_patches(place, output_width, output_count, 8) : place;
}

void main() {
  // The bits of the thread's index outside `worker_mask` choose its output, and the workgroup's z chooses the part.
  uint thread = gl_LocalInvocationIndex;
  uint worker_bits = bitCount(worker_mask);
  uint low_bits = findLSB(worker_mask | gl_WorkGroupSize.x);
  uint worker = (thread & worker_mask) >> low_bits;
  uint column = (thread & ((1u << low_bits) - 1)) | (thread >> (low_bits + worker_bits) << low_bits);
  uint columns = gl_WorkGroupSize.x >> worker_bits;
  uint first_place = group_index() * OUTPUTS * columns + (UNIT == COLUMNS ? column * OUTPUTS : column);

  uint indices[OUTPUTS], starts[OUTPUTS];
  Value results[OUTPUTS];
  [[unroll]] for (uint i = 0; i < OUTPUTS; i++) {
    indices[i] = output_index(first_place + (UNIT == COLUMNS ? i : i * columns));
    starts[i] = origin_of(A) + walk(A, min(indices[i], output_count - 1), REDUCED_RANK, RANK);
    results[i] = START;
  }

  // Only a worker's last round can run past the end.
  uint span = ITEMS << worker_bits, first = gl_WorkGroupID.z * span + worker;
  for (; first + ((ITEMS - 1) << worker_bits) < unit_count; first += gl_NumWorkGroups.z * span) {
    load_round(results, starts, first, false);
  }
  if (ITEMS > 1 && first < unit_count) {
    load_round(results, starts, first, true);
  }

  combine_workers(results);
  [[unroll]] for (uint i = 0; i < OUTPUTS; i++) {
    if (worker == 0 && indices[i] < output_count) {
      store(indices[i], results[i]);
    }
  }
}
