// The thread on which the compute units run, and how other threads get a word in.
#include "simulator/processor.h"

#include <atomic>
#include <cfenv>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "schedule/scheduler.h"

namespace simulator {
namespace {

class ComputeUnits final : public Processor {
 public:
  ComputeUnits(const Options& options, const PageTables& pages)
      : scheduler_(options, pages), thread_([this] { run(); }) {}

  ~ComputeUnits() override {
    interrupt([&] { stopping_ = true; });
    thread_.join();
  }

  void start(const Dispatch& dispatch, Completion completion) override {
    interrupt([&] { scheduler_.start(dispatch, std::move(completion)); });
  }
  void cancel(uint64_t queue) override {
    interrupt([&] { scheduler_.cancel(queue); });
  }
  void acquire(FenceScope scope) override {
    if (scope != FenceScope::None) {
      interrupt([&] { scheduler_.invalidateCaches(); });
    }
  }
  void release(FenceScope scope) override {
    if (scope != FenceScope::None) {
      interrupt([&] { scheduler_.writeBackCaches(); });
    }
  }
  void forgetCode() override {
    interrupt([&] { scheduler_.forgetCode(); });
  }
  void pause(const std::function<void()>& action) override { interrupt(action); }
  void forgetPages(uint64_t start, uint64_t bytes) override {
    interrupt([&] { scheduler_.forgetPages(start, bytes); });
  }

 private:
  /// Runs the action between two slices.
  template <class Action>
  void interrupt(const Action& action) {
    ++callers_;
    {
      const std::scoped_lock lock(mutex_);
      --callers_;
      action();
    }
    changed_.notify_one();
  }

  void run() {
    constexpr std::chrono::microseconds kNap(500);
    std::fesetenv(FE_DFL_ENV);  // the program's thread may have been flushing subnormals
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return stopping_ || (scheduler_.hasWork() && callers_ == 0); });
      if (stopping_) {
        return;
      }
      scheduler_.step();
      if (scheduler_.hasEnded()) {
        const std::vector<Scheduler::Ended> ended = scheduler_.takeEnded();
        lock.unlock();
        for (const auto& [completion, failure] : ended) {
          completion(failure);
        }
        lock.lock();
      } else if (scheduler_.takeIdle()) {
        changed_.wait_for(lock, kNap);
      }
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<unsigned> callers_ = 0;
  bool stopping_ = false;
  Scheduler scheduler_;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Processor> Processor::create(const Options& options, const PageTables& pages) {
  return std::make_unique<ComputeUnits>(options, pages);
}

}  // namespace simulator
