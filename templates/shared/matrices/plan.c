#define BATCH_DIMS 4
#define NO_DIM (-1 - VKGEN_MAX_RANK) /* which has size 1 and stride 0 in any tensor */

/* One tensor of the product. Dims count from the end. */
typedef struct side {
  const vkgen_tensor *tensor;
  int32_t batch_dim; /* the innermost */
  int32_t line_stride, step_stride, batch_strides[BATCH_DIMS];
} side;

static side new_side(const vkgen_tensor *tensor, int32_t line_dim, int32_t step_dim, int32_t batch_dim) {
  const side made = {
      tensor, batch_dim, vkgen_place_stride(tensor, line_dim), vkgen_place_stride(tensor, step_dim), {0}};
  return made;
}

/* Whether a dim with this stride goes on where `rows` of them end. */
static bool continues(const side *own, uint32_t rows, int32_t stride) {
  const bool counts_texels = own->tensor && !vkgen_is_buffer(own->tensor) && (own->line_stride < 0 || stride < 0);
  return rows == 1 || (!counts_texels && (int64_t)own->line_stride * rows == stride);
}

/* Batches that share b become more rows where they can. */
static void add_batch_dims(side *sides, vkgen_matrices_params *params) {
  vkgen_products_params *sizes = &params->products;
  uint32_t count = 0;
  sizes->batches = 1;
  for (int32_t outward = 0; outward < BATCH_DIMS; outward++) {
    const uint32_t size = (uint32_t)vkgen_size(sides[VKGEN_SIDE_OUT].tensor, sides[VKGEN_SIDE_OUT].batch_dim - outward);
    int32_t strides[VKGEN_SIDE_COUNT];
    bool joins_rows = true;
    for (uint32_t at = 0; at < VKGEN_SIDE_COUNT; at++) {
      strides[at] = vkgen_place_stride(sides[at].tensor, sides[at].batch_dim - outward);
      joins_rows &= at == VKGEN_SIDE_B ? strides[at] == 0 : continues(&sides[at], sizes->rows, strides[at]);
    }
    if (size == 1) {
      continue;
    }
    for (uint32_t at = 0; at < VKGEN_SIDE_COUNT; at++) {
      if (!joins_rows) {
        sides[at].batch_strides[count] = strides[at];
      } else if (sizes->rows == 1 && at != VKGEN_SIDE_B) {
        sides[at].line_stride = strides[at];
      }
    }
    *(joins_rows ? &sizes->rows : &sizes->batches) *= size;
    if (!joins_rows && count++ < VKGEN_COUNT_OF(params->batch_sizes)) {
      params->batch_sizes[count - 1] = size;
    }
  }
}

/* Whether each `unit` elements, across the lines or along them, are a texel or an aligned part of a buffer. */
static bool is_aligned(const side *own, bool is_across, uint32_t unit) {
  if (!own->tensor) {
    return true;
  }
  uint32_t others = (uint32_t)(vkgen_place_origin(own->tensor) | (is_across ? own->step_stride : own->line_stride));
  for (uint32_t dim = 0; dim < BATCH_DIMS; dim++) {
    others |= (uint32_t)own->batch_strides[dim];
  }
  return (is_across ? own->line_stride : own->step_stride) == vkgen_unit_stride(own->tensor) &&
         (!vkgen_is_buffer(own->tensor) || others % unit == 0);
}

static bool is_closer_across(const side *own) {
  const uint64_t line = vkgen_magnitude(own->line_stride), step = vkgen_magnitude(own->step_stride);
  if (!vkgen_is_buffer(own->tensor)) {
    return own->line_stride == vkgen_unit_stride(own->tensor) ||
           (own->step_stride != vkgen_unit_stride(own->tensor) && own->line_stride == VKGEN_STRIDE_X);
  }
  return line != 0 && (step == 0 || line < step);
}

static uint32_t operand_access(const side *own, uint32_t depth) {
  const bool is_across = is_closer_across(own);
  if ((is_across ? own->line_stride : own->step_stride) != vkgen_unit_stride(own->tensor)) {
    return vkgen_quad_access(is_across, false);
  }
  const uint32_t lanes = vkgen_lanes(own->tensor);
  const bool ends_whole = is_across || !vkgen_is_buffer(own->tensor) || depth % lanes == 0;
  return vkgen_run_access(is_across, ends_whole && is_aligned(own, is_across, lanes));
}

/* False if no quads are out's texels. */
static bool set_out_access(const side *sides, vkgen_products_params *params) {
  const side *out = &sides[VKGEN_SIDE_OUT];
  bool is_across = is_closer_across(out);
  if (vkgen_is_buffer(out->tensor)) {
    const bool is_whole = (is_across ? params->rows : params->columns) % VKGEN_QUAD == 0;
    params->OUT_ACCESS =
        vkgen_quad_access(is_across, is_whole && is_aligned(out, is_across, VKGEN_QUAD) &&
                                         is_aligned(&sides[VKGEN_SIDE_RESIDUAL], is_across, VKGEN_QUAD));
    return true;
  }
  /* A texel with one element is a quad along any side of size 1. */
  const bool has_single_lanes = vkgen_size(out->tensor, -1 - (int32_t)out->tensor->packing) == 1;
  is_across = has_single_lanes ? params->rows == 1 : is_across;
  params->OUT_ACCESS = vkgen_quad_access(is_across, true);
  return has_single_lanes ? params->rows == 1 || params->columns == 1 : is_aligned(out, is_across, VKGEN_QUAD);
}

static bool describe(const vkgen_product *product, const vkgen_tensor *a, const vkgen_tensor *b,
                     vkgen_matrices_params *params) {
  const vkgen_tensor *out = product->uses_scratch ? &product->scratch : product->out;
  const vkgen_tensor *residual = product->uses_scratch ? NULL : product->residual;
  const int32_t has_rows = a->rank > 1, has_columns = b->rank > 1;
  const int32_t row_dim = has_rows ? -1 - has_columns : NO_DIM, column_dim = has_columns ? -1 : NO_DIM;
  side sides[VKGEN_SIDE_COUNT] = {
      new_side(a, -2, -1, -3),
      new_side(b, column_dim, -1 - has_columns, -3),
      new_side(out, row_dim, column_dim, -1 - has_rows - has_columns),
      new_side(residual, row_dim, column_dim, -1 - has_rows - has_columns),
  };

  *params = vkgen_matrices_defaults();
  vkgen_products_params *products = &params->products;
  products->rows = (uint32_t)vkgen_size(out, row_dim);
  products->columns = (uint32_t)vkgen_size(out, column_dim);
  products->depth = (uint32_t)vkgen_size(a, -1);
  params->batch_sizes[0] = params->batch_sizes[1] = params->batch_sizes[2] = 1;
  add_batch_dims(sides, params);
  for (uint32_t at = 0; at < VKGEN_SIDE_COUNT; at++) {
    params->origins[at] = vkgen_place_origin(sides[at].tensor);
    params->line_strides[at] = sides[at].line_stride;
    params->step_strides[at] = sides[at].step_stride;
  }
  const side *third = &sides[residual ? VKGEN_SIDE_RESIDUAL : VKGEN_SIDE_B];
  memcpy(params->a_batch_strides, sides[VKGEN_SIDE_A].batch_strides, sizeof params->a_batch_strides);
  memcpy(params->out_batch_strides, sides[VKGEN_SIDE_OUT].batch_strides, sizeof params->out_batch_strides);
  memcpy(params->third_batch_strides, third->batch_strides, sizeof params->third_batch_strides);
  params->has_bias = product->bias != NULL;

  products->A_ACCESS = operand_access(&sides[VKGEN_SIDE_A], products->depth);
  products->B_ACCESS =
      product->integer_bits ? vkgen_run_access(false, true) : operand_access(&sides[VKGEN_SIDE_B], products->depth);
  products->A_PACKING = vkgen_packing_of(a);
  products->B_PACKING = vkgen_packing_of(b);
  products->OUT_PACKING = vkgen_packing_of(out);
  return set_out_access(sides, products);
}

vkgen_status vkgen_multiply_matrices(vkgen_planner *planner, vkgen_product *product, const vkgen_tensor *a,
                                     const vkgen_tensor *b) {
  VKGEN_TRY(vkgen_check_product(product));
  if (vkgen_is_empty(product->out)) {
    return vkgen_success();
  }
  vkgen_matrices_params params;
  const bool quads_fit = describe(product, a, b, &params);
  if (vkgen_product_needs_scratch(planner, product, &params.products, quads_fit)) {
    describe(product, a, b, &params);
  }
  vkgen_launch launch;
  VKGEN_TRY(vkgen_begin_product(planner, product, &params.products, &launch));
  VKGEN_TRY(vkgen_matrices_dispatch(planner, &launch, &params));
  return vkgen_finish_product(planner, product);
}
