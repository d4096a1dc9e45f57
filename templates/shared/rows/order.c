/* Rows in buffers: in which order threads take them, so that neighbours share the cache lines of every tensor. */

/* A dim up to this size says nothing of the way that a tensor runs. */
static const int64_t SHORT_DIM = 4;
/* A row that lies in runs of fewer bytes and units than this is read together with the rows that fill its gaps,
 * unless it is short itself. */
static const uint32_t SHORT_RUN_BYTES = 256, SHORT_RUN_UNITS = 64, SHORT_ROW_UNITS = 16;
/* The order of the kept dims matters to writes along rows up to this size, and to a result for so many elements.
 * In patches, PATCH_NEAR rows count as lying side by side. */
static const uint32_t PATCH_ROW_BYTES = 128, PATCH_ROW_LENGTH = 16, PATCH_NEAR = 32;

/* By its bytes. With no input, the first output. */
static uint32_t largest_input(const vkgen_operands *operands) {
  uint32_t largest = 0;
  uint64_t most = 0;
  for (uint32_t input = operands->outputs; input < operands->tensors; input++) {
    const vkgen_operand_view *view = &operands->views[input];
    const uint64_t bytes = (uint64_t)vkgen_count_along(operands, view->dims) * view->bytes;
    largest = bytes > most ? input : largest;
    most = bytes > most ? bytes : most;
  }
  return largest;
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

/* If the input wants the kept dims in one order and the output in another, walks them for patches.
 * Gives their width, or 0. */
static uint32_t try_patches(vkgen_buffer_rows *job, vkgen_walk *kept, vkgen_table *table) {
  const vkgen_operands *operands = job->operands;
  const uint32_t input = largest_input(operands), length = vkgen_count_along(operands, job->job->reduced);
  const bool writes_matter = operands->element_outputs > 0
                                 ? !job->leader_is_along || length <= PATCH_ROW_BYTES / operands->views[0].bytes
                                 : length <= PATCH_ROW_LENGTH;
  if (length < 2 || !writes_matter || !vkgen_is_large(operands, input) || runs_along_rows(job, input)) {
    return 0;
  }
  vkgen_table moved = *table;
  vkgen_walk_dims(kept, operands, ~job->job->reduced, input, &moved);
  const uint32_t width = vkgen_arrange_patches(kept, 0, &job->places);
  *table = width > 0 ? moved : *table;
  return width;
}

void vkgen_order_dims(vkgen_buffer_rows *job, uint32_t saved_parts, vkgen_table *table) {
  vkgen_walk *walk = &job->walk, kept;
  job->leader = job->operands->element_outputs > 0 ? 0 : largest_input(job->operands);
  vkgen_begin_table(table, job->operands);
  const uint32_t crosser = job->crosser = find_crosser(job);
  job->leader_is_along = runs_along_rows(job, job->leader);
  const bool crosser_has_rows = crosser != job->leader && runs_along_rows(job, crosser);
  vkgen_walk_dims(walk, job->operands, saved_parts ? 0 : job->job->reduced, crosser_has_rows ? crosser : job->leader,
                  table);
  job->patched_width = try_patches(job, &kept, table);
  if (job->patched_width == 0) {
    vkgen_walk_dims(&kept, job->operands, ~job->job->reduced, crosser_has_rows ? job->leader : crosser, table);
  }
  if (saved_parts || walk->rank + kept.rank == 0) {
    vkgen_append_dim(walk, 1, 0);
  }
  job->reduced_rank = walk->rank;
  vkgen_append_dims(walk, &kept);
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

void vkgen_find_neighbours(vkgen_buffer_rows *job) {
  job->is_crossed |= job->crosser != job->leader && job->lines.lanes == 1;
  job->near_units = job->is_crossed ? count_crossed_units(job) : count_near_units(job, 0);
  job->run = 1;
  if (job->patched_width > 0) {
    job->near_units = job->leader_is_along ? job->near_units : PATCH_NEAR;
  } else if (has_short_runs(job)) {
    job->run = job->lines.words;
    job->near_units = count_near_units(job, 1);
  }
  job->is_unaligned = !job->is_crossed && job->patched_width == 0 && writes_unaligned(job);
}
