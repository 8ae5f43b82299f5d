#include "runtime/event.h"

#include "runtime/context.h"
#include "runtime/memory/pool.h"
#include "runtime/rejection.h"

namespace anywarp {

void Event::record(const std::shared_ptr<Queue>& queue) {
  State state{.marker = Marker::endOf(queue), .skipped = skippedBefore(*queue)};
  if (timed_) {
    state.nanoseconds = std::make_shared<uint64_t>();
    state.marker.ticket = queue->submit(Timestamp{state.nanoseconds});
  }
  queue->expectWaiter();
  const std::scoped_lock lock(mutex_);
  std::swap(state_, state);
}

void Event::recordCaptured(std::shared_ptr<const CapturedPoint> point) {
  const std::scoped_lock lock(mutex_);
  state_ = {.captured = std::move(point)};
}

std::shared_ptr<const CapturedPoint> Event::captured() const {
  const std::scoped_lock lock(mutex_);
  return state_.captured;
}

Event::State Event::recorded() const {
  const std::scoped_lock lock(mutex_);
  expect(!state_.captured, Status::CapturedEvent);
  return state_;
}

SkippedLaunches Event::skipped() const {
  if (!anyLaunchSkipped) {
    return {};
  }
  const std::scoped_lock lock(mutex_);
  return state_.skipped;
}

Marker Event::marker() const { return recorded().marker; }

void Event::delay(const std::shared_ptr<Queue>& queue) const {
  if (Marker point = marker(); point.queue != queue && !point.reached()) {
    queue->submit(WaitFor{std::move(point.queue), point.ticket});
  }
  orderAfter(skipped(), queue);
}

bool Event::reached() const {
  const bool result = marker().reached();
  throwIfFailed();
  return result;
}

void Event::synchronize() const {
  marker().wait();
  trimPools();
  throwIfFailed();
}

void Event::throwIfFailed() const {
  context_.throwIfFaulted();
  throwIfSkipped(skipped());
}

double Event::millisecondsSince(const Event& start) const {
  const State from = start.recorded();
  const State to = recorded();
  expect(from.nanoseconds && to.nanoseconds, Status::InvalidHandle);
  expect(from.marker.reached() && to.marker.reached(), Status::NotReady);
  context_.throwIfFaulted();
  return static_cast<double>(static_cast<int64_t>(*to.nanoseconds - *from.nanoseconds)) / 1e6;
}

}  // namespace anywarp
