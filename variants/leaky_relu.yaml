doc: x where it is positive, else x * negative_slope.
inputs: [x]
scalars: {negative_slope: 0.01}
formula: where(x > 0, x, x * negative_slope)
axes:
  dtype: [f32, f16, bf16]
