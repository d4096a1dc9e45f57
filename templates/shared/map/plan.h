/* Elementwise kernels. The operands have no row outputs, and their shape is not empty. Each function fills in the
 * parameters of its strategy, which start as its defaults, and the launch's workgroups. */

void vkgen_map_buffers(const vkgen_planner *planner, const vkgen_operands *operands, vkgen_launch *launch,
                       vkgen_map_params *params, vkgen_table *table);

void vkgen_map_textures(const vkgen_planner *planner, const vkgen_operands *operands, vkgen_launch *launch,
                        vkgen_map_texels_params *params);

/* The whole dispatch of a kernel that `map.move` wrote: out = a, between buffers of one shape. */
vkgen_status vkgen_move_elements(vkgen_planner *planner, vkgen_launch *launch, const vkgen_tensor *a,
                                 const vkgen_tensor *out);
