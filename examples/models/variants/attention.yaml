# What attention needs beyond the library. The position is a tensor, so one recording serves every token.
axes: {dtype: [f32, f16], storage: [buffer]}
families:
  remember: # a cache [heads, context, size], with a new entry at the position
    inputs: {cache: dtype, entry: dtype, position: i32}
    formula: where(index(-2) == position, entry, cache)
  attend: # the softmax of the scores up to the position
    inputs: {scores: dtype, position: i32}
    scalars: {scale: 1.0}
    formula: |
      seen = where(index(-1) <= position, scores * scale, -inf)
      weights = exp(seen - amax(seen))
      out = weights / sum(weights)
