#include "runtime/context.h"

#include <algorithm>

#include "device/profiled_queue.h"
#include "device/usage.h"
#include "runtime/held_calls.h"
#include "runtime/memory/allocation.h"
#include "runtime/memory/pool.h"
#include "runtime/observer.h"
#include "runtime/skipped_launches.h"
#include "runtime/stream.h"
#include "support/settings.h"

namespace anywarp {

void Context::activate() {
  static constinit std::atomic<uint64_t> lastId = 0;
  if (active()) {
    return;
  }
  queues_ = device().createQueueGroup();
  queues_ = settings().profile ? profiled(queues_) : queues_;
  // It is not watched, since every wait asks for it anyway.
  legacy_ =
      std::make_shared<Stream>(*this, queues_->createQueue(), /*blocking=*/false, /*priority=*/0);
  {
    const std::scoped_lock lock(mutex_);
    streamQueues_.insert(legacy_->queue());
  }
  id_ = ++lastId;
  countContexts(device_.physicalIndex(), 1);
  announce(Change::ContextCreated, *this);
}

void Context::deactivate() {
  if (!active()) {
    return;
  }
  announce(Change::ContextEnding, *this);
  countContexts(device_.physicalIndex(), -1);
  waitUntilIdle();
  collect(skippedIn(*this));
  busyBlocking_.clear();
  busyNonBlocking_.clear();
  std::map<const void*, std::function<void()>> owned;
  {
    const std::scoped_lock lock(mutex_);
    id_ = 0;
    owned.swap(owned_);
    streamQueues_.clear();
    gate_ = {};
    preferences_ = {};
    synchronousOperations = false;
  }
  for (const auto& [owner, release] : owned) {
    release();
  }
  allocations().removeOwnedBy(*this);
  for (Context* other : activeContexts()) {
    other->withPreferences([this](Preferences& theirs) { theirs.peers.erase(this); });
  }
}

Address Context::heap(const std::function<void(Address, uint64_t)>& format) {
  const std::scoped_lock lock(heapMutex_);
  if (heap_ == 0) {
    // What fits the limit on NVIDIA's cards must fit here, however the allocator rounds it.
    const uint64_t limit = withPreferences([](Preferences& chosen) { return chosen.heapBytes; });
    const uint64_t asked = std::clamp(limit, kMebibyte, device().capabilities().memoryBytes);
    const uint64_t bytes = std::clamp(device().freeBytes() / 2, asked, 2 * asked);
    const auto memory = std::make_shared<DeviceBuffer>(device(), bytes, MemoryKind::Device);
    format(memory->address(), bytes);
    heap_ = memory->address();
    own(&heap_, [this, memory] {
      const std::scoped_lock ending(heapMutex_);
      heap_ = 0;
    });
  }
  return heap_;
}

void Context::throwIfFaulted() const {
  if (const std::optional<Error> fault = queues_->fault()) {
    throw Error(*fault);
  }
}

void Context::runNow(Command command) {
  const std::shared_ptr<Queue> queue = queues_->createPrivateQueue();
  queue->wait(queue->submit(std::move(command)));
}

std::shared_ptr<Stream> Context::createStream(bool blocking, int priority) {
  std::shared_ptr<Queue> queue = queues_->createQueue();
  (blocking ? busyBlocking_ : busyNonBlocking_).watch(queue);
  const std::scoped_lock lock(mutex_);
  if (!gate_.reached()) {
    queue->submit(WaitFor{gate_.queue, gate_.ticket});
  }
  streamQueues_.insert(queue);
  return std::make_shared<Stream>(*this, std::move(queue), blocking, priority);
}

void Context::retireStream(const Stream& stream) {
  const std::scoped_lock lock(mutex_);
  streamQueues_.erase(stream.queue());
}

std::vector<Marker> Context::outstandingWork(Streams which) {
  if (which == Streams::All) {
    releaseHeldCalls(*this);
  }
  return submittedWork(which);
}

std::vector<Marker> Context::submittedWork(Streams which) {
  std::vector<Marker> markers;
  busyBlocking_.collectEnds(markers);
  if (which == Streams::All) {
    busyNonBlocking_.collectEnds(markers);
    const std::shared_ptr<Queue>& legacy = legacy_->queue();
    if (const Ticket end = legacy->lastSubmitted(); !legacy->finished(end)) {
      markers.push_back({legacy, end});
    }
  }
  return markers;
}

std::vector<Marker> Context::waitFor(const Marker& marker) {
  std::vector<Marker> earlier;
  if (marker.reached()) {
    return earlier;
  }
  releaseHeldCalls(*this);
  const std::scoped_lock lock(mutex_);
  if (!gate_.queue) {
    gate_.queue = queues_->createQueue();
  }
  gate_.ticket = gate_.queue->submit(WaitFor{marker.queue, marker.ticket});
  earlier = submittedWork(Streams::All);  // for the sake of retired streams
  for (const std::shared_ptr<Queue>& queue : streamQueues_) {
    earlier.push_back({queue, queue->submit(WaitFor{marker.queue, marker.ticket}) - 1});
  }
  return earlier;
}

void Context::waitUntilIdle() {
  for (const Marker& marker : outstandingWork(Streams::All)) {
    marker.wait();
  }
}

void Context::synchronize() {
  waitUntilIdle();
  trimPools();
  throwIfFaulted();
  if (anyLaunchSkipped) {
    throwIfSkipped(skippedIn(*this));
  }
}

void Context::own(const void* owner, std::function<void()> release) {
  const std::scoped_lock lock(mutex_);
  owned_[owner] = std::move(release);
}

void Context::forget(const void* owner) {
  const std::scoped_lock lock(mutex_);
  owned_.erase(owner);
}

}  // namespace anywarp
