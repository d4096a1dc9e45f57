/* Devices, and the steps that every op takes to add a dispatch to its plan. */
#include "vkgen_planner.h"

#define VULKAN_1_1 (1u << 22 | 1u << 12)
#define SUBGROUP_BASIC 1u
#define FIRST_CONSTANT_ID 3 /* 0 to 2 are the local size's */

/* Large workgroups are faster, and their kernels take up to twice the 16 KiB that Vulkan guarantees. */
static const uint32_t SMALL_GROUP_BITS = 7;
static const uint32_t LARGE_GROUP_BITS = 8;
static const uint32_t SHARED_BYTES_PER_THREAD = 128;

vkgen_device vkgen_minimal_device(void) {
  vkgen_device device;
  memset(&device, 0, sizeof device);
  device.features.api_version = VULKAN_1_1;
  device.features.subgroup_operations = SUBGROUP_BASIC;
  device.max_image_dimension_3d = 256;
  device.max_storage_buffer_range = 1u << 27;
  device.max_compute_shared_memory_size = 16384;
  device.max_compute_work_group_invocations = 128;
  for (uint32_t axis = 0; axis < 3; axis++) {
    device.max_compute_work_group_count[axis] = 65535;
    device.max_compute_work_group_size[axis] = axis < 2 ? 128 : 64;
  }
  return device;
}

const vkgen_device *vkgen_limits_of(const vkgen_device *device) {
  static const vkgen_device unlimited = {
      {0, 0, {false}, NULL, 0},          INT32_MAX, UINT32_MAX, INT32_MAX, {INT32_MAX, INT32_MAX, INT32_MAX}, INT32_MAX,
      {INT32_MAX, INT32_MAX, INT32_MAX},
  };
  return device ? device : &unlimited;
}

static bool fits_group(const vkgen_device *device, uint32_t thread_bits) {
  const uint32_t threads = 1u << thread_bits;
  return device->max_compute_work_group_invocations >= threads && device->max_compute_work_group_size[0] >= threads &&
         device->max_compute_shared_memory_size >= threads * SHARED_BYTES_PER_THREAD;
}

vkgen_status vkgen_begin_plan(vkgen_planner *planner, const vkgen_device *device, vkgen_plan *plan) {
  planner->device = device;
  planner->limits = vkgen_limits_of(device);
  planner->thread_bits = fits_group(planner->limits, LARGE_GROUP_BITS) ? LARGE_GROUP_BITS : SMALL_GROUP_BITS;
  planner->plan = plan ? plan : &planner->unwanted;
  planner->plan->dispatch_count = 0;
  planner->plan->scratch_size = 0;
  if (!fits_group(planner->limits, planner->thread_bits) || planner->limits->max_compute_work_group_count[0] == 0) {
    return vkgen_failure(VKGEN_ERROR_LIMIT, "the device's workgroup limits are below those that Vulkan guarantees");
  }
  return vkgen_success();
}

static const char *missing_feature_message(const vkgen_variant *variant, const vkgen_device_features *device) {
  for (uint32_t i = 0; i < variant->needs->feature_count; i++) {
    const vkgen_feature feature = variant->needs->features[i];
    if (device->features[feature]) {
      continue;
    }
    if (feature == VKGEN_FEATURE_STORAGE_BUFFER_16BIT_ACCESS) {
      return "f16 and bf16 buffers need the device feature storageBuffer16BitAccess";
    }
    if (feature == VKGEN_FEATURE_STORAGE_BUFFER_8BIT_ACCESS) {
      return "i8 and u8 buffers need the device feature storageBuffer8BitAccess";
    }
    if (feature == VKGEN_FEATURE_SHADER_FLOAT64) {
      return "f64 needs the device feature shaderFloat64";
    }
  }
  return "the device lacks a Vulkan version, feature or extension that the kernel needs";
}

vkgen_status vkgen_begin_launch(const vkgen_planner *planner, const vkgen_variant *variant, vkgen_launch *launch) {
  const vkgen_launch usual = {
      variant, {VKGEN_OPERAND_OUT, VKGEN_OPERAND_A, VKGEN_OPERAND_B, VKGEN_OPERAND_C}, {1, 1, 1}};
  *launch = usual;
  if (!variant) {
    return vkgen_failure(VKGEN_ERROR_VARIANT, "the library has no kernel for this op, dtype and layout");
  }
  if (planner->device && !vkgen_variant_supported(variant, &planner->device->features)) {
    return vkgen_failure(VKGEN_ERROR_FEATURE, missing_feature_message(variant, &planner->device->features));
  }
  return vkgen_success();
}

void vkgen_fold_groups(const vkgen_planner *planner, uint32_t count, vkgen_launch *launch) {
  launch->groups[1] = vkgen_ceil_div(count, planner->limits->max_compute_work_group_count[0]);
  launch->groups[0] = vkgen_ceil_div(count, launch->groups[1]);
}

vkgen_status vkgen_add_dispatch(vkgen_planner *planner, const vkgen_launch *launch, const void *push, size_t push_size,
                                const uint32_t *constants, uint32_t constant_count) {
  vkgen_plan *plan = planner->plan;
  if (launch->variant->layout->push_size > push_size) {
    plan->dispatch_count = 0;
    return vkgen_failure(VKGEN_ERROR_VARIANT, "the shader has push constants that the planner lacks; change both");
  }
  for (uint32_t axis = 0; axis < 3; axis++) {
    if (launch->groups[axis] > planner->limits->max_compute_work_group_count[axis]) {
      plan->dispatch_count = 0;
      return vkgen_failure(VKGEN_ERROR_LIMIT, "the op needs more workgroups than maxComputeWorkGroupCount");
    }
  }

  vkgen_dispatch *dispatch = &plan->dispatches[plan->dispatch_count];
  memset(dispatch, 0, sizeof *dispatch);
  dispatch->variant = launch->variant;
  memcpy(dispatch->operands, launch->operands, sizeof dispatch->operands);
  memcpy(dispatch->groups, launch->groups, sizeof dispatch->groups);
  memcpy(dispatch->push, push, push_size);
  dispatch->push_size = launch->variant->layout->push_size;
  dispatch->spec_count = 1 + constant_count;
  dispatch->spec_values[0] = 1u << planner->thread_bits;
  for (uint32_t i = 0; i < constant_count; i++) {
    dispatch->spec_ids[1 + i] = FIRST_CONSTANT_ID + i;
    dispatch->spec_values[1 + i] = constants[i];
  }
  dispatch->barrier = plan->dispatch_count > 0;
  plan->dispatch_count++;
  return vkgen_success();
}

vkgen_status vkgen_scalar_bits(vkgen_dtype dtype, double value, uint32_t *bits) {
  if (dtype == VKGEN_DTYPE_F64) {
    memcpy(bits, &value, sizeof value);
  } else if (dtype == VKGEN_DTYPE_I32) {
    VKGEN_REQUIRE(value >= INT32_MIN && value <= INT32_MAX && value == (int32_t)value,
                  "for i32, alpha and beta must be whole numbers that fit in it");
    *bits = (uint32_t)(int32_t)value;
  } else {
    const float narrow = (float)value;
    memcpy(bits, &narrow, sizeof narrow);
  }
  return vkgen_success();
}
