doc: The position of the first NaN, or else of the first largest value, counted in row-major order over dims.
inputs: [x]
outputs: {out: i32}
formula: argmax(x)
axes:
  dtype: [f32, f16, bf16, i32]
bench:
  - {dtype: f32, x: [512, 131072]}
