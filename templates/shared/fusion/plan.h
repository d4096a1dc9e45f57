/* Plans a call of a formula. Each family's generated plan describes its formulas, and adds the dispatches. */

typedef struct vkgen_formula {
  uint32_t element_outputs, outputs, tensors; /* where each kind ends */
  uint32_t least_rank;
  bool has_rows;
  bool needs_elements; /* an empty row has no result */
  bool reads_position;
  bool is_online; /* this and the next three are as in vkgen_row_job */
  uint32_t stages, held_values, partial_bytes;
  uint32_t index_count;
  int32_t indices[VKGEN_MAX_OPERANDS]; /* each d of index(d) */
} vkgen_formula;

typedef struct vkgen_formula_call {
  const vkgen_formula *formula;
  const vkgen_tensor *const *tensors; /* NULL for an input that is left out */
  const vkgen_dtype *dtypes;
  const int32_t *dims;
  uint32_t dim_count;
  bool keepdim;
} vkgen_formula_call;

typedef enum vkgen_fused_kernel {
  VKGEN_FUSED_MAP,
  VKGEN_FUSED_TEXELS,
  VKGEN_FUSED_WORDS,
  VKGEN_FUSED_BRICK
} vkgen_fused_kernel;

typedef struct vkgen_fusion {
  vkgen_operands operands;
  vkgen_row_job job;
  uint32_t left_out; /* a bit for each operand */
  uint32_t row_length;
  uint32_t pass_count;
  uint32_t parts;

  /* The pass that was planned last. The kernel names the member that is set. */
  vkgen_fused_kernel kernel;
  vkgen_map_params map;
  vkgen_map_texels_params texels;
  vkgen_rows_words_params words;
  vkgen_rows_brick_params brick;
  vkgen_table table;
} vkgen_fusion;

/* Sets the rank and sizes of `shape` to those that the tensors broadcast to. */
vkgen_status vkgen_broadcast_all(vkgen_tensor *shape, const vkgen_tensor *const *tensors, uint32_t count);

/* Sets those of `rows` to the shape's, without `dims` or with 1 in their place. */
vkgen_status vkgen_shape_rows(vkgen_tensor *rows, const vkgen_tensor *shape, const int32_t *dims, uint32_t dim_count,
                              bool keepdim);

/* What a scalar is where no tensor holds floats: still real, an int, or an int for which an infinity is the extreme. */
typedef enum vkgen_scalar_kind { VKGEN_SCALAR_REAL, VKGEN_SCALAR_WHOLE, VKGEN_SCALAR_SATURATING } vkgen_scalar_kind;

/* Its bits in the type that the formula computes in. False if that cannot hold it. */
bool vkgen_formula_scalar(const vkgen_formula_call *call, vkgen_scalar_kind kind, double value, uint32_t bits[2]);

/* Plans the first pass, and counts them all. `shape` is the broadcast one. `split` is the launch of a variant with a
 * scratch buffer, or NULL; it takes the place of `launch` where rows are cut into parts. */
vkgen_status vkgen_fuse(vkgen_planner *planner, const vkgen_formula_call *call, const vkgen_tensor *shape,
                        const vkgen_launch *split, vkgen_launch *launch, vkgen_fusion *fusion);

/* Plans the pass with this index, after the one before it. */
void vkgen_advance(const vkgen_planner *planner, uint32_t pass, vkgen_launch *launch, vkgen_fusion *fusion);
