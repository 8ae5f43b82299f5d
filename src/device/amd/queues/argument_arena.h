#pragma once

#include <memory>
#include <span>
#include <vector>

#include "device/amd/memory/buffer.h"

namespace anywarp::amd {

/// Memory for kernels' arguments. It is handed out from front to back, and taken back all at once.
class ArgumentArena {
 public:
  /// The most that one call may add.
  static constexpr uint64_t kBlockBytes = 256 << 10;

  explicit ArgumentArena(const Card& card) : card_(card) {}

  /// Returns the copy, which has room for at least `leastBytes`.
  std::byte* add(std::span<const std::byte> bytes, uint64_t leastBytes = 0);
  void clear() { usedBytes_ = 0; }

 private:
  Card card_;
  std::vector<std::unique_ptr<Buffer>> blocks_;
  uint64_t usedBytes_ = 0;  // as if the blocks lay end to end
};

}  // namespace anywarp::amd
