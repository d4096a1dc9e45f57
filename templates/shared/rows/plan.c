/* Formulas with reductions: the choices that buffers and textures share. */

/* The bytes that a thread should have in flight, and the fewest and the most loads of one input that may take. */
static const uint32_t FLIGHT_BYTES = 64, LEAST_LOADS = 2, MOST_LOADS = 16;
/* The values that a thread keeps for its elements, as a rule and at the most. As a rule they take at most so many
 * loads of all inputs; and at the most so many of one, and so many loads and stores in all. */
static const uint32_t HELD_VALUES = 32, MOST_HELD_VALUES = 64;
static const uint32_t HELD_LOADS = 64, MOST_HELD_LOADS = 48, MOST_ACCESSES = 128;
/* With few registers: the values of all inputs and counters, and the words or the texels that may hold them. */
static const uint32_t FEW_VALUES = 16, FEW_WORDS = 4, FEW_TEXELS = 2;
/* A thread's most rows, with many registers and with few. */
static const uint32_t MOST_ROWS = 8, FEW_ROWS = 4;
/* log2 of the rounds that a worker should have, and of the threads that keep a large device busy. */
static const uint32_t ROUND_BITS = 2, BUSY_THREAD_BITS = 19;
/* With fewer threads than this a large device would idle, so long rows are cut into parts, to make the second figure.
 */
static const uint32_t FEW_THREADS = 1u << 17, WANTED_THREADS = 1u << 18;
static const uint32_t ROUNDS_PER_PART = 2;
/* Workgroups that read a row again run for long, and the last of them would run alone. So up to MANY_PARTS, there are
 * WAVES times as many. */
static const uint32_t WAVES = 8, MANY_PARTS = 128;
/* Up to so many rounds, or elements for a workgroup, further passes cost more than they save. */
static const uint32_t SINGLE_PASS_ROUNDS = 8, SINGLE_PASS_COUNT = 16384;
/* Each workgroup of a later pass combines all the parts of its rows. It should read 2^this times as many packs. */
static const uint32_t PACKS_PER_PART_BITS = 3;
static const uint32_t WORKERS_PER_BAND = 32;

static uint32_t device_thread_bits(const vkgen_planner *planner) {
  const vkgen_device *limits = planner->limits;
  const uint32_t threads =
      vkgen_min(limits->max_compute_work_group_invocations, limits->max_compute_work_group_size[0]);
  return vkgen_has_few_registers(planner) ? planner->thread_bits : vkgen_ceil_log2(threads / 2 + 1);
}

static uint32_t power_of_two_within(uint32_t most) { return 1u << vkgen_ceil_log2(most / 2 + 1); }

vkgen_row_budget vkgen_budget_rows(const vkgen_planner *planner, const vkgen_row_job *job, uint32_t lanes,
                                   uint32_t most_thread_bits) {
  vkgen_row_budget budget;
  budget.most_thread_bits = vkgen_min(most_thread_bits, device_thread_bits(planner));
  budget.thread_bits = vkgen_min(planner->thread_bits, budget.most_thread_bits);
  budget.large_thread_bits = vkgen_min(budget.thread_bits + 1, budget.most_thread_bits);
  if (vkgen_has_few_registers(planner)) {
    const uint32_t operands = vkgen_max(1, job->operands->count - job->operands->outputs);
    const uint32_t packs = vkgen_is_buffer(&job->operands->shape) ? FEW_WORDS : FEW_TEXELS;
    budget.most_packs = budget.resident_packs = power_of_two_within(vkgen_min(FEW_VALUES / operands / lanes, packs));
    budget.most_rows = FEW_ROWS;
  } else {
    const uint32_t pack_values = job->held_values * lanes, inputs = vkgen_max(1, vkgen_input_count(job->operands));
    budget.resident_packs = power_of_two_within(vkgen_min(HELD_VALUES / pack_values, HELD_LOADS / inputs));
    const uint32_t loads = vkgen_min(MOST_HELD_LOADS, MOST_ACCESSES / job->operands->tensors);
    budget.most_packs = vkgen_max(budget.resident_packs, vkgen_min(MOST_HELD_VALUES / pack_values, loads));
    budget.most_rows = MOST_ROWS;
  }
  const uint32_t pack_bytes = lanes * vkgen_max(vkgen_input_bytes(job->operands), 1);
  const uint32_t loads = vkgen_max(1u << vkgen_ceil_log2(FLIGHT_BYTES / pack_bytes), LEAST_LOADS);
  const uint32_t most_loads = vkgen_has_few_registers(planner) ? vkgen_ceil_div(budget.resident_packs, 2) : MOST_LOADS;
  budget.packs = vkgen_min(vkgen_min(loads, most_loads), budget.resident_packs);
  return budget;
}

uint32_t vkgen_streaming_workers(const vkgen_row_budget *budget, uint32_t row_packs, uint32_t teams) {
  const uint32_t for_one_round = vkgen_ceil_log2(vkgen_ceil_div(row_packs, budget->packs));
  const uint32_t to_keep_busy = vkgen_less_by(BUSY_THREAD_BITS, vkgen_ceil_log2(teams));
  return vkgen_min(for_one_round, vkgen_max(vkgen_less_by(for_one_round, ROUND_BITS), to_keep_busy));
}

uint32_t vkgen_combining_workers(const vkgen_row_budget *budget, uint32_t saved_parts) {
  return vkgen_min(vkgen_less_by(vkgen_ceil_log2(saved_parts), 1), budget->thread_bits);
}

uint32_t vkgen_count_slots(const vkgen_rows_params *params, uint32_t most_packs, uint32_t most_slots, uint32_t teams) {
  uint32_t slots = 1;
  while (params->rounds == 1 && 2 * slots * params->ITEMS <= most_packs && 2 * slots <= most_slots &&
         2 * slots * params->TEAMS <= teams) {
    slots *= 2;
  }
  return slots;
}

static uint32_t count_parts(const vkgen_planner *planner, const vkgen_row_job *job, uint32_t groups,
                            uint32_t group_rows, const vkgen_rows_params *params) {
  const uint32_t group_count =
      vkgen_count_along(job->operands, job->reduced) * vkgen_min(group_rows, params->row_count);
  const uint64_t threads = (uint64_t)groups * params->TEAMS * params->WORKERS;
  if (!job->can_split || job->stages == 0 || threads >= FEW_THREADS || params->rounds <= SINGLE_PASS_ROUNDS ||
      group_count <= SINGLE_PASS_COUNT) {
    return 1;
  }
  const uint32_t scratch_bytes = planner->limits->max_storage_buffer_range / VKGEN_WORD_BYTES * VKGEN_WORD_BYTES;
  uint32_t parts = WANTED_THREADS / (uint32_t)threads;
  if (vkgen_rereads(job)) {
    const uint32_t pack_bits = vkgen_ceil_log2(params->rounds * params->ITEMS * params->WORKERS);
    parts = vkgen_max(parts, vkgen_min(WAVES * WANTED_THREADS / (uint32_t)threads, MANY_PARTS));
    parts = vkgen_min(parts, 1u << vkgen_less_by(pack_bits, PACKS_PER_PART_BITS) / 2);
  }
  parts = vkgen_min(parts, params->rounds / ROUNDS_PER_PART);
  parts = vkgen_min(parts, scratch_bytes / job->partial_bytes / params->row_count);
  for (uint32_t axis = 0; axis < 3; axis++) {
    parts = vkgen_min(parts, planner->limits->max_compute_work_group_count[axis] / (axis == 2 ? groups : 1));
  }
  return vkgen_max(1, parts);
}

bool vkgen_finish_rows(const vkgen_planner *planner, const vkgen_row_job *job, uint32_t saved_parts, uint32_t lanes,
                       uint32_t groups, uint32_t other_bytes, vkgen_rows_params *params) {
  params->BANDS = 1;
  while (params->WORKERS / params->BANDS > WORKERS_PER_BAND && params->WORKERS / params->BANDS % 2 == 0) {
    params->BANDS *= 2;
  }
  const uint32_t pitch = params->WORKERS + params->BANDS;
  const uint32_t group_rows = params->SLOTS * (params->KEPT_LANES ? lanes : 1) * params->TEAMS;
  params->CELLS = params->WORKERS > 1 ? group_rows * pitch : 1;
  params->FEW_REGISTERS = vkgen_has_few_registers(planner);
  params->RESIDENT = params->rounds == 1;
  params->row_count = vkgen_count_along(job->operands, ~job->reduced);
  params->parts = saved_parts ? saved_parts : count_parts(planner, job, groups, group_rows, params);
  return (uint64_t)params->CELLS * job->partial_bytes + other_bytes <= planner->limits->max_compute_shared_memory_size;
}
