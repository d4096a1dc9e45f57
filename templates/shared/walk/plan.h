/* The dims of strided buffers that a kernel steps through together. */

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
