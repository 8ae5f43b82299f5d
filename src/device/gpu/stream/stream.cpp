#include "device/gpu/stream/stream.h"

#include <atomic>
#include <condition_variable>
#include <utility>

#include "device/gpu/stream/exit.h"
#include "device/gpu/stream/launches.h"
#include "device/gpu/stream/stream_feed.h"
#include "device/gpu/stream/transfers.h"
#include "device/host/host_work.h"
#include "device/host/kernel_printf.h"
#include "device/host/resources.h"
#include "device/host/service_thread.h"

namespace anywarp::gpu {
namespace {

using namespace std::chrono_literals;

struct GpuLaunch {
  std::shared_ptr<const Dispatch> dispatch;
  Workload workload;
};

/// A Launch is one for the fallback.
using Work = std::variant<GpuLaunch, Launch, Copy, Fill, HostCall, HostWork, WaitFor, Timestamp>;

struct Entry {
  Work work;
  bool endsBatch = false;
};

class StreamGroup : public QueueGroup, public std::enable_shared_from_this<StreamGroup> {
 public:
  explicit StreamGroup(StreamServices& services) : services_(services) {}

  StreamServices& services() const { return services_; }

  std::shared_ptr<Queue> createQueue() override;

  std::optional<Error> fault() const override {
    return faulted_.load(std::memory_order_acquire) ? fault_ : services_.channel.hardware.loss();
  }

  void setFault(const Error& error) {
    const std::scoped_lock lock(mutex_);
    if (!fault_) {
      fault_ = error;
      faulted_.store(true, std::memory_order_release);
    }
  }

 private:
  StreamServices& services_;
  std::mutex mutex_;
  std::optional<Error> fault_;
  std::atomic<bool> faulted_;
};

class Stream final : public Queue,
                     private StreamFeed::Listener,
                     public std::enable_shared_from_this<Stream> {
 public:
  explicit Stream(std::shared_ptr<StreamGroup> group)
      : group_(std::move(group)), services_(group_->services()) {}

  Ticket append(Command&& command) override {
    Work work = std::visit([&](auto& each) { return prepare(std::move(each)); }, command);
    const std::scoped_lock lock(mutex_);
    if (submitted_ == finished_) {
      countBusyStreams(1);
    }
    waiting_.push_back({std::move(work)});
    if (!std::exchange(served_, true)) {
      host::startServiceThread([self = shared_from_this()] { self->serve(); });
    }
    arrived_.notify_one();
    return ++submitted_;
  }

  Ticket lastSubmitted() const override { return submitted_; }

  /// A batch finishes as a whole, and a later kernel in it might wait for the waiter.
  void expectWaiter() override {
    const std::scoped_lock lock(mutex_);
    if (!waiting_.empty() &&
        services_.channel.hardware.specification().capabilities.runsSideBySide) {
      waiting_.back().endsBatch = true;
    }
  }

  bool finished(Ticket ticket) const override {
    const bool done = finished_ >= ticket;
    if (done) {
      showHostResultsOf(ticket);
    }
    host::flushKernelOutput();
    return done;
  }

  void wait(Ticket ticket) override {
    waitOnDevice(ticket);
    showHostResultsOf(ticket);
    host::flushKernelOutput();
  }

 private:
  static Work prepare(auto command) { return command; }

  static Work prepare(Launch launch) {
    if (const auto* kernel = dynamic_cast<const GpuKernel*>(launch.kernel.get())) {
      return GpuLaunch{kernel->prepare(launch), workloadOf(launch)};
    }
    return launch;
  }

  void waitOnDevice(Ticket ticket) {
    if (finished_ < ticket) {
      std::unique_lock lock(mutex_);
      progressed_.wait(lock, [&] { return finished_ >= ticket; });
    }
  }

  void showHostResultsOf(Ticket ticket) const {
    if (ticket > finishedAtHome_ && services_.managed.anyAway()) {
      services_.managed.bringHome();
    }
  }

  void finishUpTo(Ticket ticket) override {
    const std::scoped_lock lock(mutex_);
    if (ticket <= finished_) {
      return;
    }
    if (!services_.managed.anyAway()) {
      finishedAtHome_ = ticket;
    }
    finished_ = ticket;
    if (ticket == submitted_) {
      countBusyStreams(-1);
    }
    progressed_.notify_all();
  }

  void setFault(const Error& error) override { group_->setFault(error); }
  std::optional<Error> fault() const override { return group_->fault(); }

  /// Empty once the stream has been idle for a while, and then the caller no longer serves it.
  std::vector<Entry> takeWork() {
    std::unique_lock lock(mutex_);
    while (!arrived_.wait_for(lock, 200ms, [&] { return !waiting_.empty(); })) {
      if (finished_ == submitted_) {
        served_ = false;
        break;
      }
    }
    return std::exchange(waiting_, {});
  }

  void serve() {
    StreamFeed feed(services_.channel, services_.gate, *this);
    Ticket taken = finished_;
    for (std::vector<Entry> works; !(works = takeWork()).empty(); feed.flush()) {
      for (auto& [work, endsBatch] : works) {
        // After a fault, host functions still run, and other streams are still waited for.
        if (!fault() || std::holds_alternative<HostCall>(work) ||
            std::holds_alternative<WaitFor>(work)) {
          feed.attempt([&] { std::visit([&](auto& each) { perform(feed, each); }, work); });
        }
        work = HostCall{};  // what it holds goes before its ticket is finished
        feed.mark(++taken);
        if (endsBatch) {
          feed.flush();
        }
      }
    }
  }

  void perform(Feed& feed, const GpuLaunch& launch) const {
    if (services_.managed.awaitsLaunchWith(launch.dispatch->arguments)) {
      feed.flush();
      services_.managed.sendFor(launch.dispatch->arguments);
    }
    recordLaunch(feed, launch.dispatch, launch.workload);
  }

  void perform(Feed& feed, Launch& launch) const {
    feed.drain();
    if (fault()) {
      return;
    }
    const auto closeGate = [this] {
      Gate::Closure closure = services_.gate.close();
      services_.managed.bringHome(closure);
      return closure;
    };
    services_.mirror.during(closeGate, [&] {
      const std::shared_ptr<QueueGroup> group = services_.fallback->createQueueGroup();
      const std::shared_ptr<Queue> queue = group->createQueue();
      queue->wait(queue->submit(std::move(launch)));
      if (const std::optional<Error> failure = group->fault()) {
        throw Error(*failure);
      }
    });
  }

  static void perform(Feed& feed, const Copy& copy) { recordCopy(feed, copy); }
  static void perform(Feed& feed, const Fill& fill) { recordFill(feed, fill); }

  void perform(Feed& feed, const HostCall& call) const {
    feed.drain();
    showHostResultsOf(finished_);
    host::flushKernelOutput();
    call.function();
  }

  void perform(Feed& feed, HostWork& work) const {
    feed.drain();
    const auto copier = [this](const Copy& copy) {
      const Gate::Pass pass = services_.gate.enter();  // no segment may move under the copy
      copyNow(services_.channel, copy);
    };
    if (const auto failure = fault() ? std::nullopt : host::runStaged(std::move(work), copier)) {
      throw Error(*failure);
    }
  }

  void perform(Feed& feed, const WaitFor& other) const {
    auto* sibling = dynamic_cast<Stream*>(other.queue.get());
    // Between a device's own streams, managed memory can stay where it is.
    if (sibling == nullptr || &sibling->services_ != &services_) {
      feed.flush();
      other.queue->wait(other.ticket);
    } else if (sibling->finished_ < other.ticket) {
      feed.flush();
      sibling->waitOnDevice(other.ticket);
    }
  }

  void perform(Feed& feed, const Timestamp& stamp) const {
    if (services_.channel.hardware.specification().hasTimestamps) {
      feed.open({}).timestamp(stamp.nanoseconds);
    } else {
      feed.drain();
      *stamp.nanoseconds = host::monotonicNanoseconds();
    }
  }

  const std::shared_ptr<StreamGroup> group_;
  StreamServices& services_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::condition_variable progressed_;
  std::vector<Entry> waiting_;
  bool served_ = false;
  std::atomic<Ticket> submitted_;
  std::atomic<Ticket> finished_;
  std::atomic<Ticket> finishedAtHome_;  // the last that finished with no managed memory away
};

std::shared_ptr<Queue> StreamGroup::createQueue() {
  return std::make_shared<Stream>(shared_from_this());
}

}  // namespace

std::shared_ptr<QueueGroup> createStreamGroup(StreamServices& services) {
  finishWorkAtExit(services.managed);
  return std::make_shared<StreamGroup>(services);
}

}  // namespace anywarp::gpu
