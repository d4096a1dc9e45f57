vkgen_status vkgen_index_select_sizes(const vkgen_index_select_call *call, vkgen_tensor *out) {
  VKGEN_REQUIRE(call->index->rank <= 1, "index must have rank 0 or 1");
  uint32_t dim;
  VKGEN_TRY(vkgen_read_dims(&call->args.dim, 1, call->x->rank, &dim));
  vkgen_resize_like(out, call->x);
  out->sizes[dim] = vkgen_count(call->index);
  return vkgen_success();
}

vkgen_status vkgen_index_select_plan(vkgen_planner *planner, const vkgen_index_select_call *call) {
  const vkgen_tensor *index = call->index;
  VKGEN_REQUIRE(index->dtype == VKGEN_DTYPE_I32 || index->dtype == VKGEN_DTYPE_I64, "index must be of i32 or i64");
  vkgen_launch launch;
  VKGEN_TRY(vkgen_index_select_begin(planner, call->key, &launch));
  vkgen_remapping remap = {call->x, call->out, {0}, index, 0, 0};
  VKGEN_TRY(vkgen_read_dims(&call->args.dim, 1, call->x->rank, &remap.indexed_dim));
  return vkgen_is_empty(call->out) ? vkgen_success() : vkgen_remap_tensor(planner, &launch, &remap);
}
