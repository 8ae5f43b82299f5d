#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <unordered_map>

#include "device/gpu/hardware.h"
#include "device/gpu/memory/address_map.h"
#include "device/gpu/memory/free_ranges.h"
#include "support/sizes.h"

namespace anywarp::gpu {

/// Cuts the program's small allocations from a few chunks, as a driver's own are slow to make and
/// limited in number. A large one has a chunk to itself, so that freeing it frees that.
/// Thread-safe.
class Allocator {
 public:
  /// Unused at both ends of a chunk. It keeps a slight over-read harmless, as on NVIDIA's cards.
  static constexpr uint64_t kMarginBytes = 64 << 10;
  /// The size of the chunks that allocations share, on the device and on the host.
  static constexpr uint64_t kDeviceChunkBytes = 64 * kMebibyte;
  static constexpr uint64_t kHostChunkBytes = 16 * kMebibyte;
  /// Managed allocations of this size and more are in Heap::Movable.
  static constexpr uint64_t kLeastMovableBytes = 2 * kMebibyte;

  Allocator(Hardware& hardware, AddressMap& map) : hardware_(hardware), map_(map) {}

  /// As Device's.
  Address allocate(uint64_t bytes, MemoryKind kind);
  void free(Address address);
  uint64_t freeBytes() const;

  /// The chunk of the allocation that the range covers, if it has its own, and that can be moved.
  Chunk* movableChunk(Address address, uint64_t bytes) const;

  /// The chunk of an allocation of MemoryKind::Device. It lasts as long as that does.
  struct Backing {
    Address start = 0;
    std::vector<const Buffer*> buffers;  // end to end
  };
  Backing backingOf(Address address) const;

 private:
  struct HeldChunk {
    Heap heap = Heap::Device;
    bool shared = false;
    uint64_t bytes = 0;
    std::unique_ptr<Chunk> chunk;
  };
  using Chunks = std::map<Address, HeldChunk>;

  FreeRanges& freeRangesOf(Heap heap) { return heap == Heap::Device ? freeOnDevice_ : freeOnHost_; }
  Address placeInSharedChunk(Heap heap, uint64_t bytes, uint64_t alignment);
  Address placeInOwnChunk(Heap heap, uint64_t bytes, uint64_t alignment);
  Chunks::iterator addChunk(Heap heap, uint64_t bytes, bool shared);
  void dropChunk(Chunks::iterator held);

  Hardware& hardware_;
  AddressMap& map_;
  mutable std::mutex mutex_;
  Chunks chunks_;
  std::unordered_map<Address, uint64_t> allocations_;  // their sizes, as they were asked for
  FreeRanges freeOnDevice_;
  FreeRanges freeOnHost_;
  uint64_t spareDeviceBytes_ = 0;  // in chunks, but not in allocations
};

}  // namespace anywarp::gpu
