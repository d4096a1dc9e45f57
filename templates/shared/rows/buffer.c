/* Rows in buffers: how buffer.glsl cuts them into words. */

/* Lines that start or end inside a word are read by words only from this size on: where a row is written, and
 * elsewhere. */
static const uint32_t RAGGED_ROW_BYTES = 4096, RAGGED_LINE_BYTES = 128;
/* Across rows, words that straddle are better than elements only with this many lanes. */
static const uint32_t STRADDLING_LANES = 8;
/* Where one tensor runs across another, it is read in words if both run for this many elements. */
static const uint32_t CROSSED_WORD_SIDE = 64;
/* The most that any workgroup has. */
static const uint32_t MOST_THREAD_BITS = 10;

static bool try_words(vkgen_buffer_rows *job, bool kept_lanes, uint32_t lanes, vkgen_table *table) {
  const vkgen_operands *operands = job->operands;
  const uint32_t dim = kept_lanes ? job->reduced_rank : 0, end = kept_lanes ? job->walk.rank : job->reduced_rank;
  if (lanes < 2 || dim == end || job->walk.dims[dim].strides[job->leader] != 1 ||
      (kept_lanes && job->patched_width > 0)) {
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
  const bool may_cross = !vkgen_has_few_registers(planner) && lanes <= wide.most_rows && job->patched_width == 0;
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

static void describe(const vkgen_planner *planner, vkgen_buffer_rows *job, uint32_t saved_parts, vkgen_table *table) {
  vkgen_walk *walk = &job->walk;
  vkgen_order_dims(job, saved_parts, table);
  job->is_crossed = false;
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
  job->places = job->patched_width > 0 ? job->places : job->kept_units;
  vkgen_find_neighbours(job);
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
  params->PATCHED_WIDTH = job.patched_width;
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
