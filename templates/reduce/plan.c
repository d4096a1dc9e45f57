/* Reductions: their arguments, and the choices that buffers and textures share. */

/* With fewer workgroups than this a large device would idle, so a long reduction is cut into parts. */
static const uint32_t FEW_GROUPS = 512;
static const uint32_t WANTED_GROUPS = 1024;
static const uint32_t ROUNDS_PER_PART = 2;
/* Up to here a second pass costs more than it saves. */
static const uint32_t SINGLE_PASS_ROUNDS = 8;
static const uint32_t SINGLE_PASS_COUNT = 4096;

/* Sets the rank and sizes of `shape`, and `out_dims` as in vkgen_reduction. */
static vkgen_status place_dims(const vkgen_tensor *a, const vkgen_reduce_args *args, uint32_t *out_dims,
                               vkgen_tensor *shape) {
  uint32_t dims[VKGEN_MAX_RANK], reduced = 0;
  VKGEN_TRY(vkgen_read_dims(args->dims, args->dim_count, vkgen_max(a->rank, 1), dims)); /* a scalar has dim 0 */
  for (uint32_t i = 0; i < args->dim_count; i++) {
    reduced |= VKGEN_DIM_BIT(dims[i]);
  }

  uint32_t kept[VKGEN_MAX_RANK], order[VKGEN_MAX_RANK];
  shape->rank = 0;
  for (uint32_t dim = 0; dim < a->rank; dim++) {
    out_dims[dim] = VKGEN_REDUCED;
    if (args->keepdim || !(reduced & VKGEN_DIM_BIT(dim))) {
      kept[shape->rank++] = dim;
    }
  }
  VKGEN_REQUIRE(args->order_count == 0 || args->order_count == shape->rank, "order must name each dim of the result");
  VKGEN_TRY(vkgen_read_dims(args->order, args->order_count, shape->rank, order));
  for (uint32_t out_dim = 0; out_dim < shape->rank; out_dim++) {
    const uint32_t dim = kept[args->order_count > 0 ? order[out_dim] : out_dim];
    const bool is_reduced = reduced & VKGEN_DIM_BIT(dim);
    shape->sizes[out_dim] = is_reduced ? 1 : a->sizes[dim];
    out_dims[dim] = is_reduced ? VKGEN_REDUCED : out_dim;
  }
  return vkgen_success();
}

vkgen_status vkgen_reduce_sizes(const vkgen_reduce_call *call, vkgen_tensor *out) {
  uint32_t out_dims[VKGEN_MAX_RANK];
  return place_dims(call->a, &call->args, out_dims, out);
}

static vkgen_status check_addend(const vkgen_tensor *c, const vkgen_tensor *out) {
  VKGEN_REQUIRE(c, "c is NULL although beta is not 0");
  VKGEN_REQUIRE(c->storage == out->storage && vkgen_packing_of(c) == vkgen_packing_of(out),
                "c must have the output's storage and packing");
  VKGEN_REQUIRE(c->dtype == out->dtype && vkgen_same_sizes(c, out), "c must have the output's dtype and shape");
  const bool has_strides = vkgen_is_buffer(out) && !vkgen_is_empty(out);
  for (uint32_t dim = 0; has_strides && dim < out->rank; dim++) {
    VKGEN_REQUIRE(out->sizes[dim] == 1 || c->strides[dim] == out->strides[dim], "c must have the output's strides");
  }
  return vkgen_success();
}

vkgen_status vkgen_reduce_begin_pass(const vkgen_planner *planner, const vkgen_reduction *reduction,
                                     vkgen_reduce_phase phase, bool subgroups_fit, vkgen_launch *launch) {
  vkgen_reduce_key key = reduction->key;
  key.phase = phase;
  key.method = VKGEN_REDUCE_METHOD_SUBGROUP;
  if (!subgroups_fit || vkgen_reduce_begin(planner, key, launch).code != VKGEN_OK) {
    key.method = VKGEN_REDUCE_METHOD_SHARED;
    VKGEN_TRY(vkgen_reduce_begin(planner, key, launch));
  }
  if (!reduction->c) {
    vkgen_bind(launch, "t_c", VKGEN_OPERAND_OUT); /* unread, but something must be bound */
  }
  launch->local_size[0] = 1u << planner->thread_bits;
  return vkgen_success();
}

static bool has_pass(const vkgen_planner *planner, const vkgen_reduction *reduction, vkgen_reduce_phase phase) {
  vkgen_launch launch;
  return vkgen_reduce_begin_pass(planner, reduction, phase, false, &launch).code == VKGEN_OK;
}

uint32_t vkgen_reduce_parts(const vkgen_planner *planner, const vkgen_reduction *reduction, uint32_t groups,
                            uint32_t rounds, uint64_t part_bytes) {
  if (groups >= FEW_GROUPS || rounds <= SINGLE_PASS_ROUNDS || vkgen_count(reduction->a) <= SINGLE_PASS_COUNT ||
      !has_pass(planner, reduction, VKGEN_REDUCE_PHASE_PARTIAL) ||
      !has_pass(planner, reduction, VKGEN_REDUCE_PHASE_FINAL)) {
    return 1;
  }
  const uint32_t scratch_words = planner->limits->max_storage_buffer_range / VKGEN_WORD_BYTES;
  uint32_t parts = vkgen_min(WANTED_GROUPS / groups, rounds / ROUNDS_PER_PART);
  parts = vkgen_min(parts, planner->limits->max_compute_work_group_count[2]);
  parts = vkgen_min(parts, (uint32_t)((uint64_t)scratch_words * VKGEN_WORD_BYTES / part_bytes));
  return vkgen_max(parts, 1);
}

vkgen_status vkgen_reduce_plan(vkgen_planner *planner, const vkgen_reduce_call *call) {
  const vkgen_tensor *a = call->a, *out = call->out;
  vkgen_reduction reduction;
  memset(&reduction, 0, sizeof reduction);
  reduction.key = call->key;
  reduction.a = a;
  reduction.out = out;
  vkgen_tensor shape;
  VKGEN_TRY(place_dims(a, &call->args, reduction.out_dims, &shape));
  if (call->args.beta != 0) {
    VKGEN_TRY(check_addend(call->c, out));
    reduction.c = call->c;
  }
  vkgen_launch single;
  VKGEN_TRY(vkgen_reduce_begin_pass(planner, &reduction, VKGEN_REDUCE_PHASE_SINGLE, false, &single));
  VKGEN_REQUIRE(vkgen_scalar_bits(a->dtype, call->args.alpha, reduction.alpha_bits) &&
                    vkgen_scalar_bits(a->dtype, call->args.beta, reduction.beta_bits),
                "for i32, alpha and beta must be whole numbers that fit in it");

  reduction.count = 1;
  for (uint32_t dim = 0; dim < a->rank; dim++) {
    const uint32_t size = reduction.out_dims[dim] == VKGEN_REDUCED ? (uint32_t)a->sizes[dim] : 1;
    VKGEN_REQUIRE(size > 0 || !vkgen_reduce_picks(call->key), "this op has no result over an empty dim");
    reduction.count *= size;
  }
  if (vkgen_is_empty(out)) {
    return vkgen_success();
  }
  return vkgen_is_buffer(a) ? vkgen_reduce_plan_buffer(planner, &reduction)
                            : vkgen_reduce_plan_texture(planner, &reduction);
}
