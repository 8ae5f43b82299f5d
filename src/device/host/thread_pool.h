#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "device/host/job.h"
#include "device/host/resources.h"
#include "device/host/worker.h"

namespace anywarp::host {

/// For critical sections far shorter than a sleep and a wake-up.
class SpinningMutex {
 public:
  void lock();
  void unlock() { mutex_.unlock(); }

 private:
  std::mutex mutex_;
};

/// Is told, under the pool's lock, that its job is done.
class JobOwner {
 public:
  virtual ~JobOwner() = default;
  virtual void jobDone(std::vector<std::unique_ptr<Job>> successors) = 0;
};

/// The threads that run every device's jobs. One lock guards the pool and all queues; a thread
/// takes it to join and to leave a job, never for an item.
///
/// Threads start when first needed. One that runs out of work spins briefly, as waking it would
/// cost more than a small kernel takes, and then sleeps.
class ThreadPool {
 public:
  using Lock = std::unique_lock<SpinningMutex>;

  static ThreadPool& instance();

  /// The most threads that compute at once, helping host threads included.
  uint32_t threads() const { return threads_; }

  /// How many of them a math library may use.
  uint32_t libraryThreads() const { return libraryThreads_; }

  Lock lock() { return Lock(mutex_); }

  /// The worker's thread is waiting, perhaps for a job that has no thread. It stops counting
  /// against the limit until it leaves its job. The caller does not hold the lock.
  void excuse(const Worker& worker);

  // The rest need the lock. Whoever adds or finishes a job calls recruit() before releasing it.

  void add(std::unique_ptr<Job> job, uint64_t serial, std::shared_ptr<JobOwner> owner);

  /// The program has submitted work, or has stopped doing so to wait.
  void noteSubmission() { submittedAt_ = monotonicNanoseconds(); }
  void noteWait() { submittedAt_ = 0; }

  /// Sees to it that up to `most` threads are on their way to the jobs that want them.
  void recruit(uint32_t most = UINT32_MAX);

  /// Works on the owner's job, if it has one with room for a host thread.
  bool help(const JobOwner& owner, Lock& lock);

  /// Spins until a job wants a thread, or the wait `isOver`, which it asks without the lock.
  /// Returns false if the caller had better sleep.
  bool linger(uint64_t sinceNanoseconds, const std::function<bool()>& isOver, Lock& lock);

 private:
  struct Entry {
    std::unique_ptr<Job> job;
    std::shared_ptr<JobOwner> owner;
    uint64_t serial = 0;
    uint32_t participants = 0;
    bool waiting = false;  // one of its threads is excused
    bool closed = false;   // a thread has found nothing left to claim

    uint32_t vacancies() const;
  };
  using Entries = std::list<Entry>;

  struct Seat {
    explicit Seat(uint32_t multiprocessor) : worker(multiprocessor) {}

    Worker worker;
    bool taken = false;
    bool excused = false;
    Entry* entry = nullptr;  // while it is taken
  };

  /// For threads to come. Its serial is 0 while none is wanted.
  struct Call {
    uint32_t serial = 0;
    uint32_t isUrgent = 0;  // a job that is under way has room
  };

  ThreadPool();
  void fitIntoAddressSpace();

  Entries::iterator endOfRunnable();
  void publishCall(bool isWanted, bool isUrgent);
  /// Spins without the lock until a call other than `answered` has stood for `delay`, or until it
  /// `givesUp`, which is told the time.
  bool awaitCall(uint64_t delay, uint32_t answered,
                 const std::function<bool(uint64_t)>& givesUp) const;
  void serve();
  void participate(Entries::iterator entry, Lock& lock);
  void complete(Entries::iterator entry, Lock& lock);
  Seat& takeSeat();
  bool spinForWork(Lock& lock);
  void sleep(Lock& lock);
  bool programNeedsLastCore() const;
  void doze(Lock& lock);
  bool startThread();
  void resetAfterFork();

  /// A thread would inherit that of the one that starts it, which the program may have pinned
  /// since.
  std::optional<Affinity> affinity_ = affinityOfThread();
  uint32_t cores_;
  uint32_t threads_;
  uint32_t libraryThreads_;
  bool inOrder_;  // jobs run one at a time, as they were made, but for those that wait
  SpinningMutex mutex_;
  Entries entries_;
  std::list<Seat> seats_;
  std::vector<std::atomic<uint32_t>*> sleepers_;
  uint32_t started_ = 0;
  uint32_t working_ = 0;
  uint32_t spinning_ = 0;
  uint32_t waking_ = 0;
  uint32_t lingering_ = 0;  // host threads
  uint32_t dozing_ = 0;     // they come back by themselves
  uint64_t submittedAt_ = 0;
  uint32_t calls_ = 0;
  Call published_;

  // Spinning threads read these without the lock: the first seldom, and the second all the time.
  std::atomic<uint64_t> changes_{1};  // counts jobs added and done
  alignas(128) std::atomic<Call> call_;
};

}  // namespace anywarp::host
