/* Any number of tensors, broadcast to one shape, in the order that operands.glsl numbers them. */

#define VKGEN_MAX_OPERANDS 16

typedef struct vkgen_operand_view {
  uint32_t bytes; /* of an element; 0 for a counter */
  uint32_t dims;  /* the set that it is not broadcast along */
  uint32_t origin;
  int32_t strides[VKGEN_MAX_RANK];
} vkgen_operand_view;

typedef struct vkgen_operands {
  vkgen_tensor shape;                                /* also has their storage and packing */
  uint32_t element_outputs, outputs, tensors, count; /* where each kind ends */
  uint32_t widest;                                   /* the bytes of the largest element */
  vkgen_operand_view views[VKGEN_MAX_OPERANDS];
} vkgen_operands;

/* `shape` may be one of the tensors. */
void vkgen_begin_operands(vkgen_operands *operands, const vkgen_tensor *shape);

/* Operands are added in the order of these functions. A row output may lack the set of `reduced` dims. */
void vkgen_add_output(vkgen_operands *operands, const vkgen_tensor *tensor);
void vkgen_add_row_output(vkgen_operands *operands, const vkgen_tensor *tensor, uint32_t reduced);
void vkgen_add_input(vkgen_operands *operands, const vkgen_tensor *tensor);
void vkgen_add_counter(vkgen_operands *operands, uint32_t dims); /* counts through a set of dims, in row-major order */

static inline uint32_t vkgen_input_count(const vkgen_operands *operands) {
  return operands->tensors - operands->outputs;
}

/* The product of the sizes in a set of dims. */
uint32_t vkgen_count_along(const vkgen_operands *operands, uint32_t dims);

/* Whether the operand is a tensor so large that its traffic matters: not one that is mostly broadcast. */
bool vkgen_is_large(const vkgen_operands *operands, uint32_t operand);

/* For each element, the bytes that are read from such inputs. */
uint32_t vkgen_input_bytes(const vkgen_operands *operands);

/* For textures: a set of a tensor's dims as one of (W, H, C, N), and such a set for each operand. */
uint32_t vkgen_to_whcn_dims(uint32_t dims, uint32_t rank);
void vkgen_encode_operand_dims(const vkgen_operands *operands, uint32_t sets[VKGEN_MAX_OPERANDS / 8]);
