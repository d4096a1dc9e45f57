/* Reductions on buffers: how buffer.glsl shares them among threads, workgroups and passes. */

/* A reduced row of this many bytes is read in words. */
static const uint32_t WORD_ROW_BYTES = 32;
/* So is a kept row of narrow elements, if each output has this many: the results are then written less evenly. */
static const uint32_t COLUMN_WORD_UNITS = 32;
/* Neighbouring threads take neighbouring outputs, up to this many bytes of the input. The second pass has few
 * outputs and finds its input in the cache, so it wants more workers instead. */
static const uint32_t COLUMN_BYTES = 256;
static const uint32_t FINAL_COLUMN_BYTES = 32;
/* Reduced rows of words up to this size are taken side by side too. */
static const uint32_t SHORT_ROW_BYTES = 64;
/* log2 of the loads that a thread has in flight. */
static const uint32_t WORD_LOAD_BITS = 2;
static const uint32_t ELEMENT_LOAD_BITS = 3;
/* log2 of the rounds of those loads that a worker should have, and of the threads that keep a large device busy. */
static const uint32_t ROUND_BITS = 2;
static const uint32_t BUSY_THREAD_BITS = 19;
/* log2 of the threads side by side that should read one stretch of memory. */
static const uint32_t STRETCH_BITS = 2;

/* Up to this many elements for each output, writes matter as much as reads. */
static const uint32_t PATCH_UNITS = 16;

enum { OUT, A };

typedef struct reduce_pass {
  vkgen_walk reduced, kept; /* each in the input's order */
  uint32_t element_bytes;
  vkgen_reduce_buffer_params params;
  vkgen_table table;
  uint32_t groups, rounds;
} reduce_pass;

static uint32_t stride_bits(const vkgen_walk *walk, uint32_t first) {
  uint32_t bits = 0;
  for (uint32_t dim = first; dim < walk->rank; dim++) {
    bits |= (uint32_t)walk->dims[dim].strides[A];
  }
  return bits;
}

static bool suits_column_words(reduce_pass *pass, uint32_t lanes) {
  const vkgen_dim *row = &pass->kept.dims[0];
  const uint32_t starts = vkgen_origins(&pass->table)[A] | stride_bits(&pass->reduced, 0) | stride_bits(&pass->kept, 1);
  return pass->element_bytes < sizeof(float) && pass->kept.rank > 0 && row->strides[A] == 1 &&
         (starts | row->size) % lanes == 0 &&
         vkgen_walk_size(&pass->reduced, 0, pass->reduced.rank) >= COLUMN_WORD_UNITS;
}

/* Where it reads words of reduced rows, the innermost reduced dim comes to count them. */
static void choose_unit(reduce_pass *pass) {
  vkgen_dim *row = &pass->reduced.dims[0];
  const uint32_t lanes = VKGEN_WORD_BYTES / pass->element_bytes;
  if (pass->reduced.rank == 0 || row->strides[A] != 1 || row->size < WORD_ROW_BYTES / pass->element_bytes) {
    pass->params.UNIT = suits_column_words(pass, lanes) ? VKGEN_REDUCE_BUFFER_COLUMNS : VKGEN_REDUCE_BUFFER_ELEMENT;
    return;
  }
  const bool in_step = (stride_bits(&pass->reduced, 1) | stride_bits(&pass->kept, 0)) % lanes == 0;
  const uint32_t lead = in_step ? vkgen_origins(&pass->table)[A] % lanes : lanes - 1;
  pass->params.UNIT = lead == 0 && row->size % lanes == 0 ? VKGEN_REDUCE_BUFFER_WORD : VKGEN_REDUCE_BUFFER_RAGGED_WORD;
  pass->params.row_length = row->size;
  pass->params.row_words = row->size = vkgen_ceil_div(lead + row->size, lanes);
}

/* A few elements side by side are in one cache line, whichever thread reads them. */
static bool has_short_rows(const reduce_pass *pass) {
  const vkgen_dim *row = &pass->reduced.dims[0];
  if (pass->params.UNIT == VKGEN_REDUCE_BUFFER_ELEMENT) {
    return pass->reduced.rank > 0 &&
           (uint64_t)row->size * (uint32_t)row->strides[A] * pass->element_bytes < WORD_ROW_BYTES;
  }
  return pass->params.row_words > 0 && pass->reduced.rank > 1 && row->size <= SHORT_ROW_BYTES / VKGEN_WORD_BYTES;
}

/* How many outputs have their inputs closer together than one output's own are. */
static uint32_t count_columns(const reduce_pass *pass) {
  const vkgen_dim *reduced = pass->reduced.dims;
  const bool skips = has_short_rows(pass);
  const uint32_t gap = pass->reduced.rank > (uint32_t)skips ? (uint32_t)reduced[skips].strides[A] - 1 : UINT32_MAX;
  uint32_t end = 0;
  while (end < pass->kept.rank && (uint32_t)pass->kept.dims[end].strides[A] - 1 <= gap) {
    end++;
  }
  return vkgen_walk_size(&pass->kept, 0, end);
}

/* log2 of the threads that share an output. */
static uint32_t count_worker_bits(const reduce_pass *pass, uint32_t thread_bits, uint32_t load_bits,
                                  uint32_t column_bits, uint32_t output_bits) {
  const uint32_t for_one_round = vkgen_less_by(vkgen_ceil_log2(pass->params.unit_count), load_bits);
  uint32_t bits = vkgen_less_by(for_one_round, ROUND_BITS);
  bits = vkgen_max(bits, vkgen_less_by(BUSY_THREAD_BITS, output_bits));
  bits = vkgen_max(bits, column_bits <= STRETCH_BITS ? STRETCH_BITS : 0);
  bits = vkgen_min(bits, for_one_round);
  bits = vkgen_max(bits, vkgen_less_by(thread_bits, output_bits)); /* these threads would have no output */
  return vkgen_min(bits, thread_bits - column_bits);
}

static void arrange_threads(reduce_pass *pass, uint32_t thread_bits, uint32_t column_bytes) {
  choose_unit(pass);
  const uint32_t outputs = pass->params.output_count = vkgen_walk_size(&pass->kept, 0, pass->kept.rank);
  const uint32_t units = pass->params.unit_count = vkgen_walk_size(&pass->reduced, 0, pass->reduced.rank);
  const uint32_t load_bits = pass->params.UNIT == VKGEN_REDUCE_BUFFER_ELEMENT ? ELEMENT_LOAD_BITS : WORD_LOAD_BITS;
  const uint32_t lanes = pass->params.UNIT == VKGEN_REDUCE_BUFFER_COLUMNS ? VKGEN_WORD_BYTES / pass->element_bytes : 1;

  /* From the lowest bits of a thread's index: columns, workers, further outputs. */
  const uint32_t row_bytes = has_short_rows(pass) ? pass->params.row_words * VKGEN_WORD_BYTES : 0;
  const uint32_t pitch = vkgen_max(row_bytes, pass->element_bytes);
  const uint32_t columns = vkgen_min(count_columns(pass), column_bytes / pitch) / lanes;
  const uint32_t column_bits = vkgen_min(vkgen_ceil_log2(columns), thread_bits);
  const uint32_t output_bits = vkgen_ceil_log2(outputs / lanes);
  const uint32_t worker_bits = count_worker_bits(pass, thread_bits, load_bits, column_bits, output_bits);
  pass->params.worker_mask = ((1u << worker_bits) - 1) << column_bits;

  /* A thread with few loads for one output takes several outputs. */
  const uint32_t loads = 1u << load_bits, own_units = units >> worker_bits;
  const bool fills_a_round = lanes > 1 || own_units >= loads || outputs < 1u << thread_bits;
  pass->params.ITEMS = fills_a_round ? loads : own_units >= loads / 2 ? loads / 2 : 1;
  pass->params.OUTPUTS = lanes * loads / pass->params.ITEMS;
  pass->params.CELLS = pass->params.OUTPUTS << thread_bits;
  uint32_t places = outputs;
  if (worker_bits == 0 && units <= PATCH_UNITS && pass->params.UNIT == VKGEN_REDUCE_BUFFER_ELEMENT) {
    pass->params.output_width = vkgen_arrange_patches(&pass->kept, OUT, &places);
    pass->params.PATCHES = pass->params.output_width > 0;
  }
  pass->groups = vkgen_ceil_div(places, pass->params.CELLS >> worker_bits);
  pass->rounds = vkgen_ceil_div(units, pass->params.ITEMS << worker_bits);
}

static vkgen_status add_pass(vkgen_planner *planner, const vkgen_reduction *reduction, reduce_pass *pass,
                             vkgen_reduce_phase phase, uint32_t parts) {
  vkgen_launch launch;
  const bool all_are_workers = pass->params.worker_mask + 1 == 1u << planner->thread_bits;
  VKGEN_TRY(vkgen_reduce_begin_pass(planner, reduction, phase, all_are_workers, &launch));
  vkgen_fold_groups(planner, pass->groups, &launch);
  launch.groups[2] = parts;

  vkgen_walk walk = pass->reduced;
  vkgen_append_dims(&walk, &pass->kept);
  pass->params.REDUCED_RANK = pass->reduced.rank;
  pass->params.RANK = walk.rank;
  const uint32_t word_dims =
      pass->params.UNIT == VKGEN_REDUCE_BUFFER_WORD || pass->params.UNIT == VKGEN_REDUCE_BUFFER_RAGGED_WORD;
  vkgen_encode_dims(&walk, 0, word_dims, &pass->table);
  vkgen_encode_dims(&walk, word_dims, pass->reduced.rank, &pass->table);
  vkgen_encode_dims(&walk, pass->reduced.rank, walk.rank, &pass->table);
  memcpy(pass->params.table, pass->table.words, sizeof pass->params.table);

  pass->params.c_shift = reduction->c ? (uint32_t)(reduction->c->offset - reduction->out->offset) : 0;
  pass->params.count = reduction->count;
  memcpy(pass->params.alpha, reduction->alpha_bits, sizeof reduction->alpha_bits);
  memcpy(pass->params.beta, reduction->beta_bits, sizeof reduction->beta_bits);
  return vkgen_reduce_buffer_dispatch(planner, &launch, &pass->params);
}

/* The output is seen with its dims in the order of a's, and 1 for those that are reduced. */
static void describe_input(const vkgen_reduction *reduction, reduce_pass *pass) {
  const vkgen_tensor *a = reduction->a;
  vkgen_tensor out = *reduction->out;
  uint32_t reduced = 0;
  out.rank = a->rank;
  for (uint32_t dim = 0; dim < a->rank; dim++) {
    const bool is_kept = reduction->out_dims[dim] != VKGEN_REDUCED;
    out.sizes[dim] = is_kept ? a->sizes[dim] : 1;
    out.strides[dim] = is_kept ? reduction->out->strides[reduction->out_dims[dim]] : 0;
    reduced |= is_kept ? 0 : VKGEN_DIM_BIT(dim);
  }
  vkgen_operands operands;
  vkgen_begin_operands(&operands, a);
  vkgen_add_row_output(&operands, &out, reduced);
  vkgen_add_input(&operands, a);

  pass->params = vkgen_reduce_buffer_defaults();
  pass->element_bytes = vkgen_dtype_size(a->dtype);
  vkgen_begin_table(&pass->table, &operands);
  vkgen_walk_dims(&pass->reduced, &operands, reduced, A, &pass->table);
  vkgen_walk_dims(&pass->kept, &operands, ~reduced, A, &pass->table);
}

/* The second pass reads the scratch buffer, which holds all the outputs once for each part. */
static void describe_scratch(const reduce_pass *first, uint32_t parts, uint32_t element_bytes, reduce_pass *pass) {
  *pass = *first;
  pass->params = vkgen_reduce_buffer_defaults();
  pass->element_bytes = element_bytes;
  vkgen_origins(&pass->table)[A] = 0;
  for (uint32_t dim = 0; dim < pass->kept.rank; dim++) {
    pass->kept.dims[dim].strides[A] = (int32_t)vkgen_walk_size(&pass->kept, 0, dim);
  }
  pass->reduced.rank = 0;
  vkgen_append_dim(&pass->reduced, parts, (int32_t)first->params.output_count);
}

vkgen_status vkgen_reduce_plan_buffer(vkgen_planner *planner, const vkgen_reduction *reduction) {
  reduce_pass first, second;
  describe_input(reduction, &first);
  arrange_threads(&first, planner->thread_bits, COLUMN_BYTES);
  const uint32_t result_bytes = vkgen_max(first.element_bytes, sizeof(float));
  const uint64_t part_bytes = (uint64_t)first.params.output_count * result_bytes;
  const uint32_t parts = vkgen_reduce_parts(planner, reduction, first.groups, first.rounds, part_bytes);
  if (parts == 1) {
    return add_pass(planner, reduction, &first, VKGEN_REDUCE_PHASE_SINGLE, 1);
  }

  describe_scratch(&first, parts, result_bytes, &second);
  arrange_threads(&second, planner->thread_bits, FINAL_COLUMN_BYTES);
  VKGEN_TRY(vkgen_reserve_scratch(planner, parts * part_bytes));
  VKGEN_TRY(add_pass(planner, reduction, &first, VKGEN_REDUCE_PHASE_PARTIAL, parts));
  return add_pass(planner, reduction, &second, VKGEN_REDUCE_PHASE_FINAL, 1);
}
