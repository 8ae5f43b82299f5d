#include "driver/scheduler.h"

#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <thread>
#include <utility>

#include "driver/failure.h"

namespace simulator {

void Scheduler::add(uint32_t id, std::unique_ptr<Queue> queue) {
  std::call_once(starting_, [this] { std::thread([this] { run(); }).detach(); });
  const std::scoped_lock lock(queuesMutex_);
  queues_[id] = std::move(queue);
}

void Scheduler::remove(uint32_t id) {
  const std::scoped_lock lock(queuesMutex_);
  const auto entry = queues_.extract(id);
  refuseUnless(!entry.empty(), EINVAL);
  entry.mapped()->stop();
}

bool Scheduler::has(uint32_t id) {
  const std::scoped_lock lock(queuesMutex_);
  return queues_.contains(id);
}

void Scheduler::wake() {
  {
    const std::scoped_lock lock(sleepMutex_);
    isWoken_ = true;
  }
  woken_.notify_one();
}

void Scheduler::run() {
  using namespace std::chrono_literals;
  // A card takes none of the program's signals, and nor do the threads that this one starts.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);

  constexpr std::chrono::microseconds kShortestSleep = 100us;
  constexpr std::chrono::microseconds kLongestSleep = 8ms;
  for (auto sleep = kShortestSleep;; sleep = std::min(sleep * 3 / 2, kLongestSleep)) {
    while (stepAll()) {
      sleep = kShortestSleep;
    }
    std::unique_lock lock(sleepMutex_);
    if (woken_.wait_for(lock, sleep, [&] { return std::exchange(isWoken_, false); })) {
      sleep = kShortestSleep;
    }
  }
}

bool Scheduler::stepAll() {
  const std::scoped_lock lock(queuesMutex_);
  bool worked = false;
  for (const auto& [id, queue] : queues_) {
    try {
      worked |= !queue->card().evicted && queue->step();
    } catch (const PageFault& fault) {
      evict(queue->card(), fault);
    } catch (const std::exception& error) {
      stopForMisuse(error.what());
    }
  }
  return worked;
}

void Scheduler::evict(Card& card, const PageFault& fault) {
  note("page fault: " + fault.message);
  card.evicted = true;
  for (const auto& [id, queue] : queues_) {
    if (&queue->card() == &card) {
      queue->stop();
    }
  }
  events_.reportPageFault(card.id(), fault.address);
}

}  // namespace simulator
