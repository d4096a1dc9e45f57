/* Creates each case's pipeline on a device of its own. The test writes cases.h, which says what each one enables. */
#include <stdio.h>
#include <stdlib.h>

#include "vkgen_vulkan.h"

#define CHECK(call) ((call) == VK_SUCCESS ? (void)0 : (void)puts(#call " failed"))

typedef struct test_case {
  const char *variants[4];
  uint32_t minor_version;
  const char *extensions[16];
  void *features;
} test_case;

#include "cases.h"

static VkRenderPass create_render_pass(VkDevice device) {
  const VkAttachmentDescription attachment = {
      .format = VK_FORMAT_R32_SFLOAT, .samples = 1, .loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
      .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE, .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
  const VkAttachmentDescription attachments[] = {attachment, attachment, attachment};
  const VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
  const VkAttachmentReference all[] = {{0, general}, {1, general}, {2, general}};
  const VkSubpassDescription subpass = {
      .inputAttachmentCount = 3, .pInputAttachments = all, .colorAttachmentCount = 2, .pColorAttachments = all};
  const VkRenderPassCreateInfo info = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, .attachmentCount = 3,
                                       .pAttachments = attachments, .subpassCount = 1, .pSubpasses = &subpass};
  VkRenderPass pass;
  CHECK(vkCreateRenderPass(device, &info, NULL, &pass));
  return pass;
}

static VkPipeline create_graphics(VkDevice device, VkPipelineLayout layout, uint32_t count,
                                  const VkPipelineShaderStageCreateInfo *stages) {
  const bool has_patches = count == 3;
  const VkPipelineVertexInputStateCreateInfo input = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  const VkPipelineInputAssemblyStateCreateInfo assembly = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
      .topology = has_patches ? VK_PRIMITIVE_TOPOLOGY_PATCH_LIST : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  const VkPipelineTessellationStateCreateInfo patches = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO, .patchControlPoints = 3};
  const VkPipelineViewportStateCreateInfo viewport = {VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, NULL, 0, 1,
                                                      &(VkViewport){0, 0, 1, 1, 0, 1}, 1, &(VkRect2D){{0, 0}, {1, 1}}};
  const VkPipelineRasterizationStateCreateInfo raster = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1,
      .rasterizerDiscardEnable = stages[0].stage != VK_SHADER_STAGE_FRAGMENT_BIT};
  const VkPipelineMultisampleStateCreateInfo samples = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, .rasterizationSamples = 1};
  const VkPipelineColorBlendAttachmentState blends[2] = {{0}, {0}};
  const VkPipelineColorBlendStateCreateInfo blend = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = 2, .pAttachments = blends};
  const VkGraphicsPipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, .stageCount = count, .pStages = stages,
      .pVertexInputState = &input, .pInputAssemblyState = &assembly, .pTessellationState = has_patches ? &patches : NULL,
      .pViewportState = &viewport, .pRasterizationState = &raster, .pMultisampleState = &samples,
      .pColorBlendState = &blend, .layout = layout, .renderPass = create_render_pass(device)};
  VkPipeline pipeline = VK_NULL_HANDLE;
  CHECK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
  vkDestroyRenderPass(device, info.renderPass, NULL);
  return pipeline;
}

static VkPipeline create_ray_tracing(VkDevice device, VkPipelineLayout layout,
                                     const VkPipelineShaderStageCreateInfo *stage) {
  const VkRayTracingShaderGroupCreateInfoKHR group = {VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR, NULL,
      VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, 0, ~0u, ~0u, ~0u, NULL};
  const VkRayTracingPipelineCreateInfoKHR info = {.sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
      .stageCount = 1, .pStages = stage, .groupCount = 1, .pGroups = &group, .layout = layout};
  const PFN_vkCreateRayTracingPipelinesKHR create =
      (PFN_vkCreateRayTracingPipelinesKHR)vkGetDeviceProcAddr(device, "vkCreateRayTracingPipelinesKHR");
  VkPipeline pipeline = VK_NULL_HANDLE;
  CHECK(create(device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
  return pipeline;
}

static void create_pipeline(VkDevice device, const test_case *one) {
  VkPipelineShaderStageCreateInfo stages[3];
  uint32_t count = 0;
  for (; one->variants[count]; count++) {
    const vkgen_variant *variant = vkgen_find(one->variants[count]);
    const VkShaderModuleCreateInfo code = {
        VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0, variant->spirv_size, variant->spirv};
    stages[count] = (VkPipelineShaderStageCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = variant->stage, .pName = "main"};
    CHECK(vkCreateShaderModule(device, &code, NULL, &stages[count].module));
  }
  const vkgen_variant *variant = vkgen_find(one->variants[0]);
  vkgen_vulkan_layout layout;
  CHECK(vkgen_vulkan_create_sized_layout(device, variant, 5, &layout));
  VkPipeline pipeline = VK_NULL_HANDLE;
  if (variant->stage == VK_SHADER_STAGE_COMPUTE_BIT) {
    CHECK(vkgen_vulkan_create_pipeline(device, VK_NULL_HANDLE, variant, &layout, 0, NULL, NULL, &pipeline));
  } else if (variant->stage == VK_SHADER_STAGE_RAYGEN_BIT_KHR) {
    pipeline = create_ray_tracing(device, layout.pipeline_layout, stages);
  } else {
    pipeline = create_graphics(device, layout.pipeline_layout, count, stages);
  }
  vkDestroyPipeline(device, pipeline, NULL);
  vkgen_vulkan_destroy_layout(device, &layout);
  while (count) vkDestroyShaderModule(device, stages[--count].module, NULL);
}

static VkPhysicalDevice physical_device_of(uint32_t minor_version) {
  static VkPhysicalDevice known[5];
  if (known[minor_version]) return known[minor_version];
  const char *layer = "VK_LAYER_KHRONOS_validation";
  const VkApplicationInfo application = {.apiVersion = VK_MAKE_API_VERSION(0, 1, minor_version, 0)};
  const VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, NULL, 0, &application, 1, &layer, 0, NULL};
  VkInstance instance;
  uint32_t count = 1;
  CHECK(vkCreateInstance(&info, NULL, &instance));
  CHECK(vkEnumeratePhysicalDevices(instance, &count, &known[minor_version]));
  return known[minor_version];
}

static VkDevice create_device(VkPhysicalDevice physical_device, VkDeviceCreateInfo info) {
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, NULL, 0, 0, 1, &priority};
  info.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO;
  info.queueCreateInfoCount = 1;
  info.pQueueCreateInfos = &queue;
  VkDevice device;
  if (vkCreateDevice(physical_device, &info, NULL, &device) != VK_SUCCESS) exit(puts("no such device"));
  return device;
}

/* With an argument, all cases share the device that vkgen_vulkan.h sets up for that minor version. */
int main(int argc, char **argv) {
  setvbuf(stdout, NULL, _IONBF, 0);
  vkgen_vulkan_setup setup;
  VkDevice shared = VK_NULL_HANDLE;
  if (argc > 1) {
    VkDeviceCreateInfo info = {0};
    CHECK(vkgen_vulkan_query(physical_device_of(atoi(argv[1])), VK_MAKE_API_VERSION(0, 1, atoi(argv[1]), 0), &setup));
    vkgen_vulkan_enable(&setup, &info);
    shared = create_device(physical_device_of(atoi(argv[1])), info);
  } else {
    print_offered_features(physical_device_of(4));
  }
  for (const test_case *one = cases; one->variants[0]; one++) {
    if (shared && !vkgen_variant_supported(vkgen_find(one->variants[0]), &setup.features)) continue;
    printf("case %s\n", one->variants[0]);
    VkDeviceCreateInfo info = {.pNext = one->features, .ppEnabledExtensionNames = one->extensions};
    while (one->extensions[info.enabledExtensionCount]) info.enabledExtensionCount++;
    const VkDevice device = shared ? shared : create_device(physical_device_of(one->minor_version), info);
    create_pipeline(device, one);
    if (!shared) vkDestroyDevice(device, NULL);
  }
  return EXIT_SUCCESS;
}
