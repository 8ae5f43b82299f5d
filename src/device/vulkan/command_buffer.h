#pragma once

#include <memory>
#include <span>
#include <vector>

#include "device/gpu/hardware.h"
#include "device/vulkan/buffer.h"
#include "device/vulkan/logical_device.h"
#include "device/vulkan/shader_kernel.h"

namespace anywarp::vulkan {

class CommandBuffer : public gpu::CommandList {
 public:
  explicit CommandBuffer(LogicalDevice& device);

  void copy(const gpu::Buffer& from, const gpu::Buffer& to,
            std::span<const gpu::CopyRegion> regions) override;
  void fill(const gpu::Buffer& buffer, std::span<const gpu::FillRegion> regions,
            uint32_t word) override;
  void dispatch(gpu::Dispatch& dispatch, const gpu::Bindings& bindings) override;
  void timestamp(std::shared_ptr<uint64_t> nanoseconds) override;

  void run() override;
  void clear() override;

 private:
  /// The command buffer, ready for a command that sees the results of all before it.
  VkCommandBuffer next();
  /// Device memory for kernels' own use, allocated at its first.
  const Buffer& scratch(std::unique_ptr<Buffer>& buffer, uint64_t bytes);
  void completeHeader(ShaderDispatch& dispatch, const gpu::Bindings& bindings);
  void dispatchInParts(ShaderDispatch& dispatch);
  void readTimestamps();

  LogicalDevice& device_;
  VkCommandPool pool_ = nullptr;
  VkCommandBuffer commands_ = nullptr;
  VkSemaphore timeline_ = nullptr;
  VkQueryPool queries_ = nullptr;
  uint64_t submissions_ = 0;
  bool recording_ = false;
  std::unique_ptr<Buffer> counters_;
  std::unique_ptr<Buffer> spill_;
  std::vector<std::shared_ptr<uint64_t>> timestamps_;
};

}  // namespace anywarp::vulkan
