doc: out = op(a).
inputs: [a]
outputs:
  out: {in_place: a}
strides: any

template: unary/unary.comp.j2
axes:
  op: # `expr` may call the functions of lib/math.glsl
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

plan: unary/plan.c
uses: [vkgen/shared/map, vkgen/shared/bricks]

check: unary/check.py
