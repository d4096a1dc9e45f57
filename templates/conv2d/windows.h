/* What the files of the plan share. */

enum { VKGEN_CONV2D_W, VKGEN_CONV2D_H, VKGEN_CONV2D_C, VKGEN_CONV2D_N, VKGEN_CONV2D_DIMS };

/* The tensors by side. The residual may be NULL. */
typedef struct vkgen_conv2d_sides {
  const vkgen_tensor *tensors[VKGEN_SIDE_COUNT];
} vkgen_conv2d_sides;

/* Each sets the accesses, given the sizes and strides. False if no quads are out's texels. */
bool vkgen_conv2d_as_product(const vkgen_conv2d_sides *sides, vkgen_conv2d_windows_params *params);
bool vkgen_conv2d_as_depthwise(const vkgen_planner *planner, const vkgen_conv2d_sides *sides,
                               vkgen_conv2d_windows_params *params);

/* The workgroups of the depthwise kernel. */
uint32_t vkgen_conv2d_depthwise_groups(const vkgen_conv2d_windows_params *params);
