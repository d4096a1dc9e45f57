doc: >-
  y = x @ weight.T + bias, summed in f32, and out is the epilogue's formula of y and residual. weight is [N, K] in x's
  dtype. For the formats q8_0 and q4_0 it is the bytes of GGUF's blocks, as u8, a row for each of the N outputs. For
  int8 it is i8, and scale has a factor for each row. residual has the shape and packing of out.
inputs:
  x: {packing: any}
  weight: {dtype: any, storage: buffer}
  bias: {storage: buffer, strides: dense, optional: true}
  scale: {storage: buffer, strides: dense, optional: true}
  residual: {packing: any, optional: true}
outputs:
  out: {packing: any, in_place: residual}
shapes: plan
strides: any

template: linear/linear.comp.j2
optimize: none # see matmul.yaml
lint: {ignore: [bindings]} # a device with too few for one pass gets two
axes:
  epilogue:
    none: {formula: y}
    relu: {formula: relu(y)}
    gelu: {formula: gelu(y)}
    silu: {formula: silu(y)}
    add: {formula: y + residual}
  format:
    plain: {}
    q8_0: {integer_bits: 8, block_bytes: 34}
    q4_0: {integer_bits: 4, block_bytes: 18}
    int8: {integer_bits: 8}
  dtype: [f32, f16, bf16]
  storage: [texture3d, buffer]
  phase: # two passes go through the scratch buffer
    single: {}
    partial: {without: [epilogue]}
    final: {without: [format, method]}
  method:
    portable: {}
    cooperative: {target: vulkan1.3}
params: {integer_bits: 0, block_bytes: 0}
exclude:
  - {format: [q8_0, q4_0, int8], storage: texture3d}
  - {method: cooperative, dtype: f32}
  - {method: cooperative, dtype: bf16, storage: texture3d}

plan: linear/plan.c
uses: vkgen/shared/matrices
plan_chooses: [phase, method]
plan_params: [integer_bits, block_bytes]

check: linear/check.py
bench: # a weight's shape counts values, not bytes
  - {epilogue: none, format: plain, storage: buffer, x: [4096, 4096], weight: [4096, 4096]}
  - {epilogue: none, format: [plain, q4_0], dtype: f16, storage: buffer, x: [512, 4096], weight: [14336, 4096]}
  - {epilogue: none, format: plain, dtype: f16, storage: buffer, x: [16, 8192], weight: [28672, 8192]}
  - {epilogue: none, dtype: f16, storage: buffer, x: [1, 8192], weight: [28672, 8192]}
  - {epilogue: none, format: plain, dtype: f16, storage: texture3d, x: [4, 512, 4096], weight: [4096, 4096]}
