#pragma once

#include <functional>

#include "device/vulkan/shader_kernel.h"

namespace anywarp::vulkan {

/// Commands that go to the device in one submission, and run there one after another. Any call may
/// run what was recorded before, and throws Error if that faults. One thread uses it at a time.
class Batch {
 public:
  Batch(Gpu& gpu, Memory& memory);

  void add(Dispatch dispatch);
  void add(const Copy& copy);
  void add(const Fill& fill);
  void add(const Timestamp& timestamp);

  bool empty() const { return !recording_; }
  /// Runs the commands, waits for them, and leaves the batch empty.
  void run();
  /// Drops the commands.
  void clear();

 private:
  struct Staged {
    std::byte* data;
    uint64_t offset;
  };

  struct Readback {
    std::byte* destination;
    const std::byte* source;
    uint64_t bytes;
  };

  /// The command buffer, ready for a command that sees the results of all before it.
  VkCommandBuffer next();
  /// Room in the staging buffer, until the batch has run.
  Staged stage(uint64_t bytes);
  Buffer& bufferFor(std::unique_ptr<Buffer>& buffer, uint64_t bytes, Placement placement);
  void provideHeader(Dispatch& dispatch);
  void readTimestamps();
  void readReport(std::span<const Dispatch> dispatches);
  std::string readText(Address address);

  // transfers.cpp
  void copyThroughStaging(const Copy& copy, Location onDevice, bool uploads);
  void copyRegions(VkBuffer from, VkBuffer to, std::span<const VkBufferCopy> regions);

  static constexpr uint64_t kStagingBytes = 16 << 20;

  Gpu& gpu_;
  Memory& memory_;
  VkCommandPool pool_ = nullptr;
  VkCommandBuffer commands_ = nullptr;
  VkSemaphore timeline_ = nullptr;
  VkQueryPool queries_ = nullptr;
  uint64_t submissions_ = 0;
  bool recording_ = false;
  std::unique_ptr<Buffer> staging_;
  uint64_t stagedBytes_ = 0;
  std::unique_ptr<Buffer> report_;
  std::unique_ptr<Buffer> counters_;
  std::unique_ptr<Buffer> spill_;
  std::vector<Dispatch> dispatches_;
  std::vector<Readback> readbacks_;
  std::vector<std::shared_ptr<uint64_t>> timestamps_;
};

}  // namespace anywarp::vulkan
