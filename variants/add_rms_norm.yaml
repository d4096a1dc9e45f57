doc: total = x + residual, and out is its rms_norm.
inputs:
  x: dtype
  residual: dtype
  weight: {default: 1}
outputs: [out, total]
scalars: {eps: 1.1920929e-7}
formula: |
  total = x + residual
  out = total * rsqrt(mean(total * total) + eps) * weight
axes:
  dtype: [f32, f16, bf16]
lint:
  limits: {maxPerStageDescriptorStorageBuffers: 5}
