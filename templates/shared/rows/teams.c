/* Rows in buffers: how many threads share a row, and how many rows lie side by side in a workgroup. */

/* Threads side by side should take a sector of a row, unless that leaves each no more than so many elements to write.
 * The first few of them make do with fewer. */
static const uint32_t STRETCH_ITEMS = 6, FIRST_STRETCH_BITS = 2, FIRST_STRETCH_ITEMS = 3;
/* And of rows that lie side by side they should take this many bytes: as a rule, and where workers are short.
 * A resident row may go down to 2^LEAST_NEIGHBOUR_BITS threads. */
static const uint32_t NEIGHBOUR_BYTES = 256, FEW_NEIGHBOUR_BYTES = 128, LEAST_NEIGHBOUR_BITS = 4;
/* Memory is slow to merge two writes to one sector, most of all from two workgroups. So unaligned stretches are
 * 2^UNALIGNED_BITS times as long, and a workgroup takes all the rows that lie side by side if so many threads do. */
static const uint32_t UNALIGNED_BITS = 1, ALL_NEAR_THREADS = 640;
/* A row that is read once takes one thread up to this size, and one round with up to 2^ONE_ROUND_BITS workers. */
static const uint32_t OWN_ROW_BYTES = 48, ONE_ROUND_BITS = 5;
/* Crossed tensors take a sector both ways, with at least 2^CROSSED_WORKER_BITS workers. If the leader runs along the
 * rows, each CROSSED_THREADS threads write whole sectors of it. If across, a row up to CROSSED_OWN_BYTES needs one. */
static const uint32_t CROSSED_WORKER_BITS = 3, CROSSED_THREADS = 32, CROSSED_OWN_BYTES = 64;
/* There may be one idle team for so many rows. */
static const uint32_t ROWS_PER_IDLE_TEAM = 4;

typedef struct team_shape {
  uint32_t neighbour_bits, worker_bits, most_items;
} team_shape;

static uint32_t unit_bytes(const vkgen_buffer_rows *job) {
  return job->run * job->lines.lanes * job->operands->views[job->leader].bytes;
}

static uint32_t bits_for_bytes(const vkgen_buffer_rows *job, uint32_t bytes) {
  return vkgen_ceil_log2(bytes / unit_bytes(job));
}

static uint32_t neighbour_bits(const vkgen_buffer_rows *job, uint32_t bytes) {
  const uint32_t all = vkgen_ceil_log2(job->near_units);
  return job->is_crossed && job->lines.lanes > 1 ? all : vkgen_min(all, bits_for_bytes(job, bytes));
}

static uint32_t workers_for(const vkgen_buffer_rows *job, uint32_t items) {
  return vkgen_ceil_log2(vkgen_ceil_div(job->reduced_units, items));
}

static uint32_t stretch_bits(const vkgen_buffer_rows *job) {
  if (job->is_crossed) {
    const bool is_short = !job->leader_is_along && job->reduced_units <= CROSSED_OWN_BYTES / unit_bytes(job);
    return is_short ? 0 : vkgen_min(CROSSED_WORKER_BITS, workers_for(job, 1));
  }
  const uint32_t bytes = VKGEN_SECTOR_BYTES << UNALIGNED_BITS * job->is_unaligned;
  const uint32_t wanted = vkgen_less_by(bits_for_bytes(job, bytes), neighbour_bits(job, bytes));
  const uint32_t first = vkgen_min(FIRST_STRETCH_BITS, workers_for(job, FIRST_STRETCH_ITEMS));
  const uint32_t items = vkgen_ceil_div(STRETCH_ITEMS, vkgen_max(1, job->operands->element_outputs));
  return vkgen_min(wanted, job->lines.lanes == 1 ? vkgen_max(first, workers_for(job, items)) : workers_for(job, 1));
}

static uint32_t wanted_neighbour_bits(const vkgen_buffer_rows *job, const vkgen_row_budget *budget) {
  const uint32_t all = vkgen_ceil_log2(job->near_units);
  return job->is_unaligned && all <= budget->thread_bits
             ? all
             : neighbour_bits(job, NEIGHBOUR_BYTES << UNALIGNED_BITS * job->is_unaligned);
}

/* A workgroup that fills a compute unit cannot load while it computes. Only whole words of wide elements along a row
 * leave it so little to compute that this does not matter. */
static bool suits_most_threads(const vkgen_buffer_rows *job) {
  return job->lines.lanes > 1 && !job->kept_lanes && job->operands->widest == sizeof(uint32_t);
}

/* Across rows, fewer workers have less to combine. The most threads have the registers for only one input. */
static bool keep_resident(const vkgen_buffer_rows *job, const vkgen_row_budget *budget, team_shape *team) {
  const bool is_across = job->near_units > 1;
  const bool takes_most = is_across ? vkgen_input_count(job->operands) == 1 : suits_most_threads(job);
  const uint32_t most_bits = takes_most ? budget->most_thread_bits : budget->large_thread_bits;
  const bool is_own = is_across && job->reduced_units <= budget->most_packs && stretch_bits(job) == 0;
  const bool is_long =
      !is_across && !takes_most && !job->lines.is_ragged && workers_for(job, budget->resident_packs) > most_bits;
  const uint32_t most_items = is_own || is_long ? budget->most_packs : budget->resident_packs;
  const uint32_t fewest = workers_for(job, most_items);
  const uint32_t least = vkgen_min(neighbour_bits(job, FEW_NEIGHBOUR_BYTES), LEAST_NEIGHBOUR_BITS);
  if (fewest + least > most_bits) {
    return false;
  }

  const bool widens = job->is_unaligned && fewest > 0;
  const uint32_t room = vkgen_less_by(widens ? budget->large_thread_bits : budget->thread_bits, fewest);
  team->neighbour_bits = vkgen_min(wanted_neighbour_bits(job, budget), vkgen_max(least, room));
  if (widens && job->near_units <= vkgen_min(ALL_NEAR_THREADS, 1u << budget->most_thread_bits) >> fewest) {
    team->neighbour_bits = vkgen_ceil_log2(job->near_units);
  }
  const uint32_t wanted = is_across ? fewest : workers_for(job, budget->packs);
  const uint32_t usual = vkgen_less_by(budget->thread_bits, team->neighbour_bits);
  team->worker_bits = vkgen_max(fewest, vkgen_min(vkgen_max(wanted, stretch_bits(job)), usual));
  team->most_items = most_items;
  return true;
}

/* Short rows take one round, as threads that came back to a cache line would find it gone. */
static void read_once(const vkgen_buffer_rows *job, const vkgen_row_budget *budget, team_shape *team) {
  const bool is_along = job->near_units == 1 && job->operands->element_outputs == 0;
  if (is_along && job->reduced_units <= vkgen_min(OWN_ROW_BYTES / unit_bytes(job), budget->resident_packs)) {
    team->most_items = budget->resident_packs;
    return;
  }
  const uint32_t least =
      vkgen_max(stretch_bits(job), vkgen_min(workers_for(job, budget->packs), is_along * ONE_ROUND_BITS));
  const uint32_t wanted = vkgen_streaming_workers(budget, job->reduced_units, job->kept_units);
  team->worker_bits = vkgen_min(vkgen_max(wanted, least), budget->thread_bits - team->neighbour_bits);
}

/* With more workers, fewer rows are read at a time, and more of them is still in the cache for the next reading. */
static void read_again(const vkgen_buffer_rows *job, const vkgen_row_budget *budget, team_shape *team) {
  const uint32_t usual = job->near_units > 1 ? budget->large_thread_bits : budget->thread_bits;
  team->neighbour_bits = vkgen_min(wanted_neighbour_bits(job, budget), budget->thread_bits);
  team->worker_bits = (suits_most_threads(job) ? budget->most_thread_bits : usual) - team->neighbour_bits;
}

static team_shape choose_team(const vkgen_buffer_rows *job, const vkgen_row_budget *budget, uint32_t saved_parts) {
  team_shape team = {vkgen_min(neighbour_bits(job, NEIGHBOUR_BYTES), budget->thread_bits), 0, budget->packs};
  if (saved_parts) {
    team.worker_bits = vkgen_combining_workers(budget, saved_parts);
    team.neighbour_bits = budget->thread_bits - team.worker_bits;
  } else if (!vkgen_rereads(job->job)) {
    read_once(job, budget, &team);
  } else if (!keep_resident(job, budget, &team)) {
    read_again(job, budget, &team);
  }
  return team;
}

/* Counts are 1 to 8, 10, 12, 14, 16, 20 and so on, so that rows of about one length share a pipeline. */
static uint32_t round_items(uint32_t items, bool up) {
  const uint32_t step = 1u << vkgen_less_by(vkgen_ceil_log2(items + !up), 3);
  return (items + (up ? step - 1 : 0)) / step * step;
}

/* Where a power of two would leave many teams idle, workgroups share the rows that lie side by side evenly. */
static uint32_t count_neighbours(const vkgen_buffer_rows *job, uint32_t most) {
  const uint32_t near = job->near_units, shares = vkgen_ceil_div(near, most);
  const bool is_wasteful = near == job->kept_units && shares * most - near > near / ROWS_PER_IDLE_TEAM;
  return near < most || is_wasteful ? vkgen_ceil_div(near, shares) : most;
}

/* The workers of a run are planned as one thread, whose unit is the run. */
static vkgen_row_budget budget_for_runs(vkgen_row_budget budget, uint32_t run) {
  const uint32_t whole_bits = vkgen_ceil_log2(run / 2 + 1);
  budget.most_thread_bits -= vkgen_ceil_log2(run);
  budget.large_thread_bits = vkgen_min(budget.large_thread_bits - whole_bits, budget.most_thread_bits);
  budget.thread_bits = vkgen_min(budget.thread_bits - whole_bits, budget.most_thread_bits);
  return budget;
}

/* Sets the shape of a workgroup, and gives the most items that a thread may have. */
static uint32_t shape_workgroup(vkgen_buffer_rows job, const vkgen_row_budget *whole_budget, uint32_t saved_parts,
                                vkgen_rows_words_params *params) {
  params->RUN = job.run = vkgen_ceil_log2(job.run) < whole_budget->thread_bits ? job.run : 1;
  params->reduced_units = job.reduced_units /= job.run;
  const vkgen_row_budget budget = budget_for_runs(*whole_budget, job.run);
  const team_shape team = choose_team(&job, &budget, saved_parts);
  const uint32_t most_neighbours = 1u << team.neighbour_bits;
  params->rows.WORKERS = job.run << team.worker_bits;
  const bool may_be_uneven = params->rows.WORKERS > 1 && !saved_parts;
  params->NEIGHBOURS = may_be_uneven ? count_neighbours(&job, most_neighbours) : most_neighbours;
  params->rows.TEAMS = params->NEIGHBOURS << vkgen_less_by(budget.thread_bits, team.worker_bits + team.neighbour_bits);
  if (job.is_crossed && job.leader_is_along && params->NEIGHBOURS == most_neighbours) {
    const uint32_t sectors = CROSSED_THREADS * job.operands->views[job.leader].bytes / VKGEN_SECTOR_BYTES;
    params->NEIGHBOURS = vkgen_min(most_neighbours, vkgen_max(1, sectors));
  }
  return team.most_items;
}

uint32_t vkgen_arrange_teams(const vkgen_buffer_rows *job, const vkgen_row_budget *budget, uint32_t saved_parts,
                             vkgen_rows_words_params *params) {
  const uint32_t most_items = shape_workgroup(*job, budget, saved_parts, params);
  vkgen_rows_params *rows = &params->rows;
  const uint32_t own_units = vkgen_max(1, vkgen_ceil_div(job->reduced_units, rows->WORKERS));
  const uint32_t items = vkgen_ceil_div(own_units, vkgen_ceil_div(own_units, most_items));
  rows->ITEMS = rows->WORKERS == 1 ? items : round_items(items, true);
  rows->rounds = vkgen_ceil_div(job->reduced_units, rows->ITEMS * rows->WORKERS);
  /* Elsewhere the workers have just met, or a barrier costs more than it saves. */
  const bool writes_runs = job->is_unaligned && job->near_units > 1 && job->lines.lanes == 1;
  rows->STORES_TOGETHER = writes_runs && (rows->WORKERS == 1 || rows->rounds > 1);
  const uint32_t most_slots = budget->most_rows / vkgen_max(2, job->kept_lanes ? job->lines.lanes : 1);
  rows->SLOTS = vkgen_count_slots(rows, budget->packs >> (rows->WORKERS > 1), most_slots, job->kept_units);

  const bool has_ragged_end = !job->kept_lanes && job->reduced_rank == 1;
  const uint32_t whole_units = has_ragged_end ? job->lines.length / job->lines.lanes : job->reduced_units;
  const uint32_t before_last_round = vkgen_less_by(rows->rounds, 1) * rows->ITEMS * rows->WORKERS;
  const uint32_t sure = vkgen_less_by(whole_units, before_last_round) / rows->WORKERS;
  params->SURE_ITEMS = sure == rows->ITEMS ? sure : rows->rounds == 1 ? round_items(sure, false) : 0;
  return vkgen_ceil_div(job->places, rows->SLOTS * rows->TEAMS);
}
