doc: x in another dtype.
inputs: [x]
outputs: {out: out_dtype}
formula: x
axes:
  dtype: [f32, f16, bf16, i32, i8, u8, bool]
  out_dtype: [f32, f16, bf16, i32, i8, u8, bool]
when: dtype != out_dtype
