# Between a buffer and any layout. `storage` is that of the other side.
template: convert.comp.j2
axes:
  dtype: [f32, f16, bf16, i32, i8, u8]
  out_dtype: [f32, f16, bf16, i32, i8, u8]
  packing: [width, height, channels]
  storage:
    texture3d: {}
    buffer: {without: [packing, direction]}
  direction: [to_texture, to_buffer]
when: dtype == out_dtype or (dtype.is_float and out_dtype.is_float and "f32" in (dtype, out_dtype))
c:
  - planner/vkgen_plan.h
  - planner/vkgen_planner.h
  - planner/vkgen_plan.c
  - planner/vkgen_plan_tensor.c
  - planner/vkgen_plan_walk.c
  - planner/vkgen_plan_map.c
  - planner/vkgen_plan_bricks.c
  - planner/vkgen_plan_convert.c
