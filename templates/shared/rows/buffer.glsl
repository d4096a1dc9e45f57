// Rows in buffers, with any strides. order.c, buffer.c and teams.c are the other side.
//
// The reduced dims come first in the walk. Lines run along the first of them, or with KEPT_LANES along the first kept
// dim. Along that dim a unit is a word, and along any other an element.
// With a RUN above 1, a line has so many words, each with a worker of its own, and a row's units are its lines.
#include "rows.glsl"
#include "vkgen/shared/walk/patches.glsl"
#include "vkgen/shared/walk/walk.glsl"
#include "vkgen/shared/walk/words.glsl"

const uint LINE_DIM = KEPT_LANES ? REDUCED_RANK : 0;
const uint RUNS = WORKERS / RUN; // that a team takes at once

// For each slot or pack, each operand's offset but for the line's dim, and the thread's word of that line.
uint slot_lines[SLOTS][OPERANDS], pack_lines[PACKS][OPERANDS];
Word slot_words[SLOTS], pack_words[PACKS];
bool has_pack[PACKS];

// Given a unit's index among the dims up to `end`, gives its line's.
uint find_line(uint unit, uint end, out Word word) {
  uint line = LINE_DIM + 1 == end ? 0 : divide_by_dim(unit, LINE_DIM);
  word = Word(int((unit - line * line_words) * LANES), line_length, !RAGGED);
  return line;
}

// A thread's index counts in the order of memory: through the workers of a short run of a row, teams whose rows lie
// side by side, further workers, and further teams.
void place_thread() {
  uint run = gl_LocalInvocationIndex / RUN;
  worker = run / NEIGHBOURS % RUNS * RUN + gl_LocalInvocationIndex % RUN;
  team = run / (NEIGHBOURS * RUNS) * NEIGHBOURS + run % NEIGHBOURS;
  part = PASS == ALL_PASSES ? 0 : gl_WorkGroupID.z;

  [[unroll]] for (uint slot = 0; slot < SLOTS; slot++) {
    uint unit = (group_index() * SLOTS + slot) * TEAMS + team;
    if (PATCHED_WIDTH > 0) {
      unit = index_in_patches(unit, PATCHED_WIDTH, kept_units, ELEMENT_OUTPUTS > 0 ? 16 : 8);
    }
    uint index = min(unit, kept_units - 1);
    Word word = Word(0, 1, true);
    if (KEPT_LANES) {
      index = find_line(index, RANK, word);
    }
    slot_words[slot] = word;
    [[unroll]] for (uint operand = 0; operand < OPERANDS; operand++) {
      slot_lines[slot][operand] = origin_of(operand) + walk(operand, index, REDUCED_RANK + uint(KEPT_LANES), RANK);
    }
    uint lanes = unit < kept_units ? lanes_in_line(word) : 0;
    [[unroll]] for (uint lane = 0; lane < SLOT_ROWS; lane++) {
      has_row[slot * SLOT_ROWS + lane] = bool(lanes & 1u << lane);
      row_numbers[slot * SLOT_ROWS + lane] = index * word.line_length + nearest_column(word, lane);
    }
  }
}

// The first SURE_ITEMS are known to exist. In a row of one line, they are also whole but for the very first.
// The last of several rounds moves back to end with the row, so that no index needs a clamp.
// Along a reduced dim, words are those of the operand LEADER.
void load_pack(uint round, uint pack, uint operands) {
  uint slot = pack / ITEMS, item = pack % ITEMS, first = worker / RUN;
  uint unit = item * RUNS + first, start = round * ITEMS * RUNS;
  bool is_sure = item < SURE_ITEMS;
  uint moved_start = is_sure ? start : min(start, reduced_units - ITEMS * RUNS);
  bool exists = is_sure || (RESIDENT ? unit < reduced_units : int(item * RUNS) >= int(start - moved_start - first));
  uint index = !RESIDENT ? moved_start + unit : is_sure ? unit : min(unit, reduced_units - 1);
  Word word = slot_words[slot];
  if (RUN > 1) {
    word = Word(int(worker % RUN * LANES), line_length, !RAGGED);
  } else if (!KEPT_LANES) {
    index = find_line(index, REDUCED_RANK, word);
  }
  [[unroll]] for (uint operand = 0; operand < OPERANDS; operand++) {
    pack_lines[pack][operand] = slot_lines[slot][operand] + walk(operand, index, uint(!KEPT_LANES), REDUCED_RANK);
  }
  if (RAGGED && !KEPT_LANES) {
    word.start -= int(pack_lines[pack][LEADER] % LANES);
    word.is_whole = REDUCED_RANK == 1 && is_sure && item > 0;
  }
  pack_words[pack] = word;
  has_pack[pack] = exists;

  uint lanes = exists ? lanes_in_line(word) : 0;
  [[unroll]] for (uint lane = 0; lane < LANES; lane++) {
    is_element[pack * LANES + lane] = KEPT_LANES || word.is_whole ? exists : bool(lanes & 1u << lane);
  }
  [[unroll]] for (uint operand = OUTPUTS; operand < OPERANDS; operand++) {
    if (bool(operands >> operand & 1u)) {
      load_lanes(operand, pack_lines[pack][operand], step_of(operand, LINE_DIM), word, pack * LANES);
    }
  }
}

void store_pack(uint pack) {
  [[unroll]] for (uint operand = 0; operand < ELEMENT_OUTPUTS; operand++) {
    store_lanes(operand, pack_lines[pack][operand], step_of(operand, LINE_DIM), pack_words[pack], pack * LANES);
  }
}

void store_packs() {
  [[unroll]] for (uint slot = 0; slot < SLOTS; slot++) {
    if (has_row[slot * SLOT_ROWS]) {
      [[unroll]] for (uint item = 0; item < ITEMS; item++) {
        if (has_pack[slot * ITEMS + item]) {
          store_pack(slot * ITEMS + item);
        }
      }
    }
  }
}

void store_rows() {
  [[unroll]] for (uint slot = 0; slot < SLOTS; slot++) {
    if (worker == 0 && part == 0 && has_row[slot * SLOT_ROWS]) {
      [[unroll]] for (uint operand = ELEMENT_OUTPUTS; operand < OUTPUTS; operand++) {
        uint line = slot_lines[slot][operand];
        if (KEPT_LANES) {
          store_lanes(operand, line, step_of(operand, LINE_DIM), slot_words[slot], slot * LANES);
        } else {
          store_element(operand, line, narrow(format_of(operand), VALUE(slot, operand)));
        }
      }
    }
  }
}
