vkgen_status vkgen_summary_plan(vkgen_planner *planner, const vkgen_summary_call *call) {
  const uint32_t threads = 64, groups = vkgen_min(1 + call->N / 4096, 64);
  vkgen_summary_params params = {.count = call->N, .parts = groups * threads, .gain = (float)call->args.gain};
  VKGEN_TRY(vkgen_reserve_scratch(planner, params.parts * 2 * sizeof(float)));

  vkgen_launch launch;
  vkgen_summary_key key = call->key;
  key.step = VKGEN_SUMMARY_STEP_PARTS;
  VKGEN_TRY(vkgen_summary_begin(planner, key, &launch));
  launch.groups[0] = groups;
  launch.local_size[0] = threads;
  VKGEN_TRY(vkgen_summary_dispatch(planner, &launch, &params));

  key.step = VKGEN_SUMMARY_STEP_FINAL;
  VKGEN_TRY(vkgen_summary_begin(planner, key, &launch));
  return vkgen_summary_dispatch(planner, &launch, &params);
}
