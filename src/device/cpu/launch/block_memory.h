// Where the blocks that a worker has at once lie in its memory. Each function gives room for the
// `slot`th of several blocks that each need `bytes`, or null if there is none.
#pragma once

#include "device/host/worker.h"
#include "protocol/cpu_abi.h"
#include "support/sizes.h"

namespace anywarp::cpu {

static_assert(host::Worker::kStackGuardBytes >= kLeastStackGuard);

inline std::byte* framesOfBlock(host::Worker& worker, uint32_t slot, uint64_t bytes) {
  // Vector code may read past the end of the last frame.
  std::byte* frames = worker.localMemory((slot + 1) * bytes + kSharedPadding);
  return frames != nullptr ? frames + slot * bytes : nullptr;
}

inline constexpr uint64_t kSharedAlignment = 1024;

/// The least distance between two blocks' shared memory.
constexpr uint64_t leastSharedStride(uint64_t bytes) {
  return roundUp(bytes, kSharedAlignment) + kSharedPadding;
}

inline std::byte* sharedMemoryOfBlock(host::Worker& worker, uint32_t slot, uint64_t bytes,
                                      uint64_t stride) {
  const uint64_t offset = kSharedPadding + slot * stride;
  std::byte* all = worker.sharedMemory(offset + stride);
  if (all == nullptr) {
    return nullptr;
  }
  // A masked load that overhangs onto an untouched page takes hundreds of cycles, every time.
  std::byte* memory = all + offset;
  memory[-1] = memory[bytes + kSharedAlignment] = std::byte{0};
  return memory;
}

}  // namespace anywarp::cpu
