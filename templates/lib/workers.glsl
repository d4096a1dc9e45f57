// How the threads that share an output bring their results together, after which worker 0 holds them. The order of
// combination is fixed, so results repeat from run to run. Include it after the type Cell, `combine(a, b)`,
// the constants OUTPUTS and CELLS, and `worker_mask`; or with BY_SUBGROUPS, START in place of the mask.

shared Cell cells[CELLS];

#ifdef BY_SUBGROUPS
Cell combine_subgroup(Cell a);

// The whole workgroup works on the same outputs. Subgroups may be of any size.
void combine_workers(inout Cell results[OUTPUTS]) {
  [[unroll]] for (uint i = 0; i < OUTPUTS; i++) {
    Cell result = combine_subgroup(results[i]);
    if (subgroupElect()) {
      cells[gl_SubgroupID * OUTPUTS + i] = result;
    }
    results[i] = START;
  }
  barrier();
  if (gl_LocalInvocationIndex == 0) {
    for (uint subgroup = 0; subgroup < gl_NumSubgroups; subgroup++) {
      [[unroll]] for (uint i = 0; i < OUTPUTS; i++) {
        results[i] = combine(results[i], cells[subgroup * OUTPUTS + i]);
      }
    }
  }
}
#else
// Threads are workers on the same outputs when their indices differ only in the bits of `worker_mask`.
void combine_workers(inout Cell results[OUTPUTS]) {
  uint thread = gl_LocalInvocationIndex;
  uint spent = 0;
  while (spent != worker_mask) {
    uint gap = 1u << findMSB(worker_mask & ~spent);
    spent |= gap;
    if ((thread & spent) == gap) {
      [[unroll]] for (uint i = 0; i < OUTPUTS; i++) {
        cells[i * gl_WorkGroupSize.x + thread] = results[i];
      }
    }
    barrier();
    if ((thread & spent) == 0) {
      [[unroll]] for (uint i = 0; i < OUTPUTS; i++) {
        results[i] = combine(results[i], cells[i * gl_WorkGroupSize.x + thread + gap]);
      }
    }
  }
}
#endif
