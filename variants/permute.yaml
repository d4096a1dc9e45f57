# Reorders dims, from any packing to any packing.
template: permute.comp.j2
axes:
  dtype: [f32, f16, bf16, i32, i8, u8]
  packing: [width, height, channels]
  out_packing: [width, height, channels]
  storage:
    texture3d: {}
    buffer: {without: [packing, out_packing]}
c:
  - planner/vkgen_plan.h
  - planner/vkgen_planner.h
  - planner/vkgen_plan.c
  - planner/vkgen_plan_tensor.c
  - planner/vkgen_plan_walk.c
  - planner/vkgen_plan_map.c
  - planner/vkgen_plan_bricks.c
  - planner/vkgen_plan_permute.c
