/* Which kernel a product gets, with which tiles, and in how many parts its depth is cut. */

/* A tile for the kernels that stage. Cooperative ones are given for fragments of 16, and scale with the device's.
 * For 32 of the depth, a compute unit takes `latency`, and `work` for each of its tiles. These are nanoseconds, fitted
 * on an H200; only their ratios matter. */
typedef struct tile {
  uint32_t rows, columns, depth, own_rows, own_columns;
  uint32_t work, latency;
} tile;

/* clang-format off */
static const tile PORTABLE_TILES[] = {
    {128, 128, 16, 8, 8, 2660, 860},
    {128, 64, 16, 8, 4, 1380, 890},
    {64, 128, 16, 4, 8, 1370, 800},
    {64, 64, 16, 4, 4, 890, 340},
    {32, 64, 16, 4, 4, 470, 450},
    {64, 32, 16, 4, 4, 490, 400},
    {16, 64, 32, 4, 4, 440, 220},
};

static const tile COOPERATIVE_TILES[] = {
    {128, 128, 32, 64, 64, 405, 305},
    {128, 64, 32, 64, 32, 260, 240},
    {64, 128, 32, 32, 64, 280, 225},
    {64, 64, 64, 32, 32, 170, 120},
    {64, 64, 32, 32, 32, 160, 190},
    {128, 32, 32, 32, 32, 195, 170},
    {32, 64, 64, 16, 32, 110, 90},
    {16, 64, 128, 16, 16, 100, 45},
    {32, 32, 64, 16, 16, 75, 70},
};

static const tile QUANTISED_TILES[] = {
    {128, 128, 32, 64, 64, 595, 100},
    {64, 128, 64, 64, 32, 405, 140},
    {64, 64, 64, 32, 32, 185, 170},
    {32, 64, 64, 32, 16, 160, 95},
    {16, 64, 64, 16, 16, 130, 40},
};
/* clang-format on */

typedef struct tile_table {
  const tile *tiles;
  uint32_t count;
  uint32_t fixed_depth; /* that takes as long as a tile's start and its stores */
} tile_table;

static const tile_table PORTABLE = {PORTABLE_TILES, VKGEN_COUNT_OF(PORTABLE_TILES), 16};
static const tile_table COOPERATIVE = {COOPERATIVE_TILES, VKGEN_COUNT_OF(COOPERATIVE_TILES), 200};
static const tile_table QUANTISED = {QUANTISED_TILES, VKGEN_COUNT_OF(QUANTISED_TILES), 96};

static const uint32_t GROUPS_TO_FILL_UNIT = 4; /* with as many for each compute unit, no depth is split */
static const uint32_t LEAST_DEPTH = 8;
static const uint32_t TIMED_DEPTH = 32, TIMED_FRAGMENT = 16;
static const double FINAL_PASS_TIME = 1650, SUMS_IN_NANOSECOND = 350; /* through the scratch buffer */

/* Vulkan does not say how many compute units a device has. */
static uint32_t unit_count(const vkgen_planner *planner) { return vkgen_has_few_registers(planner) ? 4 : 132; }

static uint32_t power_over(uint32_t count) { return 1u << vkgen_min(vkgen_ceil_log2(count), 31); }

uint32_t vkgen_tile_count(const vkgen_products_params *params) {
  return vkgen_ceil_div(params->rows, params->TILE_ROWS) * vkgen_ceil_div(params->columns, params->TILE_COLUMNS) *
         params->batches;
}

static uint32_t step_count(const vkgen_products_params *params) {
  return vkgen_ceil_div(params->depth, params->TILE_DEPTH);
}

/* At most `wanted`, so that none is empty. */
static uint32_t whole_parts(const vkgen_products_params *params, uint32_t wanted) {
  const uint32_t steps = step_count(params);
  return vkgen_ceil_div(steps, vkgen_ceil_div(steps, wanted));
}

/* ---- Few rows or few columns ---- */

static bool runs_across(uint32_t access) {
  return access == VKGEN_PRODUCTS_ACROSS_WORDS || access == VKGEN_PRODUCTS_ACROSS_SHIFTED;
}

static vkgen_tiling vectors(const vkgen_planner *planner, const vkgen_product *product, vkgen_products_params params,
                            uint32_t most_parts) {
  const bool is_roomy = !vkgen_has_few_registers(planner), is_quantised = product->integer_bits > 0;
  const bool few_rows = is_quantised || params.rows <= params.columns;
  const uint32_t lanes = vkgen_lanes(product->out), piece = is_quantised ? VKGEN_BLOCK : lanes;
  const uint32_t thin = few_rows ? params.rows : params.columns, wide = few_rows ? params.columns : params.rows;

  /* A run across lines gives a thread LANES of them, which only a roomy device's wide side has registers for. */
  uint32_t *thin_access = few_rows ? &params.A_ACCESS : &params.B_ACCESS;
  uint32_t *wide_access = few_rows ? &params.B_ACCESS : &params.A_ACCESS;
  if (runs_across(*thin_access)) {
    *thin_access = VKGEN_PRODUCTS_ACROSS_ELEMENTS;
  }
  if (runs_across(*wide_access) && !is_roomy) {
    *wide_access = VKGEN_PRODUCTS_ACROSS_ELEMENTS;
  }
  const bool is_across = *wide_access >= VKGEN_PRODUCTS_ACROSS_WORDS;
  const bool is_gathered =
      *wide_access == VKGEN_PRODUCTS_ALONG_ELEMENTS || *wide_access == VKGEN_PRODUCTS_ACROSS_ELEMENTS;

  const uint32_t thin_lines = vkgen_min(power_over(thin), VKGEN_QUAD);
  const uint32_t own_thin = vkgen_min(thin_lines, !is_roomy ? 1 : is_quantised ? lanes / 2 : VKGEN_QUAD);
  uint32_t own_wide = is_roomy ? 4 : 1;
  if (runs_across(*wide_access) || is_gathered) {
    own_wide = is_gathered ? 1 : lanes;
  } else if (is_roomy && is_quantised && own_thin == 1 && (lanes == 4 || product->integer_bits == 4)) {
    own_wide = 8; /* else loading and converting A takes too large a share */
  }

  /* The threads that are not needed along the depth take more lines. */
  const uint32_t threads = 128, thin_shares = thin_lines / own_thin;
  const uint32_t pieces = power_over(vkgen_ceil_div(params.depth, piece));
  const uint32_t spread = is_quantised ? vkgen_min(pieces, threads) : pieces;
  const uint32_t least_wide = is_quantised && pieces > threads / 2 ? 2 : 1; /* else blocks share too little of A */
  while (!is_across && own_wide > least_wide &&
         (uint64_t)wide * params.batches * spread < unit_count(planner) * 512u * own_wide) {
    own_wide /= 2;
  }
  const uint32_t least_wide_shares = is_across ? vkgen_min(power_over(vkgen_ceil_div(wide, own_wide)), 8) : 1;
  const uint32_t wide_shares = vkgen_max(least_wide_shares, vkgen_ceil_div(VKGEN_QUAD, own_wide));
  uint32_t depth_shares = vkgen_min(threads / thin_shares / wide_shares, is_quantised ? 64 : threads);
  depth_shares = vkgen_max(4, vkgen_min(depth_shares, pieces));
  const uint32_t wide_lines = threads / thin_shares / depth_shares * own_wide;

  params.STRATEGY = VKGEN_PRODUCTS_VECTORS;
  params.THREADS = threads;
  params.TILE_ROWS = few_rows ? thin_lines : wide_lines;
  params.TILE_COLUMNS = few_rows ? wide_lines : thin_lines;
  params.TILE_DEPTH = depth_shares * piece;
  params.OWN_ROWS = few_rows ? own_thin : own_wide;
  params.OWN_COLUMNS = few_rows ? own_wide : own_thin;

  const uint32_t least_steps = 4; /* for a part to be worth its pass */
  const uint32_t wanted = vkgen_min(GROUPS_TO_FILL_UNIT * unit_count(planner) / vkgen_tile_count(&params),
                                    step_count(&params) / least_steps);
  const vkgen_tiling tiling = {params, false, whole_parts(&params, wanted < 3 ? 1 : vkgen_min(wanted, most_parts))};
  return tiling;
}

/* ---- Tiles ---- */

static void set_tile(vkgen_products_params *params, const tile *shape) {
  params->TILE_ROWS = shape->rows;
  params->TILE_COLUMNS = shape->columns;
  params->TILE_DEPTH = shape->depth;
  params->OWN_ROWS = shape->own_rows;
  params->OWN_COLUMNS = shape->own_columns;
  params->THREADS = shape->rows / shape->own_rows * (shape->columns / shape->own_columns);
}

static bool fits_threads(const vkgen_device *device, uint32_t threads) {
  return threads <= device->max_compute_work_group_invocations && threads <= device->max_compute_work_group_size[0];
}

/* Each sets the constants, and says whether the device has room for them. */
static bool fits_portable(const vkgen_planner *planner, const vkgen_product *product, tile shape,
                          vkgen_products_params *params) {
  const bool is_roomy = !vkgen_has_few_registers(planner);
  shape.depth = vkgen_max(shape.depth, product->integer_bits ? VKGEN_BLOCK : 0);
  set_tile(params, &shape);
  if (!is_roomy && !product->integer_bits) { /* a thread then fetches one run of each operand */
    const uint32_t covered = params->THREADS * vkgen_lanes(product->out) / vkgen_max(shape.rows, shape.columns);
    params->TILE_DEPTH = shape.depth = vkgen_min(shape.depth, vkgen_max(covered, LEAST_DEPTH));
  }
  const uint32_t bytes = (shape.rows + shape.columns + 8) * shape.depth * (uint32_t)sizeof(float);
  const uint32_t fetched = (shape.rows + shape.columns) * shape.depth / params->THREADS;
  const bool fetches_little =
      product->integer_bits ? fetched <= 24 && shape.rows <= shape.columns : fetched <= 2 * vkgen_lanes(product->out);
  const bool has_registers = is_roomy || (shape.own_rows * shape.own_columns <= 16 && fetches_little);
  return has_registers && fits_threads(planner->limits, params->THREADS) &&
         bytes <= planner->limits->max_compute_shared_memory_size;
}

static bool fits_cooperative(const vkgen_planner *planner, const vkgen_product *product, tile shape,
                             vkgen_products_params *params) {
  const vkgen_device *device = planner->limits;
  const uint32_t *fragment =
      product->out->dtype == VKGEN_DTYPE_F16 ? device->f16_matrix_shape : device->bf16_matrix_shape;
  const uint32_t subgroup = device->max_subgroup_size;
  for (uint32_t side = 0; side < 3; side++) {
    if (fragment[side] != 8 && fragment[side] != 16 && fragment[side] != 32) {
      return false;
    }
  }
  shape.rows = shape.rows * fragment[0] / TIMED_FRAGMENT;
  shape.own_rows = shape.own_rows * fragment[0] / TIMED_FRAGMENT;
  shape.columns = shape.columns * fragment[1] / TIMED_FRAGMENT;
  shape.own_columns = shape.own_columns * fragment[1] / TIMED_FRAGMENT;
  shape.depth =
      vkgen_has_few_registers(planner) ? vkgen_max(fragment[2], product->integer_bits ? VKGEN_BLOCK : 16) : shape.depth;
  set_tile(params, &shape);
  const uint32_t patches = params->THREADS;
  params->THREADS = patches * subgroup;
  params->FRAGMENT_ROWS = fragment[0];
  params->FRAGMENT_COLUMNS = fragment[1];
  params->FRAGMENT_DEPTH = fragment[2];

  const uint32_t staged = (shape.rows + shape.columns + 16) * (shape.depth + 8) * 2;
  const uint32_t strip = vkgen_max(fragment[0] * (shape.own_columns + 4), fragment[1] * (shape.own_rows + 4));
  const uint32_t bytes = vkgen_max(staged, patches * strip * 4) + shape.columns * shape.depth / 8;
  const bool has_registers =
      shape.own_rows * shape.own_columns <= subgroup * (vkgen_has_few_registers(planner) ? 32 : 128);
  const uint32_t longest_side = vkgen_max(vkgen_max(shape.rows, shape.columns), shape.depth) / 8; /* in runs */
  return subgroup <= 128 && subgroup == power_over(subgroup) && has_registers && params->THREADS >= longest_side &&
         fits_threads(device, params->THREADS) && bytes <= device->max_compute_shared_memory_size;
}

static double estimated_time(const vkgen_planner *planner, const tile_table *table, const tile *shape,
                             const vkgen_tiling *tiling) {
  const vkgen_products_params *params = &tiling->params;
  const uint64_t sharing = (vkgen_tile_count(params) * (uint64_t)tiling->parts - 1) / unit_count(planner) + 1;
  const double depth = (double)vkgen_ceil_div(step_count(params), tiling->parts) * params->TILE_DEPTH;
  const double sums = (double)params->batches * params->rows * params->columns * tiling->parts;
  return (shape->latency + shape->work * (double)sharing) * (depth + table->fixed_depth) / TIMED_DEPTH +
         (tiling->parts > 1 ? FINAL_PASS_TIME + sums / SUMS_IN_NANOSECOND : 0);
}

/* The fastest of the tiles and part counts. It has no parts if no tile fits. */
static vkgen_tiling tiles(const vkgen_planner *planner, const vkgen_product *product, vkgen_products_params params,
                          bool is_cooperative, uint32_t most_parts) {
  const tile_table *table = !is_cooperative ? &PORTABLE : product->integer_bits ? &QUANTISED : &COOPERATIVE;
  vkgen_tiling best = {params, is_cooperative, 0}, tried = best;
  double best_time = HUGE_VAL;
  for (const tile *shape = table->tiles; shape < table->tiles + table->count; shape++) {
    if (!(is_cooperative ? fits_cooperative : fits_portable)(planner, product, *shape, &tried.params)) {
      continue;
    }
    const bool fills_device = vkgen_tile_count(&tried.params) >= GROUPS_TO_FILL_UNIT * unit_count(planner);
    for (uint32_t wanted = 1; wanted <= (fills_device ? 1 : most_parts); wanted += 1 + wanted / 3) {
      tried.parts = whole_parts(&tried.params, wanted);
      const double time = estimated_time(planner, table, shape, &tried);
      if (time < best_time) {
        best = tried;
        best_time = time;
      }
    }
  }
  return best;
}

vkgen_tiling vkgen_choose_tiling(const vkgen_planner *planner, const vkgen_product *product,
                                 const vkgen_products_params *params, bool may_cooperate, uint32_t most_parts) {
  vkgen_tiling tiling = {*params, false, params->depth > 0};
  if (product->is_untiled || params->depth == 0) {
    return tiling;
  }
  const uint32_t thin = product->integer_bits ? params->rows : vkgen_min(params->rows, params->columns);
  tiling.parts = 0;
  if (may_cooperate && thin > VKGEN_QUAD) {
    tiling = tiles(planner, product, *params, true, most_parts);
  }
  if (tiling.parts == 0) {
    tiling = thin > 3 * VKGEN_QUAD ? tiles(planner, product, *params, false, most_parts)
                                   : vectors(planner, product, *params, most_parts);
  }
  tiling.params.HAS_FEW_REGISTERS = vkgen_has_few_registers(planner);
  tiling.params.WHOLE_STEPS = params->depth % tiling.params.TILE_DEPTH == 0;
  return tiling;
}
