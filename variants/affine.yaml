doc: op(x * scale + shift). With a scale and a shift of [C, 1, 1], it is a folded batch norm.
inputs: [x, scale, shift]
axes:
  op:
    identity: {formula: x * scale + shift}
    relu: {formula: relu(x * scale + shift)}
    relu6: {formula: "clamp(x * scale + shift, 0, 6)"}
    silu: {formula: silu(x * scale + shift)}
    hardswish:
      formula: |
        y = x * scale + shift
        out = y * clamp(y + 3, 0, 6) / 6
  dtype: [f32, f16, bf16]
