doc: x, raised to min and then lowered to max.
inputs: [x]
scalars: {min: -inf, max: inf}
formula: clamp(x, min, max)
axes:
  dtype: [f32, f16, bf16, i32]
