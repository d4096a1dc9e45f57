vkgen_status vkgen_convert_plan(vkgen_planner *planner, const vkgen_convert_call *call) {
  const vkgen_tensor *a = call->a, *out = call->out;
  const bool from_buffer = vkgen_is_buffer(a);
  const vkgen_tensor *buffer = from_buffer ? a : out, *other = from_buffer ? out : a;
  VKGEN_REQUIRE(vkgen_is_buffer(buffer), "one side must be a buffer; permute changes a texture's packing");

  vkgen_convert_key key = call->key;
  key.packing = vkgen_packing_of(other);
  key.storage = other->storage;
  key.direction = from_buffer ? VKGEN_CONVERT_DIRECTION_TO_TEXTURE : VKGEN_CONVERT_DIRECTION_TO_BUFFER;
  vkgen_launch launch;
  VKGEN_TRY(vkgen_convert_begin(planner, key, &launch));
  if (vkgen_is_empty(out)) {
    return vkgen_success();
  }

  if (vkgen_is_buffer(other)) {
    return vkgen_move_elements(planner, &launch, a, out);
  }
  vkgen_convert_texture_params params = vkgen_convert_texture_defaults();
  vkgen_to_whcn(out->sizes, out->rank, 1, params.bricks.sizes);
  vkgen_to_whcn(buffer->strides, buffer->rank, 0, params.strides);
  params.origin = (uint32_t)buffer->offset;
  vkgen_cover_texels(planner, &params.bricks, VKGEN_TEXEL_PITCH(other->packing), &launch);
  return vkgen_convert_texture_dispatch(planner, &launch, &params);
}
