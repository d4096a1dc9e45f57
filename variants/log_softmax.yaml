doc: The logarithm of the softmax of x over dims.
inputs: [x]
formula: |
  shifted = x - amax(x)
  out = shifted - log(sum(exp(shifted)))
axes:
  dtype: [f32, f16, bf16]
