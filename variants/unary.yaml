doc: out = op(a).
inputs: [a]

axes:
  # An op is a `formula`, or an `expr` in GLSL that may call the functions of lib/math.glsl.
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

check: unary/check.py
