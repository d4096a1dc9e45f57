# Each element of out is an element of x, or a constant. Along each dim the two indices differ by a shift; along one
# dim, a buffer of indices may give the place in x.
uses: vkgen/shared/bricks
plan: [plan.h, plan.c]
blocks:
  buffers: # dims count from the innermost, after merging
    push:
      x_sizes: uint[6]
      x_strides: uint[6]
      shifts: uint[6] # out's index, less x's
      sizes: uint[5] # of out
      magics: uint[5]
      origin: uint
      count: uint # of out's units
      fill_bits: uint
    constants:
      RANK: 1
      ITEMS: 4
      WORDS: false # a unit is a 16-byte word, and not an element
      INDEXED_DIM: 0
      INDEX_WORDS: 1 # 2 for 64-bit indices
  textures:
    base: bricks
    push: {x_sizes: uvec4, shifts: uvec4, fill_bits: uint}
    constants:
      BY_LANE: false # the lanes of a texel come from several texels
      INDEXED_DIM: 0
      INDEX_WORDS: 1
