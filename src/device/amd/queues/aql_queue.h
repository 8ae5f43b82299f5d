#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <span>

#include "device/amd/memory/buffer.h"

namespace anywarp::amd {

/// Each kind has its completion signal where a dispatch does.
union Packet {
  hsa_kernel_dispatch_packet_t dispatch;
  hsa_barrier_and_packet_t barrier;
};

/// Device memory that serves one kernel at a time, and so each queue has its own.
enum class Workspace { Counters, GridBarrier, Spill };

/// One of a card's compute queues. It is never destroyed. Its users hold its mutex.
class AqlQueue {
 public:
  explicit AqlQueue(const Card& card);

  std::mutex& mutex() { return mutex_; }
  /// It is allocated at the first call.
  Address addressOf(Workspace workspace);
  /// Waits for room if need be. Throws a fault that comes first.
  void write(std::span<const Packet> packets);

 private:
  Card card_;
  hsa_queue_t* queue_ = nullptr;
  std::mutex mutex_;
  std::array<std::unique_ptr<Buffer>, 3> workspaces_;
};

}  // namespace anywarp::amd
