/* Covering textures with bricks. */

#define VKGEN_ALL_DIMS 15u
#define VKGEN_NO_DIM 4u
#define VKGEN_TEXEL_PITCH(dim) ((uint32_t)((uint64_t)2 << 8 * (dim))) /* in `pitch_bits`: four elements apart */

static inline uint32_t vkgen_byte(uint32_t bytes, uint32_t dim) { return bytes >> 8 * dim & 255; }

/* The texels that a thread should have in flight. */
static inline uint32_t vkgen_texel_items(const vkgen_planner *planner) {
  return vkgen_has_few_registers(planner) ? 2 : 4;
}

/* Makes a brick of 2^thread_bits threads, given `sizes`. `near_dims` are four along which texels are close in memory,
 * the most important first; NULL stands for the image's x and y. */
void vkgen_spread_threads(vkgen_bricks_params *bricks, uint32_t thread_bits, uint32_t pitch_bits,
                          const uint32_t *near_dims);

/* Grows the brick along one of `dims`, so that each thread has that many items. Gives that dim. */
uint32_t vkgen_spread_items(vkgen_bricks_params *bricks, uint32_t items, uint32_t dims);

/* One workgroup for each brick. */
void vkgen_count_bricks(const vkgen_planner *planner, vkgen_bricks_params *bricks, vkgen_launch *launch);

/* All three steps, for a kernel that writes each texel by itself. */
void vkgen_cover_texels(const vkgen_planner *planner, vkgen_bricks_params *bricks, uint32_t pitch_bits,
                        vkgen_launch *launch);
