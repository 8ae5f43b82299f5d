#include "driver/events.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <span>

#include "driver/failure.h"

namespace simulator {
namespace {

constexpr uint32_t kFirstOtherEvent = 1 << 30;

/// Since version 1.14, a signal's data starts with the age at which its waiter last saw it.
uint64_t ageIn(const kfd_event_data& data) {
  uint64_t age = 0;
  std::memcpy(&age, &data, sizeof age);
  return age;
}

}  // namespace

Events::Event& Events::find(uint32_t id) {
  const auto found = events_.find(id);
  refuseUnless(found != events_.end(), EINVAL);
  return found->second;
}

void Events::create(kfd_ioctl_create_event_args& request) {
  const bool isSignal = request.event_type == KFD_IOC_EVENT_SIGNAL;
  const std::scoped_lock lock(mutex_);
  uint32_t id = isSignal ? 1 : kFirstOtherEvent;
  for (auto used = events_.lower_bound(id); used != events_.end() && used->first == id; ++used) {
    ++id;
  }
  refuseUnless(!isSignal || id < KFD_SIGNAL_EVENT_LIMIT, ENOSPC);
  events_[id] = {.type = request.event_type, .resetsItself = request.auto_reset != 0};
  request.event_id = request.event_trigger_data = request.event_slot_index = id;
  request.event_page_offset = isSignal ? uint64_t{2} << 62 : 0;
}

void Events::destroy(uint32_t id) {
  const std::scoped_lock lock(mutex_);
  for (Waiter* waiter : find(id).waiters) {
    waiter->orphaned = true;
    waiter->wake->notify_one();
  }
  events_.erase(id);
}

void Events::signal(Event& event) {
  event.signalled = !event.resetsItself || event.waiters.empty();
  ++event.age;
  for (Waiter* waiter : event.waiters) {
    waiter->activated = true;
    waiter->wake->notify_one();
  }
}

void Events::set(uint32_t id) {
  const std::scoped_lock lock(mutex_);
  refuseUnless(find(id).type == KFD_IOC_EVENT_SIGNAL, EINVAL);
  signal(find(id));
}

void Events::reset(uint32_t id) {
  const std::scoped_lock lock(mutex_);
  find(id).signalled = false;
}

void Events::interrupt(uint32_t id) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = events_.find(id); found != events_.end()) {
    signal(found->second);
  }
}

void Events::reportPageFault(uint32_t gpu, uint64_t address) {
  const std::scoped_lock lock(mutex_);
  for (auto& [id, event] : events_) {
    if (event.type == KFD_IOC_EVENT_MEMORY) {
      event.fault = {.failure = {.NotPresent = 1}, .va = address & ~uint64_t{4095}, .gpu_id = gpu};
      signal(event);
    }
  }
}

void Events::enlist(Event& event, Waiter& waiter, const kfd_event_data& data) {
  const bool hasAged =
      event.type == KFD_IOC_EVENT_SIGNAL && ageIn(data) != 0 && ageIn(data) != event.age;
  waiter.activated = event.signalled || hasAged;
  event.signalled &= !event.resetsItself;
  if (!waiter.activated) {
    event.waiters.push_back(&waiter);
  }
}

void Events::dismiss(Event& event, Waiter& waiter, kfd_event_data& data, bool succeeded) {
  std::erase(event.waiters, &waiter);
  if (!waiter.activated || !succeeded) {
    return;
  }
  if (event.type == KFD_IOC_EVENT_MEMORY) {
    data.memory_exception_data = event.fault;
  } else if (event.type == KFD_IOC_EVENT_SIGNAL && ageIn(data) != 0) {
    std::memcpy(&data, &event.age, sizeof event.age);
  }
}

void Events::wait(kfd_ioctl_wait_events_args& request) {
  const std::span data(reinterpret_cast<kfd_event_data*>(request.events_ptr), request.num_events);
  std::condition_variable wake;
  std::vector waiters(data.size(), Waiter{&wake});
  std::unique_lock lock(mutex_);
  for (const kfd_event_data& each : data) {
    find(each.event_id);
  }
  for (size_t i = 0; i < data.size(); ++i) {
    enlist(find(data[i].event_id), waiters[i], data[i]);
  }
  const auto isOrphaned = [&] { return std::ranges::any_of(waiters, &Waiter::orphaned); };
  const bool ended = wake.wait_for(lock, std::chrono::milliseconds(request.timeout), [&] {
    const size_t active = std::ranges::count_if(waiters, &Waiter::activated);
    return isOrphaned() || active >= (request.wait_for_all != 0 ? waiters.size() : 1);
  });
  for (size_t i = 0; i < data.size(); ++i) {
    if (const auto found = events_.find(data[i].event_id); found != events_.end()) {
      dismiss(found->second, waiters[i], data[i], ended);
    }
  }
  request.wait_result = ended ? KFD_IOC_WAIT_RESULT_COMPLETE : KFD_IOC_WAIT_RESULT_TIMEOUT;
  refuseUnless(!isOrphaned(), EIO);
}

}  // namespace simulator
