// Lavapipe's one queue, which runs one dispatch at a time for all the pretended ones.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <mutex>

#include "entry_points.h"

namespace pretend {

#define PRETEND_LAVAPIPE_COMMANDS(EACH) \
  EACH(vkAllocateCommandBuffers)        \
  EACH(vkBeginCommandBuffer)            \
  EACH(vkCmdBindPipeline)               \
  EACH(vkCmdDispatchBase)               \
  EACH(vkCmdPushConstants)              \
  EACH(vkCreateCommandPool)             \
  EACH(vkCreateComputePipelines)        \
  EACH(vkCreateFence)                   \
  EACH(vkCreatePipelineLayout)          \
  EACH(vkCreateShaderModule)            \
  EACH(vkDestroyCommandPool)            \
  EACH(vkDestroyDevice)                 \
  EACH(vkDestroyFence)                  \
  EACH(vkDestroyPipeline)               \
  EACH(vkDestroyPipelineLayout)         \
  EACH(vkDestroyShaderModule)           \
  EACH(vkEndCommandBuffer)              \
  EACH(vkGetDeviceQueue)                \
  EACH(vkQueueSubmit)                   \
  EACH(vkResetCommandPool)              \
  EACH(vkResetFences)                   \
  EACH(vkWaitForFences)

using Clock = std::chrono::steady_clock;

struct Dispatch {
  VkPipeline pipeline = nullptr;
  std::array<std::byte, 256> pushed{};
  std::array<uint32_t, 3> first{};
  std::array<uint32_t, 3> groups{};
};

class Engine {
 public:
  Engine(VkDevice device, PFN_vkGetDeviceProcAddr find);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  /// Destroys the device too.
  ~Engine();

  VkPipeline createPipeline(VkComputePipelineCreateInfo info, std::span<const uint32_t> code);
  void destroyPipeline(VkPipeline pipeline);

  /// Kills the waves after `limit`. Returns the time taken, without that spent waiting or
  /// compiling.
  Clock::duration run(const Dispatch& dispatch, Clock::duration limit);
  /// Kills the waves that run now, and all later ones.
  void halt() { killed_ |= kHalted; }

  /// The host address of a word that shaders watch. They return once it is not 0.
  uint64_t killSwitch() const { return reinterpret_cast<uint64_t>(&killed_); }

 private:
  static constexpr uint32_t kHalted = 1;
  static constexpr uint32_t kOverdue = 2;

  void compile(VkPipeline pipeline);
  void submit(const Dispatch& dispatch, Clock::duration limit);

#define PRETEND_DECLARE(name) PFN_##name name = nullptr;
  PRETEND_LAVAPIPE_COMMANDS(PRETEND_DECLARE)
#undef PRETEND_DECLARE

  VkDevice device_;
  VkQueue queue_ = nullptr;
  VkCommandPool pool_ = nullptr;
  VkCommandBuffer commands_ = nullptr;
  VkPipelineLayout layout_ = nullptr;
  VkFence fence_ = nullptr;
  std::mutex running_;
  std::atomic<uint32_t> killed_ = 0;
};

}  // namespace pretend
