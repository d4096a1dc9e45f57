/* The launch planner of the standard kernel library.
 *
 * Describe the tensors and the device, call the op's plan function, and record what it gives:
 *
 *   const int64_t sizes[] = {8, 3, 224, 224};
 *   vkgen_tensor t = vkgen_dense_tensor(VKGEN_DTYPE_F16, VKGEN_STORAGE_BUFFER, VKGEN_PACKING_WIDTH, 4, sizes);
 *   vkgen_plan plan;
 *   vkgen_status status = vkgen_plan_unary(&device, VKGEN_UNARY_OP_GELU, &t, &t, &plan);
 *   if (status.code != VKGEN_OK) return report(status.message);
 *   for (uint32_t i = 0; i < plan.dispatch_count; i++) record(&plan.dispatches[i]);
 *
 * The functions allocate nothing, keep no state and call no Vulkan function.
 * To ask whether an op is supported with no device at hand, pass NULL as the device, as the plan, or as both.
 */
#ifndef VKGEN_PLAN_H
#define VKGEN_PLAN_H

#include "vkgen.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Status ---- */

typedef enum vkgen_status_code {
  VKGEN_OK,
  VKGEN_ERROR_ARGUMENT, /* a bad tensor description or op argument, or shapes that do not agree */
  VKGEN_ERROR_VARIANT,  /* the library has no kernel for this op, dtype and layout, or was built without it */
  VKGEN_ERROR_FEATURE,  /* the kernel needs a feature that the device lacks */
  VKGEN_ERROR_LIMIT     /* past a limit of the device, or past the kernels' 2^31 - 1 elements */
} vkgen_status_code;

typedef struct vkgen_status {
  vkgen_status_code code;
  const char *message; /* a string literal, never NULL */
} vkgen_status;

/* ---- Devices ---- */

/* What the planner needs to know. The limits are those of VkPhysicalDeviceLimits with the same names. */
typedef struct vkgen_device {
  vkgen_device_features features; /* those enabled on the VkDevice */
  uint32_t max_image_dimension_3d;
  uint32_t max_storage_buffer_range;
  uint32_t max_compute_shared_memory_size;
  uint32_t max_compute_work_group_count[3];
  uint32_t max_compute_work_group_invocations;
  uint32_t max_compute_work_group_size[3];
} vkgen_device;

/* The least that Vulkan 1.1 guarantees. No plan needs more than its 128 push bytes and 4 storage buffers. */
vkgen_device vkgen_minimal_device(void);

/* ---- Tensors ---- */

#define VKGEN_MAX_RANK 6
#define VKGEN_MAX_TEXTURE_RANK 4

/* Dims are in NumPy's order, outermost first.
 *
 * A buffer holds element (i, j, ...) at offset + i * strides[0] + j * strides[1] + ..., counted in elements from the
 * start of the bound range. Strides may be zero or negative, but no two elements of an output may share a place.
 * A 3D texture is laid out by its packing alone. */
typedef struct vkgen_tensor {
  vkgen_dtype dtype;
  vkgen_storage storage; /* VKGEN_STORAGE_BUFFER or VKGEN_STORAGE_TEXTURE3D */
  vkgen_packing packing; /* read for textures only */
  uint32_t rank;
  int64_t sizes[VKGEN_MAX_RANK];
  int64_t strides[VKGEN_MAX_RANK]; /* read for buffers only */
  int64_t offset;                  /* read for buffers only */
} vkgen_tensor;

/* A tensor with no gaps. In a buffer, width packing is row-major order; height and channels packing move the second
 * or third dim from the end to stride 1. Bad arguments give a tensor that every other function refuses. */
vkgen_tensor vkgen_dense_tensor(vkgen_dtype dtype, vkgen_storage storage, vkgen_packing packing, uint32_t rank,
                                const int64_t *sizes);

/* What to allocate for a tensor. An empty tensor is never bound, but still gets one texel or 16 bytes. */
typedef struct vkgen_allocation {
  uint32_t extents[3];  /* textures: the size of the VK_IMAGE_TYPE_3D image, in texels */
  uint32_t format;      /* textures: its VkFormat */
  uint64_t buffer_size; /* buffers: the bytes to bind, a multiple of 16, as kernels read whole 16-byte words */
} vkgen_allocation;

vkgen_status vkgen_tensor_allocation(const vkgen_device *device, const vkgen_tensor *tensor,
                                     vkgen_allocation *allocation);

/* ---- Plans ---- */

#define VKGEN_MAX_DISPATCHES 2
#define VKGEN_MAX_BINDINGS 4
#define VKGEN_MAX_PUSH_WORDS 32
#define VKGEN_MAX_SPEC_CONSTANTS 12

/* The plan functions' tensor parameters, by name, and the scratch buffer. */
typedef enum vkgen_operand {
  VKGEN_OPERAND_OUT,
  VKGEN_OPERAND_A,
  VKGEN_OPERAND_B,
  VKGEN_OPERAND_C,
  VKGEN_OPERAND_SCRATCH
} vkgen_operand;

typedef struct vkgen_dispatch {
  const vkgen_variant *variant;

  /* operands[i] goes in variant->layout->bindings[i], which gives its descriptor type and access.
   * One operand may fill several bindings, so keep images in VK_IMAGE_LAYOUT_GENERAL, with sampled and storage usage.
   */
  vkgen_operand operands[VKGEN_MAX_BINDINGS];

  uint32_t push_size; /* bytes */
  uint32_t push[VKGEN_MAX_PUSH_WORDS];

  /* Four bytes each, the local size among them. They hold a strategy, a rank and a tile shape but no sizes:
   * cache pipelines by variant and spec_values. */
  uint32_t spec_count;
  uint32_t spec_ids[VKGEN_MAX_SPEC_CONSTANTS];
  uint32_t spec_values[VKGEN_MAX_SPEC_CONSTANTS];

  uint32_t groups[3]; /* for vkCmdDispatch */
  bool barrier;       /* it reads what the dispatch before it wrote: record a compute-to-compute barrier first */
} vkgen_dispatch;

typedef struct vkgen_plan {
  uint32_t dispatch_count; /* 0 when there is nothing to write, and after an error */
  vkgen_dispatch dispatches[VKGEN_MAX_DISPATCHES];
  uint64_t scratch_size; /* bytes of the storage buffer for VKGEN_OPERAND_SCRATCH, with any contents; 0: not bound */
} vkgen_plan;

/* ---- Ops ----
 *
 * A NULL device has every feature and no limits but the kernels' own. A NULL plan asks for the status alone.
 * Unless an op says otherwise, its tensors share one dtype and one storage, and textures share one packing.
 * An output must not overlap an input, except where an op allows it.
 *
 * Each shape function sets the rank and sizes of *out to those that the op requires, and leaves its other fields. */

#ifdef VKGEN_HAS_BINARY
vkgen_status vkgen_binary_shape(const vkgen_tensor *a, const vkgen_tensor *b, vkgen_tensor *out);

/* out = op(a, b), broadcast as in NumPy. add and sub scale b by alpha; pass 1 to the other ops, which do not use it.
 * For i32 it must be a whole number. out may be a or b itself. */
vkgen_status vkgen_plan_binary(const vkgen_device *device, vkgen_binary_op op, const vkgen_tensor *a,
                               const vkgen_tensor *b, double alpha, const vkgen_tensor *out, vkgen_plan *plan);
#endif

#ifdef VKGEN_HAS_UNARY
/* out = op(a). out may be a itself. */
vkgen_status vkgen_plan_unary(const vkgen_device *device, vkgen_unary_op op, const vkgen_tensor *a,
                              const vkgen_tensor *out, vkgen_plan *plan);
#endif

#ifdef VKGEN_HAS_REDUCE
typedef struct vkgen_reduce_args {
  uint32_t dim_count;           /* 0 reduces nothing, as in NumPy */
  int32_t dims[VKGEN_MAX_RANK]; /* negative dims count from the end */
  bool keepdim;
  uint32_t order_count;          /* 0, or the result's rank */
  int32_t order[VKGEN_MAX_RANK]; /* permutes the result's dims, as numpy.transpose does */
  double alpha, beta;            /* whole numbers for i32 */
} vkgen_reduce_args;

/* No dims, no order, alpha 1 and beta 0. */
vkgen_reduce_args vkgen_reduce_default_args(void);

vkgen_status vkgen_reduce_shape(const vkgen_tensor *a, const vkgen_reduce_args *args, vkgen_tensor *out);

/* out = alpha * op(a over dims) + beta * c. For f16 and bf16, out may be f32. c has out's dtype, sizes and strides (its
 * offset may differ), and may be out itself. When beta is 0, c is neither read nor bound, and may be NULL. */
vkgen_status vkgen_plan_reduce(const vkgen_device *device, vkgen_reduce_op op, const vkgen_tensor *a,
                               const vkgen_reduce_args *args, const vkgen_tensor *c, const vkgen_tensor *out,
                               vkgen_plan *plan);
#endif

#ifdef VKGEN_HAS_PERMUTE
vkgen_status vkgen_permute_shape(const vkgen_tensor *a, const int32_t *dims, vkgen_tensor *out);

/* out's dim i is a's dim dims[i]. dims has a->rank entries, and negative ones count from the end.
 * The packings may differ. */
vkgen_status vkgen_plan_permute(const vkgen_device *device, const vkgen_tensor *a, const int32_t *dims,
                                const vkgen_tensor *out, vkgen_plan *plan);
#endif

#ifdef VKGEN_HAS_COPY
/* out[out_offset + i] = a[a_offset + i] for each index i under extent; the rest of out stays as it was. The tensors
 * have one rank, and each array that many entries. out may be a itself when the two boxes do not overlap. */
vkgen_status vkgen_plan_copy(const vkgen_device *device, const vkgen_tensor *a, const int64_t *a_offset,
                             const int64_t *out_offset, const int64_t *extent, const vkgen_tensor *out,
                             vkgen_plan *plan);
#endif

#ifdef VKGEN_HAS_COPY_OFFSET
/* In texels, as (x, y, z). The fourth entry of an offset is that texture's number of z planes in each batch. */
typedef struct vkgen_copy_offset_args {
  int32_t range[3];
  int32_t src_offset[4];
  int32_t dst_offset[4];
  bool calc_out_pos_using_src_chnl; /* cat along C: plane z goes to z % src planes + z / src planes * dst planes */
  bool calc_in_pos_using_dst_chnl;  /* split along C: plane z comes from z % dst planes + z / dst planes * src planes */
} vkgen_copy_offset_args;

/* ExecuTorch's copy of whole texels between textures. The first flag wins over the second, and neither counts unless
 * src_offset[3] is positive. Padding lanes of a are read as zeros, and those of out are written as zeros. */
vkgen_status vkgen_plan_copy_offset(const vkgen_device *device, const vkgen_tensor *a,
                                    const vkgen_copy_offset_args *args, const vkgen_tensor *out, vkgen_plan *plan);
#endif

#ifdef VKGEN_HAS_CONVERT
/* out = a, between a buffer and a tensor of the same sizes in any layout, in either direction. The dtypes are equal, or
 * one is f32 and the other f16 or bf16. */
vkgen_status vkgen_plan_convert(const vkgen_device *device, const vkgen_tensor *a, const vkgen_tensor *out,
                                vkgen_plan *plan);
#endif

#ifdef __cplusplus
}
#endif

#endif
