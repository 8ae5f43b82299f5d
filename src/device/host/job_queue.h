#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <variant>
#include <vector>

#include "device/device.h"
#include "device/host/thread_pool.h"

namespace anywarp::host {

/// A queue whose commands run on the thread pool. A subclass turns them into jobs. It can wait only
/// for other JobQueues.
///
/// One with work outstanding is kept alive by the pool, or by the queue that it waits for.
class JobQueue : public Queue, public JobOwner, public std::enable_shared_from_this<JobQueue> {
 public:
  using Work = std::variant<std::unique_ptr<Job>, WaitFor, Timestamp>;

  Ticket lastSubmitted() const final { return submitted_.load(std::memory_order_acquire); }
  bool finished(Ticket ticket) const final;
  void wait(Ticket ticket) final;

 protected:
  Ticket enqueue(Work&& work);

 private:
  struct Step {
    Work work;
    bool endsTicket = true;
    bool inherits = false;
  };

  struct Dependent {
    Ticket ticket;
    std::shared_ptr<JobQueue> queue;
  };

  static JobQueue& awaitedBy(const WaitFor& wait) { return static_cast<JobQueue&>(*wait.queue); }

  bool reached(Ticket ticket) const { return finished_.load(std::memory_order_acquire) >= ticket; }

  void jobDone(std::vector<std::unique_ptr<Job>> successors) final;
  void workOrSleepUntil(Ticket ticket);
  /// The queue whose job this one is waiting for.
  const JobQueue& bottleneck() const;
  void advanceWithDependents();
  /// Takes steps until one needs time, and collects the queues that waited for those taken.
  void advance(std::vector<std::shared_ptr<JobQueue>>& released);
  /// Returns whether the work is already done.
  bool begin(Work& work);
  void finishStep();

  static constexpr Ticket kNever = UINT64_MAX;

  ThreadPool& pool_ = ThreadPool::instance();
  std::atomic<Ticket> submitted_;
  std::atomic<Ticket> finished_;
  std::atomic<uint32_t> wakeUps_;

  // Under the pool's lock.
  std::deque<Step> steps_;  // the first is under way
  std::vector<Dependent> dependents_;
  uint64_t serial_ = 0;     // of the latest job
  Ticket wakeAt_ = kNever;  // the earliest ticket that a sleeping thread waits for
};

}  // namespace anywarp::host
