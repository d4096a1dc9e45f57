/* The dims of strided buffers, put in the order and the form in which walk.glsl steps through them. */

/* A stride of 0 sorts last: what is read again and again should be the outer loop. */
static uint32_t sort_key(const vkgen_dim *dim, uint32_t leader) { return (uint32_t)dim->strides[leader] - 1; }

void vkgen_insert_dim(vkgen_walk *walk, int64_t size, const int64_t strides[VKGEN_WALK_OPERANDS], uint32_t leader,
                      uint32_t origins[VKGEN_WALK_OPERANDS]) {
  if (size == 1) {
    return;
  }
  const bool reverse = strides[leader] < 0;
  vkgen_dim dim;
  dim.size = (uint32_t)size;
  for (uint32_t operand = 0; operand < VKGEN_WALK_OPERANDS; operand++) {
    origins[operand] += reverse ? (uint32_t)((size - 1) * strides[operand]) : 0;
    dim.strides[operand] = (int32_t)(reverse ? -strides[operand] : strides[operand]);
  }

  uint32_t place = walk->rank++;
  for (; place > 0 && sort_key(&walk->dims[place - 1], leader) >= sort_key(&dim, leader); place--) {
    walk->dims[place] = walk->dims[place - 1];
  }
  walk->dims[place] = dim;
}

static bool continues(const vkgen_dim *inner, const vkgen_dim *outer) {
  bool even = true;
  for (uint32_t operand = 0; operand < VKGEN_WALK_OPERANDS; operand++) {
    even &= outer->strides[operand] == (int64_t)inner->size * inner->strides[operand];
  }
  return even;
}

void vkgen_merge_dims(vkgen_walk *walk) {
  uint32_t rank = 0;
  for (uint32_t dim = 0; dim < walk->rank; dim++) {
    if (rank > 0 && continues(&walk->dims[rank - 1], &walk->dims[dim])) {
      walk->dims[rank - 1].size *= walk->dims[dim].size;
    } else {
      walk->dims[rank++] = walk->dims[dim];
    }
  }
  walk->rank = rank;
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

void vkgen_encode_dims(const vkgen_walk *walk, uint32_t first, uint32_t end, const vkgen_walk_push *push) {
  for (uint32_t index = first; index < end; index++) {
    const vkgen_dim *dim = &walk->dims[index];
    if (index < VKGEN_MAX_RANK - 1) { /* nothing is divided by the outermost dim */
      push->magics[index] = vkgen_magic(dim->size);
      *push->shifts |= vkgen_ceil_log2(dim->size) << 5 * index;
    }
    for (uint32_t operand = 0; operand < push->operand_count; operand++) {
      const uint32_t inner_span = index > first ? dim[-1].size * (uint32_t)dim[-1].strides[operand] : 0;
      push->steps[operand * VKGEN_MAX_RANK + index] = (uint32_t)dim->strides[operand] - inner_span;
    }
  }
}
