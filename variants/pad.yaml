doc: >-
  x with `before` and `after` more elements along each dim, which hold `value`. A negative count cuts elements off. For
  i32, the value must be a whole number.
inputs:
  x: {strides: any}
arguments:
  before: int[rank]
  after: int[rank]
scalars: {value: 0}
shapes: plan

template: vkgen/shared/remap/remap.comp.j2
params: {indexed: false}
axes:
  dtype: [f32, f16, bf16, i32]
  packing: [width, height, channels]
  storage:
    texture3d: {}
    buffer: {without: [packing]}

plan: pad/plan.c
uses: [vkgen/shared/remap]

check: pad/check.py
bench:
  - {dtype: f32, x: [64, 64, 112, 112], before: [0, 0, 1, 1], after: [0, 0, 1, 1]}
