/* Tensor descriptions: making, checking and sizing them. */
#include "vkgen_planner.h"

/* Saturates just past VKGEN_MAX_ELEMENTS, so that no sizes can overflow it. */
static int64_t grow_count(int64_t count, int64_t size) {
  const int64_t too_many = (int64_t)VKGEN_MAX_ELEMENTS + 1;
  const int64_t product = count * (size < 0 ? 0 : size < too_many ? size : too_many);
  return product < too_many ? product : too_many;
}

vkgen_tensor vkgen_dense_tensor(vkgen_dtype dtype, vkgen_storage storage, vkgen_packing packing, uint32_t rank,
                                const int64_t *sizes) {
  vkgen_tensor tensor;
  memset(&tensor, 0, sizeof tensor);
  tensor.dtype = dtype;
  tensor.storage = storage;
  tensor.packing = packing;
  tensor.rank = rank;
  if (rank > VKGEN_MAX_RANK || (rank > 0 && !sizes) || (uint32_t)packing > VKGEN_PACKING_CHANNELS) {
    tensor.rank = UINT32_MAX;
    return tensor;
  }

  const uint32_t packed = rank - 1 - (uint32_t)packing; /* wraps around when the rank lacks that dim */
  int64_t stride = packed < rank ? grow_count(1, sizes[packed]) : 1;
  for (uint32_t dim = rank; dim-- > 0;) {
    tensor.sizes[dim] = sizes[dim];
    tensor.strides[dim] = dim == packed ? 1 : stride;
    stride = dim == packed ? stride : grow_count(stride, sizes[dim]);
  }
  return tensor;
}

vkgen_status vkgen_check_shape(const vkgen_tensor *tensor) {
  VKGEN_REQUIRE(tensor, "a tensor is NULL");
  VKGEN_REQUIRE(tensor->rank <= VKGEN_MAX_RANK, "a tensor's rank is over 6");
  int64_t count = 1;
  bool too_long = false;
  for (uint32_t dim = 0; dim < tensor->rank; dim++) {
    VKGEN_REQUIRE(tensor->sizes[dim] >= 0, "a tensor has a negative size");
    too_long |= tensor->sizes[dim] > VKGEN_MAX_ELEMENTS;
    count = grow_count(count, tensor->sizes[dim]);
  }
  if (too_long || count > VKGEN_MAX_ELEMENTS) {
    return vkgen_failure(VKGEN_ERROR_LIMIT, "a tensor has more than 2^31 - 1 elements");
  }
  return vkgen_success();
}

bool vkgen_is_empty(const vkgen_tensor *tensor) {
  bool empty = false;
  for (uint32_t dim = 0; dim < tensor->rank; dim++) {
    empty |= tensor->sizes[dim] == 0;
  }
  return empty;
}

bool vkgen_same_sizes(const vkgen_tensor *a, const vkgen_tensor *b) {
  return a->rank == b->rank && memcmp(a->sizes, b->sizes, a->rank * sizeof a->sizes[0]) == 0;
}

void vkgen_to_whcn(const int64_t *values, uint32_t rank, uint32_t absent, uint32_t whcn[4]) {
  for (uint32_t dim = 0; dim < 4; dim++) {
    whcn[dim] = dim < rank ? (uint32_t)values[rank - 1 - dim] : absent;
  }
}

static vkgen_status size_buffer(const vkgen_device *limits, const vkgen_tensor *tensor, vkgen_allocation *allocation) {
  const vkgen_status too_far = {VKGEN_ERROR_LIMIT, "a buffer's offset and strides reach past 2^31 - 1 elements"};
  allocation->buffer_size = VKGEN_WORD_BYTES;
  if (vkgen_is_empty(tensor)) {
    return vkgen_success();
  }
  VKGEN_REQUIRE(tensor->offset >= 0, "a buffer's offset is negative");
  if (tensor->offset >= VKGEN_MAX_ELEMENTS) {
    return too_far;
  }

  int64_t lowest = tensor->offset, highest = tensor->offset;
  for (uint32_t dim = 0; dim < tensor->rank; dim++) {
    if (tensor->sizes[dim] > 1 && vkgen_magnitude(tensor->strides[dim]) > VKGEN_MAX_ELEMENTS) {
      return too_far;
    }
    const int64_t span = (tensor->sizes[dim] - 1) * tensor->strides[dim];
    *(span < 0 ? &lowest : &highest) += span;
  }
  VKGEN_REQUIRE(lowest >= 0, "a buffer's negative strides reach before its start");
  if (highest >= VKGEN_MAX_ELEMENTS) {
    return too_far;
  }

  const uint64_t bytes = (uint64_t)(highest + 1) * vkgen_dtype_size(tensor->dtype);
  allocation->buffer_size = (bytes + VKGEN_WORD_BYTES - 1) / VKGEN_WORD_BYTES * VKGEN_WORD_BYTES;
  if (allocation->buffer_size > limits->max_storage_buffer_range) {
    return vkgen_failure(VKGEN_ERROR_LIMIT, "a buffer is larger than maxStorageBufferRange");
  }
  return vkgen_success();
}

static vkgen_status size_texture(const vkgen_device *limits, const vkgen_tensor *tensor, vkgen_allocation *allocation) {
  VKGEN_REQUIRE(tensor->rank <= VKGEN_MAX_TEXTURE_RANK, "a texture's rank is over 4");
  VKGEN_REQUIRE((uint32_t)tensor->packing <= VKGEN_PACKING_CHANNELS, "a texture's packing is unknown");
  allocation->format = vkgen_dtype_format(tensor->dtype);
  if (allocation->format == 0) {
    return vkgen_failure(VKGEN_ERROR_VARIANT, "no image format holds this dtype");
  }

  uint32_t texels[4] = {1, 1, 1, 1};
  if (!vkgen_is_empty(tensor)) {
    vkgen_to_whcn(tensor->sizes, tensor->rank, 1, texels);
    texels[tensor->packing] = vkgen_ceil_div(texels[tensor->packing], 4);
  }
  texels[2] *= texels[3];
  memcpy(allocation->extents, texels, sizeof allocation->extents);
  if (vkgen_max(vkgen_max(texels[0], texels[1]), texels[2]) > limits->max_image_dimension_3d) {
    return vkgen_failure(VKGEN_ERROR_LIMIT, "a texture is larger than maxImageDimension3D");
  }
  return vkgen_success();
}

vkgen_status vkgen_tensor_allocation(const vkgen_device *device, const vkgen_tensor *tensor,
                                     vkgen_allocation *allocation) {
  vkgen_allocation unwanted;
  allocation = allocation ? allocation : &unwanted;
  memset(allocation, 0, sizeof *allocation);
  VKGEN_TRY(vkgen_check_shape(tensor));
  VKGEN_REQUIRE((uint32_t)tensor->dtype < VKGEN_DTYPE_COUNT, "a tensor's dtype is unknown");
  if (vkgen_is_buffer(tensor)) {
    return size_buffer(vkgen_limits_of(device), tensor, allocation);
  }
  if (tensor->storage == VKGEN_STORAGE_TEXTURE2D) {
    return vkgen_failure(VKGEN_ERROR_VARIANT, "the library has no kernels for 2D textures");
  }
  VKGEN_REQUIRE(tensor->storage == VKGEN_STORAGE_TEXTURE3D, "a tensor's storage is unknown");
  return size_texture(vkgen_limits_of(device), tensor, allocation);
}

vkgen_status vkgen_check_input(const vkgen_planner *planner, const vkgen_tensor *tensor) {
  return vkgen_tensor_allocation(planner->limits, tensor, NULL);
}

/* Each stride must step over all the dims with smaller ones, as in any slice or permutation of a dense tensor. */
static bool strides_nest(const vkgen_tensor *tensor) {
  for (uint32_t outer = 0; outer < tensor->rank; outer++) {
    const uint64_t stride = vkgen_magnitude(tensor->strides[outer]);
    uint64_t span = 0;
    for (uint32_t inner = 0; inner < tensor->rank; inner++) {
      const uint64_t inner_stride = vkgen_magnitude(tensor->strides[inner]);
      span += inner != outer && inner_stride <= stride ? (uint64_t)(tensor->sizes[inner] - 1) * inner_stride : 0;
    }
    if (tensor->sizes[outer] > 1 && stride <= span) {
      return false;
    }
  }
  return true;
}

vkgen_status vkgen_check_output(const vkgen_planner *planner, const vkgen_tensor *tensor) {
  VKGEN_TRY(vkgen_check_input(planner, tensor));
  VKGEN_REQUIRE(!vkgen_is_buffer(tensor) || vkgen_is_empty(tensor) || strides_nest(tensor),
                "the output's strides overlap or interleave");
  return vkgen_success();
}

vkgen_status vkgen_check_same_layout(const vkgen_tensor *a, const vkgen_tensor *b) {
  VKGEN_REQUIRE(a->storage == b->storage, "the tensors' storages differ");
  VKGEN_REQUIRE(vkgen_packing_of(a) == vkgen_packing_of(b), "the textures' packings differ");
  return vkgen_success();
}

vkgen_status vkgen_begin_op(vkgen_planner *planner, const vkgen_device *device, const vkgen_tensor *a,
                            const vkgen_tensor *out, vkgen_plan *plan) {
  VKGEN_TRY(vkgen_begin_plan(planner, device, plan));
  VKGEN_TRY(vkgen_check_input(planner, a));
  VKGEN_TRY(vkgen_check_output(planner, out));
  VKGEN_REQUIRE(a->dtype == out->dtype, "the tensors' dtypes differ");
  return vkgen_check_same_layout(a, out);
}

vkgen_status vkgen_read_dims(const int32_t *dims, uint32_t count, uint32_t rank, uint32_t *result) {
  VKGEN_REQUIRE(count <= rank, "there are more dims than the tensor has");
  VKGEN_REQUIRE(dims || count == 0, "dims is NULL");
  uint32_t seen = 0;
  for (uint32_t i = 0; i < count; i++) {
    result[i] = (uint32_t)dims[i] + (dims[i] < 0 ? rank : 0);
    VKGEN_REQUIRE(result[i] < rank, "a dim is out of range");
    VKGEN_REQUIRE(!(seen & VKGEN_DIM_BIT(result[i])), "a dim is repeated");
    seen |= VKGEN_DIM_BIT(result[i]);
  }
  return vkgen_success();
}
