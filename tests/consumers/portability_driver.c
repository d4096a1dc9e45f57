/* The driver that WRAPPED names, offering VK_KHR_portability_subset with none of its optional features. */
#include <dlfcn.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

static const VkExtensionProperties subset = {"VK_KHR_portability_subset", 1};
static PFN_vkEnumerateDeviceExtensionProperties wrapped_enumerate;
static PFN_vkCreateDevice wrapped_create;

static void *wrapped(const char *name) { return dlsym(dlopen(WRAPPED, RTLD_NOW), name); }

static VkResult enumerate(VkPhysicalDevice device, const char *layer, uint32_t *count, VkExtensionProperties *found) {
  if (found) {
    *found++ = subset;
    --*count;
  }
  const VkResult result = wrapped_enumerate(device, layer, count, found);
  ++*count;
  return result;
}

static VkResult create(VkPhysicalDevice physical_device, const VkDeviceCreateInfo *given,
                       const VkAllocationCallbacks *allocator, VkDevice *device) {
  const char *names[64];
  VkDeviceCreateInfo info = *given;
  info.ppEnabledExtensionNames = names;
  info.enabledExtensionCount = 0;
  for (uint32_t i = 0; i < given->enabledExtensionCount; i++) {
    const char *name = given->ppEnabledExtensionNames[i];
    if (strcmp(name, subset.extensionName) != 0) names[info.enabledExtensionCount++] = name;
  }
  if (info.enabledExtensionCount == given->enabledExtensionCount) return VK_ERROR_INITIALIZATION_FAILED;
  return wrapped_create(physical_device, &info, allocator, device);
}

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
  if (*version > 5) *version = 5;
  return ((VkResult(*)(uint32_t *))wrapped(__func__))(version);
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name) {
  const PFN_vkVoidFunction function = ((PFN_vkGetInstanceProcAddr)wrapped(__func__))(instance, name);
  if (function && strcmp(name, "vkEnumerateDeviceExtensionProperties") == 0) {
    wrapped_enumerate = (PFN_vkEnumerateDeviceExtensionProperties)function;
    return (PFN_vkVoidFunction)enumerate;
  }
  if (function && strcmp(name, "vkCreateDevice") == 0) {
    wrapped_create = (PFN_vkCreateDevice)function;
    return (PFN_vkVoidFunction)create;
  }
  return function;
}

/* A loader asks here for the functions of extensions that are newer than itself. */
PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char *name) {
  return ((PFN_vkGetInstanceProcAddr)wrapped(__func__))(instance, name);
}
