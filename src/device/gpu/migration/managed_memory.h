// Managed memory lies on the host. An allocation that has been prefetched moves to the device when
// a kernel is next given its address, and comes home when the host may look at it: when it learns
// that work has finished, or touches the pages. Touches alone would not do, as a system call such
// as write() fails on an inaccessible page.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "device/gpu/stream/feed.h"
#include "device/gpu/stream/gate.h"
#include "device/host/page_faults.h"

namespace anywarp::gpu {

/// Thread-safe. A caller of what closes the gate must hold no pass that it would have to give up.
class ManagedMemory final : private host::PageServer {
 public:
  ManagedMemory(const Channel& channel, Gate& gate) : channel_(channel), gate_(gate) {}

  /// The chunk can be redirected.
  void prefetch(Chunk& chunk, bool forKernels);
  /// Call it before the allocation is freed.
  void forget(Address address);

  /// Whether sendFor() has anything to do.
  bool awaitsLaunchWith(std::span<const std::byte> parameters) const;
  /// Moves what is prefetched and among the parameters, as far as the device has room.
  void sendFor(std::span<const std::byte> parameters);

  bool anyAway() const { return awayCount_ != 0; }
  void bringHome();
  void bringHome(const Gate::Closure& closure);

 private:
  struct Prefetched {
    Chunk* chunk = nullptr;
    Segment home;
    bool wanted = false;
    std::unique_ptr<Buffer> away;
  };

  bool serve(uint64_t address) override;
  Prefetched* holding(Address address) const;
  void send(Prefetched& memory);
  void fetch(Prefetched& memory);

  Channel channel_;
  Gate& gate_;
  mutable std::mutex mutex_;
  mutable std::map<Address, Prefetched> prefetched_;
  std::atomic<bool> anyPrefetched_;
  std::atomic<uint32_t> awayCount_;
};

}  // namespace anywarp::gpu
