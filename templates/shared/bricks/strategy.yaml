# Kernels on textures: a workgroup covers a brick of texels.
plan: [plan.h, plan.c]
push:
  sizes: uvec4 # the elements to cover, as (W, H, C, N)
  brick_size: uvec4
  item_step: uvec4
  thread_masks: uint # a byte for each dim: the bits of a thread's index that count along it
  pitch_bits: uint # and log2 of the elements from one thread to the next
  channel_bricks: uint
  channel_bricks_magic: uint
constants:
  ITEMS: 4 # texels for each thread
  ITEM_DIM: 0 # the one along which `item_step` is not 0
