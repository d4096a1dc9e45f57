/* Prints the cooperative matrices that vkgen_vulkan.h gives the planner, for a Vulkan minor version. */
#include <stdio.h>
#include <stdlib.h>

#include "vkgen_vulkan.h"

int main(int argc, char **argv) {
  const uint32_t api_version = VK_MAKE_API_VERSION(0, 1, atoi(argv[argc - 1]), 0);
  const char *layer = "VK_LAYER_KHRONOS_validation";
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = api_version};
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application,
                                     .enabledLayerCount = 1,
                                     .ppEnabledLayerNames = &layer};
  VkInstance instance;
  VkPhysicalDevice physical_device;
  uint32_t count = 1;
  vkgen_vulkan_setup setup;
  if (vkCreateInstance(&info, NULL, &instance) < 0 ||
      vkEnumeratePhysicalDevices(instance, &count, &physical_device) < 0 ||
      vkgen_vulkan_query(physical_device, api_version, &setup) < 0) {
    return EXIT_FAILURE;
  }
  vkgen_vulkan_query_matrices(instance, physical_device, &setup);
  const vkgen_device device = vkgen_vulkan_planner_device(&setup);
  const uint32_t *shape = device.f16_matrix_shape;
  printf("%u %u %u %u %u\n", shape[0], shape[1], shape[2], device.bf16_matrix_shape[0], device.max_subgroup_size);
  vkDestroyInstance(instance, NULL);
  return EXIT_SUCCESS;
}
