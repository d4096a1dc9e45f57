#include "vkgen_planner.h"

typedef struct convert_texture_push {
  vkgen_bricks bricks;
  uint32_t strides[4];
  uint32_t origin;
} convert_texture_push;

vkgen_status vkgen_plan_convert(const vkgen_device *device, const vkgen_tensor *a, const vkgen_tensor *out,
                                vkgen_plan *plan) {
  vkgen_planner planner;
  VKGEN_TRY(vkgen_begin_plan(&planner, device, plan));
  VKGEN_TRY(vkgen_check_input(&planner, a));
  VKGEN_TRY(vkgen_check_output(&planner, out));
  VKGEN_REQUIRE(vkgen_same_sizes(a, out), "the output's shape is not the input's");
  const bool from_buffer = vkgen_is_buffer(a);
  const vkgen_tensor *buffer = from_buffer ? a : out, *other = from_buffer ? out : a;
  VKGEN_REQUIRE(vkgen_is_buffer(buffer), "one side must be a buffer; permute changes a texture's packing");

  vkgen_convert_key key = vkgen_convert_default_key();
  key.dtype = a->dtype;
  key.out_dtype = out->dtype;
  key.packing = vkgen_packing_of(other);
  key.storage = other->storage;
  key.direction = from_buffer ? VKGEN_CONVERT_DIRECTION_TO_TEXTURE : VKGEN_CONVERT_DIRECTION_TO_BUFFER;
  vkgen_launch launch;
  VKGEN_TRY(vkgen_begin_launch(&planner, vkgen_convert_find(key), &launch));
  if (vkgen_is_empty(out)) {
    return vkgen_success();
  }

  if (vkgen_is_buffer(other)) {
    return vkgen_plan_map(&planner, &launch, out, a, NULL, 0);
  }
  convert_texture_push push;
  vkgen_to_whcn(out->sizes, out->rank, 1, push.bricks.sizes);
  vkgen_to_whcn(buffer->strides, buffer->rank, 0, push.strides);
  push.origin = (uint32_t)buffer->offset;
  return vkgen_plan_texels(&planner, &launch, VKGEN_TEXEL_PITCH(other->packing), &push.bricks, sizeof push);
}
