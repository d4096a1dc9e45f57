typedef struct vkgen_remapping {
  const vkgen_tensor *x, *out;      /* of one rank. out is dense, and not empty */
  int64_t shifts[VKGEN_MAX_RANK];   /* for each dim: out's index, less x's */
  const vkgen_tensor *index;        /* NULL, or a dense buffer of i32 or i64 */
  uint32_t indexed_dim;
  uint32_t fill_bits;               /* of the type that the dtype computes in */
} vkgen_remapping;

/* Adds the dispatch of remap.comp.j2. */
vkgen_status vkgen_remap_tensor(vkgen_planner *planner, vkgen_launch *launch, const vkgen_remapping *remap);
