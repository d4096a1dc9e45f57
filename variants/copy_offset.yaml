doc: >-
  ExecuTorch's copy of whole texels. The range and the offsets count texels, as (x, y, z); an offset's fourth entry is
  that texture's z planes in each batch. With the first flag (cat along C), plane z goes to z % src planes + z / src
  planes * dst planes. With the second (split along C), it comes from z % dst planes + z / dst planes * src planes. The
  first wins, and neither counts unless src_offset[3] is positive. Padding lanes are read and written as zeros.
inputs: [a]
outputs:
  out: {updated: true}
arguments:
  range: int[3]
  src_offset: [0, 0, 0, 0]
  dst_offset: [0, 0, 0, 0]
  calc_out_pos_using_src_chnl: false
  calc_in_pos_using_dst_chnl: false
shapes: plan

template: copy_offset/copy_offset.comp.j2
axes:
  dtype: [f32, f16, bf16, i32, i8, u8]
  packing: [width, height, channels]
  storage: [texture3d]

plan: copy_offset/plan.c
uses: [vkgen/shared/bricks]
blocks:
  texture:
    base: bricks
    push:
      a_offset: uvec4 # w is the planes from one batch to the next
      out_offset: uvec4
      a_packed_size: uint
      out_packed_size: uint
      depth: uint # planes in all: the last batch may be short

check: copy_offset/check.py
