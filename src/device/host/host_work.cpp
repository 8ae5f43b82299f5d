// The first thread to arrive leads: it runs the work. The others wait for the tasks that it shares.
#include "device/host/host_work.h"

#include <mutex>
#include <thread>
#include <vector>

#include "check/memory_map.h"
#include "device/host/futex.h"
#include "device/host/job_queue.h"
#include "device/host/resources.h"
#include "device/host/thread_pool.h"
#include "device/host_executor.h"
#include "support/settings.h"

namespace anywarp::host {
namespace {

/// A count that threads wait on, spinning at first: LAPACK shares tasks every few microseconds.
class AwaitedCount {
 public:
  uint32_t get() const { return count_; }

  void add(int32_t change) {
    count_ += change;
    if (sleepers_ != 0) {
      wakeAll(count_);
    }
  }

  void awaitChangeFrom(uint32_t value) {
    constexpr uint64_t kPatienceNanoseconds = 200'000;
    const uint64_t deadline = monotonicNanoseconds() + kPatienceNanoseconds;
    while (count_ == value && monotonicNanoseconds() < deadline) {
      relaxProcessor();
    }
    while (count_ == value) {
      ++sleepers_;
      sleepWhile(count_, value);
      --sleepers_;
    }
  }

 private:
  std::atomic<uint32_t> count_;
  std::atomic<uint32_t> sleepers_;
};

/// Host copies of the memory of a device that the host cannot reach.
class StagedMemory {
 public:
  explicit StagedMemory(Copier copier) : copier_(std::move(copier)) {}

  bool needed() const { return copier_ != nullptr; }

  std::byte* fetch(const Pitched& box, const Extent& extent, uint64_t bytes, bool written) {
    const std::scoped_lock lock(mutex_);
    std::byte* copy = copies_.emplace_back(bytes).data();
    const Pitched here{reinterpret_cast<Address>(copy), box.rowPitch, box.slicePitch};
    copier_({{here.address}, {box.address}, {bytes}});
    if (written) {
      // Not the gaps between the rows, which another stream may be writing.
      returns_.push_back({box, here, extent});
    }
    return copy;
  }

  void writeBack() const {
    for (const Copy& copy : returns_) {
      copier_(copy);
    }
  }

 private:
  Copier copier_;
  std::mutex mutex_;
  std::vector<std::vector<std::byte>> copies_;
  std::vector<Copy> returns_;
};

class HostWorkJob final : public Job, private HostExecutor {
 public:
  HostWorkJob(HostWork work, std::shared_ptr<StickyFault> fault, Copier copier)
      : Job(work.parallel ? ThreadPool::instance().libraryThreads() : 1, std::move(fault)),
        work_(std::move(work)),
        staged_(std::move(copier)) {}

 private:
  void run(Worker& worker) override {
    const Items seat = claimOne();
    if (!seat) {
      return;
    }
    if (work_.mayWait) {
      ThreadPool::instance().excuse(worker);
    }
    const Worker::Session session(worker);
    if (seat.begin == 0) {
      lead(worker);
    } else {
      ++members_;
      assist(&worker);
    }
  }

  std::string subject() const override { return work_.name; }
  bool callsProgram() const override { return work_.mayWait; }

  void lead(Worker& worker) {
    runGuarded<&HostWorkJob::runWork>(worker);
    endRound();  // a fault may have left one open
    finished_ = true;
    announcements_.add(1);
    standIns_.clear();
    if (!cancelled()) {
      staged_.writeBack();
    }
  }

  /// A stand-in has no worker.
  void assist(Worker* worker) {
    for (uint32_t seen = announcements_.get(); !finished_; seen = announcements_.get()) {
      inRound_.add(1);
      if (roundOpen_ && worker != nullptr) {
        runGuarded<&HostWorkJob::runTasks>(*worker);
      } else if (roundOpen_) {
        runTasks();
      }
      inRound_.add(-1);
      announcements_.awaitChangeFrom(seen);
    }
  }

  /// On the worker's stack, where a wild pointer is a sticky error and not the process's end.
  template <auto kMember>
  void runGuarded(Worker& worker) {
    try {
      worker.start([](void* job) { (static_cast<HostWorkJob*>(job)->*kMember)(); }, this);
    } catch (const Error& error) {
      abort(error.status(), error.what());
    }
  }

  void runWork() { work_.function(*this); }

  void runTasks() {
    for (uint64_t index = nextTask_++; index < taskCount_; index = nextTask_++) {
      task_(taskContext_, index);
    }
  }

  void endRound() {
    roundOpen_ = false;
    while (const uint32_t inside = inRound_.get()) {
      inRound_.awaitChangeFrom(inside);
    }
  }

  uint32_t threads() const override {
    return settings().deterministic && work_.parallel ? kDeterministicWidth : width();
  }

  std::byte* reach(const Pitched& box, const Extent& extent, Access access) override {
    const uint64_t bytes = (extent.rows - 1) * box.rowPitch + extent.rowBytes;
    if (staged_.needed()) {
      try {
        return staged_.fetch(box, extent, bytes, access == Access::ReadAndWrite);
      } catch (const Error& error) {
        abort(error.status(), error.what());
      } catch (const std::exception&) {
        abort(Status::OutOfMemory, "the host has no memory for a copy of an operand");
      }
      return nullptr;
    }
    if (settings().check) {
      check::memoryMap().checkRange(work_.call != nullptr ? work_.call : work_.name, box.address,
                                    bytes);
    }
    // Better to fault here than inside a library, with its locks held.
    const auto* memory = reinterpret_cast<const volatile char*>(box.address);
    [[maybe_unused]] const int touched = memory[0] + memory[bytes - 1];
    return reinterpret_cast<std::byte*>(box.address);
  }

  void share(uint64_t count, Task task, const void* context) override {
    task_ = task;
    taskContext_ = context;
    taskCount_ = count;
    nextTask_ = 0;
    roundOpen_ = true;
    announcements_.add(1);
    runTasks();
    endRound();
  }

  /// The pool's threads may be in kernels that wait for this very work, so after a moment, threads
  /// of our own stand in for them.
  void gatherThreads() override {
    constexpr uint64_t kGatherNanoseconds = 2'000'000;
    if (members_ >= width()) {
      return;
    }
    const uint64_t deadline = monotonicNanoseconds() + kGatherNanoseconds;
    while (members_ < width() && monotonicNanoseconds() < deadline) {
      std::this_thread::yield();
    }
    while (members_ < width()) {
      try {
        standIns_.emplace_back([this] {
          const StandardFloatMode floatMode;
          assist(nullptr);
        });
        ++members_;
      } catch (const std::system_error&) {
        std::this_thread::yield();
      }
    }
  }

  void fail(Status status, std::string_view reason) override { abort(status, reason); }

  HostWork work_;
  StagedMemory staged_;
  std::atomic<uint32_t> members_ = 1;
  std::vector<std::jthread> standIns_;
  // Waiting threads spin on these, and must not take the next line from the leader as they do.
  alignas(64) std::atomic<bool> finished_;
  AwaitedCount announcements_;  // of a round, or of the end

  // A round is one call of share(). The leader writes these only while no thread is in one.
  alignas(64) Task task_ = nullptr;
  const void* taskContext_ = nullptr;
  uint64_t taskCount_ = 0;
  std::atomic<uint64_t> nextTask_;
  std::atomic<bool> roundOpen_;
  AwaitedCount inRound_;
};

/// Takes only HostWork.
class StagingQueue final : public JobQueue {
 public:
  explicit StagingQueue(Copier copier) : copier_(std::move(copier)) {}

  std::optional<Error> fault() const { return fault_->error(); }

 private:
  Ticket append(Command&& command) override {
    return enqueue(
        std::make_unique<HostWorkJob>(std::get<HostWork>(std::move(command)), fault_, copier_));
  }

  Copier copier_;
  std::shared_ptr<StickyFault> fault_ = std::make_shared<StickyFault>();
};

}  // namespace

std::unique_ptr<Job> makeHostWorkJob(HostWork work, std::shared_ptr<StickyFault> fault) {
  return std::make_unique<HostWorkJob>(std::move(work), std::move(fault), nullptr);
}

std::optional<Error> runStaged(HostWork work, Copier copier) {
  const auto queue = std::make_shared<StagingQueue>(std::move(copier));
  queue->wait(queue->submit(std::move(work)));
  return queue->fault();
}

}  // namespace anywarp::host
