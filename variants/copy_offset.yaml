# ExecuTorch's copy of whole texels. The packing only says which lanes are padding.
template: copy_offset.comp.j2
axes:
  dtype: [f32, f16, bf16, i32, i8, u8]
  packing: [width, height, channels]
  storage: [texture3d]
c:
  - planner/vkgen_plan.h
  - planner/vkgen_planner.h
  - planner/vkgen_plan.c
  - planner/vkgen_plan_tensor.c
  - planner/vkgen_plan_walk.c
  - planner/vkgen_plan_bricks.c
  - planner/vkgen_plan_copy_offset.c
