# Elementwise kernels. On buffers, a family's block ends with the `table` of walk.glsl.
uses: [vkgen/shared/walk, vkgen/shared/bricks]
plan: [plan.h, plan.c]
push:
  extent: uvec3
  across_magic: uint # see group_corner
constants:
  STRATEGY: [TILES, WORDS]
  RANK: 1 # after merging dims
  ITEMS: 1
  LANES: 1
  ACCESSES: 0 # two bits for each operand: see words.glsl
  RAGGED: false # a word may reach past its line
  STAGED_INPUTS: 0 # a bit for each operand
  TILE_X: 1
  TILE_Y: 1
  TILE_Z: 1
  FIRST_Z_DIM: 0
  STAGE_CELLS: 1
  Y_LAYERS: 1
blocks:
  move:
    base: map
    push:
      table: uint[20]
  texels:
    base: bricks
    push:
      operand_dims: uint[2] # four bits for each operand: the dims that it is not broadcast along
    constants:
      RAGGED_DIMS: 15 # the set along which bricks hang over the edge
