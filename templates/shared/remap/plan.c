/* What a thread has in flight. */
static const uint32_t WORD_ITEMS = 2;
static const uint32_t ELEMENT_ITEMS = 8, FEW_ELEMENT_ITEMS = 2; /* with many registers, and with few */

typedef struct remap_dim {
  int64_t size, x_size, x_stride, shift;
  bool is_indexed;
} remap_dim;

static bool is_copied(const remap_dim *dim) { return !dim->is_indexed && dim->shift == 0 && dim->size == dim->x_size; }

/* From the innermost. A dim that is copied as it is joins the next one, if x runs on into that. */
static uint32_t list_dims(const vkgen_remapping *remap, remap_dim *dims) {
  const bool has_strides = !vkgen_is_empty(remap->x);
  uint32_t rank = 0;
  for (uint32_t at = remap->out->rank; at-- > 0;) {
    const remap_dim dim = {remap->out->sizes[at], remap->x->sizes[at],
                           has_strides && remap->x->sizes[at] > 1 ? remap->x->strides[at] : 0, remap->shifts[at],
                           remap->index && at == remap->indexed_dim};
    remap_dim *inner = &dims[rank - (rank > 0)];
    if (is_copied(&dim) && dim.size == 1) {
      continue;
    }
    if (rank > 0 && is_copied(inner) && !dim.is_indexed && has_strides &&
        dim.x_stride == inner->size * inner->x_stride &&
        vkgen_magnitude(dim.shift * inner->size) <= VKGEN_MAX_ELEMENTS) {
      inner->shift = dim.shift * inner->size;
      inner->x_size *= dim.x_size;
      inner->size *= dim.size;
    } else {
      dims[rank++] = dim;
    }
  }
  if (rank == 0) {
    const remap_dim single = {1, 1, 0, 0, false};
    dims[rank++] = single;
  }
  return rank;
}

static vkgen_status plan_buffers(vkgen_planner *planner, vkgen_launch *launch, const vkgen_remapping *remap) {
  remap_dim dims[VKGEN_MAX_RANK];
  vkgen_remap_buffers_params params = vkgen_remap_buffers_defaults();
  params.RANK = list_dims(remap, dims);

  int64_t starts = remap->x->offset | dims[0].size | dims[0].x_size | dims[0].shift;
  for (uint32_t dim = 1; dim < params.RANK; dim++) {
    starts |= dims[dim].x_stride;
  }
  const int64_t lanes = VKGEN_WORD_BYTES / vkgen_dtype_size(remap->x->dtype);
  params.WORDS = dims[0].x_stride == 1 && !dims[0].is_indexed && starts % lanes == 0;
  params.ITEMS = params.WORDS ? WORD_ITEMS : vkgen_has_few_registers(planner) ? FEW_ELEMENT_ITEMS : ELEMENT_ITEMS;

  const int64_t unit = params.WORDS ? lanes : 1;
  params.origin = (uint32_t)(remap->x->offset / unit);
  params.count = vkgen_count(remap->out) / (uint32_t)unit;
  params.fill_bits = remap->fill_bits;
  params.INDEX_WORDS = remap->index ? vkgen_dtype_size(remap->index->dtype) / sizeof(uint32_t) : 1;
  for (uint32_t dim = 0; dim < params.RANK; dim++) {
    const int64_t along = dim == 0 ? unit : 1;
    params.x_sizes[dim] = (uint32_t)(dims[dim].x_size / along);
    params.x_strides[dim] = (uint32_t)(dims[dim].x_stride * along / unit);
    params.shifts[dim] = (uint32_t)(dims[dim].shift / along);
    params.INDEXED_DIM = dims[dim].is_indexed ? dim : params.INDEXED_DIM;
    if (dim + 1 < params.RANK) {
      params.sizes[dim] = (uint32_t)(dims[dim].size / along);
      params.magics[dim] = vkgen_magic(params.sizes[dim]);
    }
  }
  launch->local_size[0] = 1u << planner->thread_bits;
  vkgen_fold_groups(planner, vkgen_ceil_div(params.count, params.ITEMS * launch->local_size[0]), launch);
  return vkgen_remap_buffers_dispatch(planner, launch, &params);
}

vkgen_status vkgen_remap_tensor(vkgen_planner *planner, vkgen_launch *launch, const vkgen_remapping *remap) {
  const vkgen_tensor *x = remap->x, *out = remap->out;
  if (vkgen_is_buffer(out)) {
    return plan_buffers(planner, launch, remap);
  }
  vkgen_remap_textures_params params = vkgen_remap_textures_defaults();
  vkgen_to_whcn(out->sizes, out->rank, 1, params.bricks.sizes);
  vkgen_to_whcn(x->sizes, x->rank, 1, params.x_sizes);
  vkgen_to_whcn(remap->shifts, x->rank, 0, params.shifts);
  params.fill_bits = remap->fill_bits;
  params.BY_LANE = params.shifts[out->packing] % 4 != 0;
  if (remap->index) {
    params.INDEXED_DIM = x->rank - 1 - remap->indexed_dim;
    params.INDEX_WORDS = vkgen_dtype_size(remap->index->dtype) / sizeof(uint32_t);
    params.BY_LANE |= params.INDEXED_DIM == (uint32_t)out->packing;
  }
  vkgen_cover_texels(planner, &params.bricks, VKGEN_TEXEL_PITCH(out->packing), launch);
  return vkgen_remap_textures_dispatch(planner, launch, &params);
}
