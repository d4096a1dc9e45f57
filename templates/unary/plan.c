vkgen_status vkgen_unary_plan(vkgen_planner *planner, const vkgen_unary_call *call) {
  const vkgen_tensor *out = call->out;
  vkgen_launch launch;
  VKGEN_TRY(vkgen_unary_begin(planner, call->key, &launch));
  if (vkgen_is_empty(out)) {
    return vkgen_success();
  }

  if (vkgen_is_buffer(out)) {
    return vkgen_map_buffers(planner, &launch, out, call->a, NULL, 0);
  }
  vkgen_bricks_params bricks = vkgen_bricks_defaults();
  vkgen_to_whcn(out->sizes, out->rank, 1, bricks.sizes);
  vkgen_cover_texels(planner, &bricks, VKGEN_TEXEL_PITCH(out->packing), &launch);
  return vkgen_bricks_dispatch(planner, &launch, &bricks);
}
