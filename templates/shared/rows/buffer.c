/* Rows in buffers: how buffer.glsl cuts them into words. */

/* Lines that start or end inside a word are read by words only from this size on: where a row is written, and
 * elsewhere. */
static const uint32_t RAGGED_ROW_BYTES = 4096, RAGGED_LINE_BYTES = 128;
/* Across rows, words that straddle are better than elements only with this many lanes. */
static const uint32_t STRADDLING_LANES = 8;
/* A dim up to this size says nothing of the way that a tensor runs. */
static const int64_t SHORT_DIM = 4;
/* A row that lies in runs of fewer bytes and units than this is read together with the rows that fill its gaps,
 * unless it is short itself. */
static const uint32_t SHORT_RUN_BYTES = 256, SHORT_RUN_UNITS = 64, SHORT_ROW_UNITS = 16;
/* Where one tensor runs across another, it is read in words if both run for this many elements. */
static const uint32_t CROSSED_WORD_SIDE = 64;
/* The most that any workgroup has. */
static const uint32_t MOST_THREAD_BITS = 10;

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

static bool runs_along_rows(const vkgen_buffer_rows *job, uint32_t operand) {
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
static uint32_t find_crosser(const vkgen_buffer_rows *job) {
  const vkgen_operands *operands = job->operands;
  for (uint32_t input = operands->outputs; input < operands->tensors; input++) {
    if (input != job->leader && operands->views[input].dims == operands->views[job->leader].dims &&
        runs_along_rows(job, input) != runs_along_rows(job, job->leader)) {
      return input;
    }
  }
  return job->leader;
}

static bool try_words(vkgen_buffer_rows *job, bool kept_lanes, uint32_t lanes, vkgen_table *table) {
  const vkgen_operands *operands = job->operands;
  const uint32_t dim = kept_lanes ? job->reduced_rank : 0, end = kept_lanes ? job->walk.rank : job->reduced_rank;
  if (lanes < 2 || dim == end || job->walk.dims[dim].strides[job->leader] != 1) {
    return false;
  }
  job->kept_lanes = kept_lanes;
  job->lines = vkgen_cut_lines(&job->walk, dim, operands, kept_lanes ? VKGEN_NO_LEADER : job->leader, lanes, table);
  const uint32_t ragged_bytes = kept_lanes || operands->element_outputs == 0 ? RAGGED_LINE_BYTES : RAGGED_ROW_BYTES;
  bool suits = !job->lines.is_ragged || job->lines.length >= ragged_bytes / operands->widest;
  for (uint32_t operand = 0; operand < operands->tensors; operand++) {
    const uint32_t access = vkgen_access(&job->lines, operand);
    const bool may_straddle = operand >= operands->outputs && (!kept_lanes || lanes >= STRADDLING_LANES);
    const bool is_slow = access == VKGEN_GATHERED || (access == VKGEN_STRADDLED && !may_straddle);
    suits &= !is_slow || !vkgen_is_large(operands, operand);
  }
  return suits;
}

/* The words are the crosser's, and neighbouring threads take the leader's elements one by one. Words that started at
 * another place in each line would scatter those. */
static bool try_crossed_words(vkgen_buffer_rows *job, uint32_t lanes, vkgen_table *table) {
  const vkgen_walk *walk = &job->walk;
  if (job->crosser == job->leader || lanes < 2 || job->reduced_rank == 0 || job->reduced_rank == walk->rank) {
    return false;
  }
  job->kept_lanes = job->leader_is_along;
  const uint32_t dim = job->kept_lanes ? job->reduced_rank : 0;
  job->lines = vkgen_cut_lines(walk, dim, job->operands, VKGEN_NO_LEADER, lanes, table);
  return !job->lines.is_ragged && vkgen_access(&job->lines, job->crosser) == VKGEN_DIRECT &&
         vkgen_min(walk->dims[0].size, walk->dims[job->reduced_rank].size) >= CROSSED_WORD_SIDE;
}

/* Across rows, a thread with narrow words has fewer rows, and more of each. That pays where each row has work of its
 * own between stages; with single elements, only if the thread then has all of a row. */
static void choose_words(const vkgen_planner *planner, vkgen_buffer_rows *job, vkgen_table *table) {
  const uint32_t widest = job->operands->widest, lanes = widest > sizeof(uint32_t) ? 1 : VKGEN_WORD_BYTES / widest;
  const uint32_t narrow = vkgen_max(1, lanes / 4), length = vkgen_walk_size(&job->walk, 0, job->reduced_rank);
  const vkgen_row_budget wide = vkgen_budget_rows(planner, job->job, lanes, MOST_THREAD_BITS);
  const bool may_cross = !vkgen_has_few_registers(planner) && lanes <= wide.most_rows;
  job->is_crossed = may_cross && try_crossed_words(job, lanes, table);
  if (job->is_crossed || try_words(job, false, lanes, table) ||
      (try_words(job, false, narrow, table) && !job->lines.is_ragged)) {
    return;
  }
  const vkgen_row_budget slim = vkgen_budget_rows(planner, job->job, narrow, MOST_THREAD_BITS);
  const bool has_row_work = vkgen_rereads(job->job) || job->job->is_online;
  const bool narrow_pays = has_row_work && length > wide.resident_packs && (narrow > 1 || length <= slim.most_packs);
  if (!try_words(job, true, lanes > wide.most_rows || narrow_pays ? narrow : lanes, table)) {
    job->kept_lanes = job->reduced_rank == 0;
    job->lines = vkgen_cut_lines(&job->walk, 0, job->operands, VKGEN_NO_LEADER, 1, table);
  }
}

/* The kept units that lie within one step along this dim of a row. */
static uint32_t count_near_units(const vkgen_buffer_rows *job, uint32_t dim) {
  const vkgen_walk *walk = &job->walk;
  const uint32_t gap = dim < job->reduced_rank ? (uint32_t)walk->dims[dim].strides[job->leader] - 1 : UINT32_MAX;
  uint32_t end = job->reduced_rank;
  while (end < walk->rank && (uint32_t)walk->dims[end].strides[job->leader] - 1 <= gap) {
    end++;
  }
  return vkgen_walk_size(walk, job->reduced_rank, end);
}

/* A sector's worth, or all where the leader has little more between a row's elements. */
static uint32_t count_crossed_units(const vkgen_buffer_rows *job) {
  const uint32_t unit_bytes = job->operands->views[job->crosser].bytes * (job->kept_lanes ? job->lines.lanes : 1);
  const uint32_t units = VKGEN_SECTOR_BYTES / unit_bytes;
  return job->kept_units < (job->leader_is_along ? units : 2 * units) ? job->kept_units : units;
}

static bool has_short_runs(const vkgen_buffer_rows *job) {
  const uint32_t unit_bytes = job->lines.lanes * job->operands->views[job->leader].bytes;
  return !job->kept_lanes && job->reduced_rank > 1 && job->reduced_units > SHORT_ROW_UNITS && job->near_units == 1 &&
         job->lines.words < vkgen_min(SHORT_RUN_BYTES / unit_bytes, SHORT_RUN_UNITS) && count_near_units(job, 1) > 1;
}

static bool writes_unaligned(const vkgen_buffer_rows *job) {
  const vkgen_operand_view *view = &job->operands->views[job->leader];
  const uint32_t outer_dims = job->near_units > 1 ? job->job->reduced : ~job->job->reduced;
  uint32_t starts = view->origin;
  for (uint32_t dim = 0; dim < job->operands->shape.rank; dim++) {
    const bool is_within_run = job->near_units > 1 && view->strides[dim] == 1;
    starts |= outer_dims & VKGEN_DIM_BIT(dim) && !is_within_run ? (uint32_t)view->strides[dim] : 0;
  }
  return job->operands->element_outputs > 0 && starts * view->bytes % VKGEN_SECTOR_BYTES != 0;
}

static void describe(const vkgen_planner *planner, vkgen_buffer_rows *job, uint32_t saved_parts, vkgen_table *table) {
  vkgen_walk *walk = &job->walk, kept;
  job->leader = choose_leader(job->operands);
  vkgen_begin_table(table, job->operands);
  const uint32_t crosser = job->crosser = find_crosser(job);
  job->leader_is_along = runs_along_rows(job, job->leader);
  job->is_crossed = false;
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
  job->is_crossed |= crosser != job->leader && job->lines.lanes == 1;
  job->near_units = job->is_crossed ? count_crossed_units(job) : count_near_units(job, 0);
  job->run = 1;
  if (has_short_runs(job)) {
    job->run = job->lines.words;
    job->near_units = count_near_units(job, 1);
  }
  job->is_unaligned = !job->is_crossed && writes_unaligned(job);
  const uint32_t bounds[] = {0, job->kept_lanes ? line_dim : 1, job->reduced_rank + job->kept_lanes, walk->rank};
  for (uint32_t index = 0; index < 3; index++) {
    vkgen_encode_dims(walk, bounds[index], bounds[index + 1], table);
  }
}

void vkgen_plan_buffer_rows(const vkgen_planner *planner, const vkgen_row_job *rows, uint32_t saved_parts,
                            vkgen_launch *launch, vkgen_rows_words_params *params, vkgen_table *table) {
  vkgen_buffer_rows job;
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
  params->kept_units = job.kept_units;

  uint32_t groups, most_bits = MOST_THREAD_BITS;
  do {
    const vkgen_row_budget budget = vkgen_budget_rows(planner, rows, job.lines.lanes, most_bits);
    groups = vkgen_arrange_teams(&job, &budget, saved_parts, params);
  } while (!vkgen_finish_rows(planner, rows, saved_parts, job.lines.lanes, groups, 0, &params->rows) &&
           most_bits-- > 0);
  launch->local_size[0] = params->rows.TEAMS * params->rows.WORKERS;
  vkgen_fold_groups(planner, groups, launch);
  launch->groups[2] = saved_parts ? 1 : params->rows.parts;
}
