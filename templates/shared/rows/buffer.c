/* Rows in buffers: how buffer.glsl cuts them into words, and shares those among threads. */

/* Lines that start or end inside a word are read by words only from this size on: where a row is written, and
 * elsewhere. */
static const uint32_t RAGGED_ROW_BYTES = 4096, RAGGED_LINE_BYTES = 128;
/* Along a row, they are also only for kernels with this many inputs, each counted once for a stage and for the output.
 * With more, NVIDIA's compiler leaves all values in memory. */
static const uint32_t RAGGED_INPUTS = 6;
/* Across rows, words that straddle are better than elements only with this many lanes. */
static const uint32_t STRADDLING_LANES = 8;
/* Threads side by side should take this stretch of a row, unless that leaves each no more than so many elements. The
 * first few of them make do with fewer. */
static const uint32_t STRETCH_BYTES = 32, STRETCH_ITEMS = 6, FIRST_STRETCH_BITS = 2, FIRST_STRETCH_ITEMS = 3;
/* And of rows that lie side by side they should take this many bytes: as a rule, and where workers are short.
 * A resident row may go down to so many threads. */
static const uint32_t NEIGHBOUR_BYTES = 256, FEW_NEIGHBOUR_BYTES = 128, LEAST_NEIGHBOUR_BITS = 4;
/* Where one tensor runs along the rows and another across them, a workgroup takes STRETCH_BYTES both ways, with at
 * least 2^CROSSED_WORKER_BITS workers. If the leader runs along them, only so many neighbours come between its
 * elements. */
static const uint32_t CROSSED_WORKER_BITS = 3, CROSSED_NEIGHBOURS = 4;
/* A dim up to this size says nothing of the way that a tensor runs. */
static const int64_t SHORT_DIM = 4;
/* The most that any workgroup has. */
static const uint32_t MOST_THREAD_BITS = 10;

typedef struct buffer_job {
  const vkgen_row_job *job;
  const vkgen_operands *operands;
  vkgen_walk walk; /* the reduced dims and then the kept ones, each in the leader's order */
  uint32_t reduced_rank;
  uint32_t leader;
  bool kept_lanes;
  bool is_crossed;
  vkgen_lines lines;
  uint32_t reduced_units, kept_units;
  uint32_t near_units; /* the kept units that lie closer together than a row's own do */
} buffer_job;

typedef struct team_shape {
  uint32_t neighbour_bits, worker_bits, most_items;
} team_shape;

/* An output that is written at each element, or else the input with the most bytes. */
static uint32_t choose_leader(const vkgen_operands *operands) {
  uint32_t leader = 0;
  uint64_t most = 0;
  for (uint32_t input = operands->outputs; operands->element_outputs == 0 && input < operands->tensors; input++) {
    const vkgen_operand_view *view = &operands->views[input];
    const uint64_t bytes = (uint64_t)vkgen_count_along(operands, view->dims) * view->bytes;
    leader = bytes > most ? input : leader;
    most = bytes > most ? bytes : most;
  }
  return leader;
}

static bool runs_along_rows(const buffer_job *job, uint32_t operand) {
  uint32_t fastest = 0;
  uint64_t least = UINT64_MAX;
  for (uint32_t dim = 0; dim < job->operands->shape.rank; dim++) {
    const uint64_t stride = vkgen_magnitude(job->operands->views[operand].strides[dim]) - 1; /* 0 comes last */
    if (job->operands->shape.sizes[dim] > SHORT_DIM && stride < least) {
      fastest = dim;
      least = stride;
    }
  }
  return job->job->reduced & VKGEN_DIM_BIT(fastest);
}

/* An input with no broadcast dim that runs along the rows if the leader runs across them, or the other way about.
 * With none, it gives the leader. */
static uint32_t find_crosser(const buffer_job *job) {
  const vkgen_operands *operands = job->operands;
  for (uint32_t input = operands->outputs; input < operands->tensors; input++) {
    if (input != job->leader && operands->views[input].dims == operands->views[job->leader].dims &&
        runs_along_rows(job, input) != runs_along_rows(job, job->leader)) {
      return input;
    }
  }
  return job->leader;
}

/* ---- Words ---- */

static bool try_words(buffer_job *job, bool kept_lanes, uint32_t lanes, vkgen_table *table) {
  const vkgen_operands *operands = job->operands;
  const uint32_t dim = kept_lanes ? job->reduced_rank : 0, end = kept_lanes ? job->walk.rank : job->reduced_rank;
  if (lanes < 2 || dim == end || job->walk.dims[dim].strides[job->leader] != 1) {
    return false;
  }
  job->kept_lanes = kept_lanes;
  job->lines = vkgen_cut_lines(&job->walk, dim, operands, kept_lanes ? VKGEN_NO_LEADER : job->leader, lanes, table);
  const uint32_t ragged_bytes = kept_lanes || operands->element_outputs == 0 ? RAGGED_LINE_BYTES : RAGGED_ROW_BYTES;
  const uint32_t readings = job->job->stages + (operands->element_outputs > 0);
  const bool is_simple = kept_lanes || (operands->tensors - operands->outputs) * readings <= RAGGED_INPUTS;
  bool suits = !job->lines.is_ragged || (is_simple && job->lines.length >= ragged_bytes / operands->widest);
  for (uint32_t operand = 0; operand < operands->tensors; operand++) {
    const uint32_t access = vkgen_access(&job->lines, operand);
    const bool may_straddle = operand >= operands->outputs && (!kept_lanes || lanes >= STRADDLING_LANES);
    const bool is_slow = access == VKGEN_GATHERED || (access == VKGEN_STRADDLED && !may_straddle);
    suits &= !is_slow || !vkgen_is_large(operands, operand);
  }
  return suits;
}

/* Across rows, a thread with narrow words has fewer rows, and more of each. That pays where each row has work of its
 * own between stages; with single elements, only if the thread then has all of a row. */
static void choose_words(const vkgen_planner *planner, buffer_job *job, vkgen_table *table) {
  const uint32_t widest = job->operands->widest, lanes = widest > sizeof(uint32_t) ? 1 : VKGEN_WORD_BYTES / widest;
  const uint32_t narrow = vkgen_max(1, lanes / 4), length = vkgen_walk_size(&job->walk, 0, job->reduced_rank);
  if (try_words(job, false, lanes, table) || (try_words(job, false, narrow, table) && !job->lines.is_ragged)) {
    return;
  }
  const vkgen_row_budget wide = vkgen_budget_rows(planner, job->job, lanes, MOST_THREAD_BITS);
  const vkgen_row_budget slim = vkgen_budget_rows(planner, job->job, narrow, MOST_THREAD_BITS);
  const bool has_row_work = vkgen_rereads(job->job) || job->job->is_online;
  const bool narrow_pays = has_row_work && length > wide.resident_packs && (narrow > 1 || length <= slim.most_packs);
  if (!try_words(job, true, lanes > wide.most_rows || narrow_pays ? narrow : lanes, table)) {
    job->kept_lanes = job->reduced_rank == 0;
    job->lines = vkgen_cut_lines(&job->walk, 0, job->operands, VKGEN_NO_LEADER, 1, table);
  }
}

static uint32_t count_near_units(const buffer_job *job) {
  const vkgen_walk *walk = &job->walk;
  const uint32_t gap = job->reduced_rank > 0 ? (uint32_t)walk->dims[0].strides[job->leader] - 1 : UINT32_MAX;
  uint32_t end = job->reduced_rank;
  while (end < walk->rank && (uint32_t)walk->dims[end].strides[job->leader] - 1 <= gap) {
    end++;
  }
  return vkgen_walk_size(walk, job->reduced_rank, end);
}

/* ---- Threads ---- */

static uint32_t bits_for_bytes(const buffer_job *job, uint32_t bytes) {
  return vkgen_ceil_log2(bytes / (job->lines.lanes * job->operands->views[job->leader].bytes));
}

static uint32_t neighbour_bits(const buffer_job *job, uint32_t bytes) {
  return vkgen_min(vkgen_ceil_log2(job->near_units), bits_for_bytes(job, bytes));
}

static uint32_t workers_for(const buffer_job *job, uint32_t items) {
  return vkgen_ceil_log2(vkgen_ceil_div(job->reduced_units, items));
}

static uint32_t stretch_bits(const buffer_job *job) {
  if (job->is_crossed) {
    return vkgen_min(CROSSED_WORKER_BITS, workers_for(job, 1));
  }
  const uint32_t wanted = vkgen_less_by(bits_for_bytes(job, STRETCH_BYTES), neighbour_bits(job, STRETCH_BYTES));
  const uint32_t first = vkgen_min(FIRST_STRETCH_BITS, workers_for(job, FIRST_STRETCH_ITEMS));
  const uint32_t useful =
      job->lines.lanes == 1 ? vkgen_max(first, workers_for(job, STRETCH_ITEMS)) : workers_for(job, 1);
  return vkgen_min(wanted, useful);
}

/* A workgroup that fills a compute unit cannot load while it computes. Only whole words of wide elements along a row
 * leave it so little to compute that this does not matter. */
static bool suits_most_threads(const buffer_job *job) {
  return job->lines.lanes > 1 && !job->kept_lanes && job->operands->widest == sizeof(uint32_t);
}

/* Across rows, fewer workers have less to combine. */
static bool keep_resident(const buffer_job *job, const vkgen_row_budget *budget, team_shape *team) {
  const bool is_own = job->near_units > 1 && job->reduced_units <= budget->most_packs && stretch_bits(job) == 0;
  const uint32_t most_bits = vkgen_min(budget->most_thread_bits, budget->thread_bits + 1 + suits_most_threads(job));
  const uint32_t fewest = is_own ? 0 : workers_for(job, budget->resident_packs);
  const uint32_t least = vkgen_min(neighbour_bits(job, FEW_NEIGHBOUR_BYTES), LEAST_NEIGHBOUR_BITS);
  if (fewest + least > most_bits) {
    return false;
  }
  const uint32_t room = vkgen_max(least, vkgen_less_by(budget->thread_bits, fewest));
  team->neighbour_bits = vkgen_min(neighbour_bits(job, NEIGHBOUR_BYTES), room);
  const uint32_t wanted = job->near_units > 1 ? fewest : workers_for(job, budget->packs);
  const uint32_t usual = vkgen_less_by(budget->thread_bits, team->neighbour_bits);
  team->worker_bits = vkgen_max(fewest, vkgen_min(vkgen_max(wanted, stretch_bits(job)), usual));
  team->most_items = is_own ? budget->most_packs : budget->resident_packs;
  return true;
}

/* With more workers, fewer rows are read at a time, and more of them is still in the cache for the next reading. */
static team_shape choose_team(const buffer_job *job, const vkgen_row_budget *budget, uint32_t saved_parts) {
  team_shape team = {vkgen_min(neighbour_bits(job, NEIGHBOUR_BYTES), budget->thread_bits), 0, budget->packs};
  if (saved_parts) {
    team.worker_bits = vkgen_combining_workers(budget, saved_parts);
    team.neighbour_bits = budget->thread_bits - team.worker_bits;
  } else if (!vkgen_rereads(job->job)) {
    const uint32_t wanted = vkgen_streaming_workers(budget, job->reduced_units, job->kept_units);
    team.worker_bits = vkgen_min(vkgen_max(wanted, stretch_bits(job)), budget->thread_bits - team.neighbour_bits);
  } else if (!keep_resident(job, budget, &team)) {
    team.neighbour_bits = vkgen_min(team.neighbour_bits, neighbour_bits(job, FEW_NEIGHBOUR_BYTES));
    const uint32_t most = budget->most_thread_bits - team.neighbour_bits,
                   usual = budget->thread_bits - team.neighbour_bits;
    team.worker_bits = suits_most_threads(job) ? most : vkgen_rereading_workers(usual, most, job->kept_units);
  }
  return team;
}

/* Counts are 1, 2, 3, 4, 6, 8, 12 and so on, so that rows of about one length share a pipeline. */
static uint32_t round_items(uint32_t items, bool up) {
  const uint32_t step = 1u << vkgen_less_by(vkgen_ceil_log2(items + !up), 2);
  return (items + (up ? step - 1 : 0)) / step * step;
}

/* Gives the workgroups that cover the rows once. */
static uint32_t arrange(const buffer_job *job, const vkgen_row_budget *budget, uint32_t saved_parts,
                        vkgen_rows_words_params *params) {
  const team_shape team = choose_team(job, budget, saved_parts);
  const uint32_t thread_bits = vkgen_max(budget->thread_bits, team.neighbour_bits + team.worker_bits);
  vkgen_rows_params *rows = &params->rows;
  const bool takes_all_near = team.worker_bits > 0 && !saved_parts && job->near_units < 1u << team.neighbour_bits;
  params->NEIGHBOURS = takes_all_near ? job->near_units : 1u << team.neighbour_bits;
  rows->WORKERS = 1u << team.worker_bits;
  rows->TEAMS = params->NEIGHBOURS << (thread_bits - team.worker_bits - team.neighbour_bits);
  if (job->is_crossed && !takes_all_near && runs_along_rows(job, job->leader)) {
    params->NEIGHBOURS = vkgen_min(params->NEIGHBOURS, CROSSED_NEIGHBOURS);
  }
  const uint32_t own_units = vkgen_max(1, vkgen_ceil_div(job->reduced_units, rows->WORKERS));
  const uint32_t items = vkgen_ceil_div(own_units, vkgen_ceil_div(own_units, team.most_items));
  rows->ITEMS = rows->WORKERS == 1 ? items : round_items(items, true);
  rows->rounds = vkgen_ceil_div(job->reduced_units, rows->ITEMS * rows->WORKERS);
  const uint32_t most_slots = budget->most_rows / vkgen_max(2, job->kept_lanes ? job->lines.lanes : 1);
  rows->SLOTS = vkgen_count_slots(rows, budget->packs >> (rows->WORKERS > 1), most_slots, job->kept_units);

  const bool has_ragged_end = !job->kept_lanes && job->reduced_rank == 1;
  const uint32_t whole_units = has_ragged_end ? job->lines.length / job->lines.lanes : job->reduced_units;
  const uint32_t before_last_round = vkgen_less_by(rows->rounds, 1) * rows->ITEMS * rows->WORKERS;
  const uint32_t sure = vkgen_less_by(whole_units, before_last_round) / rows->WORKERS;
  params->SURE_ITEMS = sure == rows->ITEMS ? sure : rows->rounds == 1 ? round_items(sure, false) : 0;
  return vkgen_ceil_div(job->kept_units, rows->SLOTS * rows->TEAMS);
}

static void describe(const vkgen_planner *planner, buffer_job *job, uint32_t saved_parts, vkgen_table *table) {
  vkgen_walk *walk = &job->walk, kept;
  job->leader = choose_leader(job->operands);
  vkgen_begin_table(table, job->operands);
  const uint32_t crosser = find_crosser(job);
  const bool crosser_has_rows = crosser != job->leader && runs_along_rows(job, crosser);
  vkgen_walk_dims(walk, job->operands, saved_parts ? 0 : job->job->reduced, crosser_has_rows ? crosser : job->leader,
                  table);
  vkgen_walk_dims(&kept, job->operands, ~job->job->reduced, crosser_has_rows ? job->leader : crosser, table);
  if (saved_parts || walk->rank + kept.rank == 0) {
    vkgen_append_dim(walk, 1, 0);
  }
  job->reduced_rank = walk->rank;
  vkgen_append_dims(walk, &kept);
  if (saved_parts) {
    job->kept_lanes = false;
    job->lines = vkgen_cut_lines(walk, 0, job->operands, VKGEN_NO_LEADER, 1, table);
  } else {
    choose_words(planner, job, table);
  }

  const uint32_t line_dim = job->kept_lanes ? job->reduced_rank : 0;
  walk->dims[line_dim].size = job->lines.words;
  job->reduced_units = vkgen_walk_size(walk, 0, job->reduced_rank);
  job->kept_units = vkgen_walk_size(walk, job->reduced_rank, walk->rank);
  job->is_crossed = crosser != job->leader && job->lines.lanes == 1;
  const uint32_t crossed_units = vkgen_min(job->kept_units, STRETCH_BYTES / job->operands->views[crosser].bytes);
  job->near_units = job->is_crossed ? crossed_units : count_near_units(job);
  const uint32_t bounds[] = {0, job->kept_lanes ? line_dim : 1, job->reduced_rank + job->kept_lanes, walk->rank};
  for (uint32_t index = 0; index < 3; index++) {
    vkgen_encode_dims(walk, bounds[index], bounds[index + 1], table);
  }
}

void vkgen_plan_buffer_rows(const vkgen_planner *planner, const vkgen_row_job *rows, uint32_t saved_parts,
                            vkgen_launch *launch, vkgen_rows_words_params *params, vkgen_table *table) {
  buffer_job job;
  job.job = rows;
  job.operands = rows->operands;
  describe(planner, &job, saved_parts, table);
  params->RANK = job.walk.rank;
  params->REDUCED_RANK = job.reduced_rank;
  params->LEADER = job.leader;
  params->LANES = job.lines.lanes;
  params->ACCESSES = job.lines.accesses;
  params->RAGGED = job.lines.is_ragged;
  params->rows.KEPT_LANES = job.kept_lanes;
  params->line_length = job.lines.length;
  params->line_words = job.lines.words;
  params->reduced_units = job.reduced_units;
  params->kept_units = job.kept_units;

  uint32_t groups, most_bits = MOST_THREAD_BITS;
  do {
    const vkgen_row_budget budget = vkgen_budget_rows(planner, rows, job.lines.lanes, most_bits);
    groups = arrange(&job, &budget, saved_parts, params);
  } while (!vkgen_finish_rows(planner, rows, saved_parts, job.lines.lanes, groups, 0, &params->rows) &&
           most_bits-- > 0);
  launch->local_size[0] = params->rows.TEAMS * params->rows.WORKERS;
  vkgen_fold_groups(planner, groups, launch);
  launch->groups[2] = saved_parts ? 1 : params->rows.parts;
}
