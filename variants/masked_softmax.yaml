doc: op(x * scale) over dims, among the elements whose mask is true. A row with none gives NaN.
inputs: {x: dtype, mask: bool}
scalars: {scale: 1.0}
axes:
  op:
    softmax:
      formula: |
        scores = where(mask, x * scale, -inf)
        e = exp(scores - amax(scores))
        out = e / sum(e)
    log_softmax:
      formula: |
        scores = where(mask, x * scale, -inf)
        shifted = scores - amax(scores)
        out = shifted - log(sum(exp(shifted)))
  dtype: [f32, f16, bf16]
