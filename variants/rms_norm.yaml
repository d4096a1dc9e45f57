doc: x over its root mean square along dims, times weight. dims, not the weight, stands for PyTorch's normalized_shape.
inputs:
  x: dtype
  weight: {default: 1}
scalars: {eps: 1.1920929e-7}
formula: x * rsqrt(mean(x * x) + eps) * weight
axes:
  dtype: [f32, f16, bf16]
bench:
  - {dtype: f32, x: [16384, 4096], weight: [4096]}
  - {dtype: f16, x: [32768, 4096], weight: [4096]}
