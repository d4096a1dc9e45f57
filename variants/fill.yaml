doc: Sets every element of out to value.
inputs: []
scalars: {value: 0}
formula: value
axes:
  dtype: [f32, f16, bf16, i32, i8, u8, bool]
