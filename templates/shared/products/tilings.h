/* Choosing how a product's work is shared out. */

typedef struct vkgen_tiling {
  vkgen_products_params params;
  bool is_cooperative;
  uint32_t parts; /* of the depth */
} vkgen_tiling;

/* `most_parts` is 1 or more. */
vkgen_tiling vkgen_choose_tiling(const vkgen_planner *planner, const vkgen_product *product,
                                 const vkgen_products_params *params, bool may_cooperate, uint32_t most_parts);

/* The workgroups for one part. */
uint32_t vkgen_tile_count(const vkgen_products_params *params);
