doc: x with mean 0 and variance 1 along dims, times weight, plus bias. dims, not the weight, stands for PyTorch's normalized_shape.
inputs:
  x: dtype
  weight: {default: 1}
  bias: {default: 0}
scalars: {eps: 1e-5}
formula: |
  deviation = x - mean(x)
  out = deviation * rsqrt(mean(deviation * deviation) + eps) * weight + bias
axes:
  dtype: [f32, f16, bf16]
bench:
  - {dtype: f32, x: [65536, 768], weight: [768], bias: [768]}
