// Stream-ordered allocation.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "runtime/marker.h"
#include "runtime/memory/allocation.h"
#include "runtime/memory/gauge.h"

namespace anywarp {

class Stream;

/// Keeps freed blocks for the stream that freed them, which may reuse them at once, and for any
/// other once that stream has got there. Whatever its threshold, it gives up idle blocks rather
/// than grow past twice the most that was ever in use.
class MemoryPool : public std::enable_shared_from_this<MemoryPool> {
 public:
  struct Options {
    MemoryKind kind = MemoryKind::Device;
    uint64_t maxBytes = 0;  // 0: the device's
    bool exportable = false;
    std::shared_ptr<PhysicalMemory> importedFrom;  // then it cannot allocate
  };

  /// The pool has a handle.
  static std::shared_ptr<MemoryPool> create(VisibleDevice& device, Options options);
  MemoryPool(VisibleDevice& device, Options options);

  VisibleDevice& device() const { return device_; }
  const Options& options() const { return options_; }
  /// No other pool of this process has had it.
  uint64_t number() const { return number_; }

  Address allocate(uint64_t bytes, const std::shared_ptr<Queue>& queue);
  /// Takes back an allocation of so many bytes, which the work before these points may still use.
  void recycle(std::shared_ptr<DeviceBuffer> buffer, uint64_t bytes,
               std::span<const Marker> lastUses);
  /// Gives unused blocks back to the device, until no more than this is reserved.
  void trimTo(uint64_t bytes);
  /// Withdraws the handle. Live allocations stay valid.
  void destroy();
  bool hasSpareBlocks();
  uint64_t releaseThreshold() const { return releaseThreshold_; }
  void setReleaseThreshold(uint64_t bytes);

  Gauge used;
  Gauge reserved;
  /// Kept to be read back: the reuse policies by attribute, and each device's access.
  std::map<int, int> policies;
  std::map<int, Access> access;

 private:
  struct Block {
    std::shared_ptr<DeviceBuffer> buffer;
    Marker lastUse;
  };

  std::shared_ptr<DeviceBuffer> takeSpare(uint64_t bytes, const std::shared_ptr<Queue>& queue);
  std::shared_ptr<DeviceBuffer> grow(uint64_t bytes);
  std::shared_ptr<DeviceBuffer> newBlock(uint64_t bytes);
  bool hasOutgrownBusyBlock(uint64_t bytes);
  void awaitAndReleaseSpare();

  VisibleDevice& device_;
  uint64_t number_;
  Options options_;
  std::atomic<uint64_t> releaseThreshold_ = 0;
  Gauge occupied_;  // by whole blocks; the program cannot reset it
  std::mutex mutex_;
  std::multimap<uint64_t, Block> spare_;  // by size
};

std::shared_ptr<MemoryPool> defaultPool(VisibleDevice& device, MemoryKind kind);
std::shared_ptr<MemoryPool> currentPool(VisibleDevice& device, MemoryKind kind);
void setCurrentPool(const std::shared_ptr<MemoryPool>& pool);

/// Applies the release thresholds, as CUDA does at each wait. Cheap while no pool has spare blocks.
void trimPools();

/// If the device has no room, pools give up their idle blocks first.
std::shared_ptr<DeviceBuffer> allocateBuffer(Device& device, uint64_t bytes, MemoryKind kind);

/// In a capture, these add memory nodes.
Address allocateInStream(Stream& stream, MemoryPool& pool, uint64_t bytes);
void freeInStream(Stream& stream, Address address);

}  // namespace anywarp
