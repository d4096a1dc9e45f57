vkgen_status vkgen_binary_sizes(const vkgen_binary_call *call, vkgen_tensor *out) {
  vkgen_resize_like(out, call->a);
  return vkgen_broadcast(out, call->b);
}

vkgen_status vkgen_binary_plan(vkgen_planner *planner, const vkgen_binary_call *call) {
  const vkgen_tensor *a = call->a, *b = call->b, *out = call->out;
  vkgen_launch launch;
  VKGEN_TRY(vkgen_binary_begin(planner, call->key, &launch));
  uint32_t alpha_bits[2];
  VKGEN_REQUIRE(vkgen_scalar_bits(a->dtype, call->args.alpha, alpha_bits),
                "for i32, alpha must be a whole number that fits in it");
  if (vkgen_is_empty(out)) {
    return vkgen_success();
  }

  if (vkgen_is_buffer(out)) {
    const vkgen_tensor a_view = vkgen_broadcast_view(a, out->rank), b_view = vkgen_broadcast_view(b, out->rank);
    return vkgen_map_buffers(planner, &launch, out, &a_view, &b_view, alpha_bits[0]);
  }
  vkgen_binary_texture_params params = vkgen_binary_texture_defaults();
  vkgen_to_whcn(out->sizes, out->rank, 1, params.bricks.sizes);
  vkgen_to_whcn(a->sizes, a->rank, 1, params.a_sizes);
  vkgen_to_whcn(b->sizes, b->rank, 1, params.b_sizes);
  params.alpha_bits = alpha_bits[0];
  vkgen_cover_texels(planner, &params.bricks, VKGEN_TEXEL_PITCH(out->packing), &launch);
  return vkgen_binary_texture_dispatch(planner, &launch, &params);
}
