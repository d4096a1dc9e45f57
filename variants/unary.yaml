doc: out = op(a).
inputs: [a]

axes:
  op:
    rsqrt: {formula: rsqrt(a)}
    sqrt: {formula: sqrt(a)}
    exp: {formula: exp(a)}
    abs: {formula: abs(a)}
    neg: {formula: -a}
    relu: {formula: relu(a)}
    sigmoid: {formula: sigmoid(a)}
    tanh: {formula: tanh(a)}
    gelu: {formula: gelu(a)}
    silu: {formula: silu(a)}
    log: {formula: log(a)}
    sin: {formula: sin(a)}
    cos: {formula: cos(a)}
    hardswish: {formula: "a * clamp(a + 3, 0, 6) / 6"}
  dtype: [f32, f16, bf16]
