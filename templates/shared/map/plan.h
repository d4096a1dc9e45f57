/* Adds the dispatch of a kernel that is written with map.j2.
 * The tensors are buffers of the same sizes, and not empty. b may be NULL. */
vkgen_status vkgen_map_buffers(vkgen_planner *planner, vkgen_launch *launch, const vkgen_tensor *out,
                               const vkgen_tensor *a, const vkgen_tensor *b, uint32_t alpha_bits);
