doc: The softmax of x over dims.
inputs: [x]
formula: |
  e = exp(x - amax(x))
  out = e / sum(e)
axes:
  dtype: [f32, f16, bf16]
bench:
  - {dtype: f32, x: [16384, 4096]}
  - {dtype: f32, x: [524288, 128]}
  - {dtype: f32, x: [512, 131072]}
  - {dtype: f16, x: [32768, 4096]}
  - {dtype: f16, x: [64, 21, 224, 224], dims: [1]}
