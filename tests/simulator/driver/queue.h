#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "driver/card.h"
#include "driver/events.h"

namespace simulator {

/// What a queue throws when it, or a kernel of its, reaches for a page that is not mapped.
struct PageFault {
  uint64_t address = 0;
  std::string message;
};

/// The GPU's constant clock.
uint64_t ticksNow();

/// A ring of commands in the program's memory. Only the scheduler's thread uses it.
class Queue {
 public:
  /// What a doorbell holds until it is rung.
  static constexpr uint64_t kSilent = UINT64_MAX;

  struct Setup {
    Card& card;
    Events& events;
    kfd_ioctl_create_queue_args request;
    uint64_t& doorbell;
    bool reportsExceptions;      // the runtime has asked KFD for them
    std::function<void()> wake;  // has step() called soon; any thread may call it
  };

  explicit Queue(Setup setup) : setup_(std::move(setup)) {}
  virtual ~Queue() = default;

  Card& card() const { return setup_.card; }
  /// Does what it can without waiting, and says whether that was anything.
  virtual bool step() = 0;
  /// Drops what runs. It is not stepped again.
  virtual void stop() {}
  virtual bool isBusy() const = 0;

 protected:
  /// As much as lies together, of the bytes from that address on.
  std::span<std::byte> reach(uint64_t address, uint64_t bytes, const char* what) const;
  void read(uint64_t address, std::span<std::byte> bytes, const char* what) const;

  template <typename T>
  T& objectAt(uint64_t address, const char* what) const {
    return *reinterpret_cast<T*>(reachWhole(address, sizeof(T), alignof(T), what));
  }
  template <typename T>
  std::atomic_ref<T> wordAt(uint64_t address, const char* what) const {
    return std::atomic_ref(objectAt<T>(address, what));
  }

  Setup setup_;

 private:
  std::byte* reachWhole(uint64_t address, uint64_t bytes, uint64_t alignment,
                        const char* what) const;
};

std::unique_ptr<Queue> createAqlQueue(Queue::Setup setup);
std::unique_ptr<Queue> createSdmaQueue(Queue::Setup setup);

}  // namespace simulator
