# out = alpha * op(a over any dims) + beta * c.
#
# An op is a `start` value (GLSL, or lowest or highest), a way to `combine` a and b in any order, and a `finish` for
# the result a of `count` elements. `subgroup`, which combines a across a subgroup, is optional.
template: reduce.comp.j2
axes:
  op:
    sum: {start: 0, combine: a + b, subgroup: subgroupAdd(a)}
    mean: {start: 0, combine: a + b, subgroup: subgroupAdd(a), finish: a / count}
    amax: {start: lowest, combine: "maximum(a, b)", subgroup: subgroupMax(a)}
    amin: {start: highest, combine: "minimum(a, b)", subgroup: subgroupMin(a)}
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
params: {finish: a, subgroup: ""}
exclude:
  - {op: mean, dtype: i32} # PyTorch has no integer mean
  - {dtype: f64, storage: texture3d}
  - {method: subgroup, storage: texture3d}
when: >-
  (phase == "partial" or out_dtype == dtype or (out_dtype == "f32" and dtype.size == 2))
  and (method == "shared" or subgroup != "")
c:
  - planner/vkgen_plan.h
  - planner/vkgen_planner.h
  - planner/vkgen_plan.c
  - planner/vkgen_plan_tensor.c
  - planner/vkgen_plan_walk.c
  - planner/vkgen_plan_bricks.c
  - planner/vkgen_reduction.h
  - planner/vkgen_plan_reduce.c
  - planner/vkgen_plan_reduce_buffer.c
  - planner/vkgen_plan_reduce_texture.c
