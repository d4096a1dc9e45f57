// Runs a statement for each `i` under `count`. Only a small window's loops are unrolled.
#define FOR_WINDOW(i, count, statement) \
  [[unroll]] for (uint i = 0; i < (UNROLLED ? count : 0u); i++) { statement; } \
  for (uint i = 0; i < (UNROLLED ? 0u : count); i++) { statement; }
