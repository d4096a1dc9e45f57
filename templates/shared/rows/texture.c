/* Rows in textures: the shape of the brick that a workgroup of texture.glsl covers. Dims are (W, H, C, N). */

/* Images are tiled in memory, so threads side by side should cover a patch. log2 of its bytes along x and of its texels
 * along y: as a rule, and at the least. */
static const uint32_t PATCH_X = 6, PATCH_Y = 2, LEAST_PATCH_X = 5, LEAST_PATCH_Y = 1;
/* Rows of up to so many rounds take the least patch, so that they are still in the cache when they are read again. */
static const uint32_t CACHED_ROUNDS = 4;
/* A patch that is wider than this many bits of threads is counted down first. */
static const uint32_t WIDE_BITS = 3;
/* Halving this many steps along a dim leaves few threads idle, even if their number is odd. */
static const uint32_t MANY_STEPS = 15;
static const uint32_t MOST_THREAD_BITS = 10;
#define LANES 4

typedef struct brick {
  uint32_t steps[4]; /* that the threads take to cover the tensor */
  uint32_t bits[4];
  uint32_t total_bits, worker_bits;
} brick;

typedef struct texture_job {
  const vkgen_row_job *job;
  uint32_t reduced, kept; /* sets; dims of size 1 count as reduced */
  uint32_t packed;
  uint32_t out_packed; /* the dim that row outputs pack, or VKGEN_NO_DIM */
  uint32_t texel_bits; /* log2 of its bytes */
  brick single;        /* of one thread */
} texture_job;

static uint32_t steps_along(const brick *brick, uint32_t dims) {
  uint32_t steps = 1;
  for (uint32_t dim = 0; dim < 4; dim++) {
    steps *= dims & VKGEN_DIM_BIT(dim) ? brick->steps[dim] : 1;
  }
  return steps;
}

static void grow(const texture_job *job, brick *brick, uint32_t dim) {
  brick->steps[dim] = (brick->steps[dim] + 1) / 2;
  brick->bits[dim]++;
  brick->total_bits++;
  brick->worker_bits += job->reduced >> dim & 1;
}

/* Of a set, the first dim that can be halved with little waste, else the one with the most steps. */
static uint32_t dim_to_halve(const uint32_t *steps, uint32_t dims) {
  uint32_t best = VKGEN_NO_DIM;
  for (uint32_t dim = 0; dim < 4; dim++) {
    if (dims & VKGEN_DIM_BIT(dim)) {
      if (steps[dim] > 1 && (steps[dim] % 2 == 0 || steps[dim] >= MANY_STEPS)) {
        return dim;
      }
      best = best == VKGEN_NO_DIM || steps[dim] > steps[best] ? dim : best;
    }
  }
  return best;
}

/* A texel of a row output must lie within one workgroup, whatever the limit. */
static brick begin_brick(const texture_job *job, bool is_narrow, uint32_t most_bits) {
  brick brick = job->single;
  const uint32_t gathered = job->out_packed == job->packed ? VKGEN_NO_DIM : job->out_packed;
  while (gathered != VKGEN_NO_DIM && brick.steps[gathered] > 1 && 1u << brick.bits[gathered] < LANES) {
    grow(job, &brick, gathered);
  }
  for (uint32_t dim = 0; dim < 2; dim++) {
    const uint32_t x_bits = vkgen_less_by(is_narrow ? LEAST_PATCH_X : PATCH_X, job->texel_bits);
    const uint32_t bits = dim == 0 ? x_bits : is_narrow ? LEAST_PATCH_Y : PATCH_Y;
    while (brick.steps[dim] > 1 && brick.bits[dim] < bits && brick.total_bits < most_bits) {
      grow(job, &brick, dim);
    }
  }
  return brick;
}

/* Until each has at most so many packs of a row. */
static void add_workers(const texture_job *job, brick *brick, uint32_t packs, uint32_t most_bits) {
  while (steps_along(brick, job->reduced) > packs && brick->total_bits < most_bits) {
    grow(job, brick, dim_to_halve(brick->steps, job->reduced));
  }
}

/* Whether a brick with such a patch, and so many threads, keeps a row in so many packs. */
static bool keeps_row(const texture_job *job, const vkgen_row_budget *budget, bool is_narrow, uint32_t thread_bits,
                      uint32_t packs, brick *brick) {
  *brick = begin_brick(job, is_narrow, budget->thread_bits);
  add_workers(job, brick, budget->resident_packs, vkgen_min(thread_bits, budget->most_thread_bits));
  return steps_along(brick, job->reduced) <= packs;
}

/* A larger workgroup cannot load while it computes, which only wide elements leave it the time for. */
static bool keep_resident(const texture_job *job, const vkgen_row_budget *budget, brick *brick) {
  const uint32_t usual = budget->thread_bits, between = (budget->resident_packs + budget->most_packs) / 2;
  const bool is_wide = job->job->operands->widest == sizeof(uint32_t);
  return keeps_row(job, budget, false, usual, between, brick) ||
         keeps_row(job, budget, false, usual + 1, budget->resident_packs, brick) ||
         keeps_row(job, budget, false, usual, budget->most_packs, brick) ||
         keeps_row(job, budget, true, usual + 1, is_wide ? budget->most_packs : budget->resident_packs, brick);
}

/* Gives the most items that a thread may take. */
static uint32_t choose_workers(const texture_job *job, const vkgen_row_budget *budget, brick *brick) {
  const bool rereads = vkgen_rereads(job->job);
  if (rereads && keep_resident(job, budget, brick)) {
    return budget->most_packs;
  }
  if (rereads && keeps_row(job, budget, true, budget->thread_bits + 1, CACHED_ROUNDS * budget->resident_packs, brick)) {
    return budget->resident_packs;
  }
  *brick = begin_brick(job, false, budget->thread_bits);
  if ((rereads || job->job->is_online) && job->kept & VKGEN_DIM_BIT(1) && brick->bits[1] == PATCH_Y &&
      brick->steps[1] > 1 && brick->total_bits < budget->thread_bits) {
    grow(job, brick, 1); /* fewer workers, as each has work of its own for a row */
  }
  const uint32_t row_packs = steps_along(&job->single, job->reduced), teams = steps_along(&job->single, job->kept);
  const uint32_t team_bits = brick->total_bits - brick->worker_bits;
  const uint32_t usual = vkgen_less_by(budget->thread_bits, team_bits);
  const uint32_t wanted = rereads ? usual : vkgen_min(vkgen_streaming_workers(budget, row_packs, teams), usual);
  add_workers(job, brick, 1, team_bits + wanted);
  return job->job->is_online ? budget->resident_packs : budget->packs;
}

/* Deals a thread's packs to a set of dims: all its steps if they are few enough, else a power of two. */
static uint32_t deal_packs(brick *brick, uint32_t dims, uint32_t most, uint32_t *counts) {
  const bool takes_all = steps_along(brick, dims) <= most;
  uint32_t packs = 1;
  while (steps_along(brick, dims) > 1 && (takes_all || 2 * packs <= most)) {
    const uint32_t dim = dim_to_halve(brick->steps, dims), factor = takes_all ? brick->steps[dim] : 2;
    brick->steps[dim] = vkgen_ceil_div(brick->steps[dim], factor);
    counts[dim] *= factor;
    packs *= factor;
  }
  return packs;
}

static void encode_brick(const texture_job *job, const brick *brick, const uint32_t *counts,
                         vkgen_rows_brick_params *params) {
  params->THREAD_BITS = params->THREAD_SHIFTS = params->PACK_COUNTS = params->RAGGED_DIMS = 0;
  params->LANE_GAP = params->rows.TEAMS;
  for (uint32_t place = 0, shift = 0; place < 4; place++) {
    const uint32_t dim = place < 2 && brick->bits[0] > WIDE_BITS ? 1 - place : place;
    params->THREAD_SHIFTS |= shift << 8 * dim;
    shift += brick->bits[dim];
  }
  for (uint32_t dim = 0, teams = 1; dim < 4; dim++) {
    const uint32_t size = counts[dim] * (dim == job->packed ? LANES : 1) << brick->bits[dim];
    params->THREAD_BITS |= brick->bits[dim] << 8 * dim;
    params->PACK_COUNTS |= counts[dim] << 8 * dim;
    params->RAGGED_DIMS |= params->sizes[dim] % size ? VKGEN_DIM_BIT(dim) : 0;
    params->LANE_GAP = dim == job->out_packed && dim != job->packed ? teams : params->LANE_GAP;
    teams <<= job->kept & VKGEN_DIM_BIT(dim) ? brick->bits[dim] : 0;
  }
}

/* Leaves in `brick` the workgroups along each kept dim. */
static void arrange(const texture_job *job, const vkgen_row_budget *budget, uint32_t saved_parts, brick *brick,
                    vkgen_rows_brick_params *params) {
  vkgen_rows_params *rows = &params->rows;
  uint32_t counts[4] = {1, 1, 1, 1}, most_items = 1;
  if (saved_parts) {
    *brick = begin_brick(job, true, 0);
    while (brick->worker_bits < vkgen_combining_workers(budget, saved_parts) &&
           brick->total_bits < budget->thread_bits) {
      grow(job, brick, dim_to_halve(brick->steps, job->reduced));
    }
  } else {
    most_items = choose_workers(job, budget, brick);
  }
  while (brick->total_bits < budget->thread_bits && steps_along(brick, job->kept) > 1) {
    grow(job, brick, dim_to_halve(brick->steps, job->kept));
  }

  rows->WORKERS = 1u << brick->worker_bits;
  rows->TEAMS = 1u << (brick->total_bits - brick->worker_bits);
  rows->ITEMS = deal_packs(brick, job->reduced, most_items, counts);
  rows->rounds = steps_along(brick, job->reduced);
  const uint32_t most_slots = budget->most_rows / (rows->KEPT_LANES ? LANES : 1);
  const uint32_t slots = vkgen_count_slots(rows, budget->packs, most_slots, steps_along(&job->single, job->kept));
  rows->SLOTS = deal_packs(brick, job->kept, slots, counts);
  encode_brick(job, brick, counts, params);
}

static void describe(const vkgen_row_job *rows, texture_job *job, vkgen_rows_brick_params *params) {
  const vkgen_operands *operands = rows->operands;
  const vkgen_tensor *shape = &operands->shape;
  memset(job, 0, sizeof *job);
  job->job = rows;
  job->packed = (uint32_t)shape->packing;
  job->texel_bits = vkgen_ceil_log2(LANES * operands->widest);
  vkgen_to_whcn(shape->sizes, shape->rank, 1, params->sizes);
  uint32_t sets[VKGEN_MAX_OPERANDS / 8] = {0};
  vkgen_encode_operand_dims(operands, sets);
  params->FIRST_OPERAND_DIMS = sets[0];
  params->LAST_OPERAND_DIMS = sets[1];

  const uint32_t reduced = vkgen_to_whcn_dims(rows->reduced, shape->rank);
  params->OUT_DIMS = VKGEN_NO_DIM * 0x01010101u;
  for (uint32_t dim = 0, out_dim = 0; dim < 4; dim++) {
    job->single.steps[dim] = vkgen_ceil_div(params->sizes[dim], dim == job->packed ? LANES : 1);
    if (reduced & VKGEN_DIM_BIT(dim) || params->sizes[dim] == 1) {
      job->reduced |= VKGEN_DIM_BIT(dim);
    } else {
      params->OUT_DIMS ^= (VKGEN_NO_DIM ^ dim) << 8 * out_dim;
    }
    out_dim += rows->keepdim || !(reduced & VKGEN_DIM_BIT(dim));
  }
  job->kept = VKGEN_ALL_DIMS & ~job->reduced;
  job->out_packed =
      operands->outputs > operands->element_outputs ? vkgen_byte(params->OUT_DIMS, job->packed) : VKGEN_NO_DIM;
  params->REDUCED_DIMS = job->reduced;
  params->rows.KEPT_LANES = job->kept >> job->packed & 1;
}

void vkgen_plan_texture_rows(const vkgen_planner *planner, const vkgen_row_job *job, uint32_t saved_parts,
                             vkgen_launch *launch, vkgen_rows_brick_params *params) {
  texture_job texture;
  describe(job, &texture, params);
  vkgen_rows_params *rows = &params->rows;
  const bool has_row_outputs = job->operands->outputs > job->operands->element_outputs;
  brick brick;
  uint32_t most_bits = MOST_THREAD_BITS;
  do {
    const vkgen_row_budget budget = vkgen_budget_rows(planner, job, LANES, most_bits);
    arrange(&texture, &budget, saved_parts, &brick, params);
    params->RESULT_CELLS = has_row_outputs ? rows->SLOTS * (rows->KEPT_LANES ? LANES : 1) * rows->TEAMS : 1;
  } while (!vkgen_finish_rows(planner, job, saved_parts, LANES, steps_along(&brick, texture.kept),
                              params->RESULT_CELLS * sizeof(uint32_t), rows) &&
           most_bits-- > 0);

  uint32_t groups[4], parts = saved_parts ? 1 : rows->parts;
  for (uint32_t dim = 0; dim < 4; dim++) {
    groups[dim] = texture.kept & VKGEN_DIM_BIT(dim) ? brick.steps[dim] : parts;
    parts = texture.kept & VKGEN_DIM_BIT(dim) ? parts : 1;
  }
  params->channel_bricks = groups[2];
  params->channel_bricks_magic = vkgen_magic(groups[2]);
  launch->local_size[0] = rows->TEAMS * rows->WORKERS;
  launch->groups[0] = groups[0];
  launch->groups[1] = groups[1];
  launch->groups[2] = groups[2] * groups[3];
}
