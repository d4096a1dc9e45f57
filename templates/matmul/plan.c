static vkgen_tensor leading_dims(const vkgen_tensor *operand) {
  vkgen_tensor leading = *operand;
  leading.rank -= vkgen_min(leading.rank, 2);
  return leading;
}

vkgen_status vkgen_matmul_sizes(const vkgen_matmul_call *call, vkgen_tensor *out) {
  const vkgen_tensor *a = call->a, *b = call->b;
  VKGEN_REQUIRE(a->rank > 0 && b->rank > 0, "a and b must have at least one dim");
  VKGEN_REQUIRE(vkgen_size(a, -1) == vkgen_size(b, b->rank > 1 ? -2 : -1), "a's rows and b's columns differ in length");
  const vkgen_tensor a_batches = leading_dims(a), b_batches = leading_dims(b);
  out->rank = 0;
  VKGEN_TRY(vkgen_broadcast(out, &a_batches));
  VKGEN_TRY(vkgen_broadcast(out, &b_batches));
  if (a->rank > 1) {
    out->sizes[out->rank++] = vkgen_size(a, -2);
  }
  if (b->rank > 1) {
    out->sizes[out->rank++] = vkgen_size(b, -1);
  }
  return vkgen_success();
}

vkgen_status vkgen_matmul_plan(vkgen_planner *planner, const vkgen_matmul_call *call) {
  vkgen_product product = vkgen_new_product(call->out, NULL, -1, NULL, VKGEN_OPERAND_B);
  vkgen_matmul_key key = call->key;
  VKGEN_FIND_PRODUCT(product, vkgen_matmul_find, key, VKGEN_MATMUL_);
  return vkgen_multiply_matrices(planner, &product, call->a, call->b);
}
