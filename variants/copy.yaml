doc: >-
  out[out_offset + i] = a[a_offset + i] for each index i under extent: cat, split, slice and repeat. The tensors have
  one rank. Where out is a itself, the two boxes must not overlap.
inputs: [a]
outputs:
  out: {updated: true, in_place: a}
arguments:
  a_offset: size[rank]
  out_offset: size[rank]
  extent: size[rank]
prototype: [a, a_offset, out_offset, extent, out]
shapes: plan
strides: any

template: copy/copy.comp.j2
axes:
  dtype: [f32, f16, bf16, i32, i8, u8]
  packing: [width, height, channels]
  storage:
    texture3d: {}
    buffer: {without: [packing]}

plan: copy/plan.c
uses: [vkgen/shared/map, vkgen/shared/bricks]
blocks:
  texture:
    base: bricks
    push:
      a_sizes: uvec4
      a_offset: uvec4
      out_sizes: uvec4
      out_offset: uvec4

check: copy/check.py
bench:
  - {dtype: f32, storage: buffer, a: [67108864]}
  - {dtype: f32, storage: texture3d, a: [64, 64, 128, 128]}
