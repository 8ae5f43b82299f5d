#include "device/gpu/stream.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <thread>
#include <utility>

#include "device/host/host_work.h"
#include "device/host/kernel_printf.h"

namespace anywarp::gpu {
namespace {

using namespace std::chrono_literals;

using Work =
    std::variant<std::unique_ptr<Dispatch>, Copy, Fill, HostCall, HostWork, WaitFor, Timestamp>;

/// How many streams have work. The vendor's driver must not be torn down under them.
std::atomic<int> busyStreams;

void finishWorkAtExit() {
  static const pid_t owner = getpid();
  [[maybe_unused]] static const int registered = std::atexit([] {
    const auto deadline = std::chrono::steady_clock::now() + 10s;
    while (busyStreams != 0 && getpid() == owner && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(1ms);
    }
    host::flushKernelOutput();
  });
}

/// The program's signals are not for our threads.
void startThread(std::function<void()> body) {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  sigdelset(&all, SIGSEGV);
  sigdelset(&all, SIGBUS);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  std::thread(std::move(body)).detach();
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

class StreamGroup : public QueueGroup, public std::enable_shared_from_this<StreamGroup> {
 public:
  explicit StreamGroup(BatchPool& batches) : batches_(batches) {}

  BatchPool& batches() const { return batches_; }
  bool faulted() const { return faulted_.load(std::memory_order_acquire); }

  std::shared_ptr<Queue> createQueue() override;
  std::optional<Error> fault() const override { return faulted() ? fault_ : std::nullopt; }

  void setFault(const Error& error) {
    const std::scoped_lock lock(mutex_);
    if (!fault_) {
      fault_ = error;
      faulted_.store(true, std::memory_order_release);
    }
  }

 private:
  BatchPool& batches_;
  std::mutex mutex_;
  std::optional<Error> fault_;
  std::atomic<bool> faulted_;
};

class Stream : public Queue, public std::enable_shared_from_this<Stream> {
 public:
  explicit Stream(std::shared_ptr<StreamGroup> group) : group_(std::move(group)) {}

  Ticket append(Command&& command) override {
    Work work = std::visit([&](auto& each) { return prepare(std::move(each)); }, command);
    const std::scoped_lock lock(mutex_);
    if (submitted_ == finished_) {
      ++busyStreams;
    }
    waiting_.push_back(std::move(work));
    if (!std::exchange(served_, true)) {
      startThread([self = shared_from_this()] { self->serve(); });
    }
    arrived_.notify_one();
    return ++submitted_;
  }

  Ticket lastSubmitted() const override { return submitted_; }

  bool finished(Ticket ticket) const override {
    const bool done = finished_ >= ticket;
    host::flushKernelOutput();
    return done;
  }

  void wait(Ticket ticket) override {
    if (finished_ < ticket) {
      std::unique_lock lock(mutex_);
      progressed_.wait(lock, [&] { return finished_ >= ticket; });
    }
    host::flushKernelOutput();
  }

 private:
  Work prepare(auto command) const { return command; }

  Work prepare(const Launch& launch) const {
    return static_cast<const GpuKernel&>(*launch.kernel).prepare(launch);
  }

  void serve() {
    std::unique_lock lock(mutex_);
    while (arrived_.wait_for(lock, 200ms, [&] { return !waiting_.empty(); })) {
      std::vector<Work> works = std::exchange(waiting_, {});
      lock.unlock();
      perform(std::move(works));
      lock.lock();
    }
    served_ = false;
  }

  void perform(std::vector<Work> works) {
    Ticket taken = finished_;
    for (Work& work : works) {
      if (const auto* call = std::get_if<HostCall>(&work)) {
        finishUpTo(taken);
        host::flushKernelOutput();
        call->function();
      } else if (auto* computation = std::get_if<HostWork>(&work)) {
        finishUpTo(taken);
        compute(std::move(*computation));
      } else if (const auto* other = std::get_if<WaitFor>(&work)) {
        if (!other->queue->finished(other->ticket)) {
          finishUpTo(taken);
          other->queue->wait(other->ticket);
        }
      } else {
        useBatch([&](Batch& batch) { record(batch, work); });
      }
      work = HostCall{};  // what it holds goes before its ticket is finished
      ++taken;
      if (!batch_ || batch_->empty()) {
        finishUpTo(taken);
      }
    }
    finishUpTo(taken);
  }

  void compute(HostWork work) {
    const auto copier = [this](const Copy& copy) {
      std::unique_ptr<Batch> batch = group_->batches().take();
      batch->add(copy);
      batch->run();
      group_->batches().giveBack(std::move(batch));
    };
    if (const auto failure =
            group_->faulted() ? std::nullopt : host::runStaged(std::move(work), copier)) {
      group_->setFault(*failure);
    }
  }

  static void record(Batch& batch, Work& work) {
    if (auto* dispatch = std::get_if<std::unique_ptr<Dispatch>>(&work)) {
      batch.add(std::move(*dispatch));
    } else if (const auto* copy = std::get_if<Copy>(&work)) {
      batch.add(*copy);
    } else if (const auto* fill = std::get_if<Fill>(&work)) {
      batch.add(*fill);
    } else {
      batch.add(std::get<Timestamp>(work));
    }
  }

  void useBatch(const std::function<void(Batch&)>& action) {
    try {
      if (!group_->faulted()) {
        batch_ = batch_ ? std::move(batch_) : group_->batches().take();
        action(*batch_);
      }
    } catch (const Error& error) {
      group_->setFault(error);
    } catch (const std::exception& error) {
      group_->setFault(Error(Status::LaunchFailed, error.what()));
    }
  }

  void finishUpTo(Ticket ticket) {
    if (batch_) {
      useBatch([](Batch& batch) { batch.run(); });
      group_->batches().giveBack(std::move(batch_));
    }
    const std::scoped_lock lock(mutex_);
    if (finished_.exchange(ticket) != ticket && ticket == submitted_) {
      --busyStreams;
    }
    progressed_.notify_all();
  }

  const std::shared_ptr<StreamGroup> group_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::condition_variable progressed_;
  std::vector<Work> waiting_;
  bool served_ = false;
  std::atomic<Ticket> submitted_;
  std::atomic<Ticket> finished_;
  std::unique_ptr<Batch> batch_;  // the serving thread's
};

std::shared_ptr<Queue> StreamGroup::createQueue() {
  return std::make_shared<Stream>(shared_from_this());
}

}  // namespace

std::shared_ptr<QueueGroup> createStreamGroup(BatchPool& batches) {
  finishWorkAtExit();
  return std::make_shared<StreamGroup>(batches);
}

}  // namespace anywarp::gpu
