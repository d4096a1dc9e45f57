# Copies a box of elements from any offset to any offset: cat, split, slice and repeat.
template: copy.comp.j2
axes:
  dtype: [f32, f16, bf16, i32, i8, u8]
  packing: [width, height, channels]
  storage:
    texture3d: {}
    buffer: {without: [packing]}
c:
  - planner/vkgen_plan.h
  - planner/vkgen_planner.h
  - planner/vkgen_plan.c
  - planner/vkgen_plan_tensor.c
  - planner/vkgen_plan_walk.c
  - planner/vkgen_plan_map.c
  - planner/vkgen_plan_bricks.c
  - planner/vkgen_plan_copy.c
