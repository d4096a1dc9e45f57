doc: gelu(a) * b, with the erf form of gelu.
inputs: [a, b]
formula: gelu(a) * b
axes:
  dtype: [f32, f16, bf16]
