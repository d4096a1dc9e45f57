#include "vkgen_planner.h"

typedef struct copy_texture_push {
  vkgen_bricks bricks;
  uint32_t a_sizes[4];
  uint32_t a_offset[4];
  uint32_t out_sizes[4];
  uint32_t out_offset[4];
} copy_texture_push;

/* The box as a tensor of its own. */
static vkgen_status cut_box(const vkgen_tensor *tensor, const int64_t *offset, const int64_t *extent,
                            vkgen_tensor *box) {
  VKGEN_REQUIRE(tensor->rank == 0 || (offset && extent), "an offset or the extent is NULL");
  const bool has_strides = vkgen_is_buffer(tensor) && !vkgen_is_empty(tensor);
  *box = *tensor;
  for (uint32_t dim = 0; dim < tensor->rank; dim++) {
    VKGEN_REQUIRE(offset[dim] >= 0 && extent[dim] >= 0, "an offset or the extent is negative");
    VKGEN_REQUIRE(extent[dim] <= tensor->sizes[dim] - offset[dim], "the box reaches outside a tensor");
    box->sizes[dim] = extent[dim];
    box->offset += has_strides && extent[dim] > 0 ? offset[dim] * tensor->strides[dim] : 0;
  }
  return vkgen_success();
}

vkgen_status vkgen_plan_copy(const vkgen_device *device, const vkgen_tensor *a, const int64_t *a_offset,
                             const int64_t *out_offset, const int64_t *extent, const vkgen_tensor *out,
                             vkgen_plan *plan) {
  vkgen_planner planner;
  VKGEN_TRY(vkgen_begin_op(&planner, device, a, out, plan));
  VKGEN_REQUIRE(a->rank == out->rank, "the tensors' ranks differ");
  vkgen_tensor a_box, out_box;
  VKGEN_TRY(cut_box(a, a_offset, extent, &a_box));
  VKGEN_TRY(cut_box(out, out_offset, extent, &out_box));

  vkgen_copy_key key = vkgen_copy_default_key();
  key.dtype = a->dtype;
  key.packing = vkgen_packing_of(a);
  key.storage = a->storage;
  vkgen_launch launch;
  VKGEN_TRY(vkgen_begin_launch(&planner, vkgen_copy_find(key), &launch));
  if (vkgen_is_empty(&out_box)) {
    return vkgen_success();
  }

  if (vkgen_is_buffer(out)) {
    return vkgen_plan_map(&planner, &launch, &out_box, &a_box, NULL, 0);
  }
  copy_texture_push push;
  vkgen_to_whcn(extent, out->rank, 1, push.bricks.sizes);
  vkgen_to_whcn(a->sizes, a->rank, 1, push.a_sizes);
  vkgen_to_whcn(a_offset, a->rank, 0, push.a_offset);
  vkgen_to_whcn(out->sizes, out->rank, 1, push.out_sizes);
  vkgen_to_whcn(out_offset, out->rank, 0, push.out_offset);
  push.bricks.sizes[out->packing] += push.out_offset[out->packing] % 4; /* back to the start of the first texel */
  return vkgen_plan_texels(&planner, &launch, VKGEN_TEXEL_PITCH(out->packing), &push.bricks, sizeof push);
}
