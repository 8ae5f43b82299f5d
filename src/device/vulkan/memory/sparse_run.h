#pragma once

#include <memory>
#include <vector>

#include "device/vulkan/memory/buffer.h"

namespace anywarp::vulkan {

/// A range of the device's addresses, of any size, to which memory can be bound. One buffer is
/// often limited to 4 GiB, so it is several sparse ones that the driver has put end to end.
class SparseRun {
 public:
  /// Offsets and sizes are multiples of this.
  static constexpr uint64_t kBlockBytes = 64 << 10;

  /// Throws Status::OutOfMemory if the driver gives no such run.
  SparseRun(LogicalDevice& device, uint64_t bytes);

  Address address() const { return buffers_.front()->address(); }

  /// `place` is an offset in the run. Null memory unbinds. The segments start at those offsets.
  std::vector<gpu::Segment> bind(uint64_t place, uint64_t bytes, const Buffer* memory,
                                 uint64_t offset);

 private:
  LogicalDevice& device_;
  std::vector<std::unique_ptr<Buffer>> buffers_;  // of one size
};

/// Whether the device has sparse buffers, room for many, and a driver that puts them end to end or
/// has no need to.
bool canJoinBuffers(LogicalDevice& device);

}  // namespace anywarp::vulkan
