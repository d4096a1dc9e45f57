/* What the planner's files share. Callers need only vkgen_plan.h. */
#ifndef VKGEN_PLANNER_H
#define VKGEN_PLANNER_H

#include <string.h>

#include "vkgen_plan.h"

#define VKGEN_MAX_ELEMENTS INT32_MAX /* the kernels divide by multiplying, which is exact below 2^31 */
#define VKGEN_WORD_BYTES 16
#define VKGEN_DIM_BIT(dim) (1u << (dim)) /* in a set of dims */
#define VKGEN_COUNT_OF(array) ((uint32_t)(sizeof(array) / sizeof((array)[0])))

#define VKGEN_TRY(call)              \
  do {                               \
    const vkgen_status tried = call; \
    if (tried.code != VKGEN_OK) {    \
      return tried;                  \
    }                                \
  } while (0)

/* Returns VKGEN_ERROR_ARGUMENT unless the condition holds. */
#define VKGEN_REQUIRE(condition, message)                  \
  do {                                                     \
    if (!(condition)) {                                    \
      return vkgen_failure(VKGEN_ERROR_ARGUMENT, message); \
    }                                                      \
  } while (0)

static inline vkgen_status vkgen_failure(vkgen_status_code code, const char *message) {
  const vkgen_status status = {code, message};
  return status;
}

static inline vkgen_status vkgen_success(void) { return vkgen_failure(VKGEN_OK, "success"); }

static inline uint32_t vkgen_min(uint32_t a, uint32_t b) { return a < b ? a : b; }
static inline uint32_t vkgen_max(uint32_t a, uint32_t b) { return a > b ? a : b; }
static inline uint32_t vkgen_ceil_div(uint32_t a, uint32_t b) { return a / b + (a % b != 0); }
static inline uint64_t vkgen_magnitude(int64_t a) { return a < 0 ? 0 - (uint64_t)a : (uint64_t)a; }

static inline uint32_t vkgen_ceil_log2(uint32_t a) {
  uint32_t bits = a > 1;
  for (uint32_t rest = a - bits, step = 16; step > 0; step /= 2) {
    const uint32_t shift = rest >> step ? step : 0;
    rest >>= shift;
    bits += shift;
  }
  return bits;
}

/* What divide.glsl multiplies by, in place of dividing. */
static inline uint32_t vkgen_magic(uint32_t divisor) {
  return (uint32_t)(((((uint64_t)1 << vkgen_ceil_log2(divisor)) - divisor) << 32) / divisor + 1);
}

/* ---- Building a plan: vkgen_plan.c ---- */

typedef struct vkgen_planner {
  const vkgen_device *device; /* as the caller gave it */
  const vkgen_device *limits; /* never NULL */
  uint32_t thread_bits;       /* log2 of the threads in a workgroup */
  vkgen_plan *plan;           /* never NULL */
  vkgen_plan unwanted;
} vkgen_planner;

/* A dispatch before it is checked and copied into the plan. */
typedef struct vkgen_launch {
  const vkgen_variant *variant;
  vkgen_operand operands[VKGEN_MAX_BINDINGS];
  uint32_t groups[3];
} vkgen_launch;

const vkgen_device *vkgen_limits_of(const vkgen_device *device);
vkgen_status vkgen_begin_plan(vkgen_planner *planner, const vkgen_device *device, vkgen_plan *plan);

/* Checks that the variant was built and that the device can run it. Its bindings are out, a and b. */
vkgen_status vkgen_begin_launch(const vkgen_planner *planner, const vkgen_variant *variant, vkgen_launch *launch);

/* A row of workgroups, folded into y where it is too long for x. */
void vkgen_fold_groups(const vkgen_planner *planner, uint32_t count, vkgen_launch *launch);

/* `constants` are the specialization constants from id 3 on. */
vkgen_status vkgen_add_dispatch(vkgen_planner *planner, const vkgen_launch *launch, const void *push, size_t push_size,
                                const uint32_t *constants, uint32_t constant_count);

/* A scale factor in the type that `dtype` computes in. `bits` has room for two words if that is f64. */
vkgen_status vkgen_scalar_bits(vkgen_dtype dtype, double value, uint32_t *bits);

/* ---- Tensors: vkgen_plan_tensor.c ---- */

vkgen_status vkgen_check_shape(const vkgen_tensor *tensor);
vkgen_status vkgen_check_input(const vkgen_planner *planner, const vkgen_tensor *tensor);
vkgen_status vkgen_check_output(const vkgen_planner *planner, const vkgen_tensor *tensor);
vkgen_status vkgen_check_same_layout(const vkgen_tensor *a, const vkgen_tensor *b);

/* Begins the plan of an op whose input and output share dtype, storage and packing. */
vkgen_status vkgen_begin_op(vkgen_planner *planner, const vkgen_device *device, const vkgen_tensor *a,
                            const vkgen_tensor *out, vkgen_plan *plan);

/* Copies dims without their negative spellings. They must be distinct, and less than `rank`. */
vkgen_status vkgen_read_dims(const int32_t *dims, uint32_t count, uint32_t rank, uint32_t *result);

/* The rest take tensors that have been checked. */
bool vkgen_same_sizes(const vkgen_tensor *a, const vkgen_tensor *b);
bool vkgen_is_empty(const vkgen_tensor *tensor);

static inline bool vkgen_is_buffer(const vkgen_tensor *tensor) { return tensor->storage == VKGEN_STORAGE_BUFFER; }

/* Also the number of the packed dim, as W is 0, H is 1 and C is 2. */
static inline vkgen_packing vkgen_packing_of(const vkgen_tensor *tensor) {
  return vkgen_is_buffer(tensor) ? VKGEN_PACKING_WIDTH : tensor->packing;
}

/* Per-dim values as the texture kernels take them: (W, H, C, N), with `absent` for the dims that the rank lacks. */
void vkgen_to_whcn(const int64_t *values, uint32_t rank, uint32_t absent, uint32_t whcn[4]);

/* ---- Walking strided buffers together: vkgen_plan_walk.c, for walk.glsl ---- */

#define VKGEN_WALK_OPERANDS 3 /* out, a, and b or c */

typedef struct vkgen_dim {
  uint32_t size;
  int32_t strides[VKGEN_WALK_OPERANDS];
} vkgen_dim;

typedef struct vkgen_walk {
  uint32_t rank;
  vkgen_dim dims[VKGEN_MAX_RANK]; /* innermost first */
} vkgen_walk;

/* Inserts a dim so that the operand `leader` is walked forwards, in the order of its memory.
 * `origins` are the operands' first elements, which move when a dim is reversed. */
void vkgen_insert_dim(vkgen_walk *walk, int64_t size, const int64_t strides[VKGEN_WALK_OPERANDS], uint32_t leader,
                      uint32_t origins[VKGEN_WALK_OPERANDS]);

/* Joins the neighbouring dims that every operand runs through evenly. */
void vkgen_merge_dims(vkgen_walk *walk);

uint32_t vkgen_walk_size(const vkgen_walk *walk, uint32_t first, uint32_t end);

/* Of the dims outside the set `skipped`, the one with the operand's smallest stride but 0; the rank if there is none.
 */
uint32_t vkgen_fastest_dim(const vkgen_walk *walk, uint32_t operand, uint32_t skipped);

/* The push constants of walk.glsl. */
typedef struct vkgen_walk_push {
  uint32_t *steps, *magics, *shifts;
  uint32_t operand_count;
} vkgen_walk_push;

/* Fills them in for one index, which counts through the dims from `first` up to `end`. */
void vkgen_encode_dims(const vkgen_walk *walk, uint32_t first, uint32_t end, const vkgen_walk_push *push);

/* ---- Elementwise ops on buffers: vkgen_plan_map.c, for map.glsl ---- */

/* The tensors are buffers of the same sizes, and not empty. b may be NULL. */
vkgen_status vkgen_plan_map(vkgen_planner *planner, vkgen_launch *launch, const vkgen_tensor *out,
                            const vkgen_tensor *a, const vkgen_tensor *b, uint32_t alpha_bits);

/* ---- Covering textures with bricks: vkgen_plan_bricks.c, for bricks.glsl ---- */

#define VKGEN_ALL_DIMS 15u
#define VKGEN_NO_DIM 4u
#define VKGEN_TEXEL_PITCH(dim) ((uint32_t)((uint64_t)2 << 8 * (dim))) /* in `pitch_bits`: four elements apart */

/* The push constants that every texture kernel starts with. */
typedef struct vkgen_bricks {
  uint32_t sizes[4];
  uint32_t brick_size[4];
  uint32_t item_step[4];
  uint32_t thread_masks;
  uint32_t pitch_bits;
  uint32_t channel_bricks;
  uint32_t channel_bricks_magic;
} vkgen_bricks;

static inline uint32_t vkgen_byte(uint32_t bytes, uint32_t dim) { return bytes >> 8 * dim & 255; }

/* Makes a brick of 2^thread_bits threads, given `sizes`. `near_dims` are four along which texels are close in memory,
 * the most important first; NULL stands for the image's x and y. */
void vkgen_spread_threads(vkgen_bricks *bricks, uint32_t thread_bits, uint32_t pitch_bits, const uint32_t *near_dims);

/* Grows the brick along one of `dims`, so that each thread has that many items. Gives that dim. */
uint32_t vkgen_spread_items(vkgen_bricks *bricks, uint32_t items, uint32_t dims);

/* One workgroup for each brick. */
void vkgen_count_bricks(vkgen_bricks *bricks, vkgen_launch *launch);

/* All three steps and the dispatch, for a kernel that writes each texel by itself. `bricks` starts its push block. */
vkgen_status vkgen_plan_texels(vkgen_planner *planner, vkgen_launch *launch, uint32_t pitch_bits, vkgen_bricks *bricks,
                               size_t push_size);

#endif
