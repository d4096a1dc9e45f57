/* The box as a tensor of its own. */
static vkgen_status cut_box(const vkgen_tensor *tensor, const int64_t *offset, const int64_t *extent,
                            vkgen_tensor *box) {
  const bool has_strides = vkgen_is_buffer(tensor) && !vkgen_is_empty(tensor);
  *box = *tensor;
  for (uint32_t dim = 0; dim < tensor->rank; dim++) {
    VKGEN_REQUIRE(offset[dim] >= 0 && extent[dim] >= 0, "an offset or the extent is negative");
    VKGEN_REQUIRE(extent[dim] <= tensor->sizes[dim] - offset[dim], "the box reaches outside a tensor");
    box->sizes[dim] = extent[dim];
    box->offset += has_strides && extent[dim] > 0 ? offset[dim] * tensor->strides[dim] : 0;
  }
  return vkgen_success();
}

vkgen_status vkgen_copy_plan(vkgen_planner *planner, const vkgen_copy_call *call) {
  const vkgen_tensor *a = call->a, *out = call->out;
  const int64_t *a_offset = call->args.a_offset, *out_offset = call->args.out_offset, *extent = call->args.extent;
  VKGEN_REQUIRE(a->rank == out->rank, "the tensors' ranks differ");
  vkgen_tensor a_box, out_box;
  VKGEN_TRY(cut_box(a, a_offset, extent, &a_box));
  VKGEN_TRY(cut_box(out, out_offset, extent, &out_box));
  vkgen_launch launch;
  VKGEN_TRY(vkgen_copy_begin(planner, call->key, &launch));
  if (vkgen_is_empty(&out_box)) {
    return vkgen_success();
  }

  if (vkgen_is_buffer(out)) {
    return vkgen_move_elements(planner, &launch, &a_box, &out_box);
  }
  vkgen_copy_texture_params params = vkgen_copy_texture_defaults();
  vkgen_to_whcn(extent, out->rank, 1, params.bricks.sizes);
  vkgen_to_whcn(a->sizes, a->rank, 1, params.a_sizes);
  vkgen_to_whcn(a_offset, a->rank, 0, params.a_offset);
  vkgen_to_whcn(out->sizes, out->rank, 1, params.out_sizes);
  vkgen_to_whcn(out_offset, out->rank, 0, params.out_offset);
  params.bricks.sizes[out->packing] += params.out_offset[out->packing] % 4; /* back to the start of the first texel */
  vkgen_cover_texels(planner, &params.bricks, VKGEN_TEXEL_PITCH(out->packing), &launch);
  return vkgen_copy_texture_dispatch(planner, &launch, &params);
}
