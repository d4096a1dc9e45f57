/* Enables what a library needs, and creates a pipeline for each variant that the device supports.
 * With LOAD_LIKE_VOLK, Vulkan's functions are pointers that the program fills in, as volk declares them. */
#include <stdio.h>
#include <stdlib.h>

#ifdef LOAD_LIKE_VOLK
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>
#define FUNCTIONS(X)                                                                                                 \
  X(vkEnumeratePhysicalDevices) X(vkCreateDevice) X(vkDestroyDevice) X(vkDestroyInstance)                            \
  X(vkGetPhysicalDeviceProperties) X(vkGetPhysicalDeviceProperties2) X(vkGetPhysicalDeviceFeatures2)                 \
  X(vkEnumerateDeviceExtensionProperties) X(vkCreateDescriptorSetLayout) X(vkDestroyDescriptorSetLayout)             \
  X(vkCreatePipelineLayout) X(vkDestroyPipelineLayout) X(vkCreateShaderModule) X(vkDestroyShaderModule)              \
  X(vkCreateComputePipelines) X(vkDestroyPipeline)
#define DECLARE(name) static PFN_##name name;
#define LOAD(name) name = (PFN_##name)vkGetInstanceProcAddr(instance, #name);
VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL vkGetInstanceProcAddr(VkInstance instance, const char *name);
DECLARE(vkCreateInstance)
DECLARE(vkEnumerateInstanceExtensionProperties)
FUNCTIONS(DECLARE)
#else
#define FUNCTIONS(X)
#define LOAD(name)
#endif

#include "vkgen_vulkan.h"

#define CHECK(call) ((call) >= VK_SUCCESS ? (void)0 : (fputs(#call " failed\n", stderr), exit(EXIT_FAILURE)))

int main(int argc, char **argv) {
  const uint32_t api_version = VK_MAKE_API_VERSION(0, 1, atoi(argv[argc - 1]), 0);
  const char *layer = "VK_LAYER_KHRONOS_validation";
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = api_version};
  VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                        .pApplicationInfo = &application,
                                        .enabledLayerCount = 1,
                                        .ppEnabledLayerNames = &layer};
  VkInstance instance = VK_NULL_HANDLE;
  LOAD(vkCreateInstance)
  LOAD(vkEnumerateInstanceExtensionProperties)
  vkgen_vulkan_enable_portability(&instance_info);
  CHECK(vkCreateInstance(&instance_info, NULL, &instance));
  FUNCTIONS(LOAD)
  VkPhysicalDevice physical_device;
  uint32_t count = 1;
  CHECK(vkEnumeratePhysicalDevices(instance, &count, &physical_device));

  vkgen_vulkan_setup setup;
  CHECK(vkgen_vulkan_query(physical_device, api_version, &setup));
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  VkDeviceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
  vkgen_vulkan_enable(&setup, &info);
  VkDevice device;
  CHECK(vkCreateDevice(physical_device, &info, NULL, &device));
  for (uint32_t i = 0; i < info.enabledExtensionCount; i++) printf("extension %s\n", info.ppEnabledExtensionNames[i]);

  for (size_t i = 0; i < vkgen_variant_count(); i++) {
    const vkgen_variant *variant = vkgen_variant_at(i);
    if (!vkgen_variant_supported(variant, &setup.features)) continue;
    vkgen_vulkan_layout layout;
    VkPipeline pipeline;
    CHECK(vkgen_vulkan_create_layout(device, variant, &layout));
    CHECK(vkgen_vulkan_create_pipeline(device, VK_NULL_HANDLE, variant, &layout, 0, NULL, NULL, &pipeline));
    printf("pipeline %s, %u sets\n", variant->name, layout.set_count);
    vkDestroyPipeline(device, pipeline, NULL);
    vkgen_vulkan_destroy_layout(device, &layout);
  }
  vkDestroyDevice(device, NULL);
  vkDestroyInstance(instance, NULL);
  return EXIT_SUCCESS;
}
