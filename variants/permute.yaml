doc: Dim i of out is dim dims[i] of a, and negative dims count from the end. The packings may differ.
inputs: [a]
outputs:
  out: {packing: out_packing}
arguments:
  dims: int[rank]
prototype: [a, dims, out]
shapes: plan
strides: any

template: permute/permute.comp.j2
axes:
  dtype: [f32, f16, bf16, i32, i8, u8]
  packing: [width, height, channels]
  out_packing: [width, height, channels]
  storage:
    texture3d: {}
    buffer: {without: [packing, out_packing]}

plan: permute/plan.c
uses: [vkgen/shared/map, vkgen/shared/bricks]
blocks:
  texture:
    base: bricks
    push:
      a_sizes: uvec4
      a_item_step: uvec4
      a_dims: uint # a byte for each dim of a: the output's dim that it becomes
    constants:
      # Set when the two textures pack different dims of the data, so that blocks of 4 by 4 elements are turned.
      # With 2 items two threads share a block, and write alternate rows of the image.
      TURNS: true

check: permute/check.py
bench:
  - {dtype: f32, a: [64, 64, 128, 128], dims: [0, 2, 3, 1]}
  - {dtype: f32, a: [8192, 8192], dims: [1, 0]}
