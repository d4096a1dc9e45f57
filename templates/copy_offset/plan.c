/* Checks one texture's side of the copy, and gives its push constants. `planes` are copied from each batch. */
static vkgen_status place_range(const vkgen_tensor *tensor, const int32_t *range, const int32_t *offset, int32_t planes,
                                uint32_t *push_offset, uint32_t *packed_size) {
  vkgen_allocation image;
  VKGEN_TRY(vkgen_tensor_allocation(NULL, tensor, &image));
  const int64_t last_batch = (range[2] - 1) / planes;
  VKGEN_REQUIRE(last_batch == 0 || offset[3] >= 0, "the planes in a batch are negative");
  const int64_t last_start = last_batch * offset[3], last_end = last_start + (range[2] - 1) % planes + 1;
  const int64_t earlier_end = last_batch > 0 ? last_start - offset[3] + planes : 0;
  const int64_t spans[] = {range[0], range[1], last_end > earlier_end ? last_end : earlier_end};
  for (uint32_t axis = 0; axis < 3; axis++) {
    VKGEN_REQUIRE(!vkgen_is_empty(tensor) && offset[axis] >= 0 && offset[axis] + spans[axis] <= image.extents[axis],
                  "the range reaches outside a texture");
  }

  uint32_t sizes[4];
  vkgen_to_whcn(tensor->sizes, tensor->rank, 1, sizes);
  *packed_size = sizes[tensor->packing];
  memcpy(push_offset, offset, 4 * sizeof *offset);
  return vkgen_success();
}

vkgen_status vkgen_copy_offset_plan(vkgen_planner *planner, const vkgen_copy_offset_call *call) {
  const vkgen_tensor *a = call->a, *out = call->out;
  const vkgen_copy_offset_args *args = &call->args;
  const int32_t *range = args->range;
  VKGEN_REQUIRE(range[0] >= 0 && range[1] >= 0 && range[2] >= 0, "the range is negative");
  vkgen_launch launch;
  VKGEN_TRY(vkgen_copy_offset_begin(planner, call->key, &launch));
  if (range[0] == 0 || range[1] == 0 || range[2] == 0) {
    return vkgen_success();
  }

  /* Without a flag, the whole range is one batch. */
  int32_t planes = range[2];
  if (args->src_offset[3] > 0 && (args->calc_out_pos_using_src_chnl || args->calc_in_pos_using_dst_chnl)) {
    planes = args->calc_out_pos_using_src_chnl ? args->src_offset[3] : args->dst_offset[3];
    VKGEN_REQUIRE(planes > 0, "the destination's planes in a batch must be positive");
    VKGEN_REQUIRE(range[2] <= planes || args->dst_offset[3] >= planes, "the batches overlap in the destination");
  }

  vkgen_copy_offset_texture_params params = vkgen_copy_offset_texture_defaults();
  VKGEN_TRY(place_range(a, range, args->src_offset, planes, params.a_offset, &params.a_packed_size));
  VKGEN_TRY(place_range(out, range, args->dst_offset, planes, params.out_offset, &params.out_packed_size));
  params.depth = (uint32_t)range[2];
  params.bricks.sizes[0] = (uint32_t)range[0];
  params.bricks.sizes[1] = (uint32_t)range[1];
  params.bricks.sizes[2] = vkgen_min((uint32_t)planes, params.depth);
  params.bricks.sizes[3] = vkgen_ceil_div(params.depth, (uint32_t)planes);
  vkgen_cover_texels(planner, &params.bricks, 0, &launch);
  return vkgen_copy_offset_texture_dispatch(planner, &launch, &params);
}
