/* Kernels on textures: the shape of the brick of elements that a workgroup covers, for bricks.glsl. */

/* Images are tiled in memory, so neighbouring threads should cover a patch, not a long row. log2 of its sides. */
static const uint32_t PATCH_BITS = 2;
static const uint32_t PATCH_HEIGHT_BITS = 3;

static uint32_t brick_count(const vkgen_bricks_params *bricks, uint32_t dim) {
  return vkgen_max(1, vkgen_ceil_div(bricks->sizes[dim], bricks->brick_size[dim]));
}

static bool has_room(const vkgen_bricks_params *bricks, uint32_t dim) {
  return bricks->brick_size[dim] < bricks->sizes[dim];
}

/* The first near dim until it spans a patch, then the narrowest other near dim. When those are used up, the first grows
 * on only if the patch is flat, or nothing else has room. */
static uint32_t dim_to_grow(const vkgen_bricks_params *bricks, const uint32_t *bits, const uint32_t *near_dims) {
  const uint32_t first = near_dims[0];
  if (has_room(bricks, first) && bits[first] < PATCH_BITS) {
    return first;
  }
  uint32_t best = first;
  for (uint32_t i = 1; i < 4; i++) {
    const uint32_t dim = near_dims[i];
    if (dim != first && has_room(bricks, dim) && (best == first || bits[dim] < bits[best])) {
      best = dim;
    }
  }
  const bool is_flat = bits[0] + bits[1] + bits[2] + bits[3] - bits[first] < PATCH_HEIGHT_BITS;
  if (best != first || (is_flat && has_room(bricks, first))) {
    return best;
  }
  for (uint32_t dim = 1; dim < 4; dim++) {
    if (dim != first && has_room(bricks, dim)) {
      return dim;
    }
  }
  return has_room(bricks, first) ? first : 3;
}

void vkgen_spread_threads(vkgen_bricks_params *bricks, uint32_t thread_bits, uint32_t pitch_bits,
                          const uint32_t *near_dims) {
  static const uint32_t image_plane[] = {0, 1, 0, 1};
  near_dims = near_dims ? near_dims : image_plane;
  uint32_t bits[4] = {0, 0, 0, 0};
  bricks->thread_masks = 0;
  bricks->pitch_bits = pitch_bits;
  for (uint32_t dim = 0; dim < 4; dim++) {
    bricks->brick_size[dim] = 1u << vkgen_byte(pitch_bits, dim);
    bricks->item_step[dim] = 0;
  }
  for (uint32_t bit = 0; bit < thread_bits; bit++) {
    const uint32_t dim = dim_to_grow(bricks, bits, near_dims);
    bits[dim]++;
    bricks->brick_size[dim] *= 2;
  }

  /* The near dims take the lowest bits of a thread's index. The first loses its place if it outgrew the patch. */
  uint32_t used = 0;
  for (uint32_t i = bits[near_dims[0]] > PATCH_BITS; i < 8; i++) {
    const uint32_t dim = i < 4 ? near_dims[i] : i - 4;
    bricks->thread_masks |= ((1u << bits[dim]) - 1) << used << 8 * dim;
    used += bits[dim];
    bits[dim] = 0;
  }
}

uint32_t vkgen_spread_items(vkgen_bricks_params *bricks, uint32_t items, uint32_t dims) {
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
  return best;
}

void vkgen_count_bricks(const vkgen_planner *planner, vkgen_bricks_params *bricks, vkgen_launch *launch) {
  launch->local_size[0] = 1u << planner->thread_bits;
  bricks->channel_bricks = brick_count(bricks, 2);
  bricks->channel_bricks_magic = vkgen_magic(bricks->channel_bricks);
  launch->groups[0] = brick_count(bricks, 0);
  launch->groups[1] = brick_count(bricks, 1);
  launch->groups[2] = bricks->channel_bricks * brick_count(bricks, 3);
}

void vkgen_cover_texels(const vkgen_planner *planner, vkgen_bricks_params *bricks, uint32_t pitch_bits,
                        vkgen_launch *launch) {
  vkgen_spread_threads(bricks, planner->thread_bits, pitch_bits, NULL);
  bricks->ITEMS = vkgen_texel_items(planner);
  bricks->ITEM_DIM = vkgen_spread_items(bricks, bricks->ITEMS, VKGEN_ALL_DIMS);
  vkgen_count_bricks(planner, bricks, launch);
}
