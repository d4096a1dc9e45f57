# Elementwise kernels on buffers with any strides.
uses: vkgen/shared/walk
plan: [plan.h, plan.c]
push:
  steps: uint[18] # for each operand and dim
  magics: uint[5]
  shifts: uint
  across_magic: uint # see group_corner
  origins: uint[3] # each operand's first element
  extent: uvec3 # WORDS: words in all, words in a row, elements in a row. TILES: the three sides
  alpha_bits: uint # binary ops only
constants:
  # TILES: a thread writes ITEMS single elements, with any strides. WORDS: it writes one 16-byte word of an output row.
  STRATEGY: [TILES, WORDS]
  RANK: 1 # after merging dims
  ITEMS: 1
  # How an input is read. With WORDS: its words line up with the output's, straddle them, or repeat one element.
  # With TILES: straight, or in its own order and then through shared memory.
  A_ACCESS: &access [DIRECT, STRADDLED, REPEATED, STAGED]
  B_ACCESS: *access
  # TILES sees each tensor as three sides: x is a short dim that is innermost in all of them, y the dims that a staged
  # input runs along, and z those that the output runs along. A tile's sides are powers of two.
  TILE_X: 1
  TILE_Y: 1
  TILE_Z: 1
  FIRST_Z_DIM: 0
  STAGE_CELLS: 1
  # Narrow elements share a 32-bit cell of shared memory, so a workgroup takes LAYERS tiles, side by side along y or z.
  Y_LAYERS: 1
