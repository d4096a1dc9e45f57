/* Draws the program "triangle" into an 8 x 8 image, and prints the pixels. All that it knows of the shaders comes
 * from the generated C. */
#include <stdio.h>
#include <stdlib.h>

#include "vkgen_blocks.h"
#include "vkgen_vulkan.h"

#define CHECK(call) ((call) == VK_SUCCESS ? (void)0 : (fputs(#call " failed\n", stderr), exit(EXIT_FAILURE)))
enum { SIDE = 8, PIXELS_AT = 0, VERTICES_AT = 1024, UNIFORMS_AT = 2048, BUFFER_SIZE = 4096 };

static VkDevice device;

static VkDeviceMemory allocate(VkMemoryRequirements needs) {
  const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size, 0};  /* lavapipe has one type */
  VkDeviceMemory memory;
  CHECK(vkAllocateMemory(device, &info, NULL, &memory));
  return memory;
}

static void create_device(const vkgen_program *program) {
  const char *layer = "VK_LAYER_KHRONOS_validation";
  const VkApplicationInfo application = {.apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo instance_info = {
      VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, NULL, 0, &application, 1, &layer, 0, NULL};
  VkInstance instance;
  VkPhysicalDevice physical_device;
  uint32_t count = 1;
  CHECK(vkCreateInstance(&instance_info, NULL, &instance));
  CHECK(vkEnumeratePhysicalDevices(instance, &count, &physical_device));
  vkgen_vulkan_setup setup;
  CHECK(vkgen_vulkan_query(physical_device, application.apiVersion, &setup));
  CHECK(vkgen_program_supported(program, &setup.features) ? VK_SUCCESS : VK_ERROR_FEATURE_NOT_PRESENT);
  const VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, NULL, 0, 0, 1, &(float){1}};
  VkDeviceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
  vkgen_vulkan_enable(&setup, &info);
  CHECK(vkCreateDevice(physical_device, &info, NULL, &device));
}

/* Gives the render pass that clears and fills *image, and leaves it ready to be copied. */
static VkRenderPassBeginInfo create_target(VkImage *image) {
  const VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
  const VkImageCreateInfo image_info = {
      .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D, .format = format,
      .extent = {SIDE, SIDE, 1}, .mipLevels = 1, .arrayLayers = 1, .samples = 1,
      .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
  VkMemoryRequirements needs;
  CHECK(vkCreateImage(device, &image_info, NULL, image));
  vkGetImageMemoryRequirements(device, *image, &needs);
  CHECK(vkBindImageMemory(device, *image, allocate(needs), 0));
  const VkImageViewCreateInfo view_info = {
      .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = *image, .viewType = VK_IMAGE_VIEW_TYPE_2D,
      .format = format, .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
  VkImageView view;
  CHECK(vkCreateImageView(device, &view_info, NULL, &view));

  static const VkClearValue black;
  VkRenderPassBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
      .renderArea = {{0, 0}, {SIDE, SIDE}}, .clearValueCount = 1, .pClearValues = &black};
  const VkAttachmentDescription attachment = {.format = format, .samples = 1, .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
      .finalLayout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL};
  const VkAttachmentReference color = {0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
  const VkSubpassDescription subpass = {.colorAttachmentCount = 1, .pColorAttachments = &color};
  const VkSubpassDependency before_copy = {0, VK_SUBPASS_EXTERNAL, VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
      VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT, VK_ACCESS_TRANSFER_READ_BIT, 0};
  const VkRenderPassCreateInfo pass_info = {
      VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, NULL, 0, 1, &attachment, 1, &subpass, 1, &before_copy};
  CHECK(vkCreateRenderPass(device, &pass_info, NULL, &begin.renderPass));
  const VkFramebufferCreateInfo frame_info = {
      VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, NULL, 0, begin.renderPass, 1, &view, SIDE, SIDE, 1};
  CHECK(vkCreateFramebuffer(device, &frame_info, NULL, &begin.framebuffer));
  return begin;
}

static VkPipeline create_pipeline(const vkgen_program *program, const vkgen_vulkan_layout *layout, VkRenderPass pass) {
  vkgen_vulkan_stages stages;
  vkgen_vulkan_vertex_input input;
  CHECK(vkgen_vulkan_create_stages(device, program, &stages));
  CHECK(vkgen_vulkan_describe_vertices(program->variants[0], &input));
  const VkPipelineInputAssemblyStateCreateInfo assembly = {
      VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, NULL, 0, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, 0};
  const VkPipelineViewportStateCreateInfo viewport = {VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, NULL, 0,
      1, &(VkViewport){0, 0, SIDE, SIDE, 0, 1}, 1, &(VkRect2D){{0, 0}, {SIDE, SIDE}}};
  const VkPipelineRasterizationStateCreateInfo raster = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, .rasterizationSamples = 1};
  const VkPipelineColorBlendStateCreateInfo blend = {.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
      .attachmentCount = program->variants[1]->layout->output_count,
      .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xf}};
  const VkGraphicsPipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, .stageCount = stages.count, .pStages = stages.infos,
      .pVertexInputState = &input.info, .pInputAssemblyState = &assembly, .pViewportState = &viewport,
      .pRasterizationState = &raster, .pMultisampleState = &samples, .pColorBlendState = &blend,
      .layout = layout->pipeline_layout, .renderPass = pass};
  VkPipeline pipeline;
  CHECK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
  vkgen_vulkan_destroy_stages(device, &stages);
  return pipeline;
}

static VkDescriptorSet create_set(const vkgen_binding *binding, const vkgen_vulkan_layout *layout, VkBuffer buffer) {
  const VkDescriptorPoolSize size = {binding->descriptor_type, binding->count};
  const VkDescriptorPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, 1, 1, &size};
  VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, 0, 1, &layout->sets[binding->set]};
  VkDescriptorSet set;
  CHECK(vkCreateDescriptorPool(device, &pool_info, NULL, &info.descriptorPool));
  CHECK(vkAllocateDescriptorSets(device, &info, &set));
  const VkDescriptorBufferInfo range = {buffer, UNIFORMS_AT, sizeof(vkgen_shade_vert_scene_block)};
  const VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, NULL, set, binding->binding, 0, 1,
      binding->descriptor_type, NULL, &range, NULL};
  vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
  return set;
}

/* The vertices' attributes are placed by name, in the order and with the sizes that the tables give. */
static void write_vertices(const vkgen_interface *vertex_stage, char *at) {
  const float corners[3][2] = {{-1, -1}, {1.125f, -1}, {-1, 1.125f}}, tint[3] = {1, 0.5f, 1};
  for (int corner = 0; corner < 3; corner++) {
    for (const vkgen_varying *input = vertex_stage->inputs; input < vertex_stage->inputs + vertex_stage->input_count; input++) {
      memcpy(at, strcmp(input->name, "corner") == 0 ? corners[corner] : tint, input->size);
      at += input->size;
    }
  }
}

int main(void) {
  const vkgen_program *program = vkgen_find_program("triangle");
  create_device(program);
  const VkBufferCreateInfo buffer_info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = BUFFER_SIZE,
      .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT};
  VkBuffer buffer;
  VkMemoryRequirements needs;
  void *mapped;
  CHECK(vkCreateBuffer(device, &buffer_info, NULL, &buffer));
  vkGetBufferMemoryRequirements(device, buffer, &needs);
  const VkDeviceMemory memory = allocate(needs);
  CHECK(vkBindBufferMemory(device, buffer, memory, 0));
  CHECK(vkMapMemory(device, memory, 0, BUFFER_SIZE, 0, &mapped));
  char *bytes = mapped;
  write_vertices(program->variants[0]->layout, bytes + VERTICES_AT);
  const vkgen_shade_vert_scene_block scene = {.light = 0.8f, .turn = {{-1, 0}, {0, 1}}};
  const vkgen_program_triangle_push push = {.shift = {0, 0.5f}, .screen = {1, 1, 0.25f, 1}};
  memcpy(bytes + UNIFORMS_AT, &scene, sizeof scene);

  VkImage image;
  vkgen_vulkan_layout layout;
  const VkRenderPassBeginInfo pass = create_target(&image);
  CHECK(vkgen_vulkan_create_program_layout(device, program, 0, &layout));
  const VkDescriptorSet set = create_set(&program->bindings[0], &layout, buffer);

  const VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandBufferCount = 1};
  VkCommandBuffer commands;
  CHECK(vkCreateCommandPool(device, &pool_info, NULL, &info.commandPool));
  CHECK(vkAllocateCommandBuffers(device, &info, &commands));
  CHECK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
  vkCmdBeginRenderPass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, create_pipeline(program, &layout, pass.renderPass));
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout.pipeline_layout, program->bindings[0].set,
      1, &set, 0, NULL);
  vkCmdPushConstants(commands, layout.pipeline_layout, program->push_stages, 0, program->push_size, &push);
  vkCmdBindVertexBuffers(commands, 0, 1, &buffer, &(VkDeviceSize){VERTICES_AT});
  vkCmdDraw(commands, 3, 1, 0, 0);
  vkCmdEndRenderPass(commands);
  const VkBufferImageCopy copy = {PIXELS_AT, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, {0, 0, 0}, {SIDE, SIDE, 1}};
  vkCmdCopyImageToBuffer(commands, image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, buffer, 1, &copy);
  CHECK(vkEndCommandBuffer(commands));
  VkQueue queue;
  vkGetDeviceQueue(device, 0, 0, &queue);
  const VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(queue));

  const uint8_t *pixel = (const uint8_t *)bytes + PIXELS_AT;
  for (int at = 0; at < SIDE * SIDE; at++, pixel += 4) printf("%02x%02x%02x\n", pixel[0], pixel[1], pixel[2]);
  return EXIT_SUCCESS;
}
