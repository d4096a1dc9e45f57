// Rows in buffers, with any strides. buffer.c is the other side.
//
// The reduced dims come first in the walk. Lines run along the first of them, or with KEPT_LANES along the first kept
// dim. Along that dim a unit is a word, and along any other an element.
#include "rows.glsl"
#include "vkgen/shared/walk/walk.glsl"
#include "vkgen/shared/walk/words.glsl"

const uint LINE_DIM = KEPT_LANES ? REDUCED_RANK : 0;

// Where a pack is: its indices into the reduced and the kept dims other than the line's, and its word of that line.
struct Place {
  uint reduced, kept;
  Word word;
  bool exists;
};

Place places[PACKS];

// From the lowest bits of a thread's index: teams whose rows lie side by side, workers, further teams.
void place_thread() {
  uint thread = gl_LocalInvocationIndex;
  worker = thread / NEIGHBOURS % WORKERS;
  team = thread / (NEIGHBOURS * WORKERS) * NEIGHBOURS + thread % NEIGHBOURS;
  part = PASS == ALL_PASSES ? 0 : gl_WorkGroupID.z;
}

uint kept_unit(uint slot) {
  return (group_index() * SLOTS + slot) * TEAMS + team;
}

uint line_offset(uint operand, Place place) {
  return origin_of(operand) + walk(operand, place.reduced, uint(!KEPT_LANES), REDUCED_RANK) +
    walk(operand, place.kept, REDUCED_RANK + uint(KEPT_LANES), RANK);
}

// Along a reduced dim, words are those of the operand LEADER.
Place find_place(uint reduced, uint slot) {
  uint kept = min(kept_unit(slot), kept_units - 1);
  uint index = KEPT_LANES ? kept : reduced;
  uint line = LINE_DIM + 1 == (KEPT_LANES ? RANK : REDUCED_RANK) ? 0 : divide_by_dim(index, LINE_DIM);
  Word word = Word(int((index - line * line_words) * LANES), line_length, !RAGGED);
  Place place = Place(KEPT_LANES ? reduced : line, KEPT_LANES ? line : kept, word, true);
  if (RAGGED && !KEPT_LANES) {
    place.word.start -= int(line_offset(LEADER, place) % LANES);
  }
  return place;
}

// The first SURE_ITEMS are known to exist. In a row of one line, they are also whole but for the very first.
void load_pack(uint round, uint pack, uint operands) {
  uint item = pack % ITEMS, unit = (round * ITEMS + item) * WORKERS + worker;
  bool is_sure = item < SURE_ITEMS;
  Place place = find_place(is_sure ? unit : min(unit, reduced_units - 1), pack / ITEMS);
  place.exists = is_sure || unit < reduced_units;
  place.word.is_whole = !RAGGED || (RESIDENT && !KEPT_LANES && REDUCED_RANK == 1 && is_sure && item > 0);
  places[pack] = place;
  [[unroll]] for (uint lane = 0; lane < LANES; lane++) {
    is_element[pack * LANES + lane] = place.exists && (KEPT_LANES || in_line(place.word, lane));
  }
  [[unroll]] for (uint operand = OUTPUTS; operand < OPERANDS; operand++) {
    if (bool(operands >> operand & 1u)) {
      load_lanes(operand, line_offset(operand, place), step_of(operand, LINE_DIM), place.word, pack * LANES);
    }
  }
}

void store_pack(uint round, uint pack) {
  Place place = places[pack];
  if (place.exists && kept_unit(pack / ITEMS) < kept_units) {
    [[unroll]] for (uint operand = 0; operand < ELEMENT_OUTPUTS; operand++) {
      store_lanes(operand, line_offset(operand, place), step_of(operand, LINE_DIM), place.word, pack * LANES);
    }
  }
}

void store_rows() {
  [[unroll]] for (uint slot = 0; slot < SLOTS; slot++) {
    Place place = find_place(0, slot);
    if (worker == 0 && part == 0 && kept_unit(slot) < kept_units) {
      [[unroll]] for (uint operand = ELEMENT_OUTPUTS; operand < OUTPUTS; operand++) {
        uint line = line_offset(operand, place);
        if (KEPT_LANES) {
          store_lanes(operand, line, step_of(operand, LINE_DIM), place.word, slot * LANES);
        } else {
          store_element(operand, line, narrow(format_of(operand), values[slot][operand]));
        }
      }
    }
  }
}

bool has_row(uint row) {
  uint slot = row / SLOT_ROWS;
  return kept_unit(slot) < kept_units && (!KEPT_LANES || in_line(find_place(0, slot).word, row % SLOT_ROWS));
}

uint row_number(uint row) {
  Place place = find_place(0, row / SLOT_ROWS);
  return KEPT_LANES ? place.kept * line_length + nearest_column(place.word, row % SLOT_ROWS) : place.kept;
}
