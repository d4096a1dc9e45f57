vkgen_status vkgen_pad_sizes(const vkgen_pad_call *call, vkgen_tensor *out) {
  vkgen_resize_like(out, call->x);
  for (uint32_t dim = 0; dim < out->rank; dim++) {
    const int64_t before = call->args.before[dim], after = call->args.after[dim];
    VKGEN_REQUIRE(out->sizes[dim] + (before < 0 ? before : 0) + (after < 0 ? after : 0) >= 0,
                  "more elements are cut off than x has");
    out->sizes[dim] += before + after;
  }
  return vkgen_success();
}

vkgen_status vkgen_pad_plan(vkgen_planner *planner, const vkgen_pad_call *call) {
  vkgen_launch launch;
  VKGEN_TRY(vkgen_pad_begin(planner, call->key, &launch));
  vkgen_remapping remap = {call->x, call->out, {0}, NULL, 0, 0};
  VKGEN_REQUIRE(vkgen_scalar_bits(call->x->dtype, call->args.value, &remap.fill_bits),
                "for i32, the value must be a whole number that fits in it");
  for (uint32_t dim = 0; dim < call->x->rank; dim++) {
    remap.shifts[dim] = call->args.before[dim];
  }
  return vkgen_is_empty(call->out) ? vkgen_success() : vkgen_remap_tensor(planner, &launch, &remap);
}
