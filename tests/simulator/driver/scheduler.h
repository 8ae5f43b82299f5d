#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>

#include "driver/queue.h"

namespace simulator {

/// The thread that steps every card's queues. A doorbell is a plain store, so it must poll: often
/// after something has happened, and seldom later on. It is never destroyed. Thread-safe.
class Scheduler {
 public:
  explicit Scheduler(Events& events) : events_(events) {}

  void add(uint32_t id, std::unique_ptr<Queue> queue);
  void remove(uint32_t id);
  bool has(uint32_t id);
  /// No queue is stepped while the lock lasts.
  [[nodiscard]] std::unique_lock<std::mutex> pause() { return std::unique_lock(queuesMutex_); }
  /// A sign that a doorbell has been rung, or soon will be.
  void wake();

 private:
  [[noreturn]] void run();
  bool stepAll();
  void evict(Card& card, const PageFault& fault);

  Events& events_;
  std::once_flag starting_;
  std::mutex queuesMutex_;
  std::map<uint32_t, std::unique_ptr<Queue>> queues_;
  std::mutex sleepMutex_;
  std::condition_variable woken_;
  bool isWoken_ = false;
};

}  // namespace simulator
