# out = op(a, b), with NumPy's broadcasting. `expr` may call the functions of lib/math.glsl.
template: binary.comp.j2
axes:
  op:
    add: {expr: a + alpha * b}
    sub: {expr: a - alpha * b}
    mul: {expr: a * b}
    div: {expr: "true_divide(a, b)"}
    pow: {expr: "power(a, b)"}
    floor_divide: {expr: "floor_divide(a, b)"}
    minimum: {expr: "minimum(a, b)"}
    maximum: {expr: "maximum(a, b)"}
  dtype: [f32, f16, bf16, i32]
  packing: [width, height, channels]
  storage:
    texture3d: {}
    buffer: {without: [packing]}
exclude:
  - {op: div, dtype: i32} # true division gives floats
c:
  - planner/vkgen_plan.h
  - planner/vkgen_planner.h
  - planner/vkgen_plan.c
  - planner/vkgen_plan_tensor.c
  - planner/vkgen_plan_walk.c
  - planner/vkgen_plan_map.c
  - planner/vkgen_plan_bricks.c
  - planner/vkgen_plan_binary.c
