// Takes the calls that spv.cpp makes to ExecuTorch's runtime, and prints them.
#include <array>
#include <cstdint>
#include <cstdio>
#include <vector>

enum VkDescriptorType {
  VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER = 1,
  VK_DESCRIPTOR_TYPE_STORAGE_IMAGE = 3,
  VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER = 6,
  VK_DESCRIPTOR_TYPE_STORAGE_BUFFER = 7,
};

namespace vkcompute::vkapi {

struct ShaderInfo {
  ShaderInfo(const char* name, const uint32_t* code, uint32_t size, std::vector<VkDescriptorType> types,
             std::array<uint32_t, 3> tile, bool int16, bool storage16, bool storage8, bool dot, bool int64,
             bool float64, uint32_t subgroup_size) {
    std::printf("%s types=", name);
    for (VkDescriptorType type : types) std::printf("%d", type);
    std::printf(" tile=%u,%u,%u flags=%d%d%d%d%d%d subgroup=%u ", tile[0], tile[1], tile[2], int16, storage16, storage8,
                dot, int64, float64, subgroup_size);
    for (uint32_t at = 0; at < size; ++at) std::printf("%02x", reinterpret_cast<const unsigned char*>(code)[at]);
    std::printf("\n");
  }
};

}  // namespace vkcompute::vkapi

namespace vkcompute::api {

enum class DispatchKey { CATCHALL, ADRENO, MALI, OVERRIDE };

struct Registry {
  void register_shader(vkapi::ShaderInfo&&) {}
  void register_op_dispatch(const char* op, DispatchKey key, const char* name) {
    std::printf("%s dispatch %s %d\n", name, op, static_cast<int>(key));
  }
};

inline Registry shader_registry() { return {}; }

struct ShaderRegisterInit {
  explicit ShaderRegisterInit(void (*run)()) { run(); }
};

}  // namespace vkcompute::api
