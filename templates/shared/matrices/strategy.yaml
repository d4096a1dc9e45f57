# Products of matrices with any strides, in batches.
uses: vkgen/shared/products
plan: [plan.h, plan.c]
base: products
push:
  # Of up to four batch dims, the innermost first. There is room for three sides' strides: the third is the residual
  # where there is one, since a weight has no batches, and else B.
  a_batch_strides: int[4]
  out_batch_strides: int[4]
  third_batch_strides: int[4]
  origins: int[4] # these three by side: A, B, OUT, RESIDUAL
  line_strides: int[4]
  step_strides: int[4]
  batch_sizes: uint[3]
  has_bias: uint
