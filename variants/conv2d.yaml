doc: >-
  y is PyTorch's conv2d of x [N, C, H, W] or [C, H, W], with weight [out channels, C / groups, height, width] and bias,
  summed in f32. out is the epilogue's formula of y and residual, which has the shape and packing of out. stride,
  padding and dilation are (H, W); padding may also be "valid" or "same".
inputs:
  x: {packing: any}
  weight: {storage: buffer}
  bias: {storage: buffer, strides: dense, optional: true}
  residual: {packing: any, optional: true}
outputs:
  out: {packing: any, in_place: residual}
arguments:
  stride: [1, 1]
  padding: {default: [0, 0], words: {valid: 0, same: -2147483647}}
  dilation: [1, 1]
  groups: 1
shapes: plan
strides: any

template: conv2d/conv2d.comp.j2
optimize: none # see matmul.yaml
lint: {ignore: [bindings]} # a device with too few for one pass gets two
axes:
  epilogue:
    none: {formula: y}
    relu: {formula: relu(y)}
    relu6: {formula: "clamp(y, 0, 6)"}
    add: {formula: y + residual}
    add_relu: {formula: relu(y + residual)}
  dtype: [f32, f16, bf16]
  storage: [texture3d, buffer]
  phase: # two passes go through the scratch buffer
    single: {}
    partial: {without: [epilogue]}
    final: {without: [method]}
  method:
    portable: {}
    depthwise: {}
    cooperative: {target: vulkan1.3}
exclude:
  - {method: cooperative, dtype: f32}
  - {method: cooperative, dtype: bf16, storage: texture3d}
  - {method: depthwise, phase: partial, storage: texture3d} # one pass always does

plan: [conv2d/windows.h, conv2d/plan.c, conv2d/accesses.c]
uses: vkgen/shared/products
plan_chooses: [phase, method]
blocks:
  windows:
    base: products
    push:
      strides: ivec4[4] # by side, as (W, H, C, N)
      origins: int[4] # by side
      in_size: uvec2 # these three as (x, y)
      out_size: uvec2
      padding: ivec2
      channels_magic: uint # for a group's input channels
      has_bias: uint
    constants:
      WINDOW_X: 1
      WINDOW_Y: 1
      WINDOW_STEP_X: 1
      WINDOW_STEP_Y: 1
      DILATION_X: 1
      DILATION_Y: 1
      IS_PADDED: false
      DEPTH_ORDER: [TAPS_FIRST, CHANNELS_FIRST] # which of them changes from one depth to the next
      X_IS_FLAT: false # all pixels are evenly spaced in a buffer, and for x each is a window
      OUT_IS_FLAT: false
      OWN_PIXELS: 1 # these three for the depthwise kernel
      UNROLLED: 1 # taps
      QUAD_DIM: 0 # 0, 1 or 2 for W, H or C

check: conv2d/check.py
bench:
  - {epilogue: none, dtype: [f32, f16], x: [64, 128, 56, 56], weight: [128, 128, 3, 3], padding: [1, 1]}
  - {epilogue: none, dtype: f32, x: [64, 144, 56, 56], weight: [144, 1, 3, 3], padding: [1, 1], groups: 144}
