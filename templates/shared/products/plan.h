/* Planning a product. A family fills in a vkgen_product, describes its tensors in a block with the base `products`,
 * and takes these steps:
 *
 *   if (vkgen_product_needs_scratch(planner, &product, &params.products, fit)) describe again, for product.scratch
 *   VKGEN_TRY(vkgen_begin_product(planner, &product, &params.products, &launch));
 *   VKGEN_TRY(the block's dispatch);
 *   return vkgen_finish_product(planner, &product);
 */

enum { VKGEN_SIDE_A, VKGEN_SIDE_B, VKGEN_SIDE_OUT, VKGEN_SIDE_RESIDUAL, VKGEN_SIDE_COUNT };
enum { VKGEN_STRIDE_X = -1, VKGEN_STRIDE_Y = -2 }; /* see places.glsl */

#define VKGEN_QUAD 4u   /* the outputs that are stored together */
#define VKGEN_BLOCK 32u /* the quantised weights that share a scale */

/* One method's variants: for a single pass, and for the first of two. Either may be NULL. */
typedef struct vkgen_product_method {
  const vkgen_variant *single, *partial;
} vkgen_product_method;

typedef struct vkgen_product {
  vkgen_product_method portable, cooperative;
  const vkgen_variant *final_pass;
  const vkgen_tensor *out, *bias, *residual; /* the last two may be NULL */
  int32_t bias_dim;                          /* of out, counted from its end */
  vkgen_operand spare;                       /* an input buffer, to bind where there is no bias */
  uint32_t integer_bits;                     /* of a quantised weight, else 0 */
  bool is_untiled; /* the family lays out the portable method's threads itself, and never splits the depth */

  /* The steps set these. */
  bool uses_scratch;
  vkgen_tensor scratch; /* one part of it */
  uint32_t parts;
} vkgen_product;

/* For a family with no bias, `spare` does not matter. */
vkgen_product vkgen_new_product(const vkgen_tensor *out, const vkgen_tensor *bias, int32_t bias_dim,
                                const vkgen_tensor *residual, vkgen_operand spare);

/* These fill in variants from a family with the axes `phase` and `method`. AXES starts its enumerators. */
#define VKGEN_FIND_METHOD(variants, find, key, AXES, METHOD) \
  do {                                                       \
    (key).method = AXES##METHOD_##METHOD;                    \
    (key).phase = AXES##PHASE_SINGLE;                        \
    (variants).single = find(key);                           \
    (key).phase = AXES##PHASE_PARTIAL;                       \
    (variants).partial = find(key);                          \
  } while (0)

#define VKGEN_FIND_PRODUCT(product, find, key, AXES)                        \
  do {                                                                      \
    VKGEN_FIND_METHOD((product).portable, find, key, AXES, PORTABLE);       \
    VKGEN_FIND_METHOD((product).cooperative, find, key, AXES, COOPERATIVE); \
    (key).phase = AXES##PHASE_FINAL;                                        \
    (product).final_pass = find(key);                                       \
  } while (0)

/* Checks the bias, and that there is a residual exactly if the epilogue reads one. */
vkgen_status vkgen_check_product(const vkgen_product *product);

/* It does if the depth is split, if the quads are not out's texels, or if one pass would bind too many buffers. */
bool vkgen_product_needs_scratch(const vkgen_planner *planner, vkgen_product *product,
                                 const vkgen_products_params *params, bool quads_fit);

/* Chooses the kernel and its tiles. It may change an operand's access to single elements. */
vkgen_status vkgen_begin_product(vkgen_planner *planner, vkgen_product *product, vkgen_products_params *params,
                                 vkgen_launch *launch);

vkgen_status vkgen_finish_product(vkgen_planner *planner, const vkgen_product *product);

/* ---- Describing tensors ---- */

/* The stride of a dim, counted from the end, as places.glsl takes it. It is 0 for a dim of size 1, or a NULL tensor. */
int32_t vkgen_place_stride(const vkgen_tensor *tensor, int32_t dim);
int32_t vkgen_place_origin(const vkgen_tensor *tensor);

/* The stride from one element of a word or a texel to the next. */
int32_t vkgen_unit_stride(const vkgen_tensor *tensor);

static inline uint32_t vkgen_lanes(const vkgen_tensor *tensor) {
  return VKGEN_WORD_BYTES / vkgen_dtype_size(tensor->dtype);
}

/* The scratch tensor for `out`: f32 and dense, with its dims in the order of out's memory. */
vkgen_tensor vkgen_scratch_like(const vkgen_tensor *out);

static inline uint32_t vkgen_run_access(bool is_across, bool is_aligned) {
  const uint32_t along = is_aligned ? VKGEN_PRODUCTS_ALONG_WORDS : VKGEN_PRODUCTS_ALONG_SHIFTED;
  return along + (is_across ? VKGEN_PRODUCTS_ACROSS_WORDS : 0);
}

static inline uint32_t vkgen_quad_access(bool is_across, bool is_aligned) {
  const uint32_t along = is_aligned ? VKGEN_PRODUCTS_ALONG_WORDS : VKGEN_PRODUCTS_ALONG_ELEMENTS;
  return along + (is_across ? VKGEN_PRODUCTS_ACROSS_WORDS : 0);
}
