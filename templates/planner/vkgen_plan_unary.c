#include "vkgen_planner.h"

vkgen_status vkgen_plan_unary(const vkgen_device *device, vkgen_unary_op op, const vkgen_tensor *a,
                              const vkgen_tensor *out, vkgen_plan *plan) {
  vkgen_planner planner;
  VKGEN_TRY(vkgen_begin_op(&planner, device, a, out, plan));
  VKGEN_REQUIRE(vkgen_same_sizes(a, out), "the output's shape is not the input's");

  vkgen_unary_key key = vkgen_unary_default_key();
  key.op = op;
  key.dtype = a->dtype;
  key.packing = vkgen_packing_of(a);
  key.storage = a->storage;
  vkgen_launch launch;
  VKGEN_TRY(vkgen_begin_launch(&planner, vkgen_unary_find(key), &launch));
  if (vkgen_is_empty(out)) {
    return vkgen_success();
  }

  if (vkgen_is_buffer(out)) {
    return vkgen_plan_map(&planner, &launch, out, a, NULL, 0);
  }
  vkgen_bricks bricks;
  vkgen_to_whcn(out->sizes, out->rank, 1, bricks.sizes);
  return vkgen_plan_texels(&planner, &launch, VKGEN_TEXEL_PITCH(out->packing), &bricks, sizeof bricks);
}
