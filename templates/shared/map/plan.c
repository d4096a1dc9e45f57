/* Elementwise ops on buffers: chooses between the strategies of map.glsl. */

/* Rows under this size waste most of a cache line when they lie apart. */
static const uint32_t SHORT_ROW_BYTES = 32;
/* Rows that start or end inside a word are written by words only from this size on. */
static const uint32_t RAGGED_ROW_BYTES = 256;
/* Threads side by side can read this many runs of an input at once, with no need to stage it. */
static const uint32_t DIRECT_RUNS = 8;
/* And a thread can read this many bytes side by side, as they stay in the cache. */
static const uint32_t DIRECT_BYTES = 16;
/* A short z is left alone where it makes runs of this many elements of the output with the first dim of y. */
static const uint32_t SHORT_Z = 32;
static const uint32_t LONG_RUN = 128;
/* A side that is a multiple of this fills its last tile. */
static const uint32_t WHOLE_TILES = 64;
/* Layers along z may cover this fraction more elements than layers along y: one in so many. */
static const uint32_t IDLE_ONE_IN = 8;
/* Layers go along the outer dims only if those hold this many rounds of them, and the inner dims this many tiles. */
static const uint32_t LAYER_ROUNDS = 4;
static const uint32_t INNER_TILES = 2;
/* A side of a tile that is no longer than this is not joined by dims from elsewhere in memory. */
static const uint32_t SHORT_SIDE = 8;
/* From this rank on, the index arithmetic of narrow elements is worth sharing between layers. */
static const uint32_t LAYERED_RANK = 3;
/* log2 of what a thread has in flight: elements, or in a tile with two sides, 32-bit cells. */
static const uint32_t ITEM_BITS = 3;
static const uint32_t SHARED_MEMORY_BANKS = 32;

enum { OUT, A, B };

typedef struct map_job {
  vkgen_walk walk; /* in the output's order */
  uint32_t last_input;
  uint32_t thread_bits;
  uint32_t element_bytes; /* of the inputs */
  uint32_t layers;
  vkgen_map_params params;
} map_job;

static uint32_t *access_of(map_job *job, uint32_t input) {
  return input == A ? &job->params.A_ACCESS : &job->params.B_ACCESS;
}

static void encode(map_job *job, uint32_t first, uint32_t end) {
  const vkgen_walk_push push = {job->params.steps, job->params.magics, &job->params.shifts, VKGEN_WALK_OPERANDS};
  vkgen_encode_dims(&job->walk, first, end, &push);
}

/* ---- WORDS ---- */

/* The bits in which the starts of two operands' rows can differ. */
static uint32_t row_drift(const map_job *job, uint32_t operand, uint32_t other) {
  uint32_t bits = job->params.origins[operand] ^ job->params.origins[other];
  for (uint32_t dim = 1; dim < job->walk.rank; dim++) {
    bits |= (uint32_t)job->walk.dims[dim].strides[operand] ^ (uint32_t)job->walk.dims[dim].strides[other];
  }
  return bits;
}

/* The words of the output that a row can touch. */
static uint32_t row_words(const map_job *job, uint32_t lanes) {
  uint32_t lead = job->params.origins[OUT] % lanes;
  for (uint32_t dim = 1; dim < job->walk.rank; dim++) {
    lead = (uint32_t)job->walk.dims[dim].strides[OUT] % lanes == 0 ? lead : lanes - 1;
  }
  return vkgen_ceil_div(lead + job->walk.dims[0].size, lanes);
}

static bool suits_words(const map_job *job) {
  const vkgen_dim *row = &job->walk.dims[0];
  const uint32_t lanes = VKGEN_WORD_BYTES / job->element_bytes;
  const bool contiguous = row->strides[OUT] == 1 && (uint32_t)row->strides[A] <= 1 && (uint32_t)row->strides[B] <= 1;
  return contiguous && (job->walk.rank == 1 || row->size >= RAGGED_ROW_BYTES / job->element_bytes ||
                        row_words(job, lanes) * lanes == row->size);
}

static uint32_t plan_words(map_job *job) {
  vkgen_dim *row = &job->walk.dims[0];
  const uint32_t lanes = VKGEN_WORD_BYTES / job->element_bytes;
  for (uint32_t input = A; input <= job->last_input; input++) {
    const uint32_t lined_up = row_drift(job, input, OUT) % lanes == 0 ? VKGEN_MAP_DIRECT : VKGEN_MAP_STRADDLED;
    *access_of(job, input) = row->strides[input] == 0 ? (uint32_t)VKGEN_MAP_REPEATED : lined_up;
  }
  job->params.STRATEGY = VKGEN_MAP_WORDS;

  job->params.extent[2] = row->size;
  job->params.extent[1] = row->size = row_words(job, lanes);
  job->params.extent[0] = vkgen_walk_size(&job->walk, 0, job->walk.rank);
  encode(job, 0, 1);
  encode(job, 1, job->walk.rank);
  return vkgen_ceil_div(job->params.extent[0], 1u << job->thread_bits);
}

/* ---- TILES ---- */

static uint32_t dims_before(uint32_t dim) { return VKGEN_DIM_BIT(dim) - 1; }

/* Stages the inputs that run across the output's dim `first`. Gives the first of them, or OUT for none. */
static uint32_t stage_inputs(map_job *job, uint32_t first) {
  uint32_t staged = OUT;
  for (uint32_t input = job->last_input; input >= A; input--) {
    const uint32_t fastest = vkgen_fastest_dim(&job->walk, input, dims_before(first));
    if (job->walk.dims[first].strides[input] != 0 && vkgen_walk_size(&job->walk, first, fastest) > DIRECT_RUNS) {
      *access_of(job, input) = VKGEN_MAP_STAGED;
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

static tile_side empty_side(uint32_t operand) {
  tile_side side;
  memset(&side, 0, sizeof side);
  side.operand = operand;
  side.size = 1;
  return side;
}

static void extend_side(tile_side *side, const vkgen_walk *walk, uint32_t dim) {
  side->dims |= VKGEN_DIM_BIT(dim);
  side->size *= walk->dims[dim].size;
  side->walk.dims[side->walk.rank++] = walk->dims[dim];
}

/* Whether a short z and the first dim of y make long runs of the output, which further dims in z would break up. */
static bool runs_on_into_y(const tile_side *z, const tile_side *y) {
  const vkgen_dim *last = &z->walk.dims[z->walk.rank - 1], *next = &y->walk.dims[0];
  const bool adjoins = next->strides[OUT] == (int64_t)last->size * last->strides[OUT];
  return z->size <= SHORT_Z && adjoins && next->size >= LONG_RUN / z->size;
}

/* Deals the dims from `first` on to the sides y and z, so that each runs as far as it can through contiguous memory.
 * A side that cannot run on, but would leave much of its last tile empty, takes other dims to fill it. */
static void deal_dims(const vkgen_walk *walk, uint32_t first, tile_side *y, tile_side *z) {
  for (uint32_t dealt = first; dealt < walk->rank; dealt++) {
    tile_side *shorter = y->size < z->size ? y : z, *longer = y->size < z->size ? z : y;
    const uint32_t taken = dims_before(first) | y->dims | z->dims;
    const uint32_t next = vkgen_fastest_dim(walk, shorter->operand, dims_before(first) | shorter->dims);
    const bool runs_on = next < walk->rank && !(taken & VKGEN_DIM_BIT(next));
    const bool ragged =
        shorter->size > SHORT_SIDE && shorter->size % WHOLE_TILES != 0 && !(shorter == z && runs_on_into_y(z, y));
    tile_side *side = runs_on || ragged ? shorter : longer;
    const uint32_t dim = vkgen_fastest_dim(walk, side->operand, taken);
    extend_side(side, walk, dim < walk->rank ? dim : vkgen_fastest_dim(walk, OUT, taken));
  }
}

static uint32_t finish_tiles(map_job *job, uint32_t first_y_dim, uint32_t first_z_dim) {
  const uint32_t bounds[] = {0, first_y_dim, first_z_dim, job->walk.rank};
  for (uint32_t side = 0; side < 3; side++) {
    job->params.extent[side] = vkgen_walk_size(&job->walk, bounds[side], bounds[side + 1]);
    encode(job, bounds[side], bounds[side + 1]);
  }
  job->params.STRATEGY = VKGEN_MAP_TILES;
  job->params.FIRST_Z_DIM = first_z_dim;
  const uint32_t y_layers = job->params.Y_LAYERS, z_layers = job->layers / y_layers;
  const uint32_t z_groups = vkgen_ceil_div(job->params.extent[2], job->params.TILE_Z * z_layers);
  const uint32_t y_groups = vkgen_ceil_div(job->params.extent[1], job->params.TILE_Y * y_layers);
  job->params.across_magic = vkgen_magic(vkgen_min(y_groups, z_groups));
  return y_groups * z_groups;
}

/* The elements that tiles of these spans cover, with what hangs over the edges. */
static uint64_t covered(const tile_side *y, uint32_t y_span, const tile_side *z, uint32_t z_span) {
  return (uint64_t)vkgen_ceil_div(y->size, y_span) * y_span * vkgen_ceil_div(z->size, z_span) * z_span;
}

static uint32_t plan_crossed_tiles(map_job *job, uint32_t first, uint32_t staged) {
  tile_side y = empty_side(staged), z = empty_side(OUT);
  deal_dims(&job->walk, first, &y, &z);
  memcpy(job->walk.dims + first, y.walk.dims, y.walk.rank * sizeof(vkgen_dim));
  memcpy(job->walk.dims + first + y.walk.rank, z.walk.dims, z.walk.rank * sizeof(vkgen_dim));

  /* Square, unless a side is shorter than that. */
  const uint32_t x_bits = vkgen_ceil_log2(vkgen_walk_size(&job->walk, 0, first));
  const uint32_t bits = job->thread_bits + ITEM_BITS - x_bits;
  const uint32_t most_z_bits = vkgen_min(vkgen_ceil_log2(z.size), bits - bits / 2);
  const uint32_t y_bits = vkgen_min(vkgen_ceil_log2(y.size), bits - most_z_bits), z_bits = bits - y_bits;
  job->params.TILE_X = 1u << x_bits;
  job->params.TILE_Y = 1u << y_bits;
  job->params.TILE_Z = 1u << z_bits;
  job->params.ITEMS = job->layers << ITEM_BITS;

  /* Layers along z make longer writes, which is worth some idle threads. */
  const uint64_t along_y = covered(&y, job->layers << y_bits, &z, 1u << z_bits);
  const uint64_t along_z = covered(&y, 1u << y_bits, &z, job->layers << z_bits);
  job->params.Y_LAYERS = along_y + along_y / IDLE_ONE_IN < along_z ? job->layers : 1;

  if (y.size <= DIRECT_BYTES / job->element_bytes >> x_bits) {
    job->params.A_ACCESS = job->params.B_ACCESS = VKGEN_MAP_DIRECT;
  } else {
    const uint32_t padding = vkgen_max(1u << x_bits, SHARED_MEMORY_BANKS >> z_bits);
    job->params.STAGE_CELLS = ((1u << (x_bits + y_bits)) + padding) << z_bits;
  }
  return finish_tiles(job, first, first + y.walk.rank);
}

static uint32_t plan_direct_tiles(map_job *job) {
  job->params.ITEMS = 1u << ITEM_BITS;
  job->params.TILE_Z = (job->params.ITEMS << job->thread_bits) / job->layers;

  /* Layers along the outer dims have the same index in the inner ones. */
  vkgen_walk *walk = &job->walk;
  uint32_t inner = walk->rank;
  while (inner > 0 && vkgen_walk_size(walk, inner, walk->rank) < LAYER_ROUNDS * job->layers) {
    inner--;
  }
  if (job->layers == 1 || walk->rank < LAYERED_RANK ||
      vkgen_walk_size(walk, 0, inner) < INNER_TILES * job->params.TILE_Z) {
    return finish_tiles(job, 0, 0);
  }
  const vkgen_walk whole = *walk;
  const uint32_t outer = walk->rank - inner;
  memcpy(walk->dims, whole.dims + inner, outer * sizeof(vkgen_dim));
  memcpy(walk->dims + outer, whole.dims, inner * sizeof(vkgen_dim));
  job->params.Y_LAYERS = job->layers;
  return finish_tiles(job, 0, outer);
}

/* Fills in the job, and gives the number of workgroups. */
static uint32_t choose_strategy(map_job *job, bool has_words) {
  uint32_t staged = stage_inputs(job, 0);
  if (staged != OUT) {
    return plan_crossed_tiles(job, 0, staged);
  }
  const bool short_rows = job->walk.rank > 2 && job->walk.dims[0].size < SHORT_ROW_BYTES / job->element_bytes;
  staged = short_rows ? stage_inputs(job, 1) : (uint32_t)OUT;
  if (staged != OUT) {
    return plan_crossed_tiles(job, 1, staged);
  }
  return has_words && suits_words(job) ? plan_words(job) : plan_direct_tiles(job);
}

vkgen_status vkgen_map_buffers(vkgen_planner *planner, vkgen_launch *launch, const vkgen_tensor *out,
                               const vkgen_tensor *a, const vkgen_tensor *b, uint32_t alpha_bits) {
  map_job job;
  memset(&job, 0, sizeof job);
  job.params = vkgen_map_defaults();
  job.last_input = b ? B : A;
  job.thread_bits = planner->thread_bits;
  job.element_bytes = vkgen_dtype_size(a->dtype);
  job.layers = sizeof(uint32_t) / job.element_bytes;
  job.params.alpha_bits = alpha_bits;
  job.params.origins[OUT] = (uint32_t)out->offset;
  job.params.origins[A] = (uint32_t)a->offset;
  job.params.origins[B] = b ? (uint32_t)b->offset : 0;
  for (uint32_t dim = 0; dim < out->rank; dim++) {
    const int64_t strides[] = {out->strides[dim], a->strides[dim], b ? b->strides[dim] : 0};
    vkgen_insert_dim(&job.walk, out->sizes[dim], strides, OUT, job.params.origins);
  }
  vkgen_merge_dims(&job.walk);
  if (job.walk.rank == 0) {
    const vkgen_dim single = {1, {1, 1, 1}};
    job.walk.dims[job.walk.rank++] = single;
  }

  job.params.RANK = job.walk.rank;
  launch->local_size[0] = 1u << job.thread_bits;
  vkgen_fold_groups(planner, choose_strategy(&job, vkgen_dtype_size(out->dtype) == job.element_bytes), launch);
  return vkgen_map_dispatch(planner, launch, &job.params);
}
