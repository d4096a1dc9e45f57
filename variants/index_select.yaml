doc: >-
  The slices of x along `dim` that `index` names, as torch.index_select. index is a buffer of i32 or i64, of rank
  0 or 1. One that is negative or too large reads nothing, and gives zeros.
inputs:
  x: {strides: any}
  index: {dtype: any, storage: buffer}
arguments: {dim: 0}
shapes: plan

template: vkgen/shared/remap/remap.comp.j2
params: {indexed: true}
axes:
  dtype: [f32, f16, bf16, i32]
  packing: [width, height, channels]
  storage:
    texture3d: {}
    buffer: {without: [packing]}

plan: index_select/plan.c
uses: [vkgen/shared/remap]

check: index_select/check.py
bench:
  - {dtype: f16, storage: buffer, x: [32768, 4096], index: [32768]}
  - {dtype: f16, storage: texture3d, x: [64, 64, 128, 128], index: [64], dim: 1}
