#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <unordered_map>

#include "device/gpu/free_ranges.h"
#include "device/gpu/hardware.h"
#include "support/sizes.h"

namespace anywarp::gpu {

/// Where the device's copy commands find an address.
struct Location {
  const Buffer* buffer = nullptr;  // null: in the host's pageable memory
  uint64_t offset = 0;
  bool onHost = true;
};

/// Cuts the program's allocations from a few large chunks, as a driver's own are slow to make and
/// limited in number. Thread-safe.
class Allocator {
 public:
  /// Unused at both ends of a chunk. It keeps a slight over-read harmless, as on NVIDIA's cards.
  static constexpr uint64_t kMarginBytes = 64 << 10;
  /// The least that is taken from Heap::Device at once.
  static constexpr uint64_t kChunkBytes = 64 * kMebibyte;

  explicit Allocator(Hardware& hardware) : hardware_(hardware) {}

  /// As Device's.
  Address allocate(uint64_t bytes, MemoryKind kind);
  void free(Address address);
  uint64_t freeBytes() const;

  Location locate(Address address) const;

 private:
  struct HeldChunk {
    Heap heap;
    std::unique_ptr<Buffer> buffer;
  };

  FreeRanges& freeRangesOf(Heap heap) { return heap == Heap::Device ? freeOnDevice_ : freeOnHost_; }
  void addChunkFor(Heap heap, uint64_t bytes);

  Hardware& hardware_;
  mutable std::mutex mutex_;
  std::map<Address, HeldChunk> chunks_;
  std::unordered_map<Address, uint64_t> allocations_;
  FreeRanges freeOnDevice_;
  FreeRanges freeOnHost_;
  uint64_t usedDeviceBytes_ = 0;
};

}  // namespace anywarp::gpu
