library:
  - argmax: dtype=f32
  - layer_norm: dtype=f32
  - rms_norm: dtype=f32,f16
  - softmax: dtype=f32,f16
  - swiglu: dtype=f16
