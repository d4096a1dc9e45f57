/* Records more dispatches than one descriptor pool holds, twice over, and a plan that lacks an operand. */
#include <stdio.h>

#include "gpu.h"

static Gpu gpu;

int main(void) {
  gpu_open(&gpu, true);
  const Tensor *total = gpu_host_tensor(&gpu, 1, (int64_t[]){1}), *one = gpu_host_tensor(&gpu, 1, (int64_t[]){1});
  total->host[0] = 0;
  one->host[0] = 1;
  vkgen_plan plan;
  const vkgen_tensor *sum = &total->description;
  require(vkgen_plan_binary(&gpu.planner, VKGEN_BINARY_OP_ADD, sum, &one->description, 1.0, sum, &plan));

  vkgen_vulkan_operands operands = vkgen_vulkan_no_operands();
  operands.of[VKGEN_OPERAND_A] = operands.of[VKGEN_OPERAND_OUT] = vkgen_vulkan_buffer(total->buffer, 0, VK_WHOLE_SIZE);
  const VkResult result = vkgen_vulkan_record(&gpu.recorder, gpu.commands, &plan, &operands);
  printf("no b: %s\n", result == VK_ERROR_INITIALIZATION_FAILED ? "refused" : "taken");

  for (int round = 0; round < 2; round++) {
    for (int i = 0; i < 200; i++) gpu_record(&gpu, &plan, total, one, total);
    gpu_run(&gpu);
    printf("%g, %u pools, %u pipeline\n", total->host[0], gpu.recorder.pool_count, gpu.pipelines.count);
  }
  gpu_close(&gpu);
  return 0;
}
