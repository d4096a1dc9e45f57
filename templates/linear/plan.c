vkgen_status vkgen_linear_sizes(const vkgen_linear_call *call, vkgen_tensor *out) {
  VKGEN_REQUIRE(call->x->rank > 0, "x must have at least one dim");
  VKGEN_REQUIRE(call->weight->rank == 2, "weight must have two dims: outputs, then inputs");
  vkgen_resize_like(out, call->x);
  out->sizes[out->rank - 1] = call->weight->sizes[0];
  return vkgen_success();
}

static vkgen_status check_blocks(const vkgen_tensor *weight, int64_t depth, int64_t block_bytes) {
  VKGEN_REQUIRE(weight->dtype == VKGEN_DTYPE_U8, "a q8_0 or q4_0 weight must be the blocks' bytes, as u8");
  VKGEN_REQUIRE(depth % VKGEN_BLOCK == 0, "for q8_0 and q4_0, x's last dim must be a multiple of 32");
  VKGEN_REQUIRE(weight->sizes[1] == depth / VKGEN_BLOCK * block_bytes,
                "a row of the weight must have 34 bytes (q8_0) or 18 (q4_0) for each 32 of x's last dim");
  VKGEN_REQUIRE((vkgen_place_origin(weight) | vkgen_place_stride(weight, -2)) % 2 == 0,
                "the rows of a q8_0 or q4_0 weight must start at even bytes");
  return vkgen_success();
}

static vkgen_status check_weight(const vkgen_linear_call *call) {
  const vkgen_tensor *weight = call->weight, *scale = call->scale;
  const int64_t depth = vkgen_size(call->x, -1), block_bytes = vkgen_linear_block_bytes(call->key);
  const bool is_int8 = call->key.format == VKGEN_LINEAR_FORMAT_INT8;
  if (block_bytes) {
    VKGEN_TRY(check_blocks(weight, depth, block_bytes));
  } else {
    VKGEN_REQUIRE(is_int8 || weight->dtype == call->x->dtype,
                  "weight must have x's dtype, or a format that says how it is quantised");
    VKGEN_REQUIRE(!is_int8 || weight->dtype == VKGEN_DTYPE_I8, "an int8 weight must be of dtype i8");
    VKGEN_REQUIRE(weight->sizes[1] == depth, "the last dims of x and weight differ");
  }
  VKGEN_REQUIRE(is_int8 || !scale, "only the format int8 takes a scale");
  VKGEN_REQUIRE(!is_int8 || (scale && scale->rank == 1 && scale->sizes[0] == weight->sizes[0]),
                "an int8 weight needs a scale, with one element for each of its rows");
  VKGEN_REQUIRE(!(is_int8 || block_bytes) || vkgen_is_empty(weight) || weight->sizes[1] == 1 || weight->strides[1] == 1,
                "the rows of a quantised weight must be contiguous");
  VKGEN_FAIL_UNLESS(!(is_int8 || block_bytes) || vkgen_is_buffer(call->x), VKGEN_ERROR_VARIANT,
                    "the library has no kernel for quantised weights with textures");
  return vkgen_success();
}

vkgen_status vkgen_linear_plan(vkgen_planner *planner, const vkgen_linear_call *call) {
  VKGEN_TRY(check_weight(call));
  vkgen_product product = vkgen_new_product(call->out, call->bias, -1, call->residual, VKGEN_OPERAND_WEIGHT);
  product.integer_bits = (uint32_t)vkgen_linear_integer_bits(call->key);
  vkgen_linear_key key = call->key;
  VKGEN_FIND_PRODUCT(product, vkgen_linear_find, key, VKGEN_LINEAR_);

  vkgen_tensor transposed = *call->weight;
  for (uint32_t dim = 0; dim < 2; dim++) {
    transposed.sizes[dim] = call->weight->sizes[1 - dim];
    transposed.strides[dim] = call->weight->strides[1 - dim];
  }
  return vkgen_multiply_matrices(planner, &product, call->x, &transposed);
}
