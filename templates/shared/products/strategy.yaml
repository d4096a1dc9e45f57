# Sums of products: out[batch, row, column] is the sum over k of A[batch, row, k] * B[batch, column, k].
plan: [plan.h, tilings.h, plan.c, tilings.c, final.c]
push:
  rows: uint
  columns: uint
  depth: uint
  batches: uint
constants:
  STRATEGY: [TILES, VECTORS]
  THREADS: 64
  # What a workgroup multiplies in one step through the depth, and the share of a thread or a subgroup.
  TILE_ROWS: 32
  TILE_COLUMNS: 32
  TILE_DEPTH: 32
  OWN_ROWS: 16
  OWN_COLUMNS: 16
  HAS_FEW_REGISTERS: false # the kernels then have fewer loads in flight
  WHOLE_STEPS: false # set when TILE_DEPTH divides the depth
  FRAGMENT_ROWS: 16 # the shape of a cooperative matrix
  FRAGMENT_COLUMNS: 16
  FRAGMENT_DEPTH: 16
  # Whether a tensor's memory runs along its lines or across them, and how it is reached: in aligned words or texels,
  # in words that are shifted into place, or by single elements. The lines of A and out are rows, and B's are columns.
  A_ACCESS: &access [ALONG_WORDS, ALONG_SHIFTED, ALONG_ELEMENTS, ACROSS_WORDS, ACROSS_SHIFTED, ACROSS_ELEMENTS]
  B_ACCESS: *access
  OUT_ACCESS: *access
  A_PACKING: 0 # of a texture: 0, 1 or 2 for width, height or channels
  B_PACKING: 0
  OUT_PACKING: 0
blocks:
  final: # the second of two passes. Dims are in the order of the scratch buffer, the innermost first.
    push:
      sizes: uint[6]
      out_strides: int[6]
      residual_strides: int[6]
      out_origin: int
      residual_origin: int
      count: uint # of the outputs
      parts: uint
      bias_dim: uint
      has_bias: uint
    constants:
      OUT_ACCESS: *access # ALONG if the bias follows the innermost dim
      OUT_PACKING: 0
