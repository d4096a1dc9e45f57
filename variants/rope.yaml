doc: Rotary embedding on neighbours. x is [..., D / 2, 2]; cos and sin are [..., D / 2, 1].
inputs: [x, cos, sin]
formula: |
  is_first = index(-1) == 0
  first = sum(where(is_first, x, 0))
  second = sum(where(is_first, 0, x))
  out = x * cos + where(is_first, -second, first) * sin
axes:
  dtype: [f32, f16, bf16]
