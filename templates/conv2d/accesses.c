/* How the kernels reach a convolution's tensors. */

enum { W = VKGEN_CONV2D_W, H = VKGEN_CONV2D_H, C = VKGEN_CONV2D_C, N = VKGEN_CONV2D_N, DIMS = VKGEN_CONV2D_DIMS };

static const uint32_t MOST_UNROLLED_TAPS = 49;
static const uint32_t MOST_HELD_TAPS = 9; /* whose weights for four channels fit in registers */

static uint32_t size_of(const vkgen_tensor *tensor, uint32_t dim) {
  return (uint32_t)vkgen_size(tensor, -1 - (int32_t)dim);
}
static int32_t stride_of(const vkgen_tensor *tensor, uint32_t dim) {
  return vkgen_place_stride(tensor, -1 - (int32_t)dim);
}

/* Whether a buffer runs evenly through these dims, the innermost first, with steps of `stride`. */
static bool runs_through(const vkgen_tensor *tensor, const uint32_t *dims, uint32_t count, int64_t stride) {
  for (uint32_t at = 0; tensor && at < count; at++) {
    if (!vkgen_is_buffer(tensor) || (size_of(tensor, dims[at]) > 1 && stride_of(tensor, dims[at]) != stride)) {
      return false;
    }
    stride *= size_of(tensor, dims[at]);
  }
  return true;
}

static const uint32_t PIXELS[] = {W, H, N}, TAPS_THEN_CHANNELS[] = {W, H, C}, CHANNELS_THEN_TAPS[] = {C, W, H};

static bool is_flat(const vkgen_tensor *tensor) {
  return !tensor || runs_through(tensor, PIXELS, 3, stride_of(tensor, W));
}

/* Whether the elements along `dim` are neighbours in a word or a texel. */
static bool is_packed(const vkgen_tensor *tensor, uint32_t dim) {
  return vkgen_is_buffer(tensor) ? stride_of(tensor, dim) == 1 : (uint32_t)tensor->packing == dim;
}

/* Whether the origin and the strides of the dims outside the set are multiples of `unit`. */
static bool is_aligned(const vkgen_tensor *tensor, uint32_t inner_dims, uint32_t unit) {
  uint32_t others = (uint32_t)vkgen_place_origin(tensor);
  for (uint32_t dim = 0; dim < DIMS && vkgen_is_buffer(tensor); dim++) {
    others |= inner_dims & VKGEN_DIM_BIT(dim) ? 0 : (uint32_t)stride_of(tensor, dim);
  }
  return others % unit == 0;
}

/* Whether each four elements along `dim` are a texel, or an aligned part of a buffer. */
static bool has_quads(const vkgen_tensor *tensor, uint32_t dim) {
  return !tensor || (is_packed(tensor, dim) && is_aligned(tensor, VKGEN_DIM_BIT(dim), VKGEN_QUAD) &&
                     (!vkgen_is_buffer(tensor) || size_of(tensor, dim) % VKGEN_QUAD == 0));
}

/* Likewise for a product's rows, which run on from one scanline to the next. */
static bool has_pixel_quads(const vkgen_tensor *tensor) {
  return !tensor || (has_quads(tensor, W) && size_of(tensor, W) % VKGEN_QUAD == 0) ||
         (runs_through(tensor, PIXELS, 2, 1) && size_of(tensor, W) * size_of(tensor, H) % VKGEN_QUAD == 0 &&
          is_aligned(tensor, VKGEN_DIM_BIT(W) | VKGEN_DIM_BIT(H), VKGEN_QUAD));
}

/* W, H or C. */
static uint32_t innermost_dim(const vkgen_tensor *tensor) {
  uint32_t found = vkgen_packing_of(tensor);
  for (uint32_t dim = W; dim < N && vkgen_is_buffer(tensor); dim++) {
    const uint64_t stride = vkgen_magnitude(stride_of(tensor, dim)), least = vkgen_magnitude(stride_of(tensor, found));
    found = stride != 0 && (least == 0 || stride < least) ? dim : found;
  }
  return found;
}

static void set_x_access(const vkgen_tensor *x, uint32_t channels, vkgen_conv2d_windows_params *params) {
  vkgen_products_params *products = &params->products;
  const uint32_t lanes = vkgen_lanes(x), taps = params->WINDOW_X * params->WINDOW_Y;
  const bool is_pointwise = taps == 1 && params->WINDOW_STEP_X == 1 && params->WINDOW_STEP_Y == 1 && !params->IS_PADDED;
  const bool has_whole_images = size_of(x, N) == 1 || size_of(x, W) * size_of(x, H) % lanes == 0;
  params->X_IS_FLAT = is_pointwise && is_flat(x);
  products->A_ACCESS = VKGEN_PRODUCTS_ACROSS_ELEMENTS;
  if (is_packed(x, C) && (taps == 1 || params->DEPTH_ORDER == VKGEN_CONV2D_WINDOWS_CHANNELS_FIRST)) {
    if (vkgen_is_buffer(x)) {
      products->A_ACCESS = vkgen_run_access(false, channels % lanes == 0 && is_aligned(x, VKGEN_DIM_BIT(C), lanes));
    } else if (products->batches == 1 || channels % VKGEN_QUAD == 0) {
      products->A_ACCESS = VKGEN_PRODUCTS_ALONG_WORDS;
    }
  } else if (is_pointwise && has_whole_images && runs_through(x, PIXELS, 2, 1)) {
    products->A_ACCESS = vkgen_run_access(true, is_aligned(x, VKGEN_DIM_BIT(W) | VKGEN_DIM_BIT(H), lanes));
  }
}

bool vkgen_conv2d_as_product(const vkgen_conv2d_sides *sides, vkgen_conv2d_windows_params *params) {
  const vkgen_tensor *x = sides->tensors[VKGEN_SIDE_A], *weight = sides->tensors[VKGEN_SIDE_B];
  const vkgen_tensor *out = sides->tensors[VKGEN_SIDE_OUT], *residual = sides->tensors[VKGEN_SIDE_RESIDUAL];
  vkgen_products_params *products = &params->products;
  const uint32_t lanes = vkgen_lanes(x), channels = size_of(weight, C);

  const bool channels_first =
      products->depth > channels && channels % lanes == 0 && (is_packed(x, C) || is_packed(weight, C));
  params->DEPTH_ORDER = channels_first ? VKGEN_CONV2D_WINDOWS_CHANNELS_FIRST : VKGEN_CONV2D_WINDOWS_TAPS_FIRST;
  params->channels_magic = channels_first ? vkgen_magic(channels) : 0;
  set_x_access(x, channels, params);
  products->B_ACCESS = VKGEN_PRODUCTS_ALONG_ELEMENTS;
  if (runs_through(weight, channels_first ? CHANNELS_THEN_TAPS : TAPS_THEN_CHANNELS, 3, 1)) {
    products->B_ACCESS =
        vkgen_run_access(false, products->depth % lanes == 0 && is_aligned(weight, ~VKGEN_DIM_BIT(N), lanes));
  }

  const bool is_across = innermost_dim(out) != C;
  const bool has_words = is_across ? has_pixel_quads(out) && has_pixel_quads(residual)
                                   : has_quads(out, C) && has_quads(residual, C) &&
                                         (products->batches == 1 || products->columns % VKGEN_QUAD == 0);
  params->OUT_IS_FLAT = is_flat(out) && is_flat(residual);
  products->OUT_ACCESS = vkgen_quad_access(is_across, has_words);
  return has_words || vkgen_is_buffer(out);
}

uint32_t vkgen_conv2d_depthwise_groups(const vkgen_conv2d_windows_params *params) {
  const vkgen_products_params *products = &params->products;
  const uint32_t pixels = params->out_size[0] * params->out_size[1];
  uint32_t counts[] = {params->out_size[0], params->out_size[1], products->batches * products->columns};
  const uint32_t item_dim = params->QUAD_DIM == H ? W : H;
  counts[params->QUAD_DIM] = vkgen_ceil_div(counts[params->QUAD_DIM], VKGEN_QUAD);
  counts[item_dim] = vkgen_ceil_div(counts[item_dim], params->OWN_PIXELS);
  return vkgen_ceil_div(counts[W] * counts[H] * counts[C] * (products->rows / pixels), products->THREADS);
}

bool vkgen_conv2d_as_depthwise(const vkgen_planner *planner, const vkgen_conv2d_sides *sides,
                               vkgen_conv2d_windows_params *params) {
  const vkgen_tensor *x = sides->tensors[VKGEN_SIDE_A], *weight = sides->tensors[VKGEN_SIDE_B];
  const vkgen_tensor *out = sides->tensors[VKGEN_SIDE_OUT], *residual = sides->tensors[VKGEN_SIDE_RESIDUAL];
  vkgen_products_params *products = &params->products;
  const uint32_t dim = innermost_dim(out), taps = products->depth;
  const bool is_roomy = !vkgen_has_few_registers(planner);

  const bool reads_quads = dim == C && products->columns == 1 && has_quads(x, C);
  const bool wastes_lanes = !reads_quads && !vkgen_is_buffer(x); /* each element takes a texel's registers */

  /* A thread takes several pixels only if that leaves enough threads. Loops are unrolled for all taps, or a row. */
  const uint32_t wanted = vkgen_ceil_div(vkgen_count(out), is_roomy ? 1u << 18 : 1u << 12);
  params->OWN_PIXELS = vkgen_min(is_roomy ? 4 : wastes_lanes ? 1 : 2, 1u << vkgen_ceil_log2(wanted));
  const bool unrolls_row = params->WINDOW_X <= (is_roomy ? 7u : 3u) && (is_roomy || !wastes_lanes);
  params->UNROLLED = is_roomy && taps <= MOST_UNROLLED_TAPS ? taps : unrolls_row ? params->WINDOW_X : 1;
  products->THREADS = 128;
  params->QUAD_DIM = dim;

  const bool holds_weights = dim == C && is_roomy && taps <= MOST_HELD_TAPS && size_of(weight, N) % VKGEN_QUAD == 0 &&
                             vkgen_place_origin(weight) % 4 == 0 && runs_through(weight, PIXELS, 3, 1);
  products->A_ACCESS = vkgen_quad_access(false, reads_quads);
  products->B_ACCESS = vkgen_quad_access(false, holds_weights);
  products->OUT_ACCESS = vkgen_quad_access(dim != C, has_quads(out, dim) && has_quads(residual, dim));
  return true;
}
