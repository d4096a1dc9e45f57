doc: The variance of x over dims. A correction of 1 is Bessel's.
inputs: [x]
scalars: {correction: 1.0}
formula: sum((x - mean(x)) ** 2) / relu(sum(1) - correction)
axes:
  dtype: [f32, f16, bf16]
