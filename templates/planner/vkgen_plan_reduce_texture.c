/* Reductions on textures: how reduce_texture.j2 shares them among threads, workgroups and passes. */
#include "vkgen_reduction.h"

#define TEXEL_BYTES 16 /* in the scratch buffer */

/* What a thread has in flight. */
static const uint32_t LOADS = 4;
/* With fewer loads than this, combining the workers costs more than loading. */
static const uint32_t LOADS_PER_WORKER = 32;
/* The texels along x and y that a brick should span all the same. */
static const uint32_t NARROWEST = 4;

enum { STAYS, FOLDS, MOVES };
enum { ITEMS, ITEM_DIM, OUTPUTS, CELLS, PACKED_DIM, CONSTANT_COUNT };

typedef struct reduce_texture_push {
  vkgen_bricks bricks;
  uint32_t stride[4];
  uint32_t part_steps[4];
  uint32_t part_count;
  uint32_t out_dims;
  uint32_t worker_mask;
  uint32_t count;
  uint32_t alpha_bits;
  uint32_t beta_bits;
} reduce_texture_push;

typedef struct texture_pass {
  reduce_texture_push push;
  uint32_t constants[CONSTANT_COUNT];
} texture_pass;

static void begin_pass(const vkgen_planner *planner, const vkgen_reduction *reduction, const vkgen_tensor *covered,
                       texture_pass *pass) {
  memset(pass, 0, sizeof *pass);
  vkgen_to_whcn(covered->sizes, covered->rank, 1, pass->push.bricks.sizes);
  pass->push.count = reduction->count;
  pass->push.alpha_bits = reduction->alpha_bits[0];
  pass->push.beta_bits = reduction->beta_bits[0];
  pass->constants[ITEMS] = LOADS;
  pass->constants[OUTPUTS] = 1;
  pass->constants[CELLS] = 1u << planner->thread_bits;
}

/* Sets `out_dims`, and gives the set of a's dims that the output lacks. Dims of size 1 are among them. */
static uint32_t map_dims(const vkgen_reduction *reduction, reduce_texture_push *push) {
  const vkgen_tensor *a = reduction->a;
  uint32_t sources[4] = {VKGEN_NO_DIM, VKGEN_NO_DIM, VKGEN_NO_DIM, VKGEN_NO_DIM}, reduced = VKGEN_ALL_DIMS;
  for (uint32_t dim = 0; dim < a->rank; dim++) {
    if (reduction->out_dims[dim] != VKGEN_REDUCED && a->sizes[dim] > 1) {
      sources[reduction->out->rank - 1 - reduction->out_dims[dim]] = a->rank - 1 - dim;
      reduced &= ~VKGEN_DIM_BIT(a->rank - 1 - dim);
    }
  }
  push->out_dims = sources[0] | sources[1] << 8 | sources[2] << 16 | sources[3] << 24;
  return reduced;
}

/* Spreads the threads as if the reduced rows and columns were shorter, so that each worker is left enough loads. */
static void spread_workers(vkgen_bricks *bricks, uint32_t thread_bits, uint32_t pitch_bits, uint32_t reduced) {
  const vkgen_bricks whole = *bricks;
  uint64_t loads = 1;
  for (uint32_t dim = 4; dim-- > 0;) {
    const uint32_t pitch = 1u << vkgen_byte(pitch_bits, dim), narrowest = dim < 2 ? NARROWEST * pitch : pitch;
    for (; reduced & VKGEN_DIM_BIT(dim) && loads < LOADS_PER_WORKER && bricks->sizes[dim] > narrowest; loads *= 2) {
      bricks->sizes[dim] = vkgen_ceil_div(bricks->sizes[dim], 2);
    }
  }
  vkgen_spread_threads(bricks, thread_bits, pitch_bits, NULL);
  memcpy(bricks->sizes, whole.sizes, sizeof whole.sizes);
}

static void arrange_threads(texture_pass *pass, uint32_t thread_bits, uint32_t packed, uint32_t reduced) {
  vkgen_bricks *bricks = &pass->push.bricks;
  const uint32_t out_packed = vkgen_byte(pass->push.out_dims, packed); /* as a dim of a */
  pass->constants[PACKED_DIM] = out_packed == packed ? STAYS : reduced & VKGEN_DIM_BIT(packed) ? FOLDS : MOVES;
  spread_workers(bricks, thread_bits, VKGEN_TEXEL_PITCH(packed) | VKGEN_TEXEL_PITCH(out_packed), reduced);
  if (out_packed != packed && out_packed != VKGEN_NO_DIM) {
    bricks->item_step[out_packed] = 1;
    pass->constants[ITEM_DIM] = out_packed;
    pass->constants[ITEMS] = pass->constants[OUTPUTS] = 4;
    pass->constants[CELLS] *= 4;
  } else if (reduced != 0) {
    pass->constants[ITEM_DIM] = vkgen_spread_items(bricks, LOADS, reduced);
  } else {
    pass->constants[ITEMS] = 1;
  }

  for (uint32_t dim = 0; dim < 4; dim++) {
    pass->push.worker_mask |= reduced & VKGEN_DIM_BIT(dim) ? vkgen_byte(bricks->thread_masks, dim) : 0;
    pass->push.stride[dim] = bricks->brick_size[dim];
  }
}

static uint32_t rounds_along(const reduce_texture_push *push, uint32_t dim) {
  return vkgen_max(1, vkgen_ceil_div(push->bricks.sizes[dim], push->stride[dim]));
}

/* Stretches the brick along the reduced dims until they fall into at most `wanted` parts. The outermost are cut first.
 */
static void cut_parts(reduce_texture_push *push, uint32_t reduced, uint32_t wanted) {
  push->part_count = 1;
  for (uint32_t dim = 4; dim-- > 0;) {
    if (reduced & VKGEN_DIM_BIT(dim)) {
      const uint32_t rounds = rounds_along(push, dim);
      const uint32_t rounds_per_part = vkgen_ceil_div(rounds, wanted / push->part_count);
      push->bricks.brick_size[dim] = rounds_per_part * push->stride[dim];
      push->part_steps[dim] = push->part_count;
      push->part_count *= vkgen_ceil_div(rounds, rounds_per_part);
    }
  }
}

static vkgen_status add_pass(vkgen_planner *planner, const vkgen_reduction *reduction, texture_pass *pass,
                             vkgen_reduce_phase phase) {
  vkgen_launch launch;
  VKGEN_TRY(vkgen_begin_reduce_pass(planner, reduction, phase, false, &launch));
  vkgen_count_bricks(&pass->push.bricks, &launch);
  return vkgen_add_dispatch(planner, &launch, &pass->push, sizeof pass->push, pass->constants, CONSTANT_COUNT);
}

static vkgen_status add_final_pass(vkgen_planner *planner, const vkgen_reduction *reduction, uint32_t parts) {
  texture_pass pass;
  begin_pass(planner, reduction, reduction->out, &pass);
  const uint32_t worker_bits = vkgen_min(vkgen_ceil_log2(vkgen_ceil_div(parts, LOADS)), planner->thread_bits);
  const uint32_t brick_bits = planner->thread_bits - worker_bits;
  vkgen_spread_threads(&pass.push.bricks, brick_bits, VKGEN_TEXEL_PITCH(reduction->out->packing), NULL);
  pass.push.worker_mask = ((1u << worker_bits) - 1) << brick_bits;
  pass.push.part_count = parts;
  return add_pass(planner, reduction, &pass, VKGEN_REDUCE_PHASE_FINAL);
}

vkgen_status vkgen_plan_reduce_texture(vkgen_planner *planner, const vkgen_reduction *reduction) {
  texture_pass pass;
  begin_pass(planner, reduction, reduction->a, &pass);
  const uint32_t reduced = map_dims(reduction, &pass.push);
  arrange_threads(&pass, planner->thread_bits, (uint32_t)reduction->a->packing, reduced);

  uint32_t groups = 1, rounds = 1;
  for (uint32_t dim = 0; dim < 4; dim++) {
    *(reduced & VKGEN_DIM_BIT(dim) ? &rounds : &groups) *= rounds_along(&pass.push, dim);
  }
  vkgen_allocation image;
  VKGEN_TRY(vkgen_tensor_allocation(NULL, reduction->out, &image));
  const uint64_t part_bytes = (uint64_t)image.extents[0] * image.extents[1] * image.extents[2] * TEXEL_BYTES;
  cut_parts(&pass.push, reduced, vkgen_count_parts(planner, reduction, groups, rounds, part_bytes));
  if (pass.push.part_count == 1) {
    return add_pass(planner, reduction, &pass, VKGEN_REDUCE_PHASE_SINGLE);
  }

  VKGEN_TRY(add_pass(planner, reduction, &pass, VKGEN_REDUCE_PHASE_PARTIAL));
  VKGEN_TRY(add_final_pass(planner, reduction, pass.push.part_count));
  planner->plan->scratch_size = pass.push.part_count * part_bytes;
  return vkgen_success();
}
