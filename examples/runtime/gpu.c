#include "gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((uint32_t)(sizeof(array) / sizeof((array)[0])))
#define CHECK(call) ((call) >= VK_SUCCESS ? (void)0 : die(#call " failed"))

static const uint32_t api_version = VK_API_VERSION_1_2;
static const VkAccessFlags read_write = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT;
static const VkImageSubresourceRange whole_image = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

static void die(const char *message) {
  fprintf(stderr, "error: %s\n", message);
  exit(EXIT_FAILURE);
}

void require(vkgen_status status) {
  if (status.code != VKGEN_OK) die(status.message);
}

/* ---- The device ---- */

static void create_instance(Gpu *gpu, bool validate) {
  const char *const layer = "VK_LAYER_KHRONOS_validation";
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = api_version};
  VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                               .pApplicationInfo = &application,
                               .enabledLayerCount = validate ? 1 : 0,
                               .ppEnabledLayerNames = &layer};
  vkgen_vulkan_enable_portability(&info);
  CHECK(vkCreateInstance(&info, NULL, &gpu->instance));
  uint32_t count = 1;
  CHECK(vkEnumeratePhysicalDevices(gpu->instance, &count, &gpu->physical_device));
  if (count == 0) die("there is no Vulkan device");
}

static uint32_t compute_queue_family(VkPhysicalDevice physical_device) {
  VkQueueFamilyProperties families[16];
  uint32_t count = COUNT(families);
  vkGetPhysicalDeviceQueueFamilyProperties(physical_device, &count, families);
  for (uint32_t family = 0; family < count; family++) {
    if (families[family].queueFlags & VK_QUEUE_COMPUTE_BIT) return family;
  }
  die("the device has no compute queue");
  return 0;
}

static void create_device(Gpu *gpu, uint32_t family) {
  CHECK(vkgen_vulkan_query(gpu->physical_device, api_version, &gpu->setup));
  vkgen_vulkan_query_matrices(gpu->instance, gpu->physical_device, &gpu->setup);
  gpu->planner = vkgen_vulkan_planner_device(&gpu->setup);

  const float priority = 1.0f;
  const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = family,
                                         .queueCount = 1,
                                         .pQueuePriorities = &priority};
  VkDeviceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
  vkgen_vulkan_enable(&gpu->setup, &info);
  CHECK(vkCreateDevice(gpu->physical_device, &info, NULL, &gpu->device));
  vkGetDeviceQueue(gpu->device, family, 0, &gpu->queue);
}

static void create_command_buffer(Gpu *gpu, uint32_t family) {
  const VkCommandPoolCreateInfo command_pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                                .queueFamilyIndex = family};
  CHECK(vkCreateCommandPool(gpu->device, &command_pool, NULL, &gpu->command_pool));
  const VkCommandBufferAllocateInfo commands = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                .commandPool = gpu->command_pool,
                                                .commandBufferCount = 1};
  CHECK(vkAllocateCommandBuffers(gpu->device, &commands, &gpu->commands));
}

static void start_recording(Gpu *gpu) {
  const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  CHECK(vkResetCommandPool(gpu->device, gpu->command_pool, 0));
  vkgen_vulkan_reset_recorder(&gpu->recorder);
  CHECK(vkBeginCommandBuffer(gpu->commands, &begin));
}

void gpu_open(Gpu *gpu, bool validate) {
  memset(gpu, 0, sizeof *gpu);
  create_instance(gpu, validate);
  const uint32_t family = compute_queue_family(gpu->physical_device);
  create_device(gpu, family);
  create_command_buffer(gpu, family);
  gpu->pipelines = vkgen_vulkan_new_pipelines(gpu->device, VK_NULL_HANDLE);
  gpu->recorder = vkgen_vulkan_new_recorder(&gpu->pipelines);
  start_recording(gpu);
}

void gpu_close(Gpu *gpu) {
  vkDestroyCommandPool(gpu->device, gpu->command_pool, NULL);
  vkgen_vulkan_destroy_recorder(&gpu->recorder);
  vkgen_vulkan_destroy_pipelines(&gpu->pipelines);
  for (uint32_t i = 0; i < gpu->tensor_count; i++) {
    vkDestroyImageView(gpu->device, gpu->tensors[i].view, NULL);
    vkDestroyImage(gpu->device, gpu->tensors[i].image, NULL);
    vkDestroyBuffer(gpu->device, gpu->tensors[i].buffer, NULL);
    vkFreeMemory(gpu->device, gpu->tensors[i].memory, NULL);
  }
  vkDestroyDevice(gpu->device, NULL);
  vkDestroyInstance(gpu->instance, NULL);
}

/* ---- Tensors ---- */

static VkDeviceMemory allocate(Gpu *gpu, VkMemoryRequirements needs, VkMemoryPropertyFlags flags) {
  VkPhysicalDeviceMemoryProperties types;
  vkGetPhysicalDeviceMemoryProperties(gpu->physical_device, &types);
  uint32_t type = 0;
  while (!(needs.memoryTypeBits >> type & 1) || (types.memoryTypes[type].propertyFlags & flags) != flags) {
    if (++type == types.memoryTypeCount) die("the device has no such memory");
  }
  const VkMemoryAllocateInfo info = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size, .memoryTypeIndex = type};
  VkDeviceMemory memory;
  CHECK(vkAllocateMemory(gpu->device, &info, NULL, &memory));
  return memory;
}

static Tensor *next_tensor(Gpu *gpu) {
  if (gpu->tensor_count == MAX_TENSORS) die("too many tensors");
  return &gpu->tensors[gpu->tensor_count++];
}

static Tensor *new_buffer(Gpu *gpu, VkDeviceSize size, VkMemoryPropertyFlags flags) {
  Tensor *tensor = next_tensor(gpu);
  const VkBufferCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
  CHECK(vkCreateBuffer(gpu->device, &info, NULL, &tensor->buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(gpu->device, tensor->buffer, &needs);
  tensor->memory = allocate(gpu, needs, flags);
  CHECK(vkBindBufferMemory(gpu->device, tensor->buffer, tensor->memory, 0));
  return tensor;
}

static Tensor *new_image(Gpu *gpu, const vkgen_allocation *allocation) {
  Tensor *tensor = next_tensor(gpu);
  const VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                  .imageType = VK_IMAGE_TYPE_3D,
                                  .format = (VkFormat)allocation->format,
                                  .extent = {allocation->extents[0], allocation->extents[1], allocation->extents[2]},
                                  .mipLevels = 1,
                                  .arrayLayers = 1,
                                  .samples = VK_SAMPLE_COUNT_1_BIT,
                                  .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT};
  CHECK(vkCreateImage(gpu->device, &info, NULL, &tensor->image));
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(gpu->device, tensor->image, &needs);
  tensor->memory = allocate(gpu, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  CHECK(vkBindImageMemory(gpu->device, tensor->image, tensor->memory, 0));

  const VkImageViewCreateInfo view = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                      .image = tensor->image,
                                      .viewType = VK_IMAGE_VIEW_TYPE_3D,
                                      .format = info.format,
                                      .subresourceRange = whole_image};
  CHECK(vkCreateImageView(gpu->device, &view, NULL, &tensor->view));

  const VkImageMemoryBarrier to_general = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                           .dstAccessMask = read_write,
                                           .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                           .image = tensor->image,
                                           .subresourceRange = whole_image};
  vkCmdPipelineBarrier(gpu->commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 0,
                       NULL, 0, NULL, 1, &to_general);
  return tensor;
}

static Tensor *new_tensor(Gpu *gpu, vkgen_tensor description, VkMemoryPropertyFlags flags) {
  vkgen_allocation allocation;
  require(vkgen_tensor_allocation(&gpu->planner, &description, &allocation));
  Tensor *tensor = description.storage == VKGEN_STORAGE_BUFFER ? new_buffer(gpu, allocation.buffer_size, flags)
                                                               : new_image(gpu, &allocation);
  tensor->description = description;
  return tensor;
}

const Tensor *gpu_tensor(Gpu *gpu, vkgen_tensor description) {
  return new_tensor(gpu, description, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
}

const Tensor *gpu_host_tensor(Gpu *gpu, uint32_t rank, const int64_t *sizes) {
  const vkgen_tensor rows = vkgen_dense_tensor(VKGEN_DTYPE_F32, VKGEN_STORAGE_BUFFER, VKGEN_PACKING_WIDTH, rank, sizes);
  Tensor *tensor = new_tensor(gpu, rows, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  void *mapped;
  CHECK(vkMapMemory(gpu->device, tensor->memory, 0, VK_WHOLE_SIZE, 0, &mapped));
  tensor->host = mapped;
  return tensor;
}

/* ---- Dispatches ---- */

static vkgen_vulkan_resource resource(const Tensor *tensor) {
  return tensor->view ? vkgen_vulkan_image(tensor->view) : vkgen_vulkan_buffer(tensor->buffer, 0, VK_WHOLE_SIZE);
}

void gpu_record(Gpu *gpu, const vkgen_plan *plan, const Tensor *a, const Tensor *b, const Tensor *out) {
  vkgen_vulkan_operands operands = vkgen_vulkan_no_operands();
  operands.of[VKGEN_OPERAND_OUT] = resource(out);
  operands.of[VKGEN_OPERAND_A] = resource(a);
  if (b) operands.of[VKGEN_OPERAND_B] = resource(b);
  if (plan->scratch_size) {
    const Tensor *scratch = new_buffer(gpu, plan->scratch_size, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    operands.of[VKGEN_OPERAND_SCRATCH] = resource(scratch);
  }
  CHECK(vkgen_vulkan_record(&gpu->recorder, gpu->commands, plan, &operands));
}

void gpu_run(Gpu *gpu) {
  vkgen_vulkan_wait_for_shaders(gpu->commands, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
  CHECK(vkEndCommandBuffer(gpu->commands));
  const VkSubmitInfo submit = {
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &gpu->commands};
  CHECK(vkQueueSubmit(gpu->queue, 1, &submit, VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(gpu->queue));
  start_recording(gpu);
}
