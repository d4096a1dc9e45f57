doc: a where the condition is true, else b.
inputs: {condition: bool, a: dtype, b: dtype}
formula: where(condition, a, b)
axes:
  dtype: [f32, f16, bf16, i32]
