/* out = a @ b, as in NumPy: leading dims broadcast, and an operand of rank 1 has no rows, or no columns.
 * The shapes have been checked. Where the product has a residual, b has no leading dims. */
vkgen_status vkgen_multiply_matrices(vkgen_planner *planner, vkgen_product *product, const vkgen_tensor *a,
                                     const vkgen_tensor *b);
