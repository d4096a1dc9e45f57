doc: >-
  out = alpha * op(a over dims).transpose(order) + beta * c. No dims reduce nothing, as in NumPy, and negative ones
  count from the end. For i32, alpha and beta must be whole numbers. c has the dtype, layout, sizes and strides of out,
  at any offset; when beta is 0, it is neither read nor bound.
inputs:
  a: dtype
  c: {optional: true, dtype: any, storage: any, packing: any}
outputs:
  out: {dtype: out_dtype, in_place: c}
arguments:
  dims: {type: dims, default: []}
  keepdim: false
  order: {type: dims, default: []}
scalars: {alpha: 1, beta: 0}
prototype: [op, a, args, c, out]
shapes: plan
strides: any

template: reduce/reduce.comp.j2
axes:
  # An op is a `start` value (GLSL, or lowest or highest), a way to `combine` a and b in any order, and a `finish` for
  # the result a of `count` elements. `subgroup`, which combines a across a subgroup, is optional. An op that `picks`
  # one of the elements has no result over an empty dim.
  op:
    sum: {start: 0, combine: a + b, subgroup: subgroupAdd(a)}
    mean: {start: 0, combine: a + b, subgroup: subgroupAdd(a), finish: a / count}
    amax: {start: lowest, combine: "maximum(a, b)", subgroup: subgroupMax(a), picks: true}
    amin: {start: highest, combine: "minimum(a, b)", subgroup: subgroupMin(a), picks: true}
    prod: {start: 1, combine: a * b, subgroup: subgroupMul(a)}
  dtype: [f32, f16, bf16, i32, f64]
  out_dtype: [f32, f16, bf16, i32, f64]
  packing: [width, height, channels]
  storage:
    texture3d: {}
    buffer: {without: [packing]}
  phase: # a reduction with few outputs is cut into parts, and takes two passes
    single: {}
    partial: {without: [out_dtype]}
    final: {}
  method: [shared, subgroup] # how the threads that share an output combine their results
params: {finish: a, subgroup: "", picks: false}
exclude:
  - {op: mean, dtype: i32} # PyTorch has no integer mean
  - {dtype: f64, storage: texture3d}
  - {method: subgroup, storage: texture3d}
when: >-
  (phase == "partial" or out_dtype == dtype or (out_dtype == "f32" and dtype.size == 2))
  and (method == "shared" or subgroup != "")

plan: [reduce/reduction.h, reduce/plan.c, reduce/buffer.c, reduce/texture.c]
uses: [vkgen/shared/walk, vkgen/shared/bricks]
plan_chooses: [phase, method]
plan_params: [picks]
blocks:
  buffer:
    push:
      table: uint[20] # of walk.glsl, for out and a
      c_shift: uint # from an element of out to that of c
      output_count: uint
      output_width: uint # with PATCHES: the outputs that lie along a, before the dim that out runs along
      unit_count: uint # loads for each output
      row_words: uint
      row_length: uint
      worker_mask: uint # one run of bits
      count: uint # elements for each output
      alpha: uvec2 # the bits of the type that the dtype computes in
      beta: uvec2
    constants:
      ITEMS: 1 # loads in flight for each of a thread's outputs
      OUTPUTS: 1 # for each thread
      CELLS: 128 # OUTPUTS for each thread
      # A load takes an element, or a 16-byte word of a reduced row. Ragged rows start or end inside a word.
      # With COLUMNS it takes a word of a kept row, and the lanes are the thread's outputs.
      UNIT: [ELEMENT, WORD, RAGGED_WORD, COLUMNS]
      REDUCED_RANK: 1 # after merging dims; the reduced dims come first
      RANK: 1
      PATCHES: false # set when out runs across a, so that a workgroup takes a patch of the outputs and not a run
  texture:
    base: bricks
    push:
      stride: uvec4 # from one round of a thread's items to the next
      part_steps: uvec4 # from a brick's index to its part's
      part_count: uint
      out_dims: uint # a byte for each dim of the output: the dim of `sizes` that it is
      worker_mask: uint
      count: uint # elements for each output
      alpha: uint
      beta: uint
    constants:
      OUTPUTS: 1 # 4 when a thread's items lie along a kept dim: for a short reduction, or to fill the output's lanes
      CELLS: 128 # OUTPUTS for each thread
      # What becomes of a's packed dim: it is the output's packed dim, is reduced, or is another dim of the output.
      PACKED_DIM: [STAYS, FOLDS, MOVES]

check: reduce/check.py
bench:
  - {op: sum, dtype: f32, a: [8192, 8192], dims: [1]}
  - {op: sum, dtype: f32, a: [8192, 8192], dims: [0]}
  - {op: sum, dtype: f32, a: [64, 64, 128, 128], dims: [1]}
  - {op: sum, dtype: f32, a: [64, 64, 128, 128], dims: [2, 3]}
  - {op: sum, dtype: f32, storage: buffer, a: [67108864], dims: [0]}
  - {op: sum, dtype: f32, storage: texture3d, a: [64, 64, 128, 128], dims: [0, 1, 2, 3]}
  - {op: amax, dtype: f32, a: [32, 131072], dims: [1]}
