doc: silu(a) * b.
inputs: [a, b]
formula: silu(a) * b
axes:
  dtype: [f32, f16, bf16]
bench:
  - {dtype: f16, a: [8192, 8192], b: [8192, 8192]}
