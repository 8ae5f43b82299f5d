#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "device/gpu/hardware.h"
#include "support/sizes.h"

namespace anywarp::gpu {

/// Mapped memory through which a batch's data passes between the host's pageable memory and the
/// device. It is handed out from front to back, and taken back all at once.
class StagingBuffer {
 public:
  static constexpr uint64_t kBytes = 8 * kMebibyte;

  explicit StagingBuffer(Hardware& hardware) : hardware_(hardware) {}

  /// Allocated at its first use.
  const Buffer& buffer();
  uint64_t room() const { return kBytes - usedBytes_; }

  /// Each takes `bytes` of the room, and returns their offset.
  uint64_t upload(const void* source, uint64_t bytes);
  uint64_t download(void* destination, uint64_t bytes);

  bool hasDownloads() const { return !downloads_.empty(); }
  /// Passes on what the device has written for download().
  void finishDownloads();
  void clear();

 private:
  struct Download {
    void* destination;
    uint64_t offset;
    uint64_t bytes;
  };

  uint64_t take(uint64_t bytes);

  Hardware& hardware_;
  std::unique_ptr<Buffer> buffer_;
  uint64_t usedBytes_ = 0;
  std::vector<Download> downloads_;
};

}  // namespace anywarp::gpu
