#include "vkgen_planner.h"

typedef struct permute_texture_push {
  vkgen_bricks bricks;
  uint32_t a_sizes[4];
  uint32_t a_item_step[4];
  uint32_t a_dims;
} permute_texture_push;

/* a seen with its dims reordered, and that order. */
static vkgen_status permuted(const vkgen_tensor *a, const int32_t *dims, uint32_t *order, vkgen_tensor *view) {
  VKGEN_TRY(vkgen_read_dims(dims, a->rank, a->rank, order));
  *view = *a;
  for (uint32_t dim = 0; dim < a->rank; dim++) {
    view->sizes[dim] = a->sizes[order[dim]];
    view->strides[dim] = a->strides[order[dim]];
  }
  return vkgen_success();
}

vkgen_status vkgen_permute_shape(const vkgen_tensor *a, const int32_t *dims, vkgen_tensor *out) {
  VKGEN_TRY(vkgen_check_shape(a));
  VKGEN_REQUIRE(out, "a tensor is NULL");
  uint32_t order[VKGEN_MAX_RANK];
  vkgen_tensor view;
  VKGEN_TRY(permuted(a, dims, order, &view));
  out->rank = view.rank;
  memcpy(out->sizes, view.sizes, view.rank * sizeof view.sizes[0]);
  return vkgen_success();
}

static vkgen_status plan_textures(vkgen_planner *planner, vkgen_launch *launch, const vkgen_tensor *a,
                                  const uint32_t *order, const vkgen_tensor *out) {
  /* For each dim of a, the output's dim that it becomes; both count from W. */
  uint32_t becomes[4] = {0, 1, 2, 3};
  for (uint32_t dim = 0; dim < a->rank; dim++) {
    becomes[a->rank - 1 - order[dim]] = a->rank - 1 - dim;
  }
  permute_texture_push push;
  vkgen_to_whcn(out->sizes, out->rank, 1, push.bricks.sizes);
  vkgen_to_whcn(a->sizes, a->rank, 1, push.a_sizes);

  /* Images are tiled, and writes are fastest when threads side by side write rows side by side. So where a block's
   * four texels lie in four rows, two threads share it. */
  const uint32_t a_packed = becomes[a->packing];
  const bool turns = a_packed != (uint32_t)out->packing;
  const bool shares_blocks = turns && a_packed == 1 && push.bricks.sizes[1] > 2;
  const uint32_t items = shares_blocks ? 2 : 4;
  const uint32_t block_pitch = shares_blocks ? VKGEN_TEXEL_PITCH(a_packed) / 2 : VKGEN_TEXEL_PITCH(a_packed);

  /* Along the dim that a thread's own reads follow, its neighbour's texels are not next to its own. */
  const bool reads_along_x = turns && becomes[0] == (uint32_t)out->packing;
  const uint32_t near_dims[] = {becomes[reads_along_x], 1, becomes[!reads_along_x], 0};
  vkgen_spread_threads(&push.bricks, planner->thread_bits, VKGEN_TEXEL_PITCH(out->packing) | block_pitch, near_dims);
  const uint32_t item_dim = turns ? a_packed : vkgen_spread_items(&push.bricks, items, VKGEN_ALL_DIMS);
  if (turns) {
    push.bricks.item_step[item_dim] = 4 / items;
  }
  push.a_dims = 0;
  for (uint32_t dim = 0; dim < 4; dim++) {
    push.a_dims |= becomes[dim] << 8 * dim;
    push.a_item_step[dim] = turns ? becomes[dim] == (uint32_t)out->packing : push.bricks.item_step[becomes[dim]];
  }
  vkgen_count_bricks(&push.bricks, launch);
  const uint32_t constants[] = {items, item_dim, turns};
  return vkgen_add_dispatch(planner, launch, &push, sizeof push, constants, VKGEN_COUNT_OF(constants));
}

vkgen_status vkgen_plan_permute(const vkgen_device *device, const vkgen_tensor *a, const int32_t *dims,
                                const vkgen_tensor *out, vkgen_plan *plan) {
  vkgen_planner planner;
  VKGEN_TRY(vkgen_begin_plan(&planner, device, plan));
  VKGEN_TRY(vkgen_check_input(&planner, a));
  VKGEN_TRY(vkgen_check_output(&planner, out));
  VKGEN_REQUIRE(a->dtype == out->dtype, "the tensors' dtypes differ");
  VKGEN_REQUIRE(a->storage == out->storage, "the tensors' storages differ");
  uint32_t order[VKGEN_MAX_RANK];
  vkgen_tensor view;
  VKGEN_TRY(permuted(a, dims, order, &view));
  VKGEN_REQUIRE(vkgen_same_sizes(&view, out), "the output's shape is not the input's, permuted");

  vkgen_permute_key key = vkgen_permute_default_key();
  key.dtype = a->dtype;
  key.packing = vkgen_packing_of(a);
  key.out_packing = vkgen_packing_of(out);
  key.storage = a->storage;
  vkgen_launch launch;
  VKGEN_TRY(vkgen_begin_launch(&planner, vkgen_permute_find(key), &launch));
  if (vkgen_is_empty(out)) {
    return vkgen_success();
  }
  return vkgen_is_buffer(out) ? vkgen_plan_map(&planner, &launch, out, &view, NULL, 0)
                              : plan_textures(&planner, &launch, a, order, out);
}
