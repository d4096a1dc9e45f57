/* The scratch buffer's layout, and the pass that turns its sums into the output. */

typedef struct dim_order {
  int32_t dims[VKGEN_MAX_RANK]; /* counted from the end; the innermost in memory first */
} dim_order;

/* A texture's packed dim comes first, even if the tensor lacks it. */
static uint64_t distance(const vkgen_tensor *out, int32_t dim) {
  if (!vkgen_is_buffer(out)) {
    return dim == -1 - (int32_t)out->packing ? 0 : (uint64_t)-dim;
  }
  return vkgen_size(out, dim) > 1 ? vkgen_magnitude(vkgen_stride(out, dim)) : UINT64_MAX;
}

static dim_order memory_order(const vkgen_tensor *out) {
  dim_order order;
  for (int32_t sorted = 0; sorted < VKGEN_MAX_RANK; sorted++) {
    int32_t at = sorted;
    for (; at > 0 && distance(out, order.dims[at - 1]) > distance(out, -1 - sorted); at--) {
      order.dims[at] = order.dims[at - 1];
    }
    order.dims[at] = -1 - sorted;
  }
  return order;
}

vkgen_tensor vkgen_scratch_like(const vkgen_tensor *out) {
  vkgen_tensor scratch =
      vkgen_dense_tensor(VKGEN_DTYPE_F32, VKGEN_STORAGE_BUFFER, VKGEN_PACKING_WIDTH, out->rank, out->sizes);
  const dim_order order = memory_order(out);
  int64_t stride = 1;
  for (uint32_t at = 0; at < VKGEN_MAX_RANK; at++) {
    const int32_t dim = (int32_t)out->rank + order.dims[at];
    if (dim >= 0) {
      scratch.strides[dim] = stride;
      stride *= out->sizes[dim];
    }
  }
  return scratch;
}

static bool has_aligned_quads(const int32_t *strides, int32_t origin) {
  uint32_t others = (uint32_t)origin;
  for (uint32_t at = 1; at < VKGEN_MAX_RANK; at++) {
    others |= (uint32_t)strides[at];
  }
  return strides[0] == 1 && others % VKGEN_QUAD == 0;
}

vkgen_status vkgen_finish_product(vkgen_planner *planner, const vkgen_product *product) {
  if (!product->uses_scratch) {
    return vkgen_success();
  }
  const vkgen_tensor *out = product->out, *residual = product->residual;
  const dim_order order = memory_order(out);
  vkgen_products_final_params params = vkgen_products_final_defaults();
  for (uint32_t at = 0; at < VKGEN_MAX_RANK; at++) {
    params.sizes[at] = (uint32_t)vkgen_size(out, order.dims[at]);
    params.out_strides[at] = vkgen_place_stride(out, order.dims[at]);
    params.residual_strides[at] = vkgen_place_stride(residual, order.dims[at]);
    params.bias_dim = order.dims[at] == product->bias_dim ? at : params.bias_dim;
  }
  params.out_origin = vkgen_place_origin(out);
  params.residual_origin = vkgen_place_origin(residual);
  params.count = vkgen_count(out);
  params.parts = product->parts;
  params.has_bias = product->bias != NULL;

  const bool is_aligned =
      !vkgen_is_buffer(out) ||
      (params.sizes[0] % VKGEN_QUAD == 0 && has_aligned_quads(params.out_strides, params.out_origin) &&
       (!residual || has_aligned_quads(params.residual_strides, params.residual_origin)));
  params.OUT_ACCESS = vkgen_quad_access(params.bias_dim != 0, is_aligned);
  params.OUT_PACKING = vkgen_packing_of(out);

  vkgen_launch launch;
  VKGEN_TRY(vkgen_begin_launch(planner, product->final_pass, &launch));
  if (!product->bias) {
    vkgen_bind(&launch, "t_bias", VKGEN_OPERAND_SCRATCH);
  }
  const uint32_t quads = params.count / params.sizes[0] * vkgen_ceil_div(params.sizes[0], VKGEN_QUAD);
  vkgen_fold_groups(planner, vkgen_ceil_div(quads, launch.local_size[0]), &launch);
  return vkgen_products_final_dispatch(planner, &launch, &params);
}
