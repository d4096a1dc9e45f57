/* Elementwise kernels: chooses between the strategies of map.glsl. */

/* Lines under this size waste most of a cache line when they lie apart. */
static const uint32_t SHORT_LINE_BYTES = 32;
/* Lines that start or end inside a word are written by words only from this size on. */
static const uint32_t RAGGED_LINE_BYTES = 64;
/* Threads side by side can read this many runs of an input at once, with no need to stage it. */
static const uint32_t DIRECT_RUNS = 8;
/* And a thread can read this many bytes side by side, as they stay in the cache. */
static const uint32_t DIRECT_BYTES = 16;
/* A side of a tile that is no longer than this is not joined by dims from elsewhere in memory. */
static const uint32_t SHORT_SIDE = 8;
/* It leaves little of its last tile empty if it is a multiple of this. */
static const uint32_t EVEN_SIDE = 64;
/* A side z up to this size is better left to run on into y, if together they make runs of the second size.
 * Bytes are not: idle threads cost them more than short runs do. */
static const uint32_t SHORT_Z = 32, LONG_RUN = 128;
/* From this rank on, the index arithmetic of narrow elements is worth sharing between layers, given so many of them. */
static const uint32_t LAYERED_RANK = 3, LEAST_LAYER_SETS = 4;
/* Layers along z make longer writes, which is worth one idle thread in this many. */
static const uint32_t IDLE_SHARE = 8;
/* log2 of the 32-bit cells that a thread of a tile has in flight for each of one or two inputs. */
static const uint32_t ITEM_BITS = 3;
static const uint32_t SHARED_MEMORY_BANKS = 32;
/* A thread has the usual texels in flight for each of so many inputs: with many registers, and with few. */
static const uint32_t TEXEL_INPUTS = 3, FEW_TEXEL_INPUTS = 2;

enum { OUT };

typedef struct map_job {
  const vkgen_operands *operands;
  vkgen_walk walk; /* in the first output's order */
  uint32_t thread_bits, item_bits;
  uint32_t element_bytes; /* of the widest input */
  uint32_t layers;
  vkgen_map_params *params;
  vkgen_table *table;
} map_job;

/* ---- WORDS ---- */

static bool has_lines(const map_job *job) {
  bool contiguous = job->operands->widest <= sizeof(uint32_t) && job->walk.dims[0].strides[OUT] == 1;
  for (uint32_t operand = 0; operand < job->operands->tensors; operand++) {
    contiguous &= (uint32_t)job->walk.dims[0].strides[operand] <= 1;
  }
  return contiguous;
}

static uint32_t plan_words(map_job *job, const vkgen_lines *lines) {
  vkgen_map_params *params = job->params;
  params->STRATEGY = VKGEN_MAP_WORDS;
  params->LANES = lines->lanes;
  params->ACCESSES = lines->accesses;
  params->RAGGED = lines->is_ragged;
  params->ITEMS = lines->lanes * vkgen_input_bytes(job->operands) < VKGEN_WORD_BYTES ? 2 : 1;

  params->extent[2] = lines->length;
  params->extent[1] = job->walk.dims[0].size = lines->words;
  params->extent[0] = vkgen_walk_size(&job->walk, 0, job->walk.rank);
  vkgen_encode_dims(&job->walk, 0, 1, job->table);
  vkgen_encode_dims(&job->walk, 1, job->walk.rank, job->table);
  return vkgen_ceil_div(params->extent[0], params->ITEMS << job->thread_bits);
}

/* ---- TILES ---- */

static uint32_t dims_before(uint32_t dim) { return VKGEN_DIM_BIT(dim) - 1; }

/* Stages the inputs that run across the output's dim `first`. Gives the first of them, or OUT for none. */
static uint32_t stage_inputs(map_job *job, uint32_t first) {
  uint32_t staged = OUT;
  for (uint32_t input = job->operands->tensors; input-- > job->operands->outputs;) {
    const uint32_t fastest = vkgen_fastest_dim(&job->walk, input, dims_before(first));
    if (job->walk.dims[first].strides[input] != 0 && vkgen_walk_size(&job->walk, first, fastest) > DIRECT_RUNS) {
      job->params->STAGED_INPUTS |= 1u << input;
      staged = input;
    }
  }
  return staged;
}

typedef struct tile_side {
  uint32_t operand; /* whose memory it follows */
  uint32_t dims;    /* a set */
  uint32_t size;
  vkgen_walk walk;
} tile_side;

static void begin_side(tile_side *side, uint32_t operand) {
  side->operand = operand;
  side->dims = side->walk.rank = 0;
  side->size = 1;
}

static void extend_side(tile_side *side, const vkgen_walk *walk, uint32_t dim) {
  side->dims |= VKGEN_DIM_BIT(dim);
  side->size *= walk->dims[dim].size;
  side->walk.dims[side->walk.rank++] = walk->dims[dim];
}

/* Whether a short z and the first dim of y make long runs of the output, which further dims in z would break up. */
static bool runs_on_into_y(const tile_side *z, const tile_side *y) {
  const vkgen_dim *last = &z->walk.dims[z->walk.rank - 1], *next = &y->walk.dims[0];
  return z->size <= SHORT_Z && y->walk.rank > 0 && next->strides[OUT] == (int64_t)last->size * last->strides[OUT] &&
         next->size >= LONG_RUN / z->size;
}

/* Deals the dims from `first` on to the sides y and z, so that each runs as far as it can through contiguous memory.
 * A side that cannot run on, but would leave much of its last tile empty, takes other dims to fill it. */
static void deal_dims(const map_job *job, uint32_t first, tile_side *y, tile_side *z) {
  const vkgen_walk *walk = &job->walk;
  for (uint32_t dealt = first; dealt < walk->rank; dealt++) {
    tile_side *shorter = y->size < z->size ? y : z, *longer = y->size < z->size ? z : y;
    const uint32_t taken = dims_before(first) | y->dims | z->dims;
    const uint32_t next = vkgen_fastest_dim(walk, shorter->operand, dims_before(first) | shorter->dims);
    const bool runs_on = next < walk->rank && !(taken & VKGEN_DIM_BIT(next));
    const bool stays_short = shorter == z && job->element_bytes > 1 && runs_on_into_y(z, y);
    const bool ragged = shorter->size > SHORT_SIDE && shorter->size % EVEN_SIDE != 0 && !stays_short;
    tile_side *side = runs_on || ragged ? shorter : longer;
    const uint32_t dim = vkgen_fastest_dim(walk, side->operand, taken);
    extend_side(side, walk, dim < walk->rank ? dim : vkgen_fastest_dim(walk, OUT, taken));
  }
}

static uint32_t finish_tiles(map_job *job, uint32_t first_y_dim, uint32_t first_z_dim) {
  vkgen_map_params *params = job->params;
  const uint32_t bounds[] = {0, first_y_dim, first_z_dim, job->walk.rank};
  for (uint32_t side = 0; side < 3; side++) {
    params->extent[side] = vkgen_walk_size(&job->walk, bounds[side], bounds[side + 1]);
    vkgen_encode_dims(&job->walk, bounds[side], bounds[side + 1], job->table);
  }
  params->STRATEGY = VKGEN_MAP_TILES;
  params->FIRST_Z_DIM = first_z_dim;
  const uint32_t z_groups = vkgen_ceil_div(params->extent[2], params->TILE_Z * (job->layers / params->Y_LAYERS));
  const uint32_t y_groups = vkgen_ceil_div(params->extent[1], params->TILE_Y * params->Y_LAYERS);
  params->across_magic = vkgen_magic(vkgen_min(y_groups, z_groups));
  return y_groups * z_groups;
}

/* The elements that tiles of these spans cover, with what hangs over the edges. */
static uint64_t covered(const tile_side *y, uint32_t y_span, const tile_side *z, uint32_t z_span) {
  return (uint64_t)vkgen_ceil_div(y->size, y_span) * y_span * vkgen_ceil_div(z->size, z_span) * z_span;
}

static uint32_t plan_crossed_tiles(map_job *job, uint32_t first, uint32_t staged) {
  vkgen_map_params *params = job->params;
  tile_side y, z;
  begin_side(&y, staged);
  begin_side(&z, OUT);
  deal_dims(job, first, &y, &z);
  job->walk.rank = first;
  vkgen_append_dims(&job->walk, &y.walk);
  vkgen_append_dims(&job->walk, &z.walk);

  /* Square, unless a side is shorter than that. */
  const uint32_t x_bits = vkgen_ceil_log2(vkgen_walk_size(&job->walk, 0, first));
  const uint32_t bits = job->thread_bits + job->item_bits - x_bits;
  const uint32_t most_z_bits = vkgen_min(vkgen_ceil_log2(z.size), bits - bits / 2);
  const uint32_t y_bits = vkgen_min(vkgen_ceil_log2(y.size), bits - most_z_bits), z_bits = bits - y_bits;
  params->TILE_X = 1u << x_bits;
  params->TILE_Y = 1u << y_bits;
  params->TILE_Z = 1u << z_bits;
  params->ITEMS = job->layers << job->item_bits;

  const uint64_t along_y = covered(&y, job->layers << y_bits, &z, 1u << z_bits);
  const uint64_t along_z = covered(&y, 1u << y_bits, &z, job->layers << z_bits);
  params->Y_LAYERS = along_y + along_y / IDLE_SHARE < along_z ? job->layers : 1;

  if (y.size <= DIRECT_BYTES / job->element_bytes >> x_bits) {
    params->STAGED_INPUTS = 0;
  } else {
    const uint32_t padding = vkgen_max(1u << x_bits, SHARED_MEMORY_BANKS >> z_bits);
    params->STAGE_CELLS = ((1u << (x_bits + y_bits)) + padding) << z_bits;
  }
  return finish_tiles(job, first, first + y.walk.rank);
}

static uint32_t plan_direct_tiles(map_job *job) {
  vkgen_map_params *params = job->params;
  params->ITEMS = vkgen_max(1u << job->item_bits, job->layers);
  params->TILE_Z = (params->ITEMS << job->thread_bits) / job->layers;

  /* Layers along the outer dims have the same index in the inner ones. */
  vkgen_walk *walk = &job->walk;
  uint32_t inner = walk->rank;
  while (inner > 0 && vkgen_walk_size(walk, inner, walk->rank) < LEAST_LAYER_SETS * job->layers) {
    inner--;
  }
  if (job->layers == 1 || walk->rank < LAYERED_RANK || vkgen_walk_size(walk, 0, inner) < 2 * params->TILE_Z) {
    return finish_tiles(job, 0, 0);
  }
  const vkgen_walk whole = *walk;
  const uint32_t outer = walk->rank - inner;
  memcpy(walk->dims, whole.dims + inner, outer * sizeof(vkgen_dim));
  memcpy(walk->dims + outer, whole.dims, inner * sizeof(vkgen_dim));
  params->Y_LAYERS = job->layers;
  return finish_tiles(job, 0, outer);
}

/* Fills in the job, and gives the number of workgroups. */
static uint32_t choose_strategy(map_job *job) {
  uint32_t staged = stage_inputs(job, 0);
  if (staged != OUT) {
    return plan_crossed_tiles(job, 0, staged);
  }
  const bool short_lines = job->walk.rank > 2 && job->walk.dims[0].size < SHORT_LINE_BYTES / job->element_bytes;
  staged = short_lines ? stage_inputs(job, 1) : (uint32_t)OUT;
  if (staged != OUT) {
    return plan_crossed_tiles(job, 1, staged);
  }
  if (has_lines(job)) {
    const uint32_t widest = job->operands->widest;
    const vkgen_lines lines = vkgen_cut_lines(&job->walk, 0, job->operands, OUT, VKGEN_WORD_BYTES / widest, job->table);
    if (!lines.is_ragged || job->walk.rank == 1 || lines.length >= RAGGED_LINE_BYTES / widest) {
      return plan_words(job, &lines);
    }
  }
  return plan_direct_tiles(job);
}

/* Each item holds a value and an offset for each input. */
static uint32_t count_item_bits(const vkgen_planner *planner, const map_job *job) {
  const uint32_t inputs = job->operands->count - job->operands->outputs;
  uint32_t less = vkgen_less_by(vkgen_ceil_log2(inputs), 1);
  if (vkgen_has_few_registers(planner)) {
    less += 1 + (inputs > 1) + (job->layers > 2);
  }
  return vkgen_less_by(ITEM_BITS, less);
}

void vkgen_map_buffers(const vkgen_planner *planner, const vkgen_operands *operands, vkgen_launch *launch,
                       vkgen_map_params *params, vkgen_table *table) {
  map_job job;
  job.operands = operands;
  job.params = params;
  job.table = table;
  job.element_bytes = 1;
  for (uint32_t input = operands->outputs; input < operands->tensors; input++) {
    job.element_bytes = vkgen_max(job.element_bytes, operands->views[input].bytes);
  }
  job.layers = vkgen_max(1, sizeof(uint32_t) / job.element_bytes);
  job.thread_bits = planner->thread_bits;
  job.item_bits = count_item_bits(planner, &job);

  vkgen_begin_table(table, operands);
  vkgen_walk_dims(&job.walk, operands, ~0u, OUT, table);
  if (job.walk.rank == 0) {
    vkgen_append_dim(&job.walk, 1, 1);
  }
  params->RANK = job.walk.rank;
  launch->local_size[0] = 1u << job.thread_bits;
  vkgen_fold_groups(planner, choose_strategy(&job), launch);
}

vkgen_status vkgen_move_elements(vkgen_planner *planner, vkgen_launch *launch, const vkgen_tensor *a,
                                 const vkgen_tensor *out) {
  vkgen_operands operands;
  vkgen_begin_operands(&operands, out);
  vkgen_add_output(&operands, out);
  vkgen_add_input(&operands, a);
  vkgen_map_move_params params = vkgen_map_move_defaults();
  vkgen_table table;
  vkgen_map_buffers(planner, &operands, launch, &params.map, &table);
  memcpy(params.table, table.words, sizeof params.table);
  return vkgen_map_move_dispatch(planner, launch, &params);
}

void vkgen_map_textures(const vkgen_planner *planner, const vkgen_operands *operands, vkgen_launch *launch,
                        vkgen_map_texels_params *params) {
  const vkgen_tensor *shape = &operands->shape;
  const uint32_t inputs = vkgen_input_count(operands);
  const uint32_t most_inputs = vkgen_has_few_registers(planner) ? FEW_TEXEL_INPUTS : TEXEL_INPUTS;
  vkgen_to_whcn(shape->sizes, shape->rank, 1, params->bricks.sizes);
  vkgen_encode_operand_dims(operands, params->operand_dims);
  vkgen_spread_threads(&params->bricks, planner->thread_bits, VKGEN_TEXEL_PITCH(shape->packing), NULL);
  params->bricks.ITEMS =
      vkgen_max(1, vkgen_texel_items(planner) >> vkgen_ceil_log2(vkgen_ceil_div(inputs, most_inputs)));
  params->bricks.ITEM_DIM = vkgen_spread_items(&params->bricks, params->bricks.ITEMS, VKGEN_ALL_DIMS);
  vkgen_count_bricks(planner, &params->bricks, launch);
  uint32_t overhang = 0;
  for (uint32_t dim = 0; dim < 4; dim++) {
    overhang |= params->bricks.sizes[dim] % params->bricks.brick_size[dim];
  }
  params->RAGGED_DIMS = overhang ? VKGEN_ALL_DIMS : 0;
}
