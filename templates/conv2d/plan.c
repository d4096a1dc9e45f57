/* A window's reach must fit the kernels' signed 32-bit coordinates, with room for the threads that run past the end. */
static const int64_t MOST_SPAN = 1 << 27;

/* Before and after a side together. As in PyTorch, the odd one of "same" comes after. */
static int64_t whole_padding(const vkgen_conv2d_call *call, int32_t side) {
  const int64_t given = call->args.padding[side], reach = vkgen_size(call->weight, side - 2) - 1;
  return given == VKGEN_CONV2D_PADDING_SAME ? reach * call->args.dilation[side] : 2 * given;
}

/* Sizes and arguments are (H, W), as in PyTorch. */
static vkgen_status count_windows(const vkgen_conv2d_call *call, int32_t side, int64_t *count) {
  const vkgen_conv2d_args *args = &call->args;
  VKGEN_REQUIRE(args->stride[side] > 0 && args->dilation[side] > 0, "stride and dilation must be at least 1");
  VKGEN_REQUIRE(vkgen_size(call->weight, side - 2) > 0, "the weight's height and width must be at least 1");
  VKGEN_REQUIRE(whole_padding(call, side) >= 0, "padding must not be negative");
  VKGEN_REQUIRE(args->padding[side] >= 0 || args->stride[side] == 1, "the padding 'same' needs a stride of 1");
  const int64_t padded = vkgen_size(call->x, side - 2) + whole_padding(call, side);
  const int64_t window = (vkgen_size(call->weight, side - 2) - 1) * args->dilation[side] + 1;
  VKGEN_REQUIRE(window <= padded, "the dilated window is larger than the padded input");
  VKGEN_WITHIN(padded <= MOST_SPAN && args->stride[side] <= MOST_SPAN,
               "a stride, or a side of the padded input, is over 2^27");
  *count = (padded - window) / args->stride[side] + 1;
  return vkgen_success();
}

vkgen_status vkgen_conv2d_sizes(const vkgen_conv2d_call *call, vkgen_tensor *out) {
  const vkgen_tensor *x = call->x, *weight = call->weight;
  const int32_t groups = call->args.groups;
  VKGEN_REQUIRE(x->rank == 3 || x->rank == 4, "x must have the shape [N, C, H, W] or [C, H, W]");
  VKGEN_REQUIRE(weight->rank == 4, "weight must have the shape [out channels, C / groups, height, width]");
  VKGEN_REQUIRE(groups > 0 && weight->sizes[0] % groups == 0, "groups must be at least 1, and divide the out channels");
  VKGEN_REQUIRE(weight->sizes[1] * groups == vkgen_size(x, -3),
                "x's channels must be groups times the weight's second dim");
  vkgen_resize_like(out, x);
  out->sizes[out->rank - 3] = weight->sizes[0];
  VKGEN_TRY(count_windows(call, 0, &out->sizes[out->rank - 2]));
  return count_windows(call, 1, &out->sizes[out->rank - 1]);
}

/* False if no quads are out's texels. */
static bool describe(const vkgen_planner *planner, const vkgen_conv2d_call *call, const vkgen_product *product,
                     vkgen_conv2d_windows_params *params) {
  const vkgen_tensor *x = call->x, *weight = call->weight, *out = product->uses_scratch ? &product->scratch : call->out;
  const vkgen_conv2d_sides sides = {{x, weight, out, product->uses_scratch ? NULL : call->residual}};
  const vkgen_conv2d_args *args = &call->args;
  *params = vkgen_conv2d_windows_defaults();
  for (uint32_t side = 0; side < VKGEN_SIDE_COUNT; side++) {
    params->origins[side] = vkgen_place_origin(sides.tensors[side]);
    for (int32_t dim = 0; dim < VKGEN_CONV2D_DIMS; dim++) {
      params->strides[side][dim] = vkgen_place_stride(sides.tensors[side], -1 - dim);
    }
  }
  for (int32_t dim = 0; dim < 2; dim++) {
    params->in_size[dim] = (uint32_t)vkgen_size(x, -1 - dim);
    params->out_size[dim] = (uint32_t)vkgen_size(out, -1 - dim);
    params->padding[dim] = (int32_t)(whole_padding(call, 1 - dim) / 2);
  }
  params->has_bias = call->bias != NULL;
  params->WINDOW_X = (uint32_t)weight->sizes[3];
  params->WINDOW_Y = (uint32_t)weight->sizes[2];
  params->WINDOW_STEP_X = (uint32_t)args->stride[1];
  params->WINDOW_STEP_Y = (uint32_t)args->stride[0];
  params->DILATION_X = (uint32_t)args->dilation[1];
  params->DILATION_Y = (uint32_t)args->dilation[0];
  params->IS_PADDED = whole_padding(call, 0) > 0 || whole_padding(call, 1) > 0;

  vkgen_products_params *products = &params->products;
  products->batches = (uint32_t)args->groups;
  products->columns = (uint32_t)weight->sizes[0] / products->batches;
  products->rows = vkgen_count(out) / (uint32_t)weight->sizes[0];
  products->depth = vkgen_is_empty(x) ? 0 : vkgen_count(weight) / (uint32_t)weight->sizes[0];
  products->A_PACKING = vkgen_packing_of(x);
  products->OUT_PACKING = vkgen_packing_of(out);
  return product->is_untiled ? vkgen_conv2d_as_depthwise(planner, &sides, params)
                             : vkgen_conv2d_as_product(&sides, params);
}

vkgen_status vkgen_conv2d_plan(vkgen_planner *planner, const vkgen_conv2d_call *call) {
  vkgen_product product = vkgen_new_product(call->out, call->bias, -3, call->residual, VKGEN_OPERAND_WEIGHT);
  product.is_untiled = call->weight->sizes[1] == 1 && !vkgen_is_empty(call->x);
  vkgen_conv2d_key key = call->key;
  VKGEN_FIND_PRODUCT(product, vkgen_conv2d_find, key, VKGEN_CONV2D_);
  if (product.is_untiled) {
    VKGEN_FIND_METHOD(product.portable, vkgen_conv2d_find, key, VKGEN_CONV2D_, DEPTHWISE);
  }
  VKGEN_TRY(vkgen_check_product(&product));
  if (vkgen_is_empty(call->out)) {
    return vkgen_success();
  }

  vkgen_conv2d_windows_params params;
  const bool quads_fit = describe(planner, call, &product, &params);
  if (vkgen_product_needs_scratch(planner, &product, &params.products, quads_fit)) {
    describe(planner, call, &product, &params);
  }
  vkgen_launch launch;
  VKGEN_TRY(vkgen_begin_product(planner, &product, &params.products, &launch));
  if (product.is_untiled) {
    vkgen_fold_groups(planner, vkgen_conv2d_depthwise_groups(&params), &launch);
  }
  VKGEN_TRY(vkgen_conv2d_windows_dispatch(planner, &launch, &params));
  return vkgen_finish_product(planner, &product);
}
