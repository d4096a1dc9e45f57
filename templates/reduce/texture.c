/* Reductions on textures: how texture.glsl shares them among threads, workgroups and passes. */

#define TEXEL_BYTES 16 /* in the scratch buffer */

/* With fewer loads than this, combining the workers costs more than loading. */
static const uint32_t LOADS_PER_WORKER = 32;
/* The texels along x and y that a brick should span all the same. */
static const uint32_t NARROWEST = 4;

typedef vkgen_reduce_texture_params texture_pass;

static void begin_pass(const vkgen_planner *planner, const vkgen_reduction *reduction, const vkgen_tensor *covered,
                       texture_pass *pass) {
  *pass = vkgen_reduce_texture_defaults();
  vkgen_to_whcn(covered->sizes, covered->rank, 1, pass->bricks.sizes);
  pass->count = reduction->count;
  pass->alpha = reduction->alpha_bits[0];
  pass->beta = reduction->beta_bits[0];
  pass->bricks.ITEMS = vkgen_texel_items(planner);
  pass->CELLS = 1u << planner->thread_bits;
}

/* Sets `out_dims`, and gives the set of a's dims that the output lacks. Dims of size 1 are among them. */
static uint32_t map_dims(const vkgen_reduction *reduction, texture_pass *pass) {
  const vkgen_tensor *a = reduction->a;
  uint32_t sources[4] = {VKGEN_NO_DIM, VKGEN_NO_DIM, VKGEN_NO_DIM, VKGEN_NO_DIM}, reduced = VKGEN_ALL_DIMS;
  for (uint32_t dim = 0; dim < a->rank; dim++) {
    if (reduction->out_dims[dim] != VKGEN_REDUCED && a->sizes[dim] > 1) {
      sources[reduction->out->rank - 1 - reduction->out_dims[dim]] = a->rank - 1 - dim;
      reduced &= ~VKGEN_DIM_BIT(a->rank - 1 - dim);
    }
  }
  pass->out_dims = sources[0] | sources[1] << 8 | sources[2] << 16 | sources[3] << 24;
  return reduced;
}

/* Spreads the threads as if the reduced rows and columns were shorter, so that each worker is left enough loads. */
static void spread_workers(vkgen_bricks_params *bricks, uint32_t thread_bits, uint32_t pitch_bits, uint32_t reduced) {
  const vkgen_bricks_params whole = *bricks;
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
  vkgen_bricks_params *bricks = &pass->bricks;
  const uint32_t loads = bricks->ITEMS, out_packed = vkgen_byte(pass->out_dims, packed); /* as a dim of a */
  pass->PACKED_DIM = out_packed == packed              ? VKGEN_REDUCE_TEXTURE_STAYS
                     : reduced & VKGEN_DIM_BIT(packed) ? VKGEN_REDUCE_TEXTURE_FOLDS
                                                       : VKGEN_REDUCE_TEXTURE_MOVES;
  spread_workers(bricks, thread_bits, VKGEN_TEXEL_PITCH(packed) | VKGEN_TEXEL_PITCH(out_packed), reduced);
  if (out_packed != packed && out_packed != VKGEN_NO_DIM) {
    bricks->item_step[out_packed] = 1;
    pass->bricks.ITEM_DIM = out_packed;
    pass->bricks.ITEMS = pass->OUTPUTS = 4;
    pass->CELLS *= 4;
  } else if (out_packed == packed && pass->count < loads) {
    pass->bricks.ITEM_DIM = vkgen_spread_items(bricks, loads, VKGEN_ALL_DIMS & ~reduced);
    pass->bricks.ITEMS = pass->OUTPUTS = loads;
    pass->CELLS *= loads;
  } else if (reduced != 0) {
    pass->bricks.ITEM_DIM = vkgen_spread_items(bricks, loads, reduced);
  } else {
    pass->bricks.ITEMS = 1;
  }

  for (uint32_t dim = 0; dim < 4; dim++) {
    pass->worker_mask |= reduced & VKGEN_DIM_BIT(dim) ? vkgen_byte(bricks->thread_masks, dim) : 0;
    pass->stride[dim] = bricks->brick_size[dim];
  }
}

static uint32_t rounds_along(const texture_pass *pass, uint32_t dim) {
  return vkgen_max(1, vkgen_ceil_div(pass->bricks.sizes[dim], pass->stride[dim]));
}

/* Stretches the brick along the reduced dims until they fall into at most `wanted` parts. The outermost are cut first.
 */
static void cut_parts(texture_pass *pass, uint32_t reduced, uint32_t wanted) {
  pass->part_count = 1;
  for (uint32_t dim = 4; dim-- > 0;) {
    if (reduced & VKGEN_DIM_BIT(dim)) {
      const uint32_t rounds = rounds_along(pass, dim);
      const uint32_t rounds_per_part = vkgen_ceil_div(rounds, wanted / pass->part_count);
      pass->bricks.brick_size[dim] = rounds_per_part * pass->stride[dim];
      pass->part_steps[dim] = pass->part_count;
      pass->part_count *= vkgen_ceil_div(rounds, rounds_per_part);
    }
  }
}

static vkgen_status add_pass(vkgen_planner *planner, const vkgen_reduction *reduction, texture_pass *pass,
                             vkgen_reduce_phase phase) {
  vkgen_launch launch;
  VKGEN_TRY(vkgen_reduce_begin_pass(planner, reduction, phase, false, &launch));
  vkgen_count_bricks(planner, &pass->bricks, &launch);
  return vkgen_reduce_texture_dispatch(planner, &launch, pass);
}

static vkgen_status add_final_pass(vkgen_planner *planner, const vkgen_reduction *reduction, uint32_t parts) {
  texture_pass pass;
  begin_pass(planner, reduction, reduction->out, &pass);
  const uint32_t worker_bits = vkgen_min(vkgen_ceil_log2(vkgen_ceil_div(parts, pass.bricks.ITEMS)), planner->thread_bits);
  const uint32_t brick_bits = planner->thread_bits - worker_bits;
  vkgen_spread_threads(&pass.bricks, brick_bits, VKGEN_TEXEL_PITCH(reduction->out->packing), NULL);
  pass.worker_mask = ((1u << worker_bits) - 1) << brick_bits;
  pass.part_count = parts;
  return add_pass(planner, reduction, &pass, VKGEN_REDUCE_PHASE_FINAL);
}

vkgen_status vkgen_reduce_plan_texture(vkgen_planner *planner, const vkgen_reduction *reduction) {
  texture_pass pass;
  begin_pass(planner, reduction, reduction->a, &pass);
  const uint32_t reduced = map_dims(reduction, &pass);
  arrange_threads(&pass, planner->thread_bits, (uint32_t)reduction->a->packing, reduced);

  uint32_t groups = 1, rounds = 1;
  for (uint32_t dim = 0; dim < 4; dim++) {
    *(reduced & VKGEN_DIM_BIT(dim) ? &rounds : &groups) *= rounds_along(&pass, dim);
  }
  vkgen_allocation image;
  VKGEN_TRY(vkgen_tensor_allocation(NULL, reduction->out, &image));
  const uint64_t part_bytes = (uint64_t)image.extents[0] * image.extents[1] * image.extents[2] * TEXEL_BYTES;
  cut_parts(&pass, reduced, vkgen_reduce_parts(planner, reduction, groups, rounds, part_bytes));
  if (pass.part_count == 1) {
    return add_pass(planner, reduction, &pass, VKGEN_REDUCE_PHASE_SINGLE);
  }

  VKGEN_TRY(vkgen_reserve_scratch(planner, pass.part_count * part_bytes));
  VKGEN_TRY(add_pass(planner, reduction, &pass, VKGEN_REDUCE_PHASE_PARTIAL));
  return add_final_pass(planner, reduction, pass.part_count);
}
