#include "runtime/stream.h"

#include "runtime/context.h"
#include "runtime/held_calls.h"
#include "runtime/memory/pool.h"
#include "runtime/observer.h"
#include "runtime/skipped_launches.h"

namespace anywarp {
namespace {

/// How far the host may run ahead of a stream. Without a bound, queued commands would fill memory.
constexpr Ticket kMaxBacklog = 8192;

constinit std::atomic<uint64_t> lastStreamId = 0;

}  // namespace

Stream::Stream(Context& context, std::shared_ptr<Queue> queue, bool blocking, int priority)
    : priority(priority),
      context_(context),
      queue_(std::move(queue)),
      id_(++lastStreamId),
      blocking_(blocking) {
  queue_->setTap([&context, id = id_, own = std::weak_ptr(queue_)](Command&& command,
                                                                   const Queue::Sink& sink) {
    const auto pass = observer.work.load();
    return pass != nullptr ? pass({context, id, own.lock()}, std::move(command), sink)
                           : sink(std::move(command));
  });
}

bool Stream::isLegacy() const { return this == context_.legacyStream().get(); }

const std::shared_ptr<Queue>& Stream::prepare() {
  releaseHeldCalls(*this);
  if (const Ticket last = queue_->lastSubmitted();
      last > kMaxBacklog && !queue_->finished(last - kMaxBacklog)) {
    queue_->wait(last - kMaxBacklog / 2);
  }
  if (isLegacy()) {
    for (Marker& marker : context_.outstandingWork(Context::Streams::Blocking)) {
      queue_->submit(WaitFor{std::move(marker.queue), marker.ticket});
    }
  } else if (blocking_) {
    const std::shared_ptr<Queue>& legacy = context_.legacyStream()->queue();
    const Ticket ticket = legacy->lastSubmitted();
    if (ticket > awaitedLegacyTicket_ && !legacy->finished(ticket)) {
      queue_->submit(WaitFor{legacy, ticket});
      awaitedLegacyTicket_ = ticket;
    }
  }
  if (anyLaunchSkipped) {
    orderWithLegacyStream(*this);
  }
  return queue_;
}

Marker Stream::end() {
  releaseHeldCalls(*this);
  return isLegacy() ? mark() : Marker::endOf(queue_);
}

void Stream::synchronize() {
  end().wait();
  trimPools();
  throwIfFailed();
}

bool Stream::idle() {
  releaseHeldCalls(*this);
  const bool reached =
      Marker::endOf(queue_).reached() &&
      (!isLegacy() || context_.outstandingWork(Context::Streams::Blocking).empty());
  throwIfFailed();
  return reached;
}

void Stream::throwIfFailed() const {
  context_.throwIfFaulted();
  if (anyLaunchSkipped) {
    orderWithLegacyStream(*this);
    throwIfSkipped(skippedBefore(*queue_));
  }
}

}  // namespace anywarp
