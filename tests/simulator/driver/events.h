// KFD's events, which threads sleep on until a GPU or another thread sets them.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "driver/kfd_interface.h"

namespace simulator {

/// Thread-safe.
class Events {
 public:
  void create(kfd_ioctl_create_event_args& request);
  void destroy(uint32_t id);
  void set(uint32_t id);
  void reset(uint32_t id);
  void wait(kfd_ioctl_wait_events_args& request);

  /// As set(), but an interrupt may come after its event has gone.
  void interrupt(uint32_t id);
  void reportPageFault(uint32_t gpu, uint64_t address);

 private:
  struct Waiter {
    std::condition_variable* wake = nullptr;
    bool activated = false;
    bool orphaned = false;
  };
  struct Event {
    uint32_t type = 0;
    bool resetsItself = false;
    bool signalled = false;
    uint64_t age = 1;
    kfd_hsa_memory_exception_data fault{};
    std::vector<Waiter*> waiters;
  };

  Event& find(uint32_t id);
  static void signal(Event& event);
  static void enlist(Event& event, Waiter& waiter, const kfd_event_data& data);
  static void dismiss(Event& event, Waiter& waiter, kfd_event_data& data, bool succeeded);

  std::mutex mutex_;
  std::map<uint32_t, Event> events_;
};

}  // namespace simulator
