/* What the files of the plan share. */

#define VKGEN_REDUCED VKGEN_MAX_RANK

/* A reduction that has been checked, and has outputs. */
typedef struct vkgen_reduction {
  vkgen_reduce_key key;
  const vkgen_tensor *a, *out;
  const vkgen_tensor *c;             /* NULL when it is not read */
  uint32_t out_dims[VKGEN_MAX_RANK]; /* for each dim of a, the output's dim that it becomes, or VKGEN_REDUCED */
  uint32_t count;                    /* elements for each output */
  uint32_t alpha_bits[2], beta_bits[2];
} vkgen_reduction;

/* Finds the pass's variant and binds its operands. It takes subgroups where they fit and the device has them. */
vkgen_status vkgen_reduce_begin_pass(const vkgen_planner *planner, const vkgen_reduction *reduction,
                                     vkgen_reduce_phase phase, bool subgroups_fit, vkgen_launch *launch);

/* How many parts to cut a reduction into, when one pass has so many workgroups of so many rounds each.
 * 1 means a single pass. Each part takes `part_bytes` of the scratch buffer. */
uint32_t vkgen_reduce_parts(const vkgen_planner *planner, const vkgen_reduction *reduction, uint32_t groups,
                            uint32_t rounds, uint64_t part_bytes);

vkgen_status vkgen_reduce_plan_buffer(vkgen_planner *planner, const vkgen_reduction *reduction);
vkgen_status vkgen_reduce_plan_texture(vkgen_planner *planner, const vkgen_reduction *reduction);
