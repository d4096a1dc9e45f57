doc: The position of the first NaN, or else of the first smallest value, counted in row-major order over dims.
inputs: [x]
outputs: {out: i32}
formula: argmin(x)
axes:
  dtype: [f32, f16, bf16, i32]
