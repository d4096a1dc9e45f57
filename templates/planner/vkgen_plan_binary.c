#include "vkgen_planner.h"

typedef struct binary_texture_push {
  vkgen_bricks bricks;
  uint32_t a_sizes[4];
  uint32_t b_sizes[4];
  uint32_t alpha_bits;
} binary_texture_push;

/* The tensor with leading dims added up to `rank`, and a stride of 0 in every dim of size 1. */
static vkgen_tensor broadcast(const vkgen_tensor *tensor, uint32_t rank) {
  const uint32_t added = rank - tensor->rank;
  vkgen_tensor view = *tensor;
  view.rank = rank;
  for (uint32_t dim = 0; dim < rank; dim++) {
    view.sizes[dim] = dim < added ? 1 : tensor->sizes[dim - added];
    view.strides[dim] = view.sizes[dim] == 1 ? 0 : tensor->strides[dim - added];
  }
  return view;
}

vkgen_status vkgen_binary_shape(const vkgen_tensor *a, const vkgen_tensor *b, vkgen_tensor *out) {
  VKGEN_TRY(vkgen_check_shape(a));
  VKGEN_TRY(vkgen_check_shape(b));
  VKGEN_REQUIRE(out, "a tensor is NULL");
  const uint32_t rank = vkgen_max(a->rank, b->rank);
  vkgen_tensor shape = broadcast(a, rank);
  const vkgen_tensor other = broadcast(b, rank);
  for (uint32_t dim = 0; dim < rank; dim++) {
    shape.sizes[dim] = shape.sizes[dim] == 1 ? other.sizes[dim] : shape.sizes[dim];
    VKGEN_REQUIRE(other.sizes[dim] == 1 || other.sizes[dim] == shape.sizes[dim], "the shapes do not broadcast");
  }
  out->rank = rank;
  memcpy(out->sizes, shape.sizes, rank * sizeof shape.sizes[0]);
  return vkgen_success();
}

vkgen_status vkgen_plan_binary(const vkgen_device *device, vkgen_binary_op op, const vkgen_tensor *a,
                               const vkgen_tensor *b, double alpha, const vkgen_tensor *out, vkgen_plan *plan) {
  vkgen_planner planner;
  VKGEN_TRY(vkgen_begin_op(&planner, device, a, out, plan));
  VKGEN_TRY(vkgen_check_input(&planner, b));
  VKGEN_REQUIRE(a->dtype == b->dtype, "the tensors' dtypes differ");
  VKGEN_TRY(vkgen_check_same_layout(a, b));
  vkgen_tensor shape;
  VKGEN_TRY(vkgen_binary_shape(a, b, &shape));
  VKGEN_REQUIRE(vkgen_same_sizes(&shape, out), "the output's shape is not that of the inputs, broadcast");

  vkgen_binary_key key = vkgen_binary_default_key();
  key.op = op;
  key.dtype = a->dtype;
  key.packing = vkgen_packing_of(a);
  key.storage = a->storage;
  vkgen_launch launch;
  VKGEN_TRY(vkgen_begin_launch(&planner, vkgen_binary_find(key), &launch));
  uint32_t alpha_bits[2];
  VKGEN_TRY(vkgen_scalar_bits(a->dtype, alpha, alpha_bits));
  if (vkgen_is_empty(out)) {
    return vkgen_success();
  }

  if (vkgen_is_buffer(out)) {
    const vkgen_tensor a_view = broadcast(a, out->rank), b_view = broadcast(b, out->rank);
    return vkgen_plan_map(&planner, &launch, out, &a_view, &b_view, alpha_bits[0]);
  }
  binary_texture_push push;
  vkgen_to_whcn(out->sizes, out->rank, 1, push.bricks.sizes);
  vkgen_to_whcn(a->sizes, a->rank, 1, push.a_sizes);
  vkgen_to_whcn(b->sizes, b->rank, 1, push.b_sizes);
  push.alpha_bits = alpha_bits[0];
  return vkgen_plan_texels(&planner, &launch, VKGEN_TEXEL_PITCH(out->packing), &push.bricks, sizeof push);
}
