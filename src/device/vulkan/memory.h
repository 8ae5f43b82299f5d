// A pointer to device memory is its buffer device address, so kernels use it as it is. Pinned and
// managed memory must have one address on both sides: it lies in a *window* of the host's
// addresses, and kernels translate pointers into it by a table.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <unordered_map>

#include "device/device.h"
#include "device/vulkan/gpu.h"

namespace anywarp::vulkan {

/// Unused ranges of addresses. Neighbours are merged.
class FreeRanges {
 public:
  void add(Address begin, uint64_t bytes);
  /// The best fit, or 0.
  Address take(uint64_t bytes);
  /// Takes this range, if exactly it is free.
  bool takeExactly(Address begin, uint64_t bytes);

 private:
  std::map<Address, uint64_t> byAddress_;
  std::set<std::pair<uint64_t, Address>> bySize_;
};

/// Where the device's copy commands find an address.
struct Location {
  VkBuffer buffer = nullptr;  // null: in the host's pageable memory
  uint64_t offset = 0;
  bool onHost = true;
};

/// Cuts allocations from a few large buffers. Thread-safe.
class Memory {
 public:
  explicit Memory(const Gpu& gpu);

  Address allocate(uint64_t bytes, MemoryKind kind);
  void free(Address address);
  uint64_t freeBytes() const;

  Location locate(Address address) const;

  Address window() const { return window_; }
  uint64_t translations() const { return translations_.address(); }
  /// Whether adding an offset to the value could give an address in the window.
  bool isNearWindow(uint64_t value) const;

 private:
  struct Chunk {
    std::unique_ptr<Buffer> buffer;
    bool inWindow = false;
    void* alias = nullptr;
  };

  void addDeviceChunk(uint64_t bytes);
  void addWindowChunk(uint64_t bytes);
  void addChunk(Address start, Chunk chunk);
  void unmap(Address start, uint64_t bytes, void* alias);
  void translate(Address start, uint64_t bytes, uint64_t deviceAddress);

  const Gpu& gpu_;
  Buffer translations_;
  Address window_;
  mutable std::mutex mutex_;
  std::map<Address, Chunk> chunks_;
  std::unordered_map<Address, uint64_t> allocations_;
  FreeRanges freeOnDevice_;
  FreeRanges freeInWindow_;
  FreeRanges unmappedWindow_;
  uint64_t usedDeviceBytes_ = 0;
};

}  // namespace anywarp::vulkan
