/* The whole Vulkan side of a runtime: a device, tensors, and a way to record the planner's dispatches.
 * It knows no op. Errors end the program, and all that it makes lives until gpu_close. */
#ifndef GPU_H
#define GPU_H

#include "vkgen_vulkan.h"

enum { MAX_TENSORS = 128, MAX_PIPELINES = 128, MAX_DISPATCHES = 128 };

typedef struct Tensor {
  vkgen_tensor description;
  VkDeviceMemory memory;
  VkBuffer buffer;
  VkImage image;
  VkImageView view;
  float *host; /* the elements of a tensor from gpu_host_tensor */
} Tensor;

typedef struct Pipeline {
  vkgen_dispatch first_use; /* its variant and specialization constants are the key */
  vkgen_vulkan_layout layout;
  VkPipeline handle;
} Pipeline;

typedef struct Gpu {
  vkgen_vulkan_setup setup;
  vkgen_device planner; /* what the plan functions take */
  VkInstance instance;
  VkPhysicalDevice physical_device;
  VkDevice device;
  VkQueue queue;
  VkCommandPool command_pool;
  VkCommandBuffer commands;
  VkDescriptorPool descriptor_pool;
  VkSampler sampler;
  Tensor tensors[MAX_TENSORS];
  Pipeline pipelines[MAX_PIPELINES];
  uint32_t tensor_count, pipeline_count;
} Gpu;

/* Opens the first device, and starts recording. */
void gpu_open(Gpu *gpu, bool validate);
void gpu_close(Gpu *gpu);

/* A tensor in device memory, and a contiguous f32 buffer that the host can read and write. */
const Tensor *gpu_tensor(Gpu *gpu, vkgen_tensor description);
const Tensor *gpu_host_tensor(Gpu *gpu, uint32_t rank, const int64_t *sizes);

/* Records a plan over the tensors that it was made for. b is a binary op's b, a reduction's c, or NULL. */
void gpu_record(Gpu *gpu, const vkgen_plan *plan, const Tensor *a, const Tensor *b, const Tensor *out);

/* Runs what has been recorded, waits for it, and starts recording again. */
void gpu_run(Gpu *gpu);

/* Ends the program with the planner's message, unless all is well. */
void require(vkgen_status status);

#endif
