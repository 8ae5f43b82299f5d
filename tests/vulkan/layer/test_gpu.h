// Just enough of a Vulkan program to try the layer. It frees nothing: each test is a process.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <string>
#include <vector>

namespace pretend::test {

struct Buffer {
  VkBuffer handle = nullptr;
  uint64_t address = 0;
  uint32_t* words = nullptr;  // if it is mapped
};

/// A device with all that the profile offers, and the first queue of each family.
class Gpu {
 public:
  Gpu();

  uint32_t typeWith(VkMemoryPropertyFlags flags) const;
  VkResult tryAllocate(uint64_t bytes, uint32_t type, const void* next = nullptr) const;
  VkDeviceMemory allocate(uint64_t bytes, uint32_t type, const void* next = nullptr) const;
  Buffer bufferOver(VkDeviceMemory memory, uint64_t bytes) const;
  Buffer mappedBuffer(uint64_t bytes) const;
  Buffer sparseBuffer(uint64_t bytes) const;
  /// Waits until it is done.
  void bind(const Buffer& buffer, uint64_t offset, uint64_t bytes, VkDeviceMemory memory) const;

  /// `body` is SPIR-V assembly, which finds the two pushed addresses in %first and %second.
  /// Null if the layer refuses it.
  VkPipeline compile(const std::string& body, const std::string& capabilities = "",
                     const std::string& declarations = "") const;

  VkCommandBuffer record(uint32_t family = 0) const;
  void dispatch(VkCommandBuffer commands, VkPipeline pipeline, uint64_t first,
                uint64_t second = 0) const;
  /// The timeline orders them.
  VkResult submit(VkCommandBuffer commands, uint64_t after, uint64_t then,
                  uint32_t family = 0) const;
  VkResult waitFor(uint64_t value) const;
  void run(VkPipeline pipeline, uint64_t first, uint64_t second = 0) const;

  template <typename Command>
  Command find(const char* name) const {
    return reinterpret_cast<Command>(vkGetDeviceProcAddr(device, name));
  }

  VkPhysicalDevice physical = nullptr;
  VkDevice device = nullptr;
  std::vector<std::string> extensions;
  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};

 private:
  VkQueue queue(uint32_t family) const;

  VkPipelineLayout layout_ = nullptr;
  VkSemaphore timeline_ = nullptr;
};

}  // namespace pretend::test
