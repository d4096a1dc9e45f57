/* The passes of a product. */

enum { STORAGE_BUFFER = 7 }; /* VkDescriptorType */

static const uint32_t LEAST_STORAGE_BUFFERS = 4;
static const uint32_t MOST_PARTS = 32;

int32_t vkgen_place_origin(const vkgen_tensor *tensor) {
  return tensor && vkgen_is_buffer(tensor) && !vkgen_is_empty(tensor) ? (int32_t)tensor->offset : 0;
}

int32_t vkgen_place_stride(const vkgen_tensor *tensor, int32_t dim) {
  if (!tensor || vkgen_size(tensor, dim) == 1 || vkgen_is_empty(tensor)) {
    return 0;
  }
  if (vkgen_is_buffer(tensor)) {
    return (int32_t)vkgen_stride(tensor, dim);
  }
  const uint32_t channels = (uint32_t)vkgen_size(tensor, -3);
  const uint32_t planes = tensor->packing == VKGEN_PACKING_CHANNELS ? vkgen_ceil_div(channels, 4) * 4 : channels;
  return dim == -1 ? VKGEN_STRIDE_X : dim == -2 ? VKGEN_STRIDE_Y : dim == -3 ? 1 : (int32_t)planes;
}

int32_t vkgen_unit_stride(const vkgen_tensor *tensor) {
  if (vkgen_is_buffer(tensor) || tensor->packing == VKGEN_PACKING_CHANNELS) {
    return 1;
  }
  return tensor->packing == VKGEN_PACKING_WIDTH ? VKGEN_STRIDE_X : VKGEN_STRIDE_Y;
}

vkgen_product vkgen_new_product(const vkgen_tensor *out, const vkgen_tensor *bias, int32_t bias_dim,
                                const vkgen_tensor *residual, vkgen_operand spare) {
  vkgen_product product;
  memset(&product, 0, sizeof product);
  product.out = out;
  product.bias = bias;
  product.bias_dim = bias_dim;
  product.residual = residual;
  product.spare = spare;
  return product;
}

static bool binds(const vkgen_variant *variant, const char *name) {
  bool found = false;
  for (uint32_t i = 0; variant && i < variant->layout->binding_count; i++) {
    found |= strcmp(variant->layout->bindings[i].name, name) == 0;
  }
  return found;
}

vkgen_status vkgen_check_product(const vkgen_product *product) {
  const vkgen_tensor *out = product->out, *bias = product->bias, *residual = product->residual;
  const vkgen_variant *last = product->final_pass        ? product->final_pass
                              : product->portable.single ? product->portable.single
                                                         : product->cooperative.single;
  VKGEN_FAIL_UNLESS(last, VKGEN_ERROR_VARIANT, "the library has no kernel for this op, dtype and layout");
  VKGEN_REQUIRE(!bias || (bias->rank == 1 && bias->sizes[0] == vkgen_size(out, product->bias_dim)),
                "bias must have one element for each of the weight's outputs");
  VKGEN_REQUIRE(residual || !binds(last, "t_residual"), "this epilogue needs a residual");
  VKGEN_REQUIRE(!residual || binds(last, "t_residual"), "this epilogue reads no residual; choose one that does");
  VKGEN_REQUIRE(!residual || vkgen_same_sizes(residual, out), "residual must have the shape of out");
  VKGEN_REQUIRE(!residual || vkgen_packing_of(residual) == vkgen_packing_of(out),
                "residual must have the packing of out");
  return vkgen_success();
}

static bool can_run(const vkgen_planner *planner, const vkgen_variant *variant) {
  if (!variant || (planner->device && !vkgen_variant_supported(variant, &planner->device->features))) {
    return false;
  }
  uint32_t buffers = 0;
  for (uint32_t i = 0; i < variant->layout->binding_count; i++) {
    buffers += variant->layout->bindings[i].descriptor_type == STORAGE_BUFFER;
  }
  return buffers <= vkgen_max(planner->limits->max_per_stage_descriptor_storage_buffers, LEAST_STORAGE_BUFFERS);
}

static uint32_t most_parts(const vkgen_planner *planner, const vkgen_product *product) {
  const uint32_t room = planner->limits->max_storage_buffer_range / VKGEN_WORD_BYTES * VKGEN_QUAD;
  const uint32_t fitting =
      vkgen_min(room / vkgen_count(product->out), planner->limits->max_compute_work_group_count[2]);
  const bool has_passes = product->final_pass && (product->portable.partial || product->cooperative.partial);
  return has_passes ? vkgen_max(1, vkgen_min(fitting, MOST_PARTS)) : 1;
}

static const vkgen_variant *first_pass(const vkgen_product *product, bool is_cooperative) {
  const vkgen_product_method *method = is_cooperative ? &product->cooperative : &product->portable;
  return product->uses_scratch ? method->partial : method->single;
}

static vkgen_tiling tiling_of(const vkgen_planner *planner, const vkgen_product *product,
                              const vkgen_products_params *params) {
  const vkgen_product_method *method = &product->cooperative;
  const bool may_cooperate = can_run(planner, method->partial) || can_run(planner, first_pass(product, true));
  return vkgen_choose_tiling(planner, product, params, may_cooperate, most_parts(planner, product));
}

bool vkgen_product_needs_scratch(const vkgen_planner *planner, vkgen_product *product,
                                 const vkgen_products_params *params, bool quads_fit) {
  product->uses_scratch = false;
  product->scratch = vkgen_scratch_like(product->out);
  const vkgen_tiling tiling = tiling_of(planner, product, params);
  const vkgen_product_method *method = tiling.is_cooperative ? &product->cooperative : &product->portable;
  product->uses_scratch =
      tiling.parts != 1 || !quads_fit || (!can_run(planner, method->single) && can_run(planner, method->partial));
  return product->uses_scratch;
}

vkgen_status vkgen_begin_product(vkgen_planner *planner, vkgen_product *product, vkgen_products_params *params,
                                 vkgen_launch *launch) {
  const vkgen_tiling tiling = tiling_of(planner, product, params);
  *params = tiling.params;
  product->parts = tiling.parts;
  VKGEN_TRY(vkgen_begin_launch(planner, first_pass(product, tiling.is_cooperative), launch));
  if (product->uses_scratch) {
    const uint64_t sums = (uint64_t)product->parts * vkgen_count(product->out);
    VKGEN_TRY(vkgen_reserve_scratch(planner, sizeof(float) * (sums ? sums : 1)));
  }
  if (!product->bias) {
    vkgen_bind(launch, "t_bias", product->spare);
  }
  vkgen_fold_groups(planner, vkgen_tile_count(params), launch);
  launch->groups[2] = product->parts; /* none if there is no depth */
  launch->local_size[0] = params->THREADS;
  return vkgen_success();
}
