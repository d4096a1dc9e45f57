/* a seen with its dims reordered, and that order. */
static vkgen_status permuted(const vkgen_tensor *a, const int32_t *dims, uint32_t *order, vkgen_tensor *view) {
  VKGEN_TRY(vkgen_read_dims(dims, a->rank, a->rank, order));
  *view = *a;
  for (uint32_t dim = 0; dim < a->rank; dim++) {
    view->sizes[dim] = a->sizes[order[dim]];
    view->strides[dim] = a->strides[order[dim]];
  }
  return vkgen_success();
}

vkgen_status vkgen_permute_sizes(const vkgen_permute_call *call, vkgen_tensor *out) {
  uint32_t order[VKGEN_MAX_RANK];
  return permuted(call->a, call->args.dims, order, out);
}

static vkgen_status plan_textures(vkgen_planner *planner, vkgen_launch *launch, const vkgen_tensor *a,
                                  const uint32_t *order, const vkgen_tensor *out) {
  /* For each dim of a, the output's dim that it becomes; both count from W. */
  uint32_t becomes[4] = {0, 1, 2, 3};
  for (uint32_t dim = 0; dim < a->rank; dim++) {
    becomes[a->rank - 1 - order[dim]] = a->rank - 1 - dim;
  }
  vkgen_permute_texture_params params = vkgen_permute_texture_defaults();
  vkgen_to_whcn(out->sizes, out->rank, 1, params.bricks.sizes);
  vkgen_to_whcn(a->sizes, a->rank, 1, params.a_sizes);

  /* Images are tiled, and writes are fastest when threads side by side write rows side by side. So where a block's
   * four texels lie in four rows, two threads share it. */
  const uint32_t a_packed = becomes[a->packing];
  const bool turns = a_packed != (uint32_t)out->packing;
  const bool shares_blocks = turns && a_packed == 1 && params.bricks.sizes[1] > 2;
  const uint32_t items = shares_blocks ? 2 : turns ? 4 : vkgen_texel_items(planner);
  const uint32_t block_pitch = shares_blocks ? VKGEN_TEXEL_PITCH(a_packed) / 2 : VKGEN_TEXEL_PITCH(a_packed);

  /* Along the dim that a thread's own reads follow, its neighbour's texels are not next to its own. */
  const bool reads_along_x = turns && becomes[0] == (uint32_t)out->packing;
  const uint32_t near_dims[] = {becomes[reads_along_x], 1, becomes[!reads_along_x], 0};
  vkgen_spread_threads(&params.bricks, planner->thread_bits, VKGEN_TEXEL_PITCH(out->packing) | block_pitch, near_dims);
  const uint32_t item_dim = turns ? a_packed : vkgen_spread_items(&params.bricks, items, VKGEN_ALL_DIMS);
  if (turns) {
    params.bricks.item_step[item_dim] = 4 / items;
  }
  for (uint32_t dim = 0; dim < 4; dim++) {
    params.a_dims |= becomes[dim] << 8 * dim;
    params.a_item_step[dim] = turns ? becomes[dim] == (uint32_t)out->packing : params.bricks.item_step[becomes[dim]];
  }
  params.bricks.ITEMS = items;
  params.bricks.ITEM_DIM = item_dim;
  params.TURNS = turns;
  vkgen_count_bricks(planner, &params.bricks, launch);
  return vkgen_permute_texture_dispatch(planner, launch, &params);
}

vkgen_status vkgen_permute_plan(vkgen_planner *planner, const vkgen_permute_call *call) {
  const vkgen_tensor *out = call->out;
  vkgen_launch launch;
  VKGEN_TRY(vkgen_permute_begin(planner, call->key, &launch));
  if (vkgen_is_empty(out)) {
    return vkgen_success();
  }

  uint32_t order[VKGEN_MAX_RANK];
  vkgen_tensor view;
  VKGEN_TRY(permuted(call->a, call->args.dims, order, &view));
  return vkgen_is_buffer(out) ? vkgen_move_elements(planner, &launch, &view, out)
                              : plan_textures(planner, &launch, call->a, order, out);
}
