doc: >-
  The maximum or the average of each window of the last two dims, as PyTorch's max_pool2d and avg_pool2d. x has rank
  3 or 4. A stride of 0 stands for the kernel's size. Padding is at most half the kernel, and counts as zeros in an
  average.
inputs: [x]
arguments:
  kernel_size: int[2] # each as (H, W)
  stride: [0, 0]
  padding: [0, 0]
shapes: plan
strides: any

template: pool2d/pool2d.comp.j2
axes:
  op:
    max: {start: -OPAQUE_INF, combine: "maximum(a, b)", finish: a}
    avg: {start: 0.0, combine: a + b, finish: a / float(KERNEL_H * KERNEL_W)}
  dtype: [f32, f16, bf16]
  packing: [width, height, channels]
  storage:
    texture3d: {}
    buffer: {without: [packing]}

plan: pool2d/plan.c
uses: [vkgen/shared/bricks]
blocks:
  buffer:
    push:
      sizes: uvec4 # of out, as (W, H, C, N)
      x_strides: uvec4
      out_strides: uvec4
      places: uvec4 # threads along each dim, from the fastest; the last is their number in all
      magics: uvec3 # of the first three
      x_origin: uint
      x_sizes: uvec2
      out_origin: uint
    constants:
      <<: &window {KERNEL_H: 1, KERNEL_W: 1, STRIDE_H: 1, STRIDE_W: 1, PADDING_H: 0, PADDING_W: 0, UNROLLED: true}
      ITEMS: 1 # rows of out for each thread, whose windows share their loads
      CHANNELS_FIRST: false # threads side by side take channels, not columns
  texture:
    base: bricks
    push: {x_sizes: uvec4}
    constants: *window

check: pool2d/check.py
bench:
  - {op: max, dtype: [f32, f16], x: [64, 64, 112, 112], kernel_size: 3, stride: 2, padding: 1}
