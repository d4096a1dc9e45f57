doc: >-
  out = a @ b, as in PyTorch: leading dims broadcast, and an operand of rank 1 is a vector. Sums are in f32.
  Each texture may have its own packing.
inputs:
  a: {packing: any}
  b: {packing: any}
outputs:
  out: {packing: any}
shapes: plan
strides: any

template: matmul/matmul.comp.j2
optimize: none # inlining would triple the modules, most of which a driver drops once it has the constants
axes:
  dtype: [f32, f16, bf16]
  storage: [texture3d, buffer]
  phase: # two passes go through the scratch buffer
    single: {}
    partial: {}
    final: {without: [method]}
  method:
    portable: {}
    cooperative: {target: vulkan1.3}
exclude:
  - {method: cooperative, dtype: f32}
  - {method: cooperative, dtype: bf16, storage: texture3d}

plan: matmul/plan.c
uses: vkgen/shared/matrices
plan_chooses: [phase, method]

check: matmul/check.py
bench:
  - {storage: buffer, a: [4096, 4096], b: [4096, 4096]}
  - {dtype: f16, a: [32, 1024, 128], b: [32, 128, 1024]}
