# Formulas with reductions; rows.glsl explains the terms.
# On buffers, a family's block ends with the `table` of walk.glsl.
uses: [vkgen/shared/walk, vkgen/shared/bricks]
plan: [plan.h, buffer.h, plan.c, order.c, buffer.c, teams.c, texture.c]
push:
  rounds: uint
  parts: uint
  row_count: uint
constants:
  PASS: 0
  RESIDENT: true
  KEPT_LANES: false
  FEW_REGISTERS: false
  STORES_TOGETHER: false # so that memory gets both writes to a sector at about one time
  TEAMS: 128
  WORKERS: 1
  BANDS: 1 # in which the workers are combined
  SLOTS: 1
  ITEMS: 1
  CELLS: 1 # of shared memory, for each stage
blocks:
  words:
    base: rows
    push:
      line_length: uint
      line_words: uint
      reduced_units: uint
      kept_units: uint
    constants:
      RANK: 1 # after merging dims
      REDUCED_RANK: 1
      LEADER: 0
      LANES: 1
      ACCESSES: 0 # two bits for each operand: see words.glsl
      RAGGED: false # a word may reach past its line
      NEIGHBOURS: 1
      RUN: 1 # workers that lie between neighbours
      SURE_ITEMS: 0
      PATCHED_WIDTH: 0 # see patches.glsl; 0 without patches
  brick:
    base: rows
    push:
      channel_bricks: uint
      sizes: uvec4
      channel_bricks_magic: uint
    constants:
      FIRST_OPERAND_DIMS: 0xFFFFFFFF # four bits for each operand: the dims that it is not broadcast along
      LAST_OPERAND_DIMS: 0xFFFFFFFF
      REDUCED_DIMS: 0
      RAGGED_DIMS: 15
      THREAD_BITS: 7
      THREAD_SHIFTS: 0
      PACK_COUNTS: 0x01010101
      OUT_DIMS: 0x03020100
      LANE_GAP: 1
      RESULT_CELLS: 1
