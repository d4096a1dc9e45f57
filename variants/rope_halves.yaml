doc: Rotary embedding on the two halves of a head. x is [..., 2, D / 2]; cos and sin are [..., 1, D / 2].
inputs: [x, cos, sin]
arguments:
  dims: {type: dims, default: [-2]}
formula: |
  is_first = index(-2) == 0
  first = sum(where(is_first, x, 0))
  second = sum(where(is_first, 0, x))
  out = x * cos + where(is_first, -second, first) * sin
axes:
  dtype: [f32, f16, bf16]
