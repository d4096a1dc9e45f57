/* What vkgen_vulkan.h leaves to a runtime: a device, memory for tensors, a command buffer and a queue.
 * It knows no op. Errors end the program, and all that it makes lives until gpu_close. */
#ifndef GPU_H
#define GPU_H

#include "vkgen_vulkan.h"

enum { MAX_TENSORS = 128 };

typedef struct Tensor {
  vkgen_tensor description;
  VkDeviceMemory memory;
  VkBuffer buffer;
  VkImage image;
  VkImageView view;
  float *host; /* the elements of a tensor from gpu_host_tensor */
} Tensor;

typedef struct Gpu {
  vkgen_vulkan_setup setup;
  vkgen_device planner; /* what the plan functions take */
  VkInstance instance;
  VkPhysicalDevice physical_device;
  VkDevice device;
  VkQueue queue;
  VkCommandPool command_pool;
  VkCommandBuffer commands;
  vkgen_vulkan_pipelines pipelines;
  vkgen_vulkan_recorder recorder;
  Tensor tensors[MAX_TENSORS];
  uint32_t tensor_count;
} Gpu;

/* Opens the first device, and starts recording. */
void gpu_open(Gpu *gpu, bool validate);
void gpu_close(Gpu *gpu);

/* A tensor in device memory, and a contiguous f32 buffer that the host can read and write. */
const Tensor *gpu_tensor(Gpu *gpu, vkgen_tensor description);
const Tensor *gpu_host_tensor(Gpu *gpu, uint32_t rank, const int64_t *sizes);

/* Records a plan over the tensors that it was made for. b is a binary op's, or NULL. */
void gpu_record(Gpu *gpu, const vkgen_plan *plan, const Tensor *a, const Tensor *b, const Tensor *out);

/* Runs what has been recorded, waits for it, and starts recording again. */
void gpu_run(Gpu *gpu);

/* Ends the program with the planner's message, unless all is well. */
void require(vkgen_status status);

#endif
