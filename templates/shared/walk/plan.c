/* The dims of strided buffers, put in the order and the form in which walk.glsl steps through them. */

static const uint32_t PATCH_WIDTH = 32, PATCH_HEIGHT = 64; /* as patches.glsl has them */

void vkgen_begin_table(vkgen_table *table, const vkgen_operands *operands) {
  memset(table, 0, VKGEN_TABLE_WORDS(operands->count, VKGEN_MAX_RANK) * sizeof table->words[0]);
  for (uint32_t operand = 0; operand < operands->count; operand++) {
    vkgen_origins(table)[operand] = operands->views[operand].origin;
  }
}

/* A stride of 0 sorts last: what is read again and again should be the outer loop. */
static uint32_t sort_key(const vkgen_dim *dim, uint32_t leader) { return (uint32_t)dim->strides[leader] - 1; }

static void insert_dim(vkgen_walk *walk, const vkgen_operands *operands, uint32_t source, uint32_t leader,
                       uint32_t *origins) {
  const bool reverse = operands->views[leader].strides[source] < 0;
  vkgen_dim dim = {(uint32_t)operands->shape.sizes[source], {0}};
  for (uint32_t operand = 0; operand < operands->count; operand++) {
    const int32_t stride = operands->views[operand].strides[source];
    origins[operand] += reverse ? (dim.size - 1) * (uint32_t)stride : 0;
    dim.strides[operand] = reverse ? -stride : stride;
  }

  uint32_t place = walk->rank++;
  for (; place > 0 && sort_key(&walk->dims[place - 1], leader) > sort_key(&dim, leader); place--) {
    walk->dims[place] = walk->dims[place - 1];
  }
  walk->dims[place] = dim;
}

static bool continues(const vkgen_walk *walk, const vkgen_dim *inner, const vkgen_dim *outer) {
  bool even = true;
  for (uint32_t operand = 0; operand < walk->operand_count; operand++) {
    even &= outer->strides[operand] == (int64_t)inner->size * inner->strides[operand];
  }
  return even;
}

void vkgen_walk_dims(vkgen_walk *walk, const vkgen_operands *operands, uint32_t dims, uint32_t leader,
                     vkgen_table *table) {
  walk->operand_count = operands->count;
  walk->rank = 0;
  for (uint32_t dim = operands->shape.rank; dim-- > 0;) {
    if (dims & VKGEN_DIM_BIT(dim) && operands->shape.sizes[dim] != 1) {
      insert_dim(walk, operands, dim, leader, vkgen_origins(table));
    }
  }

  uint32_t rank = 0;
  for (uint32_t dim = 0; dim < walk->rank; dim++) {
    if (rank > 0 && continues(walk, &walk->dims[rank - 1], &walk->dims[dim])) {
      walk->dims[rank - 1].size *= walk->dims[dim].size;
    } else {
      walk->dims[rank++] = walk->dims[dim];
    }
  }
  walk->rank = rank;
}

void vkgen_append_dim(vkgen_walk *walk, uint32_t size, int32_t stride) {
  vkgen_dim *dim = &walk->dims[walk->rank++];
  dim->size = size;
  for (uint32_t operand = 0; operand < VKGEN_MAX_OPERANDS; operand++) {
    dim->strides[operand] = stride;
  }
}

void vkgen_append_dims(vkgen_walk *walk, const vkgen_walk *outer) {
  memcpy(walk->dims + walk->rank, outer->dims, outer->rank * sizeof outer->dims[0]);
  walk->rank += outer->rank;
}

uint32_t vkgen_walk_size(const vkgen_walk *walk, uint32_t first, uint32_t end) {
  uint32_t size = 1;
  for (uint32_t dim = first; dim < end; dim++) {
    size *= walk->dims[dim].size;
  }
  return size;
}

uint32_t vkgen_fastest_dim(const vkgen_walk *walk, uint32_t operand, uint32_t skipped) {
  uint32_t fastest = walk->rank;
  uint64_t least = UINT64_MAX;
  for (uint32_t dim = 0; dim < walk->rank; dim++) {
    const uint64_t stride = vkgen_magnitude(walk->dims[dim].strides[operand]);
    if (!(skipped & VKGEN_DIM_BIT(dim)) && stride != 0 && stride < least) {
      fastest = dim;
      least = stride;
    }
  }
  return fastest;
}

uint32_t vkgen_arrange_patches(vkgen_walk *walk, uint32_t output, uint32_t *places) {
  const uint32_t fastest = vkgen_fastest_dim(walk, output, 0), count = *places = vkgen_walk_size(walk, 0, walk->rank);
  if (fastest == walk->rank || vkgen_walk_size(walk, 0, fastest) < PATCH_WIDTH / 2) {
    return 0;
  }
  uint32_t end = 1;
  while (end < fastest && vkgen_walk_size(walk, 0, end) < 4 * PATCH_WIDTH) {
    end++;
  }
  const uint32_t width = vkgen_walk_size(walk, 0, end);
  const uint64_t padded = (uint64_t)vkgen_ceil_div(width, PATCH_WIDTH) * PATCH_WIDTH *
                          vkgen_ceil_div(count / width, PATCH_HEIGHT) * PATCH_HEIGHT;
  if (padded > VKGEN_MAX_ELEMENTS || padded / 4 > count) {
    return 0;
  }

  const vkgen_dim moved = walk->dims[fastest];
  memmove(walk->dims + end + 1, walk->dims + end, (fastest - end) * sizeof moved);
  walk->dims[end] = moved;
  *places = (uint32_t)padded;
  return width;
}

void vkgen_encode_dims(const vkgen_walk *walk, uint32_t first, uint32_t end, vkgen_table *table) {
  uint32_t *magics = vkgen_origins(table) + walk->operand_count, *steps = magics + walk->rank - 1;
  for (uint32_t index = first; index < end; index++) {
    const vkgen_dim *dim = &walk->dims[index];
    if (index + 1 < walk->rank && dim->size > 0) { /* nothing is divided by the outermost dim */
      magics[index] = vkgen_magic(dim->size);
      table->words[0] |= vkgen_ceil_log2(dim->size) << 5 * index;
    }
    for (uint32_t operand = 0; operand < walk->operand_count; operand++) {
      const uint32_t inner_span = index > first ? dim[-1].size * (uint32_t)dim[-1].strides[operand] : 0;
      steps[operand * walk->rank + index] = (uint32_t)dim->strides[operand] - inner_span;
    }
  }
}

/* The bits in which an operand's lines can start otherwise than the leader's, or than at 0. */
static uint32_t drift(const vkgen_walk *walk, uint32_t line_dim, uint32_t operand, uint32_t leader,
                      const uint32_t *origins) {
  const bool has_leader = leader != VKGEN_NO_LEADER;
  uint32_t bits = origins[operand] ^ (has_leader ? origins[leader] : 0);
  for (uint32_t dim = 0; dim < walk->rank; dim++) {
    const int32_t *strides = walk->dims[dim].strides;
    bits |= dim == line_dim ? 0 : (uint32_t)strides[operand] ^ (has_leader ? (uint32_t)strides[leader] : 0);
  }
  return bits;
}

/* The most lanes that can come before a line in the leader's first word. */
static uint32_t most_lead(const vkgen_walk *walk, uint32_t line_dim, uint32_t leader, uint32_t lanes,
                          const uint32_t *origins) {
  uint32_t lead = origins[leader] & (lanes - 1);
  for (uint32_t dim = 0; dim < walk->rank; dim++) {
    lead = dim != line_dim && (uint32_t)walk->dims[dim].strides[leader] & (lanes - 1) ? lanes - 1 : lead;
  }
  return lead;
}

vkgen_lines vkgen_cut_lines(const vkgen_walk *walk, uint32_t dim, const vkgen_operands *operands, uint32_t leader,
                            uint32_t lanes, vkgen_table *table) {
  const uint32_t *origins = vkgen_origins(table);
  const uint32_t lead = leader == VKGEN_NO_LEADER ? 0 : most_lead(walk, dim, leader, lanes, origins);
  vkgen_lines lines = {lanes, walk->dims[dim].size, vkgen_ceil_div(lead + walk->dims[dim].size, lanes), 0, false};
  lines.is_ragged = lines.words * lanes != lines.length;
  for (uint32_t operand = 0; operand < operands->count; operand++) {
    const int32_t stride = walk->dims[dim].strides[operand];
    uint32_t access = stride == 0 && lanes > 1 ? VKGEN_REPEATED : VKGEN_GATHERED;
    if (stride == 1 && lanes > 1 && lanes * operands->views[operand].bytes >= sizeof(uint32_t)) {
      access = drift(walk, dim, operand, leader, origins) & (lanes - 1) ? VKGEN_STRADDLED : VKGEN_DIRECT;
    }
    lines.accesses |= access << 2 * operand;
  }
  return lines;
}
