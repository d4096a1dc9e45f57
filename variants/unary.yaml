# out = op(a). `expr` may call the functions of lib/math.glsl.
template: unary.comp.j2
axes:
  op:
    rsqrt: {expr: inverse_square_root(a)}
    sqrt: {expr: square_root(a)}
    exp: {expr: exp(a)}
    abs: {expr: abs(a)}
    neg: {expr: -a}
    relu: {expr: "maximum(a, 0.0)"}
    sigmoid: {expr: sigmoid(a)}
    tanh: {expr: hyperbolic_tangent(a)}
    gelu: {expr: a * normal_cdf(a)}
    silu: {expr: a * sigmoid(a)}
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
