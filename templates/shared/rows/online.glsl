// Where a row is not resident, some formulas sum their second stage along with the first: about an estimate from the
// elements so far, and moved whenever that changes. Include it between rows.glsl and stage.glsl. It needs the
// formula's `estimate` and `move_2`.
#define ONLINE

// What the thread has read, and the first stage's result for its whole team.
Partial1 own_1[ROWS], team_1[ROWS];
Partial2 own_2[ROWS];

void start_online() {
  [[unroll]] for (uint row = 0; row < ROWS; row++) {
    own_1[row] = start_1();
    own_2[row] = start_2();
  }
}

// `so_far` includes the round that is in `values`.
void follow_round(Partial1 so_far[ROWS]) {
  Row estimates[ROWS];
  [[unroll]] for (uint row = 0; row < ROWS; row++) {
    own_2[row] = move_2(own_2[row], own_1[row], so_far[row]);
    own_1[row] = so_far[row];
    estimates[row] = estimate(so_far[row], rows[row]);
  }
  [[unroll]] for (uint i = 0; i < VALUES; i++) {
    uint row = row_of(i);
    Element element = element_at(i, estimates[row], 2);
    Partial2 combined = combine_2(own_2[row], terms_2(element, estimates[row], 0));
    own_2[row] = is_element[i] ? combined : own_2[row];
  }
}
