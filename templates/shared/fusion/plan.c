/* From a call of a formula to its operands, its strategy and its passes. */

static const uint32_t LEAST_STORAGE_BUFFERS = 4;

vkgen_status vkgen_broadcast_all(vkgen_tensor *shape, const vkgen_tensor *const *tensors, uint32_t count) {
  *shape = *tensors[0];
  for (uint32_t i = 1; i < count; i++) {
    VKGEN_TRY(vkgen_broadcast(shape, tensors[i]));
  }
  return vkgen_success();
}

/* A scalar has dim 0, though there is nothing to reduce. */
static vkgen_status read_dim_set(const int32_t *dims, uint32_t count, uint32_t rank, uint32_t *set) {
  uint32_t read[VKGEN_MAX_RANK];
  VKGEN_TRY(vkgen_read_dims(dims, count, vkgen_max(rank, 1), read));
  *set = 0;
  for (uint32_t i = 0; i < count; i++) {
    *set |= VKGEN_DIM_BIT(read[i]);
  }
  return vkgen_success();
}

vkgen_status vkgen_shape_rows(vkgen_tensor *rows, const vkgen_tensor *shape, const int32_t *dims, uint32_t dim_count,
                              bool keepdim) {
  uint32_t reduced;
  VKGEN_TRY(read_dim_set(dims, dim_count, shape->rank, &reduced));
  rows->rank = 0;
  for (uint32_t dim = 0; dim < shape->rank; dim++) {
    if (keepdim || !(reduced & VKGEN_DIM_BIT(dim))) {
      rows->sizes[rows->rank++] = reduced & VKGEN_DIM_BIT(dim) ? 1 : shape->sizes[dim];
    }
  }
  return vkgen_success();
}

bool vkgen_formula_scalar(const vkgen_formula_call *call, vkgen_scalar_kind kind, double value, uint32_t bits[2]) {
  vkgen_dtype type = kind == VKGEN_SCALAR_REAL ? VKGEN_DTYPE_F32 : VKGEN_DTYPE_I32;
  for (uint32_t i = 0; i < call->formula->tensors && type != VKGEN_DTYPE_F64; i++) {
    const vkgen_dtype dtype = call->dtypes[i];
    const bool is_float =
        dtype == VKGEN_DTYPE_F32 || dtype == VKGEN_DTYPE_F16 || dtype == VKGEN_DTYPE_BF16 || dtype == VKGEN_DTYPE_F64;
    type = is_float ? dtype : type;
  }
  if (type == VKGEN_DTYPE_I32 && kind == VKGEN_SCALAR_SATURATING) {
    value = value < INT32_MIN ? INT32_MIN : value > INT32_MAX ? INT32_MAX : value;
  }
  return vkgen_scalar_bits(type, value, bits);
}

/* One that is left out counts as a single element, which the kernel does not use. */
static vkgen_status add_input(const vkgen_formula_call *call, uint32_t input, vkgen_fusion *fusion) {
  const vkgen_tensor *tensor = call->tensors[input], *shape = &fusion->operands.shape;
  if (!tensor) {
    const vkgen_tensor single = vkgen_dense_tensor(call->dtypes[input], shape->storage, VKGEN_PACKING_WIDTH, 0, NULL);
    fusion->left_out |= 1u << input;
    vkgen_add_input(&fusion->operands, &single);
    return vkgen_success();
  }
  bool fits = tensor->rank <= shape->rank;
  for (uint32_t back = 1; fits && back <= tensor->rank; back++) {
    const int64_t size = tensor->sizes[tensor->rank - back];
    fits = size == 1 || size == shape->sizes[shape->rank - back];
  }
  VKGEN_REQUIRE(fits, "an optional input does not broadcast to the shape of the others");
  vkgen_add_input(&fusion->operands, tensor);
  return vkgen_success();
}

static vkgen_status gather_operands(const vkgen_formula_call *call, const vkgen_tensor *shape, vkgen_fusion *fusion) {
  const vkgen_formula *formula = call->formula;
  vkgen_operands *operands = &fusion->operands;
  vkgen_begin_operands(operands, shape);
  fusion->left_out = 0;
  for (uint32_t i = 0; i < formula->tensors; i++) {
    if (i < formula->element_outputs) {
      VKGEN_REQUIRE(vkgen_same_sizes(call->tensors[i], shape), "the outputs' shapes differ");
      vkgen_add_output(operands, call->tensors[i]);
    } else if (i < formula->outputs) {
      vkgen_add_row_output(operands, call->tensors[i], fusion->job.reduced);
    } else {
      VKGEN_TRY(add_input(call, i, fusion));
    }
  }
  for (uint32_t i = 0; i < formula->index_count; i++) {
    const int32_t dim = formula->indices[i];
    vkgen_add_counter(operands, VKGEN_DIM_BIT(dim < 0 ? dim + (int32_t)shape->rank : dim));
  }
  if (formula->reads_position) {
    vkgen_add_counter(operands, fusion->job.reduced);
  }
  return vkgen_success();
}

static vkgen_rows_params *plan_rows(const vkgen_planner *planner, uint32_t saved_parts, vkgen_launch *launch,
                                    vkgen_fusion *fusion) {
  if (fusion->kernel == VKGEN_FUSED_WORDS) {
    fusion->words = vkgen_rows_words_defaults();
    vkgen_plan_buffer_rows(planner, &fusion->job, saved_parts, launch, &fusion->words, &fusion->table);
    return &fusion->words.rows;
  }
  fusion->brick = vkgen_rows_brick_defaults();
  vkgen_plan_texture_rows(planner, &fusion->job, saved_parts, launch, &fusion->brick);
  return &fusion->brick.rows;
}

static bool can_bind(const vkgen_planner *planner, const vkgen_fusion *fusion) {
  const uint32_t limit = vkgen_max(planner->limits->max_per_stage_descriptor_storage_buffers, LEAST_STORAGE_BUFFERS);
  return fusion->kernel == VKGEN_FUSED_BRICK || fusion->operands.tensors < limit;
}

static vkgen_status fuse_rows(vkgen_planner *planner, const vkgen_formula *formula, const vkgen_launch *split,
                              vkgen_launch *launch, vkgen_fusion *fusion) {
  vkgen_row_job *job = &fusion->job;
  job->operands = &fusion->operands;
  job->stages = formula->stages;
  job->is_online = formula->is_online;
  job->held_values = formula->held_values;
  job->partial_bytes = formula->partial_bytes;
  job->can_split = split && formula->stages > 0 && can_bind(planner, fusion);
  vkgen_rows_params *rows = plan_rows(planner, 0, launch, fusion);
  fusion->parts = rows->parts;
  if (rows->parts > 1) {
    launch->variant = split->variant;
    memcpy(launch->operands, split->operands, sizeof launch->operands);
    fusion->pass_count = formula->stages + 1 - formula->is_online;
    rows->PASS = 1 + formula->is_online;
    return vkgen_reserve_scratch(planner, (uint64_t)rows->parts * rows->row_count * formula->partial_bytes);
  }

  /* Nothing uses the scratch buffer, but some buffer must fill its binding. */
  if (fusion->kernel == VKGEN_FUSED_WORDS) {
    vkgen_bind(launch, "t_scratch", launch->operands[0]);
    return vkgen_success();
  }
  return vkgen_reserve_scratch(planner, formula->stages > 0);
}

vkgen_status vkgen_fuse(vkgen_planner *planner, const vkgen_formula_call *call, const vkgen_tensor *shape,
                        const vkgen_launch *split, vkgen_launch *launch, vkgen_fusion *fusion) {
  const vkgen_formula *formula = call->formula;
  VKGEN_TRY(vkgen_check_extent(shape));
  VKGEN_REQUIRE(shape->rank >= formula->least_rank, "index() or size() names a dim that the tensors lack");
  VKGEN_TRY(read_dim_set(call->dims, call->dim_count, shape->rank, &fusion->job.reduced));
  VKGEN_TRY(gather_operands(call, shape, fusion));
  fusion->job.keepdim = call->keepdim;
  fusion->row_length = vkgen_count_along(&fusion->operands, fusion->job.reduced);
  const bool has_row_outputs = formula->outputs > formula->element_outputs;
  VKGEN_REQUIRE(!has_row_outputs || !formula->needs_elements || fusion->row_length > 0 ||
                    vkgen_is_empty(call->tensors[formula->element_outputs]),
                "amax, amin, argmax and argmin have no result over an empty dim");
  fusion->pass_count = !vkgen_is_empty(call->tensors[formula->outputs - 1]);
  if (fusion->pass_count == 0) {
    return vkgen_success();
  }

  if (formula->has_rows) {
    fusion->kernel = vkgen_is_buffer(shape) ? VKGEN_FUSED_WORDS : VKGEN_FUSED_BRICK;
    return fuse_rows(planner, formula, split, launch, fusion);
  }
  if (vkgen_is_buffer(shape)) {
    fusion->kernel = VKGEN_FUSED_MAP;
    fusion->map = vkgen_map_defaults();
    vkgen_map_buffers(planner, &fusion->operands, launch, &fusion->map, &fusion->table);
  } else {
    fusion->kernel = VKGEN_FUSED_TEXELS;
    fusion->texels = vkgen_map_texels_defaults();
    vkgen_map_textures(planner, &fusion->operands, launch, &fusion->texels);
  }
  return vkgen_success();
}

void vkgen_advance(const vkgen_planner *planner, uint32_t pass, vkgen_launch *launch, vkgen_fusion *fusion) {
  if (pass > 0) {
    vkgen_rows_params *rows = fusion->kernel == VKGEN_FUSED_WORDS ? &fusion->words.rows : &fusion->brick.rows;
    if (pass + 1 == fusion->pass_count && fusion->operands.element_outputs == 0) {
      plan_rows(planner, fusion->parts, launch, fusion);
    }
    rows->PASS = pass + 1 + fusion->job.is_online;
  }
}
