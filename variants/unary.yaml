# out = op(a). `expr` may call the functions of lib/math.glsl.
template: unary.comp.j2
axes:
  op:
    rsqrt: {expr: inverse_square_root(a)}
    sqrt: {expr: square_root(a)}
    exp: {expr: exponential(a)}
    abs: {expr: abs(a)}
    neg: {expr: -a}
    relu: {expr: relu(a)}
    sigmoid: {expr: sigmoid(a)}
    tanh: {expr: hyperbolic_tangent(a)}
    gelu: {expr: gelu(a)}
    silu: {expr: silu(a)}
  dtype: [f32, f16, bf16]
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
  - planner/vkgen_plan_unary.c
