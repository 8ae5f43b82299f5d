#include "device/profiled_queue.h"

#include <unistd.h>

#include <atomic>
#include <deque>
#include <mutex>
#include <set>

#include "device/timed_command.h"
#include "support/journal.h"
#include "support/process_wide.h"

namespace anywarp {
namespace {

using Kind = JournalEntry::Kind;

std::string shapeText(Dim3 size) { return formatted("{}x{}x{}", size.x, size.y, size.z); }

JournalEntry transferEntry(const char* name, const Extent& extent) {
  return {.kind = Kind::Transfer,
          .name = name,
          .detail = formatted("{} bytes", extent.rowBytes * extent.rows * extent.slices)};
}

std::optional<JournalEntry> entryFor(const Command& command) {
  if (const auto* launch = std::get_if<Launch>(&command)) {
    return {{Kind::Kernel, launch->kernel->name, launch->kernel->engine,
             formatted("{} blocks of {}", shapeText(launch->grid), shapeText(launch->block))}};
  }
  if (const auto* work = std::get_if<HostWork>(&command)) {
    return {{Kind::LibraryCall, work->call != nullptr ? work->call : work->name, "host", work->name,
             work->continuesCall ? 0U : 1U}};
  }
  if (const auto* copy = std::get_if<Copy>(&command)) {
    return transferEntry("memory copy", copy->extent);
  }
  const auto* fill = std::get_if<Fill>(&command);
  return fill != nullptr ? std::optional(transferEntry("memory fill", fill->extent)) : std::nullopt;
}

/// The commands of one queue that are not yet in the journal. It may outlive its ProfiledQueue.
struct Timeline {
  struct Span {
    JournalEntry entry;
    TimedCommand times;
  };

  std::shared_ptr<Queue> queue;
  uint64_t number = 0;
  std::mutex mutex;
  std::deque<Span> spans;
};

class Timelines {
 public:
  void keep(const std::shared_ptr<Timeline>& timeline) {
    const std::scoped_lock lock(mutex_);
    busy_.insert(timeline);
  }

  void writeFinished() {
    const std::scoped_lock lock(mutex_);
    std::erase_if(busy_, [&](const std::shared_ptr<Timeline>& timeline) {
      const std::scoped_lock held(timeline->mutex);
      auto& spans = timeline->spans;
      for (; !spans.empty() && timeline->queue->finished(spans.front().times.ticket);
           spans.pop_front()) {
        write(spans.front(), timeline->number);
      }
      return spans.empty();
    });
  }

 private:
  void write(Timeline::Span& span, uint64_t track) {
    if (!span.times.ran()) {
      return;
    }
    span.entry.track = track;
    span.entry.startNanoseconds = clock_.startOf(span.times);
    span.entry.nanoseconds = span.times.nanoseconds();
    writeToJournal(std::move(span.entry));
  }

  std::mutex mutex_;
  std::set<std::shared_ptr<Timeline>> busy_;
  ClockAlignment clock_;
};

constinit std::atomic<pid_t> profiledProcess = 0;

[[gnu::destructor]] void writeTimelinesAtExit() {
  if (profiledProcess == getpid()) {
    processWide<Timelines>().writeFinished();
  }
}

class ProfiledQueue : public Queue {
 public:
  explicit ProfiledQueue(std::shared_ptr<Queue> queue) : queue_(*queue) {
    static std::atomic<uint64_t> last;
    timeline_->queue = std::move(queue);
    timeline_->number = ++last;
  }

  Ticket append(Command&& command) override {
    if (auto* wait = std::get_if<WaitFor>(&command)) {
      wait->queue = static_cast<ProfiledQueue&>(*wait->queue).timeline_->queue;
    }
    std::optional<JournalEntry> entry = entryFor(command);
    std::unique_lock lock(timeline_->mutex);
    if (!entry) {
      return queue_.submit(std::move(command));
    }
    const TimedCommand times = submitTimed(
        std::move(command), [&](Command&& each) { return queue_.submit(std::move(each)); });
    timeline_->spans.push_back({std::move(*entry), times});
    lock.unlock();
    processWide<Timelines>().keep(timeline_);
    return times.ticket;
  }

  Ticket lastSubmitted() const override { return queue_.lastSubmitted(); }
  void expectWaiter() override { queue_.expectWaiter(); }

  bool finished(Ticket ticket) const override {
    const bool done = queue_.finished(ticket);
    processWide<Timelines>().writeFinished();
    return done;
  }

  void wait(Ticket ticket) override {
    queue_.wait(ticket);
    processWide<Timelines>().writeFinished();
  }

 private:
  Queue& queue_;
  std::shared_ptr<Timeline> timeline_ = std::make_shared<Timeline>();
};

class ProfiledGroup : public QueueGroup {
 public:
  explicit ProfiledGroup(std::shared_ptr<QueueGroup> group) : group_(std::move(group)) {}

  std::shared_ptr<Queue> createQueue() override {
    return std::make_shared<ProfiledQueue>(group_->createQueue());
  }

  std::shared_ptr<Queue> createPrivateQueue() override { return group_->createQueue(); }
  std::optional<Error> fault() const override { return group_->fault(); }

 private:
  std::shared_ptr<QueueGroup> group_;
};

}  // namespace

std::shared_ptr<QueueGroup> profiled(std::shared_ptr<QueueGroup> group) {
  profiledProcess = getpid();
  return std::make_shared<ProfiledGroup>(std::move(group));
}

}  // namespace anywarp
