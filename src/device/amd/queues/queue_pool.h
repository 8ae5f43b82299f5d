#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "device/amd/queues/aql_queue.h"
#include "device/amd/queues/signal.h"

namespace anywarp::amd {

/// Lends a card's compute queues to the streams that have work on it. Thread-safe.
class QueuePool {
 public:
  /// A Radeon has no more, and a card takes turns among more than it has.
  static constexpr size_t kMostQueues = 8;

  /// What the pool knows of a list of packets.
  class Tenant {
   public:
    virtual bool hasEnded() const = 0;
    /// Null if it has no kernel of the program's.
    virtual const Kernel* runningKernel() const = 0;

   protected:
    ~Tenant() = default;
  };

  explicit QueuePool(const Card& card) : card_(card) {}

  /// Has `write` fill the queue that the owner's other tenants are in, or else the least busy.
  void enter(const Tenant& tenant, const void* owner, const std::function<void(AqlQueue&)>& write);
  /// It need not have entered.
  void leave(const Tenant& tenant);

  /// Two cooperative grids might each get half of the card, so a list that has one waits for the
  /// last such list. Returns that one's signal, or null. Call it from `write`.
  std::shared_ptr<Signal> takeCooperativeTurn(std::shared_ptr<Signal> done);

  std::vector<std::string> runningKernels() const;

 private:
  struct Lease {
    const Tenant* tenant;
    const void* owner;
    bool isWritten = false;
  };
  struct Lane {
    explicit Lane(const Card& card) : queue(card) {}

    AqlQueue queue;
    std::list<Lease> leases;  // the written ones are in the queue's order
  };

  Lane& laneFor(const void* owner);

  Card card_;
  mutable std::mutex mutex_;
  std::deque<Lane> lanes_;
  std::shared_ptr<Signal> lastCooperative_;
};

}  // namespace anywarp::amd
