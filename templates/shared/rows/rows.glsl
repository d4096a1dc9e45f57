// Formulas with reductions, in any layout. plan.c is the other side. buffer.glsl and texture.glsl include it.
//
// A row is the elements that are reduced together. A team of WORKERS threads shares a row, and a workgroup has TEAMS of
// them. In each round a thread takes ITEMS packs of LANES elements in each of its SLOTS; a pack is a word or a texel.
// Its lanes belong to one row, or with KEPT_LANES each to another. A RESIDENT row takes one round, and stays in
// registers. Any other is read again for each stage of the formula.
//
// When there are too few rows to fill a device, each is cut into `parts`, and each stage is a PASS of its own that
// leaves its partial results in the scratch buffer. The pass after the last stage writes the outputs.

layout(local_size_x = 128, local_size_x_id = 0) in;

const uint ALL_PASSES = 0;
const uint PACKS = SLOTS * ITEMS, VALUES = PACKS * LANES;
const uint SLOT_ROWS = KEPT_LANES ? LANES : 1, ROWS = SLOTS * SLOT_ROWS;

#include "vkgen/shared/operands/operands.glsl"

Row rows[ROWS];
uint held_inputs = 0;
bool runs_backwards = PASS % 2 == 1;

// The layout's place_thread sets these.
uint worker, team, part;
bool has_row[ROWS];
uint row_numbers[ROWS]; // among all the rows; the nearest where the thread has none

// And its load_pack this: not padding, and not past the row's end.
bool is_element[VALUES];

void load_pack(uint round, uint pack, uint operands);
void store_packs();
void store_rows();

// The formula's. Each sets outputs in `values`.
void apply(uint i, Row row);
void apply_to_row(uint row);

uint row_of(uint i) {
  return i / (ITEMS * LANES) * SLOT_ROWS + i % SLOT_ROWS;
}

// A resident row has one turn, as the compiler can see.
#define FOR_EACH_TURN(turn) \
  for (uint turn = RESIDENT ? 0 : part; turn < (RESIDENT ? 1 : rounds); turn += RESIDENT ? 1 : parts)

// Every other reading of a row runs backwards, and so starts with what is still in the cache.
uint round_at(uint turn) {
  return RESIDENT ? 0 : runs_backwards ? rounds - 1 - turn : turn;
}

// `inputs` has a bit for each operand that the stage reads.
void load_round(uint round, uint inputs) {
  uint counters = ~0u << TENSORS;
  [[unroll]] for (uint pack = 0; pack < PACKS; pack++) {
    load_pack(round, pack, (RESIDENT ? inputs & ~held_inputs : inputs) | counters);
  }
}

void start_rows(Row start) {
  [[unroll]] for (uint row = 0; row < ROWS; row++) {
    rows[row] = start;
  }
}

// It has no early return, as Mesa's Mali compiler would then unroll none of its loops.
void write_outputs(uint inputs) {
  const bool WRITES = PASS == ALL_PASSES || PASS > STAGES;
  if (WRITES && ELEMENT_OUTPUTS > 0) {
    FOR_EACH_TURN(turn) {
      load_round(round_at(turn), inputs);
      [[unroll]] for (uint i = 0; i < VALUES; i++) {
        apply(i, rows[row_of(i)]);
      }
      round_outputs(0, ELEMENT_OUTPUTS, VALUES);
      if (STORES_TOGETHER) {
        barrier();
      }
      store_packs();
    }
  }
  if (WRITES && OUTPUTS > ELEMENT_OUTPUTS) {
    [[unroll]] for (uint row = 0; row < ROWS; row++) {
      apply_to_row(row);
    }
    round_outputs(ELEMENT_OUTPUTS, OUTPUTS, ROWS);
    store_rows();
  }
}
