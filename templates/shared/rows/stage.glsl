// One stage of a formula's reductions. Include it after rows.glsl, once for each value of the macro STAGE.
// For stage 1 it defines reduce_1, from the formula's Partial1, start_1, terms_1, combine_1 and finish_1.

#define JOIN(name, number) name##number
#define NUMBERED(name, number) JOIN(name, number)
#define PARTIAL NUMBERED(Partial, STAGE)
#define START NUMBERED(start_, STAGE)
#define TERMS NUMBERED(terms_, STAGE)
#define COMBINE NUMBERED(combine_, STAGE)
#define FINISH NUMBERED(finish_, STAGE)
#define SHARED NUMBERED(shared_, STAGE)
#define MEMBER NUMBERED(stage_, STAGE)
#define SAVED(row, part) t_scratch[(part) * row_count + row_numbers[row]]

shared PARTIAL SHARED[CELLS];

// With FEW_REGISTERS a few cells at a time, since a compiler that sees them all would load them all at once, and spill.
PARTIAL NUMBERED(combine_cells_, STAGE)(uint first, uint count, uint gap) {
  const uint AT_ONCE = 4;
  PARTIAL partial = START();
  if (FEW_REGISTERS && count > AT_ONCE) {
    [[dont_unroll]] for (uint done = 0; done < count; done += AT_ONCE) {
      [[unroll]] for (uint cell = 0; cell < AT_ONCE; cell++) {
        if (count % AT_ONCE == 0 || done + cell < count) {
          partial = COMBINE(partial, SHARED[first + (done + cell) * gap]);
        }
      }
    }
  } else {
    for (uint cell = 0; cell < count; cell++) {
      partial = COMBINE(partial, SHARED[first + cell * gap]);
    }
  }
  return partial;
}

// Gives each worker its team's results. More than four are first combined in bands, by as few threads as that takes.
// The order is fixed, so results repeat from run to run.
void combine_workers(inout PARTIAL partials[ROWS]) {
  const uint PITCH = WORKERS + BANDS, THREADS = TEAMS * WORKERS;
  const bool IS_BANDED = WORKERS > 4;
  [[unroll]] for (uint row = 0; row < ROWS; row++) {
    SHARED[(row * TEAMS + team) * PITCH + worker] = partials[row];
  }
  barrier();
  if (IS_BANDED) {
    // A loop that started at the thread's index would be unrolled for any count, and take twice the registers.
    [[unroll]] for (uint done = 0; done < ROWS * TEAMS * BANDS; done += THREADS) {
      uint band = done + gl_LocalInvocationIndex, first = band / BANDS * PITCH + band % BANDS;
      if (band < ROWS * TEAMS * BANDS) {
        SHARED[first] = NUMBERED(combine_cells_, STAGE)(first, WORKERS / BANDS, BANDS);
      }
    }
    barrier();
  }
  [[unroll]] for (uint row = 0; row < ROWS; row++) {
    partials[row] = NUMBERED(combine_cells_, STAGE)((row * TEAMS + team) * PITCH, IS_BANDED ? BANDS : WORKERS, 1);
  }
}

void read_elements(inout PARTIAL partials[ROWS], uint inputs) {
  FOR_EACH_TURN(turn) {
    load_round(round_at(turn), inputs);
    [[unroll]] for (uint i = 0; i < VALUES; i++) {
      uint row = row_of(i);
      Element element = element_at(i, rows[row], STAGE);
      PARTIAL combined = COMBINE(partials[row], TERMS(element, rows[row], position_at(i)));
      partials[row] = is_element[i] ? combined : partials[row];
    }
#if defined(ONLINE) && STAGE == 1
    if (!RESIDENT) {
      follow_round(partials);
    }
#endif
  }
  held_inputs |= inputs;
  runs_backwards = !runs_backwards;
}

void NUMBERED(reduce_, STAGE)(uint inputs) {
#if defined(ONLINE) && STAGE == 1
  const uint OWN_PASS = 2;
  start_online();
#else
  const uint OWN_PASS = STAGE;
#endif
  if (PASS == ALL_PASSES || PASS >= OWN_PASS) {
    PARTIAL partials[ROWS];
    bool reads = PASS <= OWN_PASS;
    [[unroll]] for (uint row = 0; row < ROWS; row++) {
      partials[row] = START();
#if defined(ONLINE) && STAGE == 2
      if (PASS <= OWN_PASS && !RESIDENT) {
        partials[row] = move_2(own_2[row], own_1[row], team_1[row]);
        reads = false;
      }
#endif
    }
    if (reads) {
      read_elements(partials, inputs);
    }
#ifdef HAS_SCRATCH
    for (uint saved = worker; PASS > OWN_PASS && saved < parts; saved += WORKERS) {
      [[unroll]] for (uint row = 0; row < ROWS; row++) {
        PARTIAL partial = SAVED(row, saved).MEMBER;
#if defined(ONLINE) && STAGE == 2
        partial = move_2(partial, SAVED(row, saved).stage_1, team_1[row]);
#endif
        partials[row] = COMBINE(partials[row], partial);
      }
    }
#endif
    if (WORKERS > 1) {
      combine_workers(partials);
    }
    [[unroll]] for (uint row = 0; row < ROWS; row++) {
#ifdef HAS_SCRATCH
      if (PASS == OWN_PASS && worker == 0 && has_row[row]) {
        SAVED(row, part).MEMBER = partials[row];
      }
#endif
#if defined(ONLINE) && STAGE == 1
      team_1[row] = partials[row];
#endif
      FINISH(partials[row], rows[row]);
    }
  }
}

#undef STAGE
