/* Kernels on textures: the shape of the brick of elements that a workgroup covers, for bricks.glsl. */
#include "vkgen_planner.h"

/* Images are tiled in memory, so a brick is about square in the image's plane. This favours its rows. */
static const uint32_t ROW_BIAS = 0;
static const uint32_t TEXEL_ITEMS = 4;

static uint32_t brick_count(const vkgen_bricks *bricks, uint32_t dim) {
  return vkgen_max(1, vkgen_ceil_div(bricks->sizes[dim], bricks->brick_size[dim]));
}

/* The narrowest near dim that has room, else the first other dim that has. */
static uint32_t dim_to_grow(const vkgen_bricks *bricks, uint32_t near_dims) {
  uint32_t best = 3, best_cost = UINT32_MAX;
  for (uint32_t dim = 0; dim < 4; dim++) {
    const uint32_t width = vkgen_byte(bricks->thread_bits, dim) + (dim > 0 ? ROW_BIAS : 0);
    const uint32_t cost = near_dims & VKGEN_DIM_BIT(dim) ? width : UINT32_MAX - 1;
    if (bricks->brick_size[dim] < bricks->sizes[dim] && cost < best_cost) {
      best = dim;
      best_cost = cost;
    }
  }
  return best;
}

void vkgen_spread_threads(vkgen_bricks *bricks, uint32_t thread_bits, uint32_t texel_dims, uint32_t near_dims) {
  bricks->thread_bits = bricks->pitch_bits = 0;
  for (uint32_t dim = 0; dim < 4; dim++) {
    const uint32_t pitch_bits = texel_dims & VKGEN_DIM_BIT(dim) ? 2 : 0;
    bricks->pitch_bits |= pitch_bits << 8 * dim;
    bricks->brick_size[dim] = 1u << pitch_bits;
    bricks->item_step[dim] = 0;
  }
  for (uint32_t bit = 0; bit < thread_bits; bit++) {
    const uint32_t dim = dim_to_grow(bricks, near_dims);
    bricks->thread_bits += 1u << 8 * dim;
    bricks->brick_size[dim] *= 2;
  }
}

void vkgen_spread_items(vkgen_bricks *bricks, uint32_t items, uint32_t dims) {
  /* The first dim along which at most an eighth of the items would be idle, else the one with the fewest. */
  uint32_t best = 0;
  uint64_t least_idle = UINT64_MAX;
  for (uint32_t dim = 0; dim < 4 && least_idle > 1024 / 8; dim++) {
    const uint64_t count = brick_count(bricks, dim), slots = (count + items - 1) / items * items;
    const uint64_t idle = 1024 * (slots - count) / slots;
    if (dims & VKGEN_DIM_BIT(dim) && idle < least_idle) {
      best = dim;
      least_idle = idle;
    }
  }
  bricks->item_step[best] = bricks->brick_size[best];
  bricks->brick_size[best] *= items;
}

void vkgen_count_bricks(vkgen_bricks *bricks, vkgen_launch *launch) {
  bricks->channel_bricks = brick_count(bricks, 2);
  bricks->channel_bricks_magic = vkgen_magic(bricks->channel_bricks, vkgen_ceil_log2(bricks->channel_bricks));
  launch->groups[0] = brick_count(bricks, 0);
  launch->groups[1] = brick_count(bricks, 1);
  launch->groups[2] = bricks->channel_bricks * brick_count(bricks, 3);
}

vkgen_status vkgen_plan_texels(vkgen_planner *planner, vkgen_launch *launch, uint32_t texel_dims, vkgen_bricks *bricks,
                               size_t push_size) {
  vkgen_spread_threads(bricks, planner->thread_bits, texel_dims, VKGEN_IMAGE_PLANE);
  vkgen_spread_items(bricks, TEXEL_ITEMS, VKGEN_ALL_DIMS);
  vkgen_count_bricks(bricks, launch);
  return vkgen_add_dispatch(planner, launch, bricks, push_size, &TEXEL_ITEMS, 1);
}
