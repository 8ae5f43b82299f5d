#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "device/gpu/hardware.h"
#include "device/gpu/wrapping_clock.h"
#include "device/vulkan/logical_device.h"
#include "device/vulkan/memory/buffer.h"
#include "device/vulkan/shader_kernel.h"

namespace anywarp::vulkan {

/// What a device's command buffers share. Their kernels run one at a time. Thread-safe.
class CommandResources {
 public:
  explicit CommandResources(const LogicalDevice& device);

  /// Device memory for kernels' own use, allocated at its first.
  const Buffer& counters();
  const Buffer& spill();

  gpu::WrappingClock clock;

 private:
  const Buffer& allocated(std::optional<Buffer>& buffer, uint64_t bytes);

  const LogicalDevice& device_;
  std::mutex mutex_;
  std::optional<Buffer> counters_;
  std::optional<Buffer> spill_;
};

class CommandBuffer : public gpu::CommandList {
 public:
  CommandBuffer(LogicalDevice& device, CommandResources& shared, gpu::Engine engine);

  void copy(const gpu::Buffer& from, const gpu::Buffer& to,
            std::span<const gpu::CopyRegion> regions) override;
  void fill(const gpu::Buffer& buffer, std::span<const gpu::FillRegion> regions,
            uint32_t word) override;
  void dispatch(const gpu::Dispatch& dispatch, const gpu::Bindings& bindings) override;
  void timestamp(std::shared_ptr<uint64_t> nanoseconds) override;

  void submit() override;
  void wait() override;
  void clear() override;

 private:
  /// The command buffer, ready for a command that sees the results of all before it.
  VkCommandBuffer next();
  gpu::LaunchHeader headerFor(const ShaderDispatch& dispatch, const gpu::Bindings& bindings);
  void orderMemory(VkPipelineStageFlags later) const;
  void readTimestamps();

  LogicalDevice& device_;
  CommandResources& shared_;
  gpu::Engine engine_;
  Buffer receipt_;  // the last command writes the submission's number here
  VkCommandPool pool_ = nullptr;
  VkCommandBuffer commands_ = nullptr;
  Timeline timeline_;
  VkQueryPool queries_ = nullptr;
  std::chrono::steady_clock::time_point submittedAt_;
  bool recording_ = false;
  std::vector<std::shared_ptr<uint64_t>> timestamps_;
};

}  // namespace anywarp::vulkan
