doc: op(x * scale) for x of [..., queries, keys], in which query i sees the keys up to i + offset.
inputs: [x]
scalars: {scale: 1.0, offset: 0}
axes:
  op:
    softmax:
      formula: |
        scores = where(index(-1) - index(-2) <= offset, x * scale, -inf)
        e = exp(scores - amax(scores))
        out = e / sum(e)
    log_softmax:
      formula: |
        scores = where(index(-1) - index(-2) <= offset, x * scale, -inf)
        shifted = scores - amax(scores)
        out = shifted - log(sum(exp(shifted)))
  dtype: [f32, f16, bf16]
