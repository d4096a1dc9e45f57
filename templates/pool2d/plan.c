/* Past these, a window's arithmetic could overflow. */
static const int32_t LONGEST_WINDOW = 1 << 15;
static const int64_t LONGEST_SIDE = 1 << 30;
/* Up to this side and stride, a window's loops are unrolled, and a thread takes several rows. */
static const int32_t SMALL_WINDOW = 4;
static const uint32_t ROWS_PER_THREAD = 4;

enum { H, W };

static int32_t stride_of(const vkgen_pool2d_args *args, int dim) {
  return args->stride[dim] ? args->stride[dim] : args->kernel_size[dim];
}

vkgen_status vkgen_pool2d_sizes(const vkgen_pool2d_call *call, vkgen_tensor *out) {
  VKGEN_REQUIRE(call->x->rank == 3 || call->x->rank == 4, "x must have the shape [C, H, W] or [N, C, H, W]");
  vkgen_resize_like(out, call->x);
  for (int dim = H; dim <= W; dim++) {
    const int32_t kernel = call->args.kernel_size[dim], padding = call->args.padding[dim];
    const int32_t stride = stride_of(&call->args, dim);
    int64_t *size = &out->sizes[out->rank - 2 + (uint32_t)dim];
    VKGEN_REQUIRE(kernel > 0 && stride > 0, "the kernel's size and the stride must be positive");
    VKGEN_REQUIRE(padding >= 0 && padding <= kernel / 2, "the padding must be from 0 to half the kernel's size");
    VKGEN_REQUIRE(*size > 0 && *size + 2 * padding >= kernel, "x is empty along H or W, or smaller than the kernel");
    VKGEN_WITHIN(kernel <= LONGEST_WINDOW && stride <= LONGEST_WINDOW && *size <= LONGEST_SIDE,
                 "a kernel's size or a stride is over 2^15, or a side over 2^30");
    *size = (*size + 2 * padding - kernel) / stride + 1;
  }
  return vkgen_success();
}

static bool is_small(const vkgen_pool2d_args *args) {
  return args->kernel_size[H] <= SMALL_WINDOW && args->kernel_size[W] <= SMALL_WINDOW &&
         stride_of(args, H) <= SMALL_WINDOW && stride_of(args, W) <= SMALL_WINDOW;
}

/* Both blocks have these constants. */
#define SET_WINDOW(params, args)                          \
  do {                                                    \
    (params).KERNEL_H = (uint32_t)(args)->kernel_size[H]; \
    (params).KERNEL_W = (uint32_t)(args)->kernel_size[W]; \
    (params).STRIDE_H = (uint32_t)stride_of(args, H);     \
    (params).STRIDE_W = (uint32_t)stride_of(args, W);     \
    (params).PADDING_H = (uint32_t)(args)->padding[H];    \
    (params).PADDING_W = (uint32_t)(args)->padding[W];    \
    (params).UNROLLED = is_small(args);                   \
  } while (0)

static vkgen_status plan_buffers(vkgen_planner *planner, const vkgen_pool2d_call *call, vkgen_launch *launch) {
  const vkgen_tensor *x = call->x, *out = call->out;
  vkgen_pool2d_buffer_params params = vkgen_pool2d_buffer_defaults();
  SET_WINDOW(params, &call->args);
  vkgen_to_whcn(out->sizes, out->rank, 1, params.sizes);
  vkgen_to_whcn(x->strides, x->rank, 0, params.x_strides);
  vkgen_to_whcn(out->strides, out->rank, 0, params.out_strides);
  params.x_sizes[0] = (uint32_t)vkgen_size(x, -1);
  params.x_sizes[1] = (uint32_t)vkgen_size(x, -2);
  params.x_origin = (uint32_t)x->offset;
  params.out_origin = (uint32_t)out->offset;
  params.ITEMS = params.UNROLLED && params.sizes[1] >= ROWS_PER_THREAD ? ROWS_PER_THREAD : 1;
  params.CHANNELS_FIRST =
      params.sizes[2] > 1 && vkgen_magnitude(vkgen_stride(x, -3)) < vkgen_magnitude(vkgen_stride(x, -1));

  const uint32_t places[] = {params.sizes[0], vkgen_ceil_div(params.sizes[1], params.ITEMS), params.sizes[2]};
  params.places[3] = params.sizes[3];
  for (uint32_t dim = 0; dim < 3; dim++) {
    params.places[dim] = places[(dim + 2 * params.CHANNELS_FIRST) % 3];
    params.magics[dim] = vkgen_magic(params.places[dim]);
    params.places[3] *= params.places[dim];
  }
  launch->local_size[0] = 1u << planner->thread_bits;
  vkgen_fold_groups(planner, vkgen_ceil_div(params.places[3], launch->local_size[0]), launch);
  return vkgen_pool2d_buffer_dispatch(planner, launch, &params);
}

vkgen_status vkgen_pool2d_plan(vkgen_planner *planner, const vkgen_pool2d_call *call) {
  const vkgen_tensor *x = call->x, *out = call->out;
  vkgen_launch launch;
  VKGEN_TRY(vkgen_pool2d_begin(planner, call->key, &launch));
  if (vkgen_is_empty(out)) {
    return vkgen_success();
  }

  if (vkgen_is_buffer(out)) {
    return plan_buffers(planner, call, &launch);
  }
  vkgen_pool2d_texture_params params = vkgen_pool2d_texture_defaults();
  SET_WINDOW(params, &call->args);
  vkgen_to_whcn(out->sizes, out->rank, 1, params.bricks.sizes);
  vkgen_to_whcn(x->sizes, x->rank, 1, params.x_sizes);
  vkgen_spread_threads(&params.bricks, planner->thread_bits, VKGEN_TEXEL_PITCH(out->packing), NULL);
  params.bricks.ITEMS = 1; /* a window is loads enough */
  vkgen_count_bricks(planner, &params.bricks, &launch);
  return vkgen_pool2d_texture_dispatch(planner, &launch, &params);
}
