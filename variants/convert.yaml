doc: out = a, between a buffer and a tensor in any layout, in either direction, with a cast.
inputs: [a]
outputs: {out: out_dtype}
strides: any

template: convert/convert.comp.j2
axes:
  dtype: [f32, f16, bf16, i32, i8, u8]
  out_dtype: [f32, f16, bf16, i32, i8, u8]
  packing: [width, height, channels]
  storage:
    texture3d: {}
    buffer: {without: [packing, direction]}
  direction: [to_texture, to_buffer]
when: dtype == out_dtype or (dtype.is_float and out_dtype.is_float and "f32" in (dtype, out_dtype))

plan: convert/plan.c
uses: [vkgen/shared/map, vkgen/shared/bricks]
plan_chooses: [packing, storage, direction] # those of the other side than the buffer
blocks:
  texture:
    base: bricks
    push:
      strides: uvec4 # of the buffer
      origin: uint

check: convert/check.py
