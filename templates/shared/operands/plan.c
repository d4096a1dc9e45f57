/* Views of tensors over a common shape. */

/* An operand that is read more often than this stays in the cache. */
static const uint32_t MOST_REPEATS = 4;

void vkgen_begin_operands(vkgen_operands *operands, const vkgen_tensor *shape) {
  operands->shape = *shape;
  operands->element_outputs = operands->outputs = operands->tensors = operands->count = 0;
  operands->widest = 1;
}

static vkgen_operand_view *new_view(vkgen_operands *operands) {
  vkgen_operand_view *view = &operands->views[operands->count++];
  memset(view, 0, sizeof *view);
  return view;
}

/* The tensor's dims stand, from the end, for those of the shape that are not in the set `lacking`. */
static void add_tensor(vkgen_operands *operands, const vkgen_tensor *tensor, uint32_t lacking) {
  vkgen_operand_view *view = new_view(operands);
  const bool has_strides = vkgen_is_buffer(tensor) && !vkgen_is_empty(tensor);
  view->bytes = vkgen_dtype_size(tensor->dtype);
  view->origin = has_strides ? (uint32_t)tensor->offset : 0;
  for (uint32_t dim = operands->shape.rank, own = tensor->rank; own > 0 && dim-- > 0;) {
    if (!(lacking & VKGEN_DIM_BIT(dim)) && tensor->sizes[--own] != 1) {
      view->dims |= VKGEN_DIM_BIT(dim);
      view->strides[dim] = has_strides ? (int32_t)tensor->strides[own] : 0;
    }
  }
  operands->tensors = operands->count;
  operands->widest = vkgen_max(operands->widest, view->bytes);
}

void vkgen_add_output(vkgen_operands *operands, const vkgen_tensor *tensor) {
  add_tensor(operands, tensor, 0);
  operands->element_outputs = operands->outputs = operands->count;
}

void vkgen_add_row_output(vkgen_operands *operands, const vkgen_tensor *tensor, uint32_t reduced) {
  add_tensor(operands, tensor, tensor->rank == operands->shape.rank ? 0 : reduced);
  operands->outputs = operands->count;
}

void vkgen_add_input(vkgen_operands *operands, const vkgen_tensor *tensor) { add_tensor(operands, tensor, 0); }

void vkgen_add_counter(vkgen_operands *operands, uint32_t dims) {
  vkgen_operand_view *view = new_view(operands);
  view->dims = dims;
  uint32_t stride = 1;
  for (uint32_t dim = operands->shape.rank; dim-- > 0;) {
    if (dims & VKGEN_DIM_BIT(dim)) {
      view->strides[dim] = (int32_t)(stride & INT32_MAX); /* only an empty shape's can be larger */
      stride *= (uint32_t)operands->shape.sizes[dim];
    }
  }
}

uint32_t vkgen_count_along(const vkgen_operands *operands, uint32_t dims) {
  uint32_t count = 1;
  for (uint32_t dim = 0; dim < operands->shape.rank; dim++) {
    count *= dims & VKGEN_DIM_BIT(dim) ? (uint32_t)operands->shape.sizes[dim] : 1;
  }
  return count;
}

bool vkgen_is_large(const vkgen_operands *operands, uint32_t operand) {
  return operand < operands->tensors && vkgen_count_along(operands, ~operands->views[operand].dims) <= MOST_REPEATS;
}

uint32_t vkgen_input_bytes(const vkgen_operands *operands) {
  uint32_t bytes = 0;
  for (uint32_t input = operands->outputs; input < operands->tensors; input++) {
    bytes += vkgen_is_large(operands, input) ? operands->views[input].bytes : 0;
  }
  return bytes;
}

uint32_t vkgen_to_whcn_dims(uint32_t dims, uint32_t rank) {
  uint32_t whcn = 0;
  for (uint32_t dim = 0; dim < rank; dim++) {
    whcn = whcn << 1 | (dims >> dim & 1);
  }
  return whcn;
}

void vkgen_encode_operand_dims(const vkgen_operands *operands, uint32_t sets[VKGEN_MAX_OPERANDS / 8]) {
  uint32_t long_dims = 0;
  for (uint32_t dim = 0; dim < operands->shape.rank; dim++) {
    long_dims |= operands->shape.sizes[dim] != 1 ? VKGEN_DIM_BIT(dim) : 0;
  }
  for (uint32_t operand = 0; operand < operands->count; operand++) {
    const uint32_t broadcast = vkgen_to_whcn_dims(long_dims & ~operands->views[operand].dims, operands->shape.rank);
    sets[operand / 8] |= (~broadcast & 15) << operand % 8 * 4;
  }
}
